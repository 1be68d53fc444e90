#include "isa/amdgpu/machine.h"

#include "diag/causes.h"
#include "isa/amdgpu/modes.h"
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/waitcnt.h"

#define Q(name) ((ir_queue_set)1 << Q_##name)
#define ON(name) .completion = IR_BY_COUNTER, .counter = AMD_##name##_COUNTER
#define RESULTS(kind)                                                                              \
    .holds_results = true, .read_cause = CAUSE_READ_OF_##kind,                                     \
    .write_cause = CAUSE_WRITE_UNDER_##kind
#define SOURCES(kind) .holds_sources = true, .write_cause = CAUSE_SOURCE_OF_##kind

/* As on gfx12, where the fewest things keep order. add_queues says what older ones add. */
/* clang-format off */
static const ir_queue queues[AMD_QUEUE_COUNT] = {
    /* The only loads that reach shared memory are those that write their data there. */
    [Q_LOAD] =             {"load", ON(LOAD), RESULTS(VECTOR_LOAD), .ordered_with = Q(LOAD) | Q(FLAT_MEMORY),
                            .track = AMD_COPY_TRACK, .is_copy = true},
    [Q_SAMPLE] =           {"image sample", ON(SAMPLE), RESULTS(IMAGE), .ordered_with = Q(SAMPLE)},
    [Q_BVH] =              {"ray intersection", ON(BVH), RESULTS(IMAGE), .ordered_with = Q(BVH)},
    [Q_STORE] =            {"store", ON(STORE), RESULTS(VECTOR_LOAD), .ordered_with = Q(STORE),
                            .track = AMD_STORE_TRACK},
    [Q_FLAT_MEMORY] =      {"flat load", ON(LOAD), RESULTS(VECTOR_LOAD), .ordered_with = Q(LOAD) | Q(FLAT_MEMORY)},
    [Q_FLAT_LDS] =         {"flat load", ON(DS), RESULTS(FLAT_LDS), .ordered_with = Q(LDS) | Q(FLAT_LDS),
                            .doubtful = true, .track = AMD_FLAT_TRACK},
    [Q_LDS] =              {"LDS read", ON(DS), RESULTS(LDS), .ordered_with = Q(LDS) | Q(FLAT_LDS),
                            .lands_before = Q(LDS), .track = AMD_LDS_TRACK},
    [Q_GDS] =              {"GDS read", ON(DS), RESULTS(GDS), .ordered_with = Q(GDS), .lands_before = Q(GDS)},
    [Q_SMEM] =             {"scalar load", ON(SCALAR), RESULTS(SCALAR_LOAD)},
    [Q_MESSAGE] =          {"message", ON(SCALAR), RESULTS(MESSAGE)},
    [Q_LDS_DIRECT] =       {"parameter load", ON(EXPORT), RESULTS(PARAMETER), .ordered_with = Q(LDS_DIRECT),
                            .lands_before = Q(LDS_DIRECT)},
    [Q_COLOR_EXPORT] =     {"export", ON(EXPORT), SOURCES(EXPORT), .ordered_with = Q(COLOR_EXPORT), .holds_lanes = true},
    [Q_POSITION_EXPORT] =  {"export", ON(EXPORT), SOURCES(EXPORT), .ordered_with = Q(POSITION_EXPORT), .holds_lanes = true},
    [Q_PARAMETER_EXPORT] = {"export", ON(EXPORT), SOURCES(EXPORT), .ordered_with = Q(PARAMETER_EXPORT), .holds_lanes = true},
    [Q_GDS_SOURCES] =      {"GDS access", ON(EXPORT), SOURCES(GDS), .ordered_with = Q(GDS_SOURCES), .holds_lanes = true},
    [Q_STORE_SOURCES] =    {"store", ON(EXPORT), SOURCES(STORE), .ordered_with = Q(STORE_SOURCES)},
    [Q_BARRIER_SIGNAL] =   {"barrier's answer", ON(SCALAR), RESULTS(MESSAGE)},
};
/* clang-format on */

