/*
 * What the checks of asm statements need to know of one instruction set. The statement's C++ and
 * what it promises the compiler are the same for all sets. The text of its template, the meaning
 * of its constraint letters and the habits of its assembler are not.
 */
#pragma once

#include "inline/explain.h"
#include "inline/origin.h"
#include "inline/repair.h"

/* What a dialect is given to read a template with. */
typedef struct {
    const ifl_options *options;
    bool is_in_gpu_source; /* assembly that could be a CPU's too is then taken for the GPU's */
    arena *memory;         /* lasts as long as the code */
    arena *scratch;        /* lasts until the template is read */
} asm_reading;

/* A constraint letter that asks for a register. */
typedef struct {
    char letter;
    char file;        /* operands with the same one may be given the same register */
    uint8_t bits;     /* 0 if the type of the value decides */
    const char *noun; /* "a VGPR", if instructions can insist on this file; or NULL */
} asm_letter;

/* Functions of one statement that the dialect's checks follow from file to file. */
typedef struct {
    /* Quick tests of a source's text. The test for calls also passes if their header is missing. */
    bool (*may_define)(const cxx_source *source);
    bool (*may_call)(const cxx_source *source);
    bool (*is_followed)(const asm_code *code);
} asm_helper_kind;

struct asm_dialect {
    const char *name; /* as explain shows it */
    cxx_platform platform;

    /*
     * Fills in the code's steps, with their flow and guards, from which graph.c makes a function of
     * the IR. Returns false, and leaves the code alone, if the template is another set's.
     */
    bool (*read)(asm_code *code, const asm_reading *reading);
    /* It knows its templates by syntax alone, so dialects that know mnemonics are tried first. */
    bool is_tried_last;

    const asm_letter *letters; /* the last is zero; one that is not listed is a file of its own */
    /* If not 0, a register is as wide as the type of its value, but has at least so many bits. */
    uint8_t least_bits_by_type;
    /* An output gets an input's register only where it comes back to that input round a loop. */
    bool shares_only_round_loops;
    /* The hardware does not wait for the result of a load, so a template has to. */
    bool needs_waits;
    /* May be NULL. Tells whether an operand is there only to keep the statement in its place. */
    bool (*is_dummy)(const asm_checker *checker, const asm_code *code, const asm_operand *operand);

    /* Reports an address that is not in the form that its instruction takes, or gives NULL. */
    asm_diagnostic *(*judge_address)(asm_checker *checker, const asm_code *code,
                                     const asm_step *step, const asm_use *use, asm_origin origin);

    /* For labels and declarations that collide when the compiler copies a statement. */
    const char *collision; /* what is wrong with such a name, to follow "is" */
    const char *collision_advice;
    void (*hide_names)(asm_repair repair, const asm_code *code, const asm_name *const *names,
                       size_t count);

    /*
     * Its own checks, any of which may be NULL. check_text runs even if the template could not be
     * read, and the statement's diagnostics start at number first. check_file comes last, and sees
     * the statements of all dialects.
     */
    void (*check_text)(asm_checker *checker, const asm_code *code, size_t first);
    void (*check_statement)(asm_checker *checker, const asm_graph *graph);
    void (*check_file)(asm_checker *checker);
    const asm_helper_kind *helpers; /* or NULL */

    /* Adds to an explanation what holds only for this instruction set. */
    void (*explain)(asm_explanation *explanation, const asm_code *code, arena *memory);
};

enum { ASM_MOST_DIALECTS = CXX_MOST_PLATFORMS };

typedef struct {
    const asm_dialect *items[ASM_MOST_DIALECTS];
    size_t count;
} asm_dialects;

/* Gives NULL for a letter that the dialect does not list. */
static inline const asm_letter *asm_letter_of(const asm_dialect *self, char letter)
{
    for (const asm_letter *row = self->letters; row->letter; row++)
        if (row->letter == letter)
            return row;
    return NULL;
}

/* The width of the register that an operand's constraint asks for, or 0. */
static inline unsigned asm_register_bits(const asm_dialect *self, const asm_operand *operand)
{
    const asm_letter *row = asm_letter_of(self, operand->letter);
    return row && operand->class == ASM_REGISTER ? row->bits : 0;
}

static inline bool asm_is_dummy(const asm_checker *checker, const asm_code *code,
                                const asm_operand *operand)
{
    return code->dialect->is_dummy && code->dialect->is_dummy(checker, code, operand);
}
