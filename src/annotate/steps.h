/* Instructions of any language, in the form that is put into words. */
#pragma once

#include "annotate/meaning.h"
#include "annotate/phrases.h"
#include "ir/insn.h"

/* The letters that follow $ in a phrase. Those up to SLOT_PREDICATE count operands in order. */
#define SLOT_LETTERS "012345pqrsmv"
enum { SLOT_PREDICATE = 6, SLOT_MEMORY = 10, SLOT_DATA, SLOT_COUNT };

typedef struct {
    const char *text;              /* NULL if the slot is empty */
    const annotate_meaning *fixed; /* of a constant or a special register */
    uint32_t reg;
    uint8_t count; /* 0 unless it is just those registers */
    bool is_read;
} annotate_slot;

typedef struct {
    uint32_t reg, count;
} annotate_range;

typedef enum { LANES_KEPT, LANES_NARROWED, LANES_CHANGED } annotate_lanes;

typedef struct {
    const phrase *phrase; /* NULL for what is no instruction */
    annotate_slot slots[SLOT_COUNT];
    const char *guard;  /* it acts only if this is true */
    const char *remark; /* goes after the phrase */
    LIST(annotate_range) writes;
    annotate_range carry_in, carry_out; /* of a sum that has just one of each at most */
    uint32_t target;                    /* 1 + the step that it may jump to, or 0 */
    uint32_t offset, size;              /* in bytes, of what it fetches */
    annotate_lanes lanes;
    bool is_inexact;   /* modifiers change what the phrase says */
    bool forgets;      /* it may write any register */
    bool stops;        /* control never goes on to the next */
    bool escapes;      /* it may jump anywhere */
    const char *words; /* the result */
} annotate_step;

typedef struct {
    LIST(annotate_step) steps;
    uint32_t register_count;
    uint32_t first_per_lane; /* registers from here on are written in the active lanes alone */
    const annotate_meaning **at_entry; /* by register, or NULL */
    arena *memory;
} annotate_code;

/* Sets the words of every step that has a phrase. They are safe to show, and on one line. */
void annotate_steps(annotate_code *code);

static inline annotate_step *annotate_add(annotate_code *code, const phrase *words)
{
    annotate_step *step = LIST_ADD(code->memory, code->steps);
    *step = (annotate_step){.phrase = words,
                            .forgets = words && words->kind == PHRASE_FORGETS,
                            .escapes = words && words->kind == PHRASE_ESCAPES};
    return step;
}

static inline void annotate_writes(annotate_code *code, annotate_step *step, const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_WRITE)
            *LIST_ADD(code->memory, step->writes) =
                (annotate_range){.reg = operand->reg, .count = operand->count};
    }
}
