/*
 * Hand-written kernels give each wave a part of its own, by a number that they shift out of the
 * thread id and read into an SGPR. A kernel that says it has 256 threads has no wave number 4.
 */
#include "base/table.h"
#include "isa/amdgpu/modes.h"

enum { ID_MASK = 0x3ff, LONGEST_CHAIN = 8 };

typedef struct {
    uint32_t largest;
    bool is_ids; /* the bits of ID_MASK are the thread's first id */
} bound;

static const bound unbounded = {.largest = UINT32_MAX};

static bool is(const ir_insn *insn, const char *pattern)
{
    return table_matches(pattern, amd_rows[insn->opcode].mnemonic);
}

static bool constant_of(const amd_operand *operand, uint32_t *value)
{
    bool is_inline = operand->kind == AMD_IS_CODE && amd_is_integer_code(operand->value);
    *value = is_inline ? (uint32_t)amd_integer_of_code(operand->value) : operand->value;
    return is_inline || operand->kind == AMD_IS_LITERAL;
}

static bound bound_before(const ir_function *function, const ir_insn *end, uint32_t reg,
                          unsigned depth);

static bound bound_of_result(const ir_function *function, const ir_insn *insn, unsigned depth)
{
    bool moves = is(insn, "v_mov_b32*"), masks = is(insn, "v_and_b32*");
    if ((!moves && !masks && !is(insn, "v_lshrrev_b32*")) || depth == LONGEST_CHAIN)
        return unbounded;
    amd_insn decoded = amd_decode_again(function, function->code, insn);
    const amd_operand *source = &decoded.operands[moves ? 1 : 2];
    uint32_t constant = 0;
    if (decoded.extension != AMD_PLAIN || source->kind != AMD_IS_REGISTER || source->marks ||
        (!moves && !constant_of(&decoded.operands[1], &constant)))
        return unbounded;

    bound from = bound_before(function, insn, source->value, depth + 1);
    if (moves)
        return from;
    if (!masks)
        return (bound){.largest = from.largest >> (constant & 31)};
    if (from.is_ids && constant <= ID_MASK)
        from.largest = function->entry->most_threads - 1;
    return (bound){.largest = MIN(from.largest, constant)};
}

/* end is in the prologue. */
static bound bound_before(const ir_function *function, const ir_insn *end, uint32_t reg,
                          unsigned depth)
{
    const ir_entry *entry = function->entry;
    for (const ir_insn *insn = end; insn-- > function->insns + function->blocks->first;)
        if (ir_writer(insn, reg))
            return bound_of_result(function, insn, depth);
    if (reg != AMD_V0)
        return unbounded;
    return (bound){.largest = entry->packs_thread_ids ? UINT32_MAX : entry->most_threads - 1,
                   .is_ids = true};
}

/* The end of the start of the kernel, in which every instruction runs once and on all lanes. */
static const ir_insn *end_of_prologue(const ir_function *function)
{
    const ir_block *first = function->blocks;
    const ir_insn *insn = function->insns + first->first;
    while (!first->predecessor_count && insn < ir_last(function, first) &&
           !(insn->classes & C_WRITES_EXEC) && !insn->skip_group && !(insn->roles & IR_INDEXED))
        insn++;
    return insn;
}

bool amd_bound_thread_id(const ir_function *function, const ir_insn *insn, uint32_t *largest)
{
    if (!function->entry->most_threads || !(insn->classes & C_READLANE) ||
        !is(insn, "v_readfirstlane_b32*"))
        return false;
    const ir_operand *source = ir_source(insn, 0);
    if (!source || insn < function->insns + function->blocks->first ||
        insn >= end_of_prologue(function))
        return false;
    *largest = bound_before(function, insn, source->reg, 0).largest;
    return *largest != UINT32_MAX;
}
