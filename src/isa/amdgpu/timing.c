/* AMD code for the issue model. Only scalar values are followed, so lanes never diverge. */
#include "isa/amdgpu/timing.h"

#include "base/table.h"
#include "ir/values.h"
#include "isa/amdgpu/print.h"

typedef struct {
    amd_machine machine;
    uint32_t words[AMD_SCC + 1];
    bool is_known[AMD_SCC + 1];
} scalars;

const char *amd_timing_table(amd_target target)
{
    return amd_isas[target.processor->isa].timing.table;
}

/* How many times a vector instruction issues to cover a wave. */
static unsigned issues_per_wave(const amd_machine *machine)
{
    return machine->wave_size / amd_isas[machine->isa].timing.issue_lanes;
}

static bool read_scalar(const scalars *self, const ir_operand *operand, uint32_t *word)
{
    bool is_constant = operand && operand->roles & IR_CONSTANT;
    if (!is_constant && (!operand || operand->count != 1 || operand->reg > AMD_SCC ||
                         !self->is_known[operand->reg]))
        return false;
    *word = is_constant ? operand->reg : self->words[operand->reg];
    return true;
}

static unsigned passes_of(const scalars *self, const timing_insn *insn)
{
    const ir_operand *result = ir_result(insn->effects),
                     *data = result ? result : ir_with_role(insn->effects, IR_STORED);
    if (insn->effects->classes & C_MFMA)
        return 2U << insn->effects->weight;
    unsigned words = insn->effects->classes & (C_DS | C_VMEM) && data ? data->count : 1;
    bool is_scalar = insn->effects->classes & (C_SALU | C_SMEM);
    return is_scalar ? words : words * issues_per_wave(&self->machine);
}

static timing_outcome evaluate(const timing_code *code, uint32_t index, uint32_t lanes)
{
    scalars *self = code->values;
    const ir_insn *insn = code->insns[index].effects;
    const ir_operand *condition = ir_with_role(insn, IR_CONDITION), *result = ir_result(insn);
    timing_outcome outcome = {.lanes = lanes,
                              .passes = (uint8_t)passes_of(self, &code->insns[index])};
    uint32_t a = 0, b = 0;
    enum { WORDS_IN_A_SECTOR = 8 };
    outcome.sectors = (uint8_t)(outcome.passes * amd_isas[self->machine.isa].timing.issue_lanes /
                                WORDS_IN_A_SECTOR);
    if (ir_is_conditional(insn)) {
        outcome.is_guessed = insn->flow == IR_IF_OTHER || !read_scalar(self, condition, &a);
        outcome.lanes = outcome.is_guessed || (a != 0) == (insn->flow == IR_IF_NONZERO) ? lanes : 0;
    }

    bool is_known = insn->op != IR_OP_OTHER && read_scalar(self, ir_source(insn, 0), &a) &&
                    (insn->op == IR_OP_MOVE ||
                     (read_scalar(self, ir_source(insn, 1), &b) && ir_evaluate(insn, a, b, &a)));
    IR_EACH_OPERAND (operand, insn) {
        for (uint32_t reg = operand->reg;
             operand->access & IR_WRITE && reg < MIN(operand->reg + operand->count, AMD_SCC + 1);
             reg++) {
            self->is_known[reg] = is_known && operand == result && operand->count == 1;
            self->words[reg] = a;
        }
    }
    return outcome;
}

static void start(const timing_code *code, unsigned warp, const uint32_t block[3])
{
    (void)warp, (void)block;
    scalars *self = code->values;
    memset(self->is_known, 0, sizeof self->is_known);
}

static unsigned role_of(const timing_insn *insn, amd_trait_set traits)
{
    bool reads_cycles = strstr(insn->text, "SHADER_CYCLES") && !strstr(insn->text, "CYCLES_HI");
    if (reads_cycles || g_str_equal(insn->opcode, "s_memtime"))
        return TIMING_CLOCK;
    if (table_matches("s_barrier|s_barrier_wait", insn->opcode))
        return TIMING_BARRIER;
    if (traits & T_LOADS && (ir_result(insn->effects) || !(traits & T_STORES)))
        return TIMING_LOAD;
    return traits & T_STORES ? TIMING_STORE : TIMING_PLAIN;
}

