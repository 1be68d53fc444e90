/* A process and all that it has started, as /proc shows them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t ticks; /* of processor time, with those of the children that have ended */
    bool is_asleep; /* none of them runs, waits for a disk or is suspended */
} process_tree_state;

process_tree_state process_tree_look_at(pid_t root);
void process_tree_signal(pid_t root, int number);