/* The return address and the stack and frame pointers, s30 to s33, are never in flight. */
static const ir_inherited inherited[] = {
    {AMD_V0, 512, Q_LOAD},
    {AMD_V0, 512, Q_LDS},
    {0, 30, Q_SMEM},
    {34, AMD_FLAT_SCRATCH - 34, Q_SMEM},
};

static void add_queues(ir_machine *machine, unsigned isa, amd_mode mode)
{
    ir_queue *queue = machine->queues;
    ir_set_queues(machine, queues, AMD_QUEUE_COUNT);
    for (unsigned q = Q_LOAD; q <= Q_FLAT_MEMORY; q++)
        queue[q].ignores_lanes = amd_isa_has(isa, FEATURE_LOADS_IGNORE_EXEC);
    for (unsigned q = Q_LOAD; q <= Q_LDS; q++)
        queue[q].disturbs_half = amd_isa_has(isa, FEATURE_D16_WRITES_WHOLE_VGPR);
    if (amd_isa_has(isa, FEATURE_SPLIT_COUNTERS))
        return;

    queue[Q_SMEM].counter = queue[Q_MESSAGE].counter = AMD_DS_COUNTER;
    for (unsigned q = Q_LOAD; q <= Q_BVH; q++) {
        queue[q].counter = AMD_LOAD_COUNTER;
        queue[q].lands_before = (ir_queue_set)1 << q;
    }
    ir_queue_set in_order = Q(LOAD) | Q(SAMPLE) | Q(BVH) | Q(FLAT_MEMORY);
    if (!amd_isa_has(isa, FEATURE_STORE_COUNTER)) {
        queue[Q_STORE].counter = AMD_LOAD_COUNTER;
        in_order |= Q(STORE);
    } else if (mode.samples_out_of_order) {
        return;
    }
    /* gfx7 and gfx8 reach global memory by flat instructions, and that is what we take them for. */
    if (amd_isa_has(isa, FEATURE_FLAT_OUT_OF_ORDER) && !mode.has_tg_split) {
        in_order &= ~Q(FLAT_MEMORY);
        queue[Q_FLAT_MEMORY].ordered_with = queue[Q_FLAT_LDS].ordered_with = 0;
        queue[Q_LDS].ordered_with = Q(LDS);
    }
    for (unsigned q = Q_LOAD; q <= Q_FLAT_MEMORY; q++)
        if (in_order >> q & 1)
            queue[q].ordered_with = in_order;
}

void amd_amend_for_mode(const amd_machine *machine, ir_insn *insn, ir_operand *operands)
{
    if (machine->has_sram_ecc)
        amd_clear_other_half(insn, operands);
    /* With no LDS to reach, a flat access is like any other. */
    if (machine->has_tg_split)
        insn->queues &= ~Q(FLAT_LDS);
}

static void decode(const ir_machine *machine, const uint8_t *bytes, size_t size, uint32_t address,
                   ir_insn *insn, ir_operand operands[IR_MAX_OPERANDS])
{
    amd_insn decoded;
    if (amd_decode(((const amd_machine *)machine)->decoder, bytes, size, &decoded))
        amd_lower(&decoded, address, insn, operands);
    else
        *insn =
            (ir_insn){.operands = operands, .address = address, .size = 4, .flow = IR_UNDECODED};
    amd_amend_for_mode((const amd_machine *)machine, insn, operands);
}

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)machine;
    const char *name = amd_rows[insn->opcode].mnemonic;
    bool has_suffix = g_str_has_suffix(name, "_e32") || g_str_has_suffix(name, "_e64");
    return arena_slice(memory, name, strlen(name) - (has_suffix ? strlen("_e32") : 0));
}

static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    g_autoptr(GString) text = g_string_new(NULL);
    amd_print_registers(text, ((const amd_machine *)machine)->isa, reg, count);
    return arena_string(memory, text->str);
}

