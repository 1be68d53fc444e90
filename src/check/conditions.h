/* What one path has decided: which uniform values are equal, and what tests have shown of them. */
#pragma once

#include "ir/function.h"

#include <glib.h>

typedef enum {
    VALUE_OPAQUE,
    VALUE_CONSTANT,
    VALUE_TEST, /* nonzero if comparing the value `number` with `constant` gives one of `outcomes`
                 */
} value_kind;

typedef struct {
    uint64_t number; /* opaque values with the same number are equal */
    uint32_t constant;
    uint8_t kind;
    uint8_t outcomes; /* IR_LESS, IR_EQUAL, IR_GREATER and IR_SIGNED */
} path_value;

typedef struct path_fact path_fact;

typedef struct {
    uint32_t reg;
    path_value old;
    path_fact *fact; /* instead, if the change was to add this */
} path_change;

typedef struct {
    const ir_machine *machine;
    arena *memory;
    path_value *values; /* of each uniform register */
    GHashTable *facts;  /* a value's number to the latest fact about it */
    LIST(path_change) changes;
    uint64_t next_number;
    path_fact *restored; /* room for the facts that conditions_restore brings */
} conditions;

enum { CONDITIONS_KEPT_FACTS = 32 };

/* What several paths to one place all agree on. */
typedef struct {
    size_t fact_count;
    path_value facts[CONDITIONS_KEPT_FACTS];
    path_value *values;
    bool *is_any; /* for each value: the paths differ in it */
} common_conditions;

void conditions_init(conditions *self, const ir_machine *machine, arena *memory);
void conditions_free(conditions *self);

void conditions_step(conditions *self, const ir_insn *insn);

/* Gives a register a value of which nothing is known. */
void conditions_forget(conditions *self, uint32_t reg);

/* Decides a branch. Returns false if the path so far rules that out. */
bool conditions_take(conditions *self, const ir_insn *branch, ir_edge_kind kind);

/* Goes back to when changes had count items. */
void conditions_undo(conditions *self, size_t count);

/* into starts out zeroed, and may be used again. Facts past its room are forgotten. */
void conditions_save(conditions *self, common_conditions *into);

/* Starts a path anew. */
void conditions_restore(conditions *self, const common_conditions *from);

/* Forgets in into what does not hold on this path too. Tells whether there was any. */
bool conditions_merge(conditions *self, common_conditions *into);
