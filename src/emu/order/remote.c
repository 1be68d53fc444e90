/*
 * A map is a trie, by the digits of the group's number. A join skips the subtrees that both sides
 * share. That is not enough at a grid barrier, where each arrival changes the counter's map a
 * little, and then every other arrival would compare all of it with the last round's. So nodes
 * also have a pedigree, which shows in one step that one includes another.
 */
#include "emu/order/remote.h"

#include "emu/order/clock.h"

enum { DIGIT_BITS = 4, FAN_OUT = 1 << DIGIT_BITS };

/* Each node of a lineage includes those with a lower version. */
typedef struct {
    uint64_t lineage, version;
} pedigree;

struct run_remote {
    _Atomic uint32_t references;
    uint8_t shift;          /* of its digit. At 0 the children are clocks */
    atomic_bool has_heir;   /* its lineage goes on, so any other that is made from it starts one */
    pedigree own, forebear; /* the second is the node that its lineage branched from */
    void *children[FAN_OUT];
};

run_remote *run_remote_ref(run_remote *self)
{
    if (self)
        atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return self;
}

static void *ref_child(unsigned shift, void *child)
{
    return shift ? (void *)run_remote_ref(child) : (void *)run_clock_ref(child);
}

static void unref_child(unsigned shift, void *child)
{
    if (shift)
        run_remote_unref(child);
    else
        run_clock_unref(child);
}

void run_remote_unref(run_remote *self)
{
    if (!self || atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) > 1)
        return;
    for (unsigned digit = 0; digit < FAN_OUT; digit++)
        if (self->children[digit])
            unref_child(self->shift, self->children[digit]);
    g_free(self);
}

static bool has_room_for(const run_remote *self, uint32_t group)
{
    return group >> self->shift < FAN_OUT;
}

run_clock *run_remote_find(const run_remote *self, uint32_t group)
{
    if (!self || !has_room_for(self, group))
        return NULL;
    while (self && self->shift)
        self = self->children[(group >> self->shift) % FAN_OUT];
    return self ? self->children[group % FAN_OUT] : NULL;
}

static bool descends(pedigree later, pedigree earlier)
{
    return later.lineage == earlier.lineage && later.version >= earlier.version;
}

bool run_remote_surely_includes(const run_remote *self, const run_remote *other)
{
    if (!other || !self)
        return !other;
    return descends(self->own, other->own) || descends(self->forebear, other->own);
}

/* Gives a node the pedigree of one that includes all of parent, which may be NULL or the node. */
static void descend(run_remote *self, run_remote *parent)
{
    static _Atomic uint64_t last_lineage;
    if (parent && !atomic_exchange(&parent->has_heir, true)) {
        self->own = (pedigree){.lineage = parent->own.lineage, .version = parent->own.version + 1};
        self->forebear = parent->forebear;
    } else {
        self->forebear = parent ? parent->own : (pedigree){0};
        self->own = (pedigree){.lineage = ++last_lineage};
    }
    atomic_store_explicit(&self->has_heir, false, memory_order_relaxed);
}

/* It has no children yet. calloc would pass by the C library's cache of small blocks. */
static run_remote *new_node(unsigned shift, run_remote *parent)
{
    run_remote *node = g_new(run_remote, 1);
    *node = (run_remote){.references = 1, .shift = (uint8_t)shift};
    descend(node, parent);
    return node;
}

/* Takes over the reference, and gives the same map with one more digit. */
static run_remote *deepened(run_remote *self)
{
    run_remote *root = new_node(self->shift + DIGIT_BITS, NULL);
    root->children[0] = self;
    return root;
}

/* Both have the same shift. Gives a new reference. */
static run_remote *joined(run_remote *a, run_remote *b)
{
    if (run_remote_surely_includes(a, b))
        return run_remote_ref(a);
    if (run_remote_surely_includes(b, a))
        return run_remote_ref(b);

    void *children[FAN_OUT];
    bool is_a = true, is_b = true;
    for (unsigned digit = 0; digit < FAN_OUT; digit++) {
        void *left = a->children[digit], *right = b->children[digit];
        children[digit] = a->shift ? (void *)joined(left, right)
                                   : (void *)run_clock_joined_snapshots(left, right);
        is_a &= children[digit] == left;
        is_b &= children[digit] == right;
    }
    if (is_a || is_b) {
        for (unsigned digit = 0; digit < FAN_OUT; digit++)
            unref_child(a->shift, children[digit]);
        return run_remote_ref(is_b ? b : a);
    }

    run_remote *node = new_node(a->shift, a);
    node->forebear = b->own;
    memcpy(node->children, children, sizeof children);
    return node;
}

void run_remote_join(run_remote **self, run_remote *other)
{
    if (run_remote_surely_includes(*self, other))
        return;
    run_remote *a = *self, *b = run_remote_ref(other);
    while (a && a->shift < b->shift)
        a = deepened(a);
    while (a && b->shift < a->shift)
        b = deepened(b);

    *self = joined(a, b);
    run_remote_unref(a);
    run_remote_unref(b);
}

/* Takes over the reference to node, which may be NULL. */
static run_remote *with_clock(run_remote *node, unsigned shift, uint32_t group, run_clock *clock)
{
    run_remote *made = node;
    if (node && node->references == 1) {
        descend(node, node);
    } else {
        made = new_node(shift, node);
        for (unsigned digit = 0; node && digit < FAN_OUT; digit++)
            made->children[digit] = ref_child(shift, node->children[digit]);
        run_remote_unref(node);
    }

    void **slot = &made->children[(group >> shift) % FAN_OUT];
    if (shift) {
        *slot = with_clock(*slot, shift - DIGIT_BITS, group, clock);
    } else {
        run_clock_unref(*slot);
        *slot = clock;
    }
    return made;
}

void run_remote_add(run_remote **self, uint32_t group, run_clock *snapshot)
{
    run_clock *known = run_remote_find(*self, group);
    run_clock *both = run_clock_joined_snapshots(known, snapshot);
    if (both == known) {
        run_clock_unref(both);
        return;
    }

    run_remote *root = *self ? *self : new_node(0, NULL);
    while (!has_room_for(root, group))
        root = deepened(root);
    *self = with_clock(root, root->shift, group, both);
}
