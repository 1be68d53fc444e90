#include "isa/amdgpu/run/polling.h"

#include "isa/amdgpu/run/translate.h"

enum { LONGEST_WAY = 256 }; /* in bytes */

typedef struct {
    ir_insn insns[AMD_LONGEST_POLL / 4];
    ir_operand operands[AMD_LONGEST_POLL / 4][IR_MAX_OPERANDS];
    unsigned count;
} short_loop;

/* Finds the first branch after the load that goes back over it. */
static bool find_bounds(const amd_kernel *kernel, const ir_insn *load, uint32_t *start,
                        uint32_t *end)
{
    amd_insn insn;
    for (uint32_t at = load->address + load->size;
         at - load->address < AMD_LONGEST_POLL && amd_kernel_decode(kernel, at, &insn);
         at += insn.size) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn branch;
        if (insn.row->flow == IR_NEXT)
            continue;
        amd_lower(&insn, at, &branch, operands);
        if ((ir_is_conditional(&branch) || branch.flow == IR_JUMP) &&
            branch.value <= load->address) {
            *start = branch.value;
            *end = at + insn.size;
            return *end - *start <= AMD_LONGEST_POLL;
        }
    }
    return false;
}

/* Fails if the loop does any work that another wave could see. */
static bool read_loop(const amd_kernel *kernel, const ir_insn *load, short_loop *loop,
                      amd_poll *found)
{
    uint32_t at, end;
    amd_insn insn;
    if (!find_bounds(kernel, load, &at, &end))
        return false;
    *found = (amd_poll){0};
    for (loop->count = 0; at < end; at += insn.size, loop->count++) {
        if (!amd_kernel_decode(kernel, at, &insn))
            return false;
        amd_translator *translate = amd_meaning_of(insn.row)->translate;
        if ((insn.row->traits & T_STORES && at != load->address) || translate == amd_run_barrier ||
            translate == amd_run_gws)
            return false;
        found->invalidated |= amd_caches_invalidated(&insn);
        amd_lower(&insn, at, &loop->insns[loop->count], loop->operands[loop->count]);
    }
    return true;
}

/* A register may be set again on each trip, from constants or from others that are left alone. */
static bool is_invariant(const short_loop *loop, uint32_t reg, bool may_be_set)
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

static bool decides_branch(const short_loop *loop, const ir_insn *load)
{
    g_autoptr(GHashTable) derived = results_of(load);
    unsigned first = 0;
    while (first < loop->count && loop->insns[first].address <= load->address)
        first++;
    for (unsigned i = 0; i + 1 < loop->count; i++) {
        const ir_insn *insn = &loop->insns[(first + i) % loop->count];
        if (follow(insn, derived) & IR_CONDITION && ir_is_conditional(insn))
            return true;
    }
    return false;
}

static bool is_in_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    short_loop loop;
    if (!ir_with_role(load, IR_ADDRESS) || !read_loop(kernel, load, &loop, found))
        return false;
    IR_EACH_OPERAND (operand, load) {
        bool is_address = operand->roles & (IR_ADDRESS | IR_SETTING) && operand->count;
        if (is_address && !is_invariant(&loop, operand->reg, true))
            return false;
    }
    return decides_branch(&loop, load);
}

/* Compilers peel the first trip off a loop that sleeps, and the rest then follows at once. */
static bool is_before_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    amd_insn insn;
    bool has_branch = false;
    for (uint32_t at = load->address + load->size;
         at - load->address < AMD_LONGEST_POLL && amd_kernel_decode(kernel, at, &insn);
         at += insn.size) {
        has_branch |= insn.row->flow != IR_NEXT;
        bool is_argument = insn.row->classes & C_SMEM && !(load->classes & C_SMEM);
        if (!(insn.row->traits & (T_LOADS | T_STORES)) || is_argument)
            continue;
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn next;
        amd_lower(&insn, at, &next, operands);
        return has_branch && next.opcode == load->opcode && is_in_poll(kernel, &next, found) &&
               amd_use_of(kernel, load) == AMD_IS_TESTED;
    }
    return false;
}

bool amd_find_poll(const amd_kernel *kernel, const ir_insn *load, amd_poll *found)
{
    return is_in_poll(kernel, load, found) || is_before_poll(kernel, load, found);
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
        bool comes_back = insn.row->traits & T_COMPARE_SWAP || effects.flags & IR_SPILLS;
        if (is_compared || (roles & IR_CONDITION && ir_is_conditional(&effects)) ||
            (roles & IR_STORED && comes_back))
            return AMD_IS_TESTED;
        use = roles & IR_STORED ? AMD_IS_STORED : use;
        if (effects.flow != IR_NEXT)
            break;
    }
    return use;
}
