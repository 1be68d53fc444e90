/* SASS for the issue model, with the passes that each access takes through the banks and L1. */
#include "isa/nvidia/sass/timing.h"

#include "base/banks.h"
#include "base/lanes.h"
#include "base/table.h"
#include "isa/nvidia/sass/values.h"

enum { BANKS = 32, LINE_BYTES = 128, SECTOR_BYTES = 32, RESERVED_REGISTERS = 2 };

/* A pass serves 128 bytes of registers, or twice that where neighbours read the same. */
static unsigned shared_passes(const sass_value *address, uint32_t lanes, unsigned words,
                              bool may_pair)
{
    bool pairs[2] = {may_pair, may_pair};
    for (unsigned lane = 0; lane < SASS_LANES; lane++)
        for (unsigned i = 0; i < 2; i++)
            pairs[i] &= address->lanes[lane] == address->lanes[lane ^ (i + 1)];
    unsigned passes = 0, together = MIN(SASS_LANES / words << (pairs[0] || pairs[1]), SASS_LANES);
    for (unsigned first = 0; first < SASS_LANES; first += together) {
        bank_conflict worst = {0};
        banks_find_worst(BANKS, address->lanes,
                         lanes & (UINT32_MAX >> (SASS_LANES - together)) << first, 1, &worst);
        passes += worst.ways;
    }
    return passes;
}

static unsigned count_blocks(const sass_value *address, uint32_t lanes, unsigned bytes)
{
    unsigned count = 0;
    for (uint32_t left = lanes; left; count++) {
        uint32_t block = address->lanes[__builtin_ctz(left)] / bytes;
        EACH_LANE (lane, left)
            left &= ~((uint32_t)(address->lanes[lane] / bytes == block) << lane);
    }
    return count;
}

/* The words that each lane moves. */
static unsigned words_moved(const sass_insn *insn)
{
    if (sass_has(insn, "128"))
        return 4;
    return sass_has(insn, "64") || sass_has(insn, "F64") ? 2 : 1;
}

/* LDSM and STSM move 1, 2 or 4 matrices of 8 rows, and one lane gives each row's address. */
static unsigned matrix_rows(const sass_insn *insn)
{
    if (sass_has(insn, "4"))
        return 32;
    return sass_has(insn, "2") ? 16 : 8;
}

static void count_passes(const sass_values *values, const sass_insn *insn, const timing_insn *made,
                         timing_outcome *outcome)
{
    const sass_operand *place = NULL;
    for (uint32_t i = 0; i < insn->operand_count; i++)
        place = insn->operands[i].kind == SASS_IS_ADDRESS ? &insn->operands[i] : place;
    unsigned words = words_moved(insn);
    sass_value address = place ? sass_value_of(values, place) : (sass_value){0};
    if (table_matches("LDSM|STSM", insn->opcode)) {
        unsigned rows = matrix_rows(insn);
        outcome->passes = shared_passes(&address, UINT32_MAX >> (SASS_LANES - rows), 4, false);
    } else if (made->reach != TIMING_ON_CHIP) {
        outcome->passes = MAX(count_blocks(&address, outcome->lanes, LINE_BYTES), words);
        outcome->sectors = count_blocks(&address, outcome->lanes, SECTOR_BYTES);
    } else {
        outcome->passes =
            table_matches("LDL|STL|LDC|LDCU", insn->opcode)
                ? words
                : shared_passes(&address, outcome->lanes, words, made->role == TIMING_LOAD);
    }
}

static timing_outcome evaluate(const timing_code *code, uint32_t index, uint32_t lanes)
{
    sass_values *values = code->values;
    const sass_insn *insn = &values->machine->function->insns.items[index];
    const timing_insn *made = &code->insns[index];
    timing_outcome outcome = sass_test_guard(values, index, lanes);
    if ((made->role == TIMING_LOAD || made->role == TIMING_STORE) && outcome.lanes)
        count_passes(values, insn, made, &outcome);
    else if (*insn->opcode && g_str_has_prefix(insn->opcode + 1, "GMMA.64x"))
        outcome.passes = (uint8_t)(strtoul(insn->opcode + strlen("HGMMA.64x"), NULL, 10) / 8);
    /* These branches test whether the warp has diverged, and it is taken to be converged. */
    if (made->flow == IR_JUMP &&
        (sass_has(insn, "DIV") || sass_has(insn, "CONV") || sass_has(insn, "ANY")))
        outcome = (timing_outcome){sass_has(insn, "CONV") ? outcome.lanes : 0};
    sass_evaluate(values, index, lanes, outcome);
    return outcome;
}

