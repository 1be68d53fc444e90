/* What the emulator needs to know of Tesla, and the state that a warp starts in. */
#include "isa/nvidia/tesla/run/machine.h"

#include "emu/group.h"
#include "emu/guide.h"
#include "emu/taint.h"

/* The hardware puts the launch's sizes and the arguments at the start of shared memory. */
static void fill_shared(run_wave *wave)
{
    const run_launch *launch = wave->launch;
    const run_inputs *arguments = &((const tesla_launch *)launch->own)->arguments;
    run_store *store = &wave->group->shared_store;
    const uint16_t header[] = {0,
                               launch->block[0],
                               launch->block[1],
                               launch->block[2],
                               launch->grid[0],
                               launch->grid[1],
                               wave->group->id[0],
                               wave->group->id[1]};
    uint32_t size = MIN(arguments->size, launch->shared_declared - TESLA_HEADER_BYTES);
    memcpy(store->bytes, header, sizeof header);
    memset(store->taints, 0, sizeof header);
    for (uint32_t at = 0; at < size; at++) {
        if (run_has_guesses(launch) && !arguments->is_guessed[at / 4])
            continue;
        store->bytes[TESLA_HEADER_BYTES + at] = arguments->bytes[at];
        store->taints[TESLA_HEADER_BYTES + at] = run_has_guesses(launch) ? RUN_BYTE_GUESSED : 0;
    }
    store->used = TESLA_HEADER_BYTES + size;
    store->has_taint |= run_has_guesses(launch);
}

static void start(run_wave *wave)
{
    const uint32_t *block = wave->launch->block;
    /* $r0 starts with threadIdx: x in bits 0 to 15, y in 16 to 25, and z in 26 to 31. */
    uint32_t *ids = run_words_of(wave, TESLA_FIRST_ROW);
    for (uint32_t lane = 0, thread = wave->index * TESLA_LANES; lane < TESLA_LANES;
         lane++, thread++)
        ids[lane] = thread % block[0] | thread / block[0] % block[1] << 16 |
                    thread / block[0] / block[1] << 26;
    if (!wave->index)
        fill_shared(wave);
    wave->own = ARENA_ZEROED(&wave->group->memory, tesla_warp, 1);
    wave->words[TESLA_ACTIVE] = (uint32_t)wave->live_lanes;
    tesla_start_specials(wave);
}

static const char *describe_wait(run_wave *wave)
{
    return run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH)
               ? NULL
               : "they are at barriers with different numbers";
}

static uint64_t hash_own_state(const run_group *group, uint64_t hash)
{
    for (uint32_t i = 0; i < group->worker->launch->wave_count; i++) {
        const tesla_warp *warp = group->waves[i].own;
        uint32_t state[] = {warp->has_joined, warp->holds_lock, warp->locked_word, warp->barrier,
                            warp->clock_reads};
        hash = run_mix_bytes(hash, state, sizeof state);
        for (size_t n = 0; n < warp->stack.count; n++) {
            tesla_stack_entry entry = warp->stack.items[n];
            hash = run_mix(run_mix(run_mix(hash, entry.pushed_by), entry.lanes), entry.address);
        }
    }
    return hash;
}

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)memory;
    const tesla_insn *own = tesla_insn_at(machine->dialect, insn->address);
    return tesla_operations[own ? own->op : TESLA_UNKNOWN].name;
}

/* The names have no dollar sign, since users type them in a shell. */
static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    (void)machine;
    if (count != 1 || reg < TESLA_FIRST_ROW)
        return "";
    if (reg >= TESLA_FIRST_FLAGS)
        return arena_printf(memory, "p%u", reg - TESLA_FIRST_FLAGS);
    if (reg >= TESLA_FIRST_ADDRESS)
        return arena_printf(memory, "ofs%u", reg - TESLA_FIRST_ADDRESS);
    return arena_printf(memory, "r%u", reg - TESLA_FIRST_ROW);
}

void tesla_machine_init(tesla_machine *self, const tesla_kernel *kernel, bool is_dry)
{
    static const run_words words = {
        .wave = "warp",
        .group = "block",
        .shared = "shared",
        .barrier = {"bar.sync 0x00000000", "bar.sync 0x00000000"},
        .shared_size_setting =
            "raise smem, or give the launch's dynamic shared memory with --shared"};
    /* Each half of a warp is served by itself. */
    static const run_bank_rule banks = {16, false, {0xffff, 0xffff0000}};
    *self = (tesla_machine){
        .run = {&self->ir, TESLA_FIRST_ROW, TESLA_LANES, words, .banks = {{banks}, {banks}},
                .reads_flags = true, .awaits_plain_flags = {true, true}, .is_strict = true,
                .translate = tesla_translate, .start = start, .describe_wait = describe_wait,
                .hash_own_state = hash_own_state},
        .ir = {TESLA_ROWS_END, .lane_mask = TESLA_ACTIVE, .lane_mask_size = 1, .dialect = kernel,
               .mnemonic = mnemonic, .spell_registers = spell_registers},
        .kernel = kernel};
    run_derive_tracks(&self->run);
    self->run.residency = (run_residency){.gpu = "a GTX 280",
                                          .processors = 30,
                                          .blocks = 8,
                                          .waves = 32,
                                          .shared_bytes = TESLA_SHARED_BYTES,
                                          .registers = {.files = 1,
                                                        .size = 512,
                                                        .wave_granule = 2,
                                                        .block_granule = 16,
                                                        .least = kernel->facts.registers,
                                                        .most = kernel->facts.registers}};

    /* A dry run makes up what the host would put in the constant banks. */
    self->banks = is_dry ? UINT16_MAX : 0;
    for (size_t i = 0; i < kernel->module->segments.count; i++) {
        const cubin_segment *segment = &kernel->module->segments.items[i];
        if (cubin_segment_serves(segment, &kernel->facts) && segment->bank < TESLA_BANKS)
            self->banks |= BIT(segment->bank);
    }
}
