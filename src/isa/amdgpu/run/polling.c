#include "isa/amdgpu/run/polling.h"

#include "isa/amdgpu/run/translate.h"

enum { LONGEST_WAY = 256, LONGEST_IDLE_POLL = 128 }; /* in bytes */

typedef struct {
    ir_insn *insns;
    ir_operand (*operands)[IR_MAX_OPERANDS];
    unsigned count, load; /* the second is an index */
} loop_body;

static void loop_body_clear(loop_body *self)
{
    g_free(self->insns);
    g_free(self->operands);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(loop_body, loop_body_clear)

static bool is_direct_branch(const ir_insn *insn)
{
    return ir_is_conditional(insn) || insn->flow == IR_JUMP;
}

bool amd_may_test_flag(const amd_kernel *kernel, const ir_insn *load)
{
    return kernel->program->compiled && load->memory.bytes <= sizeof(uint64_t) &&
           !(load->classes & C_SMEM) && load->memory.spaces != IR_PRIVATE &&
           amd_use_of(kernel, load) == AMD_IS_TESTED;
}

/* Finds the first branch after the load that goes back over it. */
static bool find_bounds(const amd_kernel *kernel, const ir_insn *load, uint32_t longest,
                        uint32_t *start, uint32_t *end)
{
    amd_insn insn;
    for (uint32_t at = load->address + load->size;
         at - load->address < longest && amd_kernel_decode(kernel, at, &insn); at += insn.size) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn branch;
        if (insn.row->flow == IR_NEXT)
            continue;
        amd_lower(&insn, at, &branch, operands);
        if (is_direct_branch(&branch) && branch.value <= load->address) {
            *start = branch.value;
            *end = at + insn.size;
            return *end - *start <= longest;
        }
    }
    return false;
}

/*
 * Fails if the loop has a barrier, or does work that a poll would not. A compiler hoists a plain
 * load out of a loop that cannot change its value, so with may_work only such changes count.
 */
static bool read_loop(const amd_kernel *kernel, const ir_insn *load, bool may_work, loop_body *loop,
                      amd_poll *found)
{
    uint32_t at, end;
    amd_insn insn;
    if (!find_bounds(kernel, load, may_work ? AMD_LONGEST_POLL : LONGEST_IDLE_POLL, &at, &end))
        return false;
    *found = (amd_poll){0};
    loop->insns = g_new(ir_insn, (end - at) / 4);
    loop->operands = g_malloc_n((end - at) / 4, sizeof *loop->operands);

    for (; at < end; at += insn.size, loop->count++) {
        if (!amd_kernel_decode(kernel, at, &insn))
            return false;
        ir_insn *effects = &loop->insns[loop->count];
        amd_lower(&insn, at, effects, loop->operands[loop->count]);
        loop->load = at == load->address ? loop->count : loop->load;
        found->invalidated |= amd_caches_invalidated(&insn);

        amd_translator *translate = amd_meaning_of(insn.row)->translate;
        bool is_other_store = insn.row->traits & T_STORES && at != load->address;
        bool may_alias = !may_work || effects->memory.spaces & load->memory.spaces;
        if ((is_other_store && may_alias) || translate == amd_run_barrier ||
            translate == amd_run_gws)
            return false;
    }
    return true;
}

/* Tells whether a path leads from one instruction back to it, other than through a second one. */
static bool is_on_cycle(const loop_body *loop, unsigned index, unsigned avoided)
{
    enum { MOST_INSNS = AMD_LONGEST_POLL / 4 };
    bool is_reached[MOST_INSNS + 1] = {0};
    unsigned starts[MOST_INSNS + 1] = {index + 1}, count = 1;
    while (count) {
        for (unsigned i = starts[--count]; i < loop->count && i != avoided && !is_reached[i]; i++) {
            const ir_insn *insn = &loop->insns[i];
            is_reached[i] = true;
            for (unsigned to = 0; is_direct_branch(insn) && to < loop->count; to++)
                if (loop->insns[to].address == insn->value)
                    starts[count++] = to;
            if (insn->flow == IR_JUMP || insn->flow == IR_END)
                break;
        }
    }
    return is_reached[index];
}

/* A register may be set again on each trip, from constants or from others that are left alone. */
static bool is_invariant(const loop_body *loop, uint32_t reg, bool may_be_set)
{
    for (const ir_insn *insn = loop->insns; insn < loop->insns + loop->count; insn++) {
        if (!ir_writer(insn, reg))
            continue;
        if (!may_be_set || insn->queues)
            return false;
        IR_EACH_OPERAND (source, insn) {
            bool is_data = source->access & IR_READ && source->count && source->reg != AMD_EXEC;
            if (is_data && !is_invariant(loop, source->reg, false))
                return false;
        }
    }
    return true;
}

