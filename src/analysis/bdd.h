/*
 * Binary decision diagrams: Boolean functions in a form in which equal ones are the same node. So a
 * condition that nothing can meet is BDD_FALSE itself.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t bdd;

/* BDD_TOO_LARGE is the result once the steps have run out, and of whatever is made from it. */
enum { BDD_FALSE, BDD_TRUE, BDD_TOO_LARGE };

typedef struct bdd_node bdd_node;
typedef struct bdd_memo bdd_memo;

/* A zeroed one is ready for use, once it is given steps. */
typedef struct {
    bdd_node *nodes;
    bdd *buckets;
    bdd_memo *memos;
    uint32_t count, room;
    uint32_t steps_left;
} bdd_store;

/* Variables with lower numbers are decided first. UINT32_MAX is not one. */
bdd bdd_variable(bdd_store *self, uint32_t number);

/* The number of the variable that a function simply is, or UINT32_MAX. */
uint32_t bdd_bare_variable(const bdd_store *self, bdd function);

/* If-then-else, from which all the other operations are made. */
bdd bdd_ite(bdd_store *self, bdd condition, bdd then, bdd otherwise);

/* Makes that if-then-else give BDD_TOO_LARGE at once, for as long as it stays in the cache. */
void bdd_give_up(bdd_store *self, bdd condition, bdd then, bdd otherwise);

static inline bdd bdd_not(bdd_store *self, bdd a)
{
    return bdd_ite(self, a, BDD_FALSE, BDD_TRUE);
}

static inline bdd bdd_and(bdd_store *self, bdd a, bdd b)
{
    return bdd_ite(self, a, b, BDD_FALSE);
}

static inline bdd bdd_or(bdd_store *self, bdd a, bdd b)
{
    return bdd_ite(self, a, BDD_TRUE, b);
}

static inline bdd bdd_xor(bdd_store *self, bdd a, bdd b)
{
    return bdd_ite(self, a, bdd_not(self, b), b);
}

/* Tells whether a function can hold while those variables before end that have all bits of mask in
 * their numbers are clear. */
bool bdd_holds_with_clear(const bdd_store *self, bdd function, uint32_t end, uint32_t mask);

void bdd_store_free(bdd_store *self);
