/* SASS as the analyses see it. */
#pragma once

#include "ir/build.h"
#include "isa/nvidia/sass/listing.h"

/* The six scoreboards are the first counters. */
enum { SASS_SCOREBOARDS = 6, SASS_GROUP_COUNTER = SASS_SCOREBOARDS };

typedef struct {
    ir_machine ir; /* first, so that its callbacks lead back here */
    const sass_function *function;
    ir_insn *insns;    /* one for each of the function's */
    uint32_t *targets; /* likewise: the index of its target, or IR_NO_TARGET */
} sass_machine;

void sass_lower(sass_machine *machine, const sass_function *function, arena *memory);

static inline const sass_insn *sass_written(const sass_machine *machine, const ir_insn *insn)
{
    return &machine->function->insns.items[insn - machine->insns];
}

/* Tells whether the opcode has this modifier. */
bool sass_has(const sass_insn *insn, const char *modifier);

/* Code that no branch is known to reach is entered with nothing in flight. */
ir_function *sass_build_graph(const sass_machine *machine, arena *memory);