/* Gives the roles in which an instruction reads the derived registers, and updates that set. */
static uint32_t follow(const ir_insn *insn, GHashTable *derived)
{
    uint32_t roles = 0;
    bool reads = false;
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t i = 0; operand->access & IR_READ && i < operand->count; i++) {
            bool is_derived = g_hash_table_contains(derived, GUINT_TO_POINTER(operand->reg + i));
            reads |= is_derived;
            roles |= is_derived ? (uint32_t)operand->roles : 0;
        }
    }
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t i = 0; operand->access & IR_WRITE && i < operand->count; i++) {
            if (reads)
                g_hash_table_add(derived, GUINT_TO_POINTER(operand->reg + i));
            else
                g_hash_table_remove(derived, GUINT_TO_POINTER(operand->reg + i));
        }
    }
    return roles;
}

static GHashTable *results_of(const ir_insn *load)
{
    const ir_operand *result = ir_result(load);
    GHashTable *derived = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; result && i < result->count; i++)
        g_hash_table_add(derived, GUINT_TO_POINTER(result->reg + i));
    return derived;
}

static bool decides_branch(const loop_body *loop, const ir_insn *load)
{
    g_autoptr(GHashTable) derived = results_of(load);
    for (unsigned i = 1; i < loop->count; i++) {
        const ir_insn *insn = &loop->insns[(loop->load + i) % loop->count];
        if (follow(insn, derived) & IR_CONDITION && ir_is_conditional(insn))
            return true;
    }
    return false;
}

static bool keeps_address(const loop_body *loop, const ir_insn *access)
{
    IR_EACH_OPERAND (operand, access) {
        bool is_address = operand->roles & (IR_ADDRESS | IR_SETTING) && operand->count;
        if (is_address && !is_invariant(loop, operand->reg, true))
            return false;
    }
    return true;
}

/* In a loop that walks through data, a plain load stays only because some trips skip it. */
static bool is_guarded_by_data(const loop_body *loop)
{
    for (unsigned i = 0; i < loop->count; i++) {
        const ir_insn *other = &loop->insns[i];
        if (other->memory.effects & EFFECT_READS && other->memory.spaces != IR_PRIVATE &&
            !keeps_address(loop, other) && is_on_cycle(loop, i, loop->load))
            return true;
    }
    return false;
}

static bool is_in_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    g_auto(loop_body) loop = {0};
    if (!ir_with_role(load, IR_ADDRESS) ||
        !read_loop(kernel, load, amd_may_test_flag(kernel, load), &loop, found))
        return false;
    /* A branch may also go back to a block that was merely placed earlier, and never returns. */
    return keeps_address(&loop, load) && is_on_cycle(&loop, loop.load, loop.count) &&
           decides_branch(&loop, load) && !is_guarded_by_data(&loop);
}

static bool has_same_address(const amd_kernel *kernel, const ir_insn *load, const ir_insn *other)
{
    const ir_operand *first = ir_with_role(load, IR_ADDRESS),
                     *second = ir_with_role(other, IR_ADDRESS);
    amd_insn one, two;
    return first && second && first->reg == second->reg &&
           amd_kernel_decode(kernel, load->address, &one) &&
           amd_kernel_decode(kernel, other->address, &two) &&
           amd_get(&one, F_OFFSET) == amd_get(&two, F_OFFSET);
}

/*
 * Compilers peel the first trip off a loop that sleeps or works. The poll is then the next access,
 * or a later one at the same address.
 */
static bool is_before_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    if (amd_use_of(kernel, load) != AMD_IS_TESTED)
        return false;
    uint32_t longest = amd_may_test_flag(kernel, load) ? AMD_LONGEST_POLL : LONGEST_IDLE_POLL;
    amd_insn insn;
    bool has_branch = false, is_next = true;
    for (uint32_t at = load->address + load->size;
         at - load->address < longest && amd_kernel_decode(kernel, at, &insn); at += insn.size) {
        if (amd_meaning_of(insn.row)->translate == amd_run_barrier)
            return false;
        has_branch |= insn.row->flow != IR_NEXT;
        bool is_argument = insn.row->classes & C_SMEM && !(load->classes & C_SMEM);
        if (!(insn.row->traits & (T_LOADS | T_STORES)) || is_argument)
            continue;
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn next;
        amd_lower(&insn, at, &next, operands);
        is_next &= at - load->address < LONGEST_IDLE_POLL;
        if (has_branch && next.opcode == load->opcode &&
            (is_next || has_same_address(kernel, load, &next)) && is_in_poll(kernel, &next, found))
            return true;
        is_next = false;
    }
    return false;
}

