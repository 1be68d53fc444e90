/*
 * Rewrites the effects of instructions by the modes that they run in, so that the analyses need to
 * know nothing of those. An operand with one possible register is simply moved there. Otherwise it
 * becomes one IR_INDEXED operand for each run of registers that the index can select.
 */
#include "isa/amdgpu/modes.h"

enum { FILE_SIZE = 256, MOST_RUNS = 8 };

/* What an index means for one register. */
enum { NEVER, PERHAPS, SELECTED };

amd_index_rule amd_index_rule_of(const amd_insn *insn, unsigned operand)
{
    enum { RESULT = 3, FIELD = 0x3ff, SECOND_FIELD = 16 };
    const amd_operand *named = &insn->operands[operand];
    amd_trait_set traits = insn->row->traits;
    if (named->kind != AMD_IS_REGISTER)
        return (amd_index_rule){0};
    if (amd_is_movrel(insn->row)) {
        if (!(traits & (operand == 0 ? T_INDEXED_RESULT : T_INDEXED_SOURCE)))
            return (amd_index_rule){0};
        if (traits & T_TWO_INDICES)
            return (amd_index_rule){.shift = operand == 0 ? SECOND_FIELD : 0, .mask = FIELD};
        return (amd_index_rule){.mask = UINT32_MAX};
    }

    /* The table in "VGPR Indexing Details" of the manuals. An accumulator goes with the result. */
    if (!(insn->row->classes & C_VALU) || named->value - AMD_V0 >= FILE_SIZE)
        return (amd_index_rule){0};
    int source = amd_source_number(named->spec);
    if (source == 1 && traits & T_LITERAL_FACTOR)
        source = 2;
    return (amd_index_rule){.enable = 1U << (AMD_INDEXED_SHIFT + (source < 0 ? RESULT : source)),
                            .mask = AMD_INDEX_MASK};
}

uint32_t amd_end_of_file(uint32_t reg)
{
    if (reg >= AMD_V0)
        return AMD_V0 + FILE_SIZE;
    return reg < AMD_VCC ? AMD_VCC : AMD_SCC;
}

amd_insn amd_decode_again(const ir_function *function, const ir_code *code, const ir_insn *insn)
{
    const amd_machine *machine = (const amd_machine *)function->machine;
    if (machine->parsed)
        return machine->parsed[insn->address / machine->ir.instruction_alignment];
    uint32_t offset = insn->address - code->address;
    amd_insn decoded;
    amd_decode(machine->decoder, code->bytes + offset, code->size - offset, &decoded);
    return decoded;
}

typedef struct {
    ir_function *function;
    const ir_code *code;
    arena *memory;
    uint32_t named_until[2]; /* the register after the last that the code names: scalar, vector */
} rewriter;

/* The registers that one operand may stand for, counted from the one that it names. */
typedef struct {
    uint8_t verdicts[FILE_SIZE];
    uint32_t room;         /* to the end of the file */
    uint32_t count, least; /* of the indices */
} choices;

static void add_index(choices *self, const ir_operand *operand, uint32_t index, uint8_t verdict)
{
    if (!range_fits(index, operand->count, self->room))
        return;
    if (!self->count || index != self->least)
        self->count++;
    self->least = MIN(self->least, index);
    for (unsigned word = 0; word < operand->count; word++)
        self->verdicts[index + word] = MAX(self->verdicts[index + word], verdict);
}

static choices choices_of(const rewriter *self, const ir_operand *operand, amd_index_rule rule,
                          amd_modes modes)
{
    choices found = {.room = amd_end_of_file(operand->reg) - operand->reg, .least = UINT32_MAX};
    const ir_set *m0 = modes.m0;
    if (self->function->entry->compiled && (!ir_set_is_known(m0) || m0->count > 1))
        found.room = MIN(found.room, AMD_LARGEST_COMPILED_ARRAY);
    uint8_t certain = modes.differs_by_caller ? PERHAPS : SELECTED;
    if (rule.enable && modes.indexing & AMD_MAY_BE_OFF)
        add_index(&found, operand, 0, certain);

    if (!ir_set_is_known(m0)) {
        for (uint32_t index = 0; index < found.room; index++)
            add_index(&found, operand, index, index ? PERHAPS : certain);
        return found;
    }

    for (uint32_t i = 0; i < m0->count; i++) {
        uint32_t index = amd_index_in(rule, m0->members[i]);
        /* A mask that lets every index through, or reaches past all that is in use, is no bound. */
        bool is_vague =
            m0->from_data && index &&
            (m0->count == IR_LARGEST_SET ||
             (uint64_t)operand->reg + index >= self->named_until[operand->reg >= AMD_V0]);
        add_index(&found, operand, index, is_vague ? PERHAPS : certain);
    }
    return found;
}

