/*
 * uses.c classes a volatile load by where its value goes. This file corrects that by the accesses
 * and fences around it, and finds the other accesses that play a part in a lock or a handshake.
 */
#include "isa/nvidia/ptx/uses.h"

/* How many definitions are followed back from a value, and how many instructions on from an access.
 */
enum { MOST_DEPTH = 6, MOST_DISTANCE = 64 };

static bool is_fence(const ptx_insn *insn)
{
    return (ptx_is(insn, "fence") || ptx_is(insn, "membar")) &&
           !ptx_has(&insn->statement->opcode, "proxy");
}

static bool is_strong(const ptx_insn *insn, const char *base)
{
    return ptx_is(insn, base) && ptx_place_of(insn) &&
           ptx_has(&insn->statement->opcode, "volatile|cv|relaxed|acquire|release");
}

static bool is_atomic(const ptx_insn *insn, const char *modifiers)
{
    return ptx_is(insn, "atom") && ptx_place_of(insn) && insn->operand_count > 2 &&
           ptx_has(&insn->statement->opcode, modifiers);
}

static bool loads_from_others(const ptx_insn *insn)
{
    return ptx_is(insn, "ld") && !ptx_is_private(insn);
}

/* Values */

/* Gives NULL unless the value is a register that only one instruction writes. */
static const ptx_insn *definition_of(const ptx_survey *self, const ptx_value *value)
{
    return value->kind == PTX_IS_REGISTER ? self->definitions[value->reg] : NULL;
}

/* Follows copies, conversions of addresses, and sums with a number. Offsets gather in the value. */
static ptx_value origin_of(const ptx_survey *self, ptx_value value)
{
    for (unsigned depth = 0; depth < MOST_DEPTH && !value.index; depth++) {
        const ptx_insn *insn = definition_of(self, &value);
        if (!insn || insn->operands->kind != PTX_IS_REGISTER)
            break;
        bool copies = (ptx_is(insn, "mov") || ptx_is(insn, "cvta")) && insn->operand_count == 2;
        bool adds = ptx_is(insn, "add") && insn->operand_count == 3 &&
                    insn->operands[2].kind == PTX_IS_NUMBER;
        uint8_t kind = copies || adds ? insn->operands[1].kind : PTX_IS_SINK;
        if (kind != PTX_IS_REGISTER && kind != PTX_IS_SYMBOL && kind != PTX_IS_NUMBER)
            break;

        uint64_t offset = value.value + (adds ? insn->operands[2].value : 0);
        value = insn->operands[1];
        value.value += offset;
    }
    return value;
}

bool ptx_share_place(const ptx_survey *self, const ptx_insn *access, const ptx_insn *other)
{
    if (!ptx_place_of(access) || !ptx_place_of(other))
        return false;
    ptx_value a = origin_of(self, *ptx_place_of(access)), b = origin_of(self, *ptx_place_of(other));
    return ptx_are_one_address(&a, &b);
}

/* In doubt, a value comes from memory. A kernel's arguments do not. */
static bool may_come_from_memory(const ptx_survey *self, const ptx_value *value, unsigned depth)
{
    if (value->kind != PTX_IS_REGISTER)
        return value->kind == PTX_IS_VECTOR;
    const ptx_insn *insn = definition_of(self, value);
    if (!insn || insn->kind != PTX_PLAIN || depth == MOST_DEPTH)
        return true;
    if (ptx_has_effect(insn, EFFECT_READS | EFFECT_COLLECTIVE))
        return insn->statement->opcode.spaces[0] != PTX_PARAM;
    for (uint32_t i = 1; i < insn->operand_count; i++)
        if (may_come_from_memory(self, &insn->operands[i], depth + 1))
            return true;
    return false;
}

/* Paths */

typedef bool insn_test(const ptx_insn *insn);

typedef struct {
    ptx_insn *items[MOST_DISTANCE];
    unsigned count;
} nearby;

static void add_successors(const ptx_survey *self, ptx_insn *insn, nearby *list)
{
    ptx_insn *next;
    for (uint32_t n = 0; (next = ptx_successor(self->code, insn, n)); n++) {
        unsigned i = 0;
        while (i < list->count && list->items[i] != next)
            i++;
        if (i == list->count && i < MOST_DISTANCE && next->rank > insn->rank)
            list->items[list->count++] = next;
    }
}

/* What may soon follow an instruction in the same trip. A path ends at a barrier, or after a stop.
 */
static nearby find_nearby(const ptx_survey *self, ptx_insn *from, insn_test *stops)
{
    nearby list = {0};
    add_successors(self, from, &list);
    for (unsigned i = 0; i < list.count; i++)
        if (!ptx_has_effect(list.items[i], EFFECT_BARRIER) && !(stops && stops(list.items[i])))
            add_successors(self, list.items[i], &list);
    return list;
}

static ptx_insn *find_next(const ptx_survey *self, ptx_insn *from, insn_test *is_wanted,
                           insn_test *stops)
{
    nearby list = find_nearby(self, from, stops);
    for (unsigned i = 0; i < list.count; i++)
        if (is_wanted(list.items[i]))
            return list.items[i];
    return NULL;
}

/* Roles */