bool amd_find_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    return is_in_poll(kernel, load, found) || is_before_poll(kernel, load, found);
}

/* Only waits may lie between the two. */
static bool is_before_invalidate(const amd_kernel *kernel, const ir_insn *load)
{
    amd_insn insn;
    for (uint32_t at = load->address + load->size; amd_kernel_decode(kernel, at, &insn);
         at += insn.size) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn next;
        amd_lower(&insn, at, &next, operands);
        if (!(next.classes & C_WAIT))
            return amd_caches_invalidated(&insn) != 0;
    }
    return false;
}

static bool reads_vector_register(const ir_insn *insn)
{
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ && operand->count && operand->reg >= AMD_V0)
            return true;
    }
    return false;
}

/*
 * Unoptimised code puts the value of an atomic load on the stack, after moves that make a flat
 * address. LLVM waits for an acquire before those moves, and for any other load after them.
 */
static bool is_awaited_before_spill(const amd_kernel *kernel, const ir_insn *load)
{
    enum { MOST_BETWEEN = 4 };
    const ir_operand *result = ir_result(load);
    uint32_t at = load->address + load->size;
    bool has_move = false;
    amd_insn insn;
    for (unsigned i = 0; i <= MOST_BETWEEN && amd_kernel_decode(kernel, at, &insn); i++) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn next;
        amd_lower(&insn, at, &next, operands);
        at += insn.size;
        if (next.classes & C_WAIT)
            continue;
        if (i == 0)
            return false;
        if (!(next.classes & C_VALU) || reads_vector_register(&next)) {
            const ir_operand *stored = ir_with_role(&next, IR_STORED);
            return has_move && next.memory.spaces == IR_GENERIC && stored && result &&
                   stored->reg == result->reg;
        }
        has_move = true;
    }
    return false;
}

amd_acquire_sign amd_acquire_sign_of(const amd_kernel *kernel, const ir_insn *load)
{
    if (!(load->memory.spaces & IR_SHARED) || !kernel->program->compiled)
        return AMD_NO_SIGN;
    if (is_awaited_before_spill(kernel, load))
        return AMD_EARLY_WAIT;
    bool invalidates =
        kernel->is_split && load->memory.spaces == IR_SHARED && is_before_invalidate(kernel, load);
    return invalidates && amd_may_test_flag(kernel, load) ? AMD_INVALIDATE : AMD_NO_SIGN;
}

amd_use amd_use_of(const amd_kernel *kernel, const ir_insn *load)
{
    g_autoptr(GHashTable) derived = results_of(load);
    ir_operand operands[IR_MAX_OPERANDS];
    ir_insn effects;
    amd_insn insn;
    amd_use use = AMD_IS_UNSEEN;
    for (uint32_t at = load->address + load->size;
         at - load->address <= LONGEST_WAY && amd_kernel_decode(kernel, at, &insn);
         at += effects.size) {
        amd_lower(&insn, at, &effects, operands);
        uint32_t roles = follow(&effects, derived);
        bool is_compared = roles & R_VECTOR_SOURCE && effects.classes & (C_WRITES_SGPR | C_CMPX);
        /* Unoptimised code reaches its stack through flat addresses too. */
        bool may_be_stack = effects.flags & IR_SPILLS ||
                            (effects.memory.spaces & IR_PRIVATE && kernel->program->compiled);
        bool comes_back = insn.row->traits & T_COMPARE_SWAP || may_be_stack;
        if (is_compared || (roles & IR_CONDITION && ir_is_conditional(&effects)) ||
            (roles & IR_STORED && comes_back))
            return AMD_IS_TESTED;
        if (roles & IR_STORED && use != AMD_IS_BROADCAST)
            use = effects.memory.spaces == IR_SHARED && load->memory.bytes <= sizeof(uint64_t)
                      ? AMD_IS_BROADCAST
                      : AMD_IS_STORED;
        if (effects.flow != IR_NEXT)
            break;
    }
    return use;
}

bool amd_stores_untested(const amd_kernel *kernel, const ir_insn *load)
{
    return amd_use_of(kernel, load) == AMD_IS_STORED && !is_before_invalidate(kernel, load);
}