static void start(const timing_code *code, unsigned warp, const uint32_t block[3])
{
    sass_values_start(code->values, warp, block);
}

static void find_role(timing_insn *made, const sass_insn *insn)
{
    ir_memory access = made->effects->memory;
    bool copies = access.spaces == (IR_GLOBAL | IR_SHARED);
    bool stores = access.effects & EFFECT_WRITES && !copies;
    /* Only a copy that the warp's own lanes make is timed as a load. */
    bool is_timed = copies ? table_matches("LDGSTS", insn->opcode) : access.spaces;

    /* An argument is fetched like a constant, and is no load that the user wrote. */
    if (is_timed &&
        !(table_matches("LDC|LDCU", insn->opcode) && !ir_with_role(made->effects, IR_ADDRESS))) {
        made->role = access.effects & EFFECT_READS ? TIMING_LOAD : TIMING_STORE;
        if (table_matches("LDG|LD|STG|ST|LDGSTS|ATOM|ATOMG|RED|REDG|T*|SU*", insn->opcode))
            made->reach = stores || table_matches("*.GPU|*.SYS|*.BYPASS", insn->opcode)
                              ? TIMING_PAST_L1
                              : TIMING_CACHED;
        /* Turing marks ordinary loads as .SYS. */
        if (!stores && sass_has(insn, "SYS") && !sass_has(insn, "STRONG"))
            made->reach = TIMING_CACHED;
    } else if (strstr(insn->text, "SR_CLOCKLO")) {
        made->role = TIMING_CLOCK;
    } else if (g_str_has_prefix(insn->opcode, "BAR.") && insn->operand_count) {
        if (sass_has(insn, "ARV"))
            made->role = TIMING_ARRIVAL;
        else
            made->role = sass_has(insn, "DEFER_BLOCKING") ? TIMING_LAZY_BARRIER : TIMING_BARRIER;
        made->barrier = (uint8_t)insn->operands->value;
        made->barrier_warps =
            insn->operand_count > 1 ? (uint8_t)(insn->operands[1].value / SASS_LANES) : 0;
    }
}

static void find_slots(timing_insn *made, const sass_insn *insn)
{
    const ir_operand *result = ir_result(made->effects);
    unsigned slot = 0;
    for (uint32_t i = 0; i < insn->operand_count && slot < TIMING_SLOTS; i++) {
        if (insn->operands[i].kind == SASS_IS_PREDICATE || (!i && result))
            continue;
        IR_EACH_OPERAND (operand, made->effects) {
            if (operand->position == i && operand->access == IR_READ && operand->reg >= SASS_R0) {
                made->slots[slot] = (uint16_t)(operand->reg - SASS_R0 + 2);
                made->widths[slot] = operand->count;
                made->reused |= insn->operands[i].is_reused << slot;
            }
        }
        slot++;
    }
}

timing_code sass_timing_code(const sass_machine *machine, arena *memory)
{
    const sass_function *function = machine->function;
    timing_code code = {.name = function->name,
                        .target = function->target ? arena_printf(memory, "sm_%u", function->target)
                                                   : "SASS",
                        .insns = ARENA_ARRAY(memory, timing_insn, function->insns.count),
                        .count = (uint32_t)function->insns.count,
                        .bytes = (uint32_t)function->insns.count * SASS_INSN_BYTES,
                        .lanes = SASS_LANES,
                        .warp = "warp",
                        .start = start,
                        .evaluate = evaluate,
                        .values = sass_values_new(machine, memory),
                        .machine = &machine->ir};

    for (uint32_t i = 0; i < code.count; i++) {
        const sass_insn *insn = &function->insns.items[i];
        const ir_insn *effects = &machine->insns[i];
        code.insns[i] = (timing_insn){.effects = effects,
                                      .opcode = insn->opcode,
                                      .text = insn->text,
                                      .label = arena_printf(memory, "0x%04x", insn->address),
                                      .source = insn->source,
                                      .line = insn->line,
                                      .target = machine->targets[i],
                                      .flow = effects->flow,
                                      .is_guarded = effects->flags & IR_GUARDED,
                                      .stall = insn->control.stall,
                                      .yields = insn->control.yields,
                                      .raised = ir_counters_raised(&machine->ir, effects)};
        find_role(&code.insns[i], insn);
        find_slots(&code.insns[i], insn);
        IR_EACH_OPERAND (operand, effects) {
            if (operand->reg >= SASS_R0)
                code.registers = MAX(code.registers,
                                     operand->reg - SASS_R0 + operand->count + RESERVED_REGISTERS);
        }
    }
    return code;
}