/* A compiler knows where its array ends, and its code shows only a register that is in it. */
static void keep_to_array(choices *found, const ir_operand *operand)
{
    for (uint32_t i = 0; i < found->room; i++)
        found->verdicts[i] = i < operand->count ? SELECTED : MIN(found->verdicts[i], PERHAPS);
}

/* The first run takes the operand's place, and the others go to the end of the list. */
static void add_runs(const choices *found, ir_operand *operand, ir_operand *list, uint8_t *count)
{
    const ir_operand named = *operand;
    unsigned runs = 0;
    for (uint32_t first = 0, end; first < found->room; first = end) {
        uint8_t verdict = found->verdicts[first];
        for (end = first + 1; end < found->room && found->verdicts[end] == verdict;)
            end++;
        if (verdict == NEVER)
            continue;
        if (runs && *count == IR_MAX_OPERANDS)
            return;

        /* Too many runs end in one that covers the rest. */
        if (++runs == MOST_RUNS) {
            verdict = PERHAPS;
            end = found->room;
        }
        end = MIN(end, first + UINT8_MAX);
        ir_operand *run = runs == 1 ? operand : &list[(*count)++];
        *run = named;
        run->reg = named.reg + first;
        run->count = (uint8_t)(end - first);
        run->roles |= IR_INDEXED | (verdict == PERHAPS ? IR_UNBOUNDED : 0);
    }
}

static void displace(rewriter *self, ir_insn *insn, amd_modes modes)
{
    amd_insn decoded = amd_decode_again(self->function, self->code, insn);
    ir_operand list[IR_MAX_OPERANDS];
    uint8_t count = insn->operand_count;
    for (unsigned i = 0; i < count; i++)
        list[i] = insn->operands[i];

    for (ir_operand *operand = list; operand < list + insn->operand_count; operand++) {
        amd_index_rule rule = {0};
        if (operand->position < decoded.operand_count)
            rule = amd_index_rule_of(&decoded, operand->position);
        if (!rule.mask)
            continue;

        choices found = choices_of(self, operand, rule, modes);
        bool is_compiled = self->function->entry->compiled;
        if (!found.count && !is_compiled) {
            *LIST_ADD(self->memory, self->function->gaps) =
                (ir_gap){.address = insn->address, .kind = IR_GAP_INDEX};
        } else if (found.count == 1) {
            operand->reg += found.least;
            operand->roles &= ~(uint32_t)IR_INDEXED;
        } else {
            if (is_compiled)
                keep_to_array(&found, operand);
            add_runs(&found, operand, list, &count);
        }
    }

    insn->operands = arena_copy(self->memory, list, count * sizeof *list);
    insn->operand_count = count;
    insn->roles |= IR_INDEXED;
}

/* It still takes its place among the wait states. */
static void skip(ir_insn *insn)
{
    insn->operand_count = 0;
    insn->roles = 0;
    insn->queues = 0;
    insn->flags = 0;
}

static void find_named_registers(rewriter *self)
{
    const ir_function *function = self->function;
    for (uint32_t i = 0; i < function->insn_count; i++) {
        IR_EACH_OPERAND (operand, &function->insns[i]) {
            bool is_vector = operand->reg - AMD_V0 < FILE_SIZE;
            uint32_t *until = &self->named_until[is_vector];
            if (operand->count && (is_vector || operand->reg < AMD_FLAT_SCRATCH))
                *until = MAX(*until, operand->reg + operand->count);
        }
    }
}

void amd_apply_modes(ir_function *function, ir_insn *insns, const ir_code *code, arena *memory)
{
    if (!(function->roles & IR_INDEXED) && !(function->classes & (C_SETVSKIP | C_SETS_VSKIP)))
        return;
    rewriter self = {.function = function, .code = code, .memory = memory};
    const amd_modes *all =
        amd_find_modes(function->merged ? function->merged : function, code, memory);
    find_named_registers(&self);

    for (uint32_t i = 0; i < function->insn_count; i++) {
        ir_insn *insn = &insns[i];
        amd_modes modes = all[i];
        if (insn->flow != IR_NEXT)
            continue;
        if (modes.writes_unknown_mode && !function->entry->compiled)
            *LIST_ADD(memory, function->gaps) =
                (ir_gap){.address = insn->address, .kind = IR_GAP_MODE};
        if (amd_obeys_vskip(insn->classes) && modes.vskip == AMD_MAY_BE_ON) {
            skip(insn);
            continue;
        }
        if (amd_obeys_vskip(insn->classes) && modes.vskip & AMD_MAY_BE_ON)
            insn->skip_group = modes.skip_group;
        bool is_indexed = insn->classes & C_VALU && modes.indexing & AMD_MAY_BE_ON;
        if (is_indexed || amd_is_movrel(&amd_rows[insn->opcode]))
            displace(&self, insn, modes);
    }
}
