/* 32-bit values as expressions over unknown inputs, and the conditions that tests of them make. */
#pragma once

#include "analysis/bdd.h"
#include "base/arena.h"
#include "ir/insn.h"

#include <glib.h>

/* Terms that are built alike are the same term, and so have the same value. */
typedef struct term term;

enum { TERM_MOST_INPUTS = 4 };

/* An ordinary count fits in so many bits. */
enum { TERM_ORDINARY_BITS = 28 };

/* Truth tables, as in IR_OP_BITWISE, and the outcomes of a test for a value other than 0. */
enum { AND_NOT = 4, XOR = 6, AND = 8, OR = 14, NONZERO = IR_LESS | IR_GREATER };

/* What a value depends on. With more inputs than these, diagrams grow too fast. */
typedef struct {
    uint32_t count;
    uint32_t ids[TERM_MOST_INPUTS];
} input_set;

typedef struct {
    bdd holds; /* as a function of the inputs' bits */
    input_set inputs;
} formula;

typedef struct {
    arena memory;
    GHashTable *known;
    bdd_store diagrams;
    uint32_t count;
    uint64_t work; /* for the callers' budgets */
} terms;

void terms_init(terms *self);
void terms_free(terms *self);

/* A value of which nothing is known. */
term *term_input(terms *self);

/* The same, standing in for a value that could have been worked out. */
term *term_guess(terms *self);

/* Tells whether it is made from such a value. */
bool term_is_guess(const term *value);

term *term_constant(terms *self, uint32_t value);

/* As ir_evaluate. */
term *term_apply(terms *self, ir_op op, unsigned detail, term *a, term *b);

/* Gives then where condition is not 0. */
term *term_select(terms *self, term *condition, term *then, term *otherwise);

/* The result of a function that is known only by its number. */
term *term_opaque(terms *self, uint32_t function, term *a, term *b);

/* Gives a if the value is the result of that function, and otherwise NULL. */
term *term_first_operand(const term *value, uint32_t function);

/* Marks an input, before it is used, as one from which the count of a loop is worked out. */
void term_mark_count(term *input);

bool term_is_count_input(const term *value);

bool term_is_constant(const term *value);

/* Tells whether all of its bits are surely the same. */
bool term_is_flag(const term *value);

/*
 * If the value is a bitwise operation on two that are each 0 or 1, gives its truth table; else 0.
 */
unsigned term_split_predicate(const term *value, term *parts[2]);

/* A value that is known to equal a constant. A zeroed one says nothing. */
typedef struct {
    term *value, *constant;
} term_equality;

/* Fills in *shown if this outcome of a test shows a value to equal a constant. */
void term_find_equality(const term *test, bool is_set, term_equality *shown);

/* Gives the outcome if the test compares the known value with a constant, and else the test. */
term *term_apply_equality(terms *self, term *test, term_equality known);

/* The condition that the value is not 0. */
formula term_truth(terms *self, term *value);

/* Tells whether a condition can hold with no count negative or near to overflow. */
bool terms_allow_ordinary(const terms *self, bdd condition);

/* As bdd_ite, within the steps that one question may take. */
bdd terms_ite(terms *self, bdd condition, bdd then, bdd otherwise);

/* Returns false, and changes nothing, if there is no room for them all. */
bool inputs_unite(input_set *set, const input_set *more);

/* How many of the inputs in part are in set. */
unsigned inputs_shared(const input_set *set, const input_set *part);