/* Uses as few instructions as possible, and gives "" if no counter is waited for. */
static const char *spell_wait(const ir_machine *machine, const uint8_t waits[IR_MAX_COUNTERS],
                              arena *memory)
{
    bool one_each = amd_isa_has(((const amd_machine *)machine)->isa, FEATURE_SPLIT_COUNTERS),
         has_ds = waits[AMD_DS_COUNTER] != IR_NO_WAIT;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned counter = 0; counter < AMD_COUNTER_COUNT; counter++) {
        const char *name = machine->counters[counter].name, *gap = text->len ? "\n" : "";
        if (waits[counter] == IR_NO_WAIT ||
            (one_each ? counter == AMD_DS_COUNTER && !has_ds : counter == AMD_STORE_COUNTER))
            continue;
        if (!one_each) {
            g_string_append_printf(text, "%s %s(%u)", text->len ? "" : "s_waitcnt", name,
                                   waits[counter]);
        } else if (has_ds && counter < AMD_DS_COUNTER) {
            g_string_append_printf(text, "%ss_wait_%s_dscnt 0x%x", gap, name,
                                   waits[counter] << 8 | waits[AMD_DS_COUNTER]);
            has_ds = false;
        } else {
            g_string_append_printf(text, "%ss_wait_%s 0x%x", gap, name, waits[counter]);
        }
    }

    if (!one_each && waits[AMD_STORE_COUNTER] != IR_NO_WAIT)
        g_string_append_printf(text, "%ss_waitcnt_vscnt null, 0x%x", text->len ? "\n" : "",
                               waits[AMD_STORE_COUNTER]);
    return arena_string(memory, text->str);
}

static const char *spell_wait_states(unsigned wait_states, arena *memory)
{
    enum { LONGEST = 8 }; /* that every manual allows */
    g_autoptr(GString) text = g_string_new(NULL);
    for (; wait_states; wait_states -= MIN(wait_states, LONGEST))
        g_string_append_printf(text, "%ss_nop %u", text->len ? "\n" : "",
                               MIN(wait_states, LONGEST) - 1);
    return arena_string(memory, text->str);
}

void amd_machine_init_for_text(amd_machine *machine, amd_mode mode)
{
    unsigned isa = mode.target.processor->isa;
    *machine = (amd_machine){
        .ir = {.register_count = AMD_REGISTER_COUNT,
               .uniform_count = AMD_SCC + 1,
               .lane_mask = AMD_EXEC,
               .lane_mask_size = mode.wave_size / 32U,
               .bound = AMD_M0,
               .return_address = 30,
               .instruction_alignment = 4,
               .inherited = inherited,
               .inherited_count = G_N_ELEMENTS(inherited),
               .range_checked = C_DS | C_RESOURCE_VMEM,
               .refine = amd_apply_modes,
               .bounds_result = amd_bound_thread_id,
               .loads_arguments = amd_loads_arguments,
               .loads_again = amd_loads_again,
               .mnemonic = mnemonic,
               .spell_registers = spell_registers,
               .spell_wait = spell_wait,
               .spell_wait_states = spell_wait_states,
               .unbounded = "s_mov_b32 m0, -1"},
        .isa = (uint8_t)isa,
        .wave_size = mode.wave_size,
        .has_sram_ecc = amd_may_have_sram_ecc(mode.target),
        .has_tg_split = mode.has_tg_split,
    };

    for (unsigned counter = 0; counter < AMD_COUNTER_COUNT; counter++)
        machine->ir.counters[counter] =
            (ir_counter){.name = amd_counter_name(isa, counter),
                         .maximum = (uint8_t)amd_counter_maximum(isa, counter)};
    add_queues(&machine->ir, isa, mode);
    amd_add_hazards(machine, mode);
}

void amd_machine_init(amd_machine *machine, amd_mode mode)
{
    amd_machine_init_for_text(machine, mode);
    machine->decoder = amd_decoder_for(machine->isa, mode.wave_size);
    machine->ir.decode = decode;
    /* Any address will do that differs between machines which lower differently. */
    machine->ir.dialect =
        (const char *)machine->decoder + machine->has_sram_ecc + 2 * machine->has_tg_split;
}
