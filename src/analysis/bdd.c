#include "analysis/bdd.h"

#include <glib.h>

enum { FIRST_ROOM = 1 << 10, FIRST_NODE = BDD_TOO_LARGE + 1 };

struct bdd_node {
    uint32_t variable; /* UINT32_MAX for the two constants */
    bdd if_clear, if_set;
    bdd next; /* in its bucket; BDD_FALSE ends the chain */
};

/* A recent result of bdd_ite. */
struct bdd_memo {
    bdd condition, then, otherwise, result;
};

static uint32_t slot_of(const bdd_store *self, uint32_t a, uint32_t b, uint32_t c)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((a * odd + b) * odd + c) * odd >> 32) & (self->room - 1);
}

static void link_node(bdd_store *self, bdd index)
{
    bdd_node *node = &self->nodes[index];
    bdd *bucket = &self->buckets[slot_of(self, node->variable, node->if_clear, node->if_set)];
    node->next = *bucket;
    *bucket = index;
}

static void grow(bdd_store *self)
{
    self->room = MAX(2 * self->room, FIRST_ROOM);
    self->nodes = g_renew(bdd_node, self->nodes, self->room);
    g_free(self->buckets);
    g_free(self->memos);
    self->buckets = g_new0(bdd, self->room);
    self->memos = g_new0(bdd_memo, self->room);

    for (; self->count < FIRST_NODE; self->count++)
        self->nodes[self->count] = (bdd_node){.variable = UINT32_MAX};
    for (bdd index = FIRST_NODE; index < self->count; index++)
        link_node(self, index);
}

static bdd node_of(bdd_store *self, uint32_t variable, bdd if_clear, bdd if_set)
{
    if (if_clear == if_set)
        return if_set;
    if (self->count == self->room)
        grow(self);
    bdd found = self->buckets[slot_of(self, variable, if_clear, if_set)];
    for (; found; found = self->nodes[found].next) {
        const bdd_node *node = &self->nodes[found];
        if (node->variable == variable && node->if_clear == if_clear && node->if_set == if_set)
            return found;
    }
    self->nodes[self->count] =
        (bdd_node){.variable = variable, .if_clear = if_clear, .if_set = if_set};
    link_node(self, self->count);
    return self->count++;
}

bdd bdd_variable(bdd_store *self, uint32_t number)
{
    return node_of(self, number, BDD_FALSE, BDD_TRUE);
}

uint32_t bdd_bare_variable(const bdd_store *self, bdd function)
{
    const bdd_node *node = &self->nodes[function];
    return node->if_clear == BDD_FALSE && node->if_set == BDD_TRUE ? node->variable : UINT32_MAX;
}

/* What is left of a function once a variable, which none of its own precedes, has a value. */
static bdd cofactor(const bdd_store *self, bdd function, uint32_t variable, bool is_set)
{
    const bdd_node *node = &self->nodes[function];
    if (node->variable != variable)
        return function;
    return is_set ? node->if_set : node->if_clear;
}

static void remember(bdd_store *self, bdd condition, bdd then, bdd otherwise, bdd result)
{
    self->memos[slot_of(self, condition, then, otherwise)] =
        (bdd_memo){.condition = condition, .then = then, .otherwise = otherwise, .result = result};
}

bdd bdd_ite(bdd_store *self, bdd condition, bdd then, bdd otherwise)
{
    if (condition == BDD_TOO_LARGE || then == BDD_TOO_LARGE || otherwise == BDD_TOO_LARGE)
        return BDD_TOO_LARGE;
    if (condition == BDD_FALSE)
        return otherwise;
    if (condition == BDD_TRUE || then == otherwise)
        return then;
    if (then == BDD_TRUE && otherwise == BDD_FALSE)
        return condition;

    const bdd_memo *memo = &self->memos[slot_of(self, condition, then, otherwise)];
    if (memo->condition == condition && memo->then == then && memo->otherwise == otherwise)
        return memo->result;
    if (!self->steps_left)
        return BDD_TOO_LARGE;
    self->steps_left--;

    uint32_t first = MIN(self->nodes[then].variable, self->nodes[otherwise].variable);
    first = MIN(first, self->nodes[condition].variable);
    bdd halves[2];
    for (unsigned is_set = 0; is_set < 2; is_set++) {
        halves[is_set] =
            bdd_ite(self, cofactor(self, condition, first, is_set),
                    cofactor(self, then, first, is_set), cofactor(self, otherwise, first, is_set));
        if (halves[is_set] == BDD_TOO_LARGE)
            return BDD_TOO_LARGE;
    }
    bdd result = node_of(self, first, halves[0], halves[1]);
    remember(self, condition, then, otherwise, result);
    return result;
}

void bdd_give_up(bdd_store *self, bdd condition, bdd then, bdd otherwise)
{
    remember(self, condition, then, otherwise, BDD_TOO_LARGE);
}

bool bdd_holds_with_clear(const bdd_store *self, bdd function, uint32_t end, uint32_t mask)
{
    if (function < FIRST_NODE || self->nodes[function].variable >= end)
        return function != BDD_FALSE;
    const bdd_node *node = &self->nodes[function];
    return bdd_holds_with_clear(self, node->if_clear, end, mask) ||
           ((node->variable & mask) != mask && bdd_holds_with_clear(self, node->if_set, end, mask));
}

void bdd_store_free(bdd_store *self)
{
    g_free(self->nodes);
    g_free(self->buckets);
    g_free(self->memos);
}