static timing_insn describe(const amd_machine *machine, const ir_insn *effects,
                            const amd_insn *decoded, arena *memory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    amd_print(text, decoded, NULL);
    unsigned flow = ir_is_conditional(effects) ? IR_JUMP : effects->flow;
    timing_insn made = {
        .effects = effects,
        .opcode = machine->ir.mnemonic(&machine->ir, effects, memory),
        .text = arena_string(memory, text->str),
        .flow = flow,
        .is_guarded = ir_is_conditional(effects),
        .reach = effects->classes & C_VMEM ? TIMING_CACHED : TIMING_ON_CHIP,
        .stall = (uint8_t)(effects->wait_states * amd_isas[machine->isa].timing.issue_cycles)};
    made.raised = ir_counters_raised(&machine->ir, effects);
    made.role = role_of(&made, decoded->row->traits);
    return made;
}

static int compare_addresses(const void *address, const void *insn)
{
    uint32_t a = *(const uint32_t *)address, b = ((const timing_insn *)insn)->effects->address;
    return (a > b) - (a < b);
}

static void find_targets(timing_code *code)
{
    for (timing_insn *insn = code->insns; insn < code->insns + code->count; insn++) {
        const timing_insn *target = insn->flow == IR_JUMP || insn->flow == IR_CALL
                                        ? bsearch(&insn->effects->value, code->insns, code->count,
                                                  sizeof *insn, compare_addresses)
                                        : NULL;
        insn->target = target ? (uint32_t)(target - code->insns) : TIMING_NOWHERE;
        insn->flow = insn->flow == IR_CALL && !target ? IR_CALL_INDIRECT : insn->flow;
        /* Anything but a return by the convention goes where we cannot follow. */
        if (insn->flow == IR_JUMP_INDIRECT && !strstr(insn->text, "s[30:31]"))
            insn->flow = IR_JUMP;
    }
}

static uint32_t end_of(const amd_program *program, const amd_routine *routine)
{
    const ir_code *code = &program->image->code;
    const amd_routine *next = routine + 1;
    while (next < program->routines.items + program->routines.count && next->kind != IR_KERNEL &&
           !program->compiled)
        next++;
    uint32_t end = next < program->routines.items + program->routines.count
                       ? next->address
                       : code->address + code->size;
    return routine->end > routine->address ? MIN(routine->end, end) : end;
}

timing_code amd_timing_code(const amd_program *program, const amd_routine *routine, arena *memory)
{
    const ir_code *bytes = &program->image->code;
    scalars *values = ARENA_ZEROED(memory, scalars, 1);
    const amd_machine *machine = &values->machine;
    uint32_t end = end_of(program, routine), used[2] = {0};
    LIST(timing_insn) insns = {0};
    amd_machine_init(&values->machine, routine->mode);

    for (uint32_t address = routine->address; address + 4 <= end;) {
        ir_operand operands[IR_MAX_OPERANDS];
        ir_insn *effects =
            arena_copy(memory, &(ir_insn){.address = address, .size = 4, .flow = IR_UNDECODED},
                       sizeof *effects);
        amd_insn decoded;
        timing_insn made = {.effects = effects,
                            .opcode = "s_nop",
                            .text = "(no instruction)",
                            .flow = IR_UNDECODED};
        if (amd_decode(machine->decoder, bytes->bytes + (address - bytes->address), end - address,
                       &decoded)) {
            amd_lower(&decoded, address, effects, operands);
            effects->operands =
                arena_copy(memory, operands, effects->operand_count * sizeof *operands);
            made = describe(machine, effects, &decoded, memory);
        }
        IR_EACH_OPERAND (operand, effects) {
            if (operand->count && operand->reg >= AMD_V0)
                used[operand->reg >= AMD_A0] =
                    MAX(used[operand->reg >= AMD_A0], operand->reg % 256 + operand->count);
        }
        made.label = arena_printf(memory, "0x%04x", address - routine->address);
        *LIST_ADD(memory, insns) = made;
        address += effects->size;
    }

    timing_code code = {.name = *routine->name ? routine->name : "code",
                        .target = program->target_name,
                        .insns = insns.items,
                        .count = (uint32_t)insns.count,
                        .register_count = AMD_REGISTER_COUNT,
                        .registers = (used[0] + used[1]) * issues_per_wave(machine),
                        .shared_bytes = routine->descriptor.lds_bytes,
                        .bytes = end - routine->address,
                        .lanes = machine->wave_size,
                        .warp = "wave",
                        .start = start,
                        .evaluate = evaluate,
                        .values = values,
                        .machine = &machine->ir};
    find_targets(&code);
    return code;
}