/*
 * A volatile load that a fence follows is an acquire pattern, if it decides a branch or if the
 * fence stands between it and another load. The data of a seqlock is read in the second way too.
 */
static bool is_meant_to_acquire(const ptx_survey *self, ptx_insn *load)
{
    if (ptx_uses_of(self, load) & PTX_TO_BRANCH)
        return find_next(self, load, is_fence, NULL) != NULL;
    ptx_insn *fence = find_next(self, load, is_fence, ptx_stores_for_others);
    return fence && find_next(self, fence, loads_from_others, ptx_stores_for_others);
}

/*
 * A compare-and-swap checks the value of a load that feeds it, or that decides whether it runs.
 * Compilers make a narrow atomic of one on the whole word, which leaves the other bytes as they
 * are.
 */
static bool may_be_checked_by_swap(const ptx_survey *self, const ptx_insn *load)
{
    uint8_t uses = ptx_uses_of(self, load);
    const ptx_type *type = load->statement->opcode.types[0];
    bool may_guard = uses & PTX_TO_BRANCH && load->rank < self->swaps_until;
    return uses & PTX_OUT_OF_SIGHT || may_guard || (type && type->bits < 32);
}

static bool is_flag_load(const ptx_insn *insn)
{
    return (is_strong(insn, "ld") && insn->use != PTX_AS_DATA) ||
           (insn->only_reads && insn->use != PTX_NOT_USED);
}

static bool is_flag_read(const ptx_insn *insn)
{
    return is_flag_load(insn) || (ptx_is(insn, "atom") && insn->use != PTX_NOT_USED);
}

/* Gives the value of a strong store or of an exchange, and NULL for any other instruction. */
static const ptx_value *value_stored_by(const ptx_insn *insn)
{
    if (is_strong(insn, "st"))
        return &insn->operands[1];
    return is_atomic(insn, "exch") ? &insn->operands[2] : NULL;
}

/* "Raise my flag, fence, and look at yours" is a handshake, wherever the value then goes. */
static void find_handshake(const ptx_survey *self, ptx_insn *store)
{
    bool raises_flag = origin_of(self, *value_stored_by(store)).kind == PTX_IS_NUMBER;
    ptx_insn *fence = raises_flag ? find_next(self, store, is_fence, ptx_stores_for_others) : NULL;
    ptx_insn *load =
        fence ? find_next(self, fence, loads_from_others, ptx_stores_for_others) : NULL;
    if (load && is_strong(load, "ld"))
        load->use = PTX_AS_FLAG;
}

static bool announces(const ptx_survey *self, ptx_insn *store)
{
    if (may_come_from_memory(self, value_stored_by(store), 0))
        return false;
    nearby list = find_nearby(self, store, NULL);
    for (unsigned i = 0; i < list.count; i++)
        if (is_flag_load(list.items[i]) && !ptx_share_place(self, store, list.items[i]))
            return true;
    return false;
}

static bool is_read_as_flag(const ptx_survey *self, const GPtrArray *reads, const ptx_insn *access)
{
    for (guint i = 0; i < reads->len; i++)
        if (ptx_share_place(self, access, reads->pdata[i]))
            return true;
    return false;
}

static void class_read(const ptx_survey *self, ptx_insn *insn)
{
    if (is_atomic(insn, "add|or|xor")) {
        ptx_value operand = origin_of(self, insn->operands[2]);
        insn->only_reads = operand.kind == PTX_IS_NUMBER && !operand.value;
    } else if (is_strong(insn, "ld")) {
        bool guards_swap =
            insn->rank < self->swaps_until && ptx_uses_of(self, insn) & PTX_TO_BRANCH;
        if (insn->use != PTX_AS_FLAG && (guards_swap || is_meant_to_acquire(self, insn)))
            insn->use = PTX_AS_FLAG;
    } else if (self->swaps_until && loads_from_others(insn) && may_be_checked_by_swap(self, insn)) {
        insn->use = PTX_FOR_SWAP;
    }
}

void ptx_find_roles(const ptx_survey *self)
{
    ptx_insn *first = self->code->insns.items, *end = first + self->code->insns.count;
    for (ptx_insn *insn = first; insn < end; insn++) {
        class_read(self, insn);
        if (value_stored_by(insn))
            find_handshake(self, insn);
    }

    g_autoptr(GPtrArray) reads = g_ptr_array_new();
    for (ptx_insn *insn = first; insn < end; insn++)
        if (is_flag_read(insn) && insn->use == PTX_AS_FLAG)
            g_ptr_array_add(reads, insn);

    for (ptx_insn *insn = first; insn < end; insn++) {
        /* An acquire after a strong read of the same place is an acquire pattern too. */
        bool acquires = insn->use == PTX_NOT_USED && is_atomic(insn, "acquire|acq_rel");
        if (acquires && is_read_as_flag(self, reads, insn))
            insn->use = PTX_AS_FLAG;
        if (is_strong(insn, "st") && ptx_has(&insn->statement->opcode, "volatile"))
            insn->writes_flag = !may_come_from_memory(self, value_stored_by(insn), 0) &&
                                is_read_as_flag(self, reads, insn);
        insn->announces = value_stored_by(insn) && announces(self, insn);
    }
}
