/* Lists whose memory is used again once they are released, for the stored states of an analysis. */
#pragma once

#include "base/arena.h"

typedef struct ir_list {
    void *items;
    size_t count;
    unsigned size_class; /* there is room for 1 << size_class items */
    struct ir_list *next_spare;
} ir_list;

/* One that is zeroed but for item_size is ready for use. */
typedef struct {
    size_t item_size;
    arena memory;
    ir_list *spare[32]; /* by size class */
    size_t held;        /* the bytes of the lists that are in use */
    size_t most_room;   /* in items, of any list so far */
} ir_lists;

/* Copies the items. */
ir_list *ir_list_new(ir_lists *self, const void *items, size_t count);

/* Gives the place of one more item. */
void *ir_list_add(ir_lists *self, ir_list *list);

void ir_list_release(ir_lists *self, ir_list *list);
