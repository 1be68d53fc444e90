/* What one path has decided: which uniform values are equal, and which tests came out true. */
#pragma once

#include "ir/function.h"

#include <glib.h>

/* Two values with the same number are equal. */
typedef struct {
    uint64_t number; /* the value itself, if constant */
    bool constant;
    bool boolean;  /* all zeros or not, as the value with this number is zero or not */
    bool inverted; /* of a boolean: the other way round */
} path_value;

typedef struct {
    uint32_t reg; /* UINT32_MAX for a decided test */
    path_value old;
} path_change;

typedef struct {
    const ir_machine *machine;
    arena *memory;
    path_value *values; /* of each uniform register */
    GHashTable *tests;  /* a value's number to whether it is nonzero, plus 1 */
    LIST(path_change) changes;
    uint64_t next_number;
} conditions;

void conditions_init(conditions *self, const ir_machine *machine, arena *memory);
void conditions_free(conditions *self);

void conditions_step(conditions *self, const ir_insn *insn);

/* Decides a branch. Returns false if the path so far rules that out. */
bool conditions_take(conditions *self, const ir_insn *branch, ir_edge_kind kind);

/* Goes back to when changes had count items. */
void conditions_undo(conditions *self, size_t count);
