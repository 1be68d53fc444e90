#include "isa/amdgpu/run/kernel.h"

#include "emu/memory/backend.h"
#include "emu/taint.h"
#include "isa/amdgpu/run/caches.h"
#include "isa/amdgpu/run/catalyst.h"
#include "isa/amdgpu/run/dispatch.h"
#include "isa/amdgpu/run/survey.h"
#include "isa/amdgpu/run/translate.h"

enum { DENORMALS_ALLOWED = 0xf0, PACKED_ID_BITS = 10 };

/* The lanes that LDS serves together, from published measurements. */
static void add_bank_rules(run_machine *machine, unsigned isa)
{
    static const run_bank_rule halves = {.banks = 32, .groups = {UINT32_MAX}};
    static const run_bank_rule quarters = {.banks = 32, .groups = {0xffff, 0xffff0000}};
    static const run_bank_rule eighths = {.banks = 32,
                                          .groups = {0xff, 0xff00, 0xff0000, 0xff000000}};
    static const run_bank_rule crossed = {
        .banks = 32, .groups = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000}};

    /* For accesses of 4, 8 and 16 bytes. */
    const run_bank_rule reads[AMD_BANK_LAYOUTS][3] = {
        [AMD_32_BANKS_CROSSED] = {halves, quarters, crossed},
        [AMD_32_BANKS] = {halves, quarters, eighths},
        [AMD_64_BANKS] = {{.banks = 64, .whole_wave = true},
                          {.banks = 64, .groups = {UINT32_MAX}},
                          {.banks = 64, .groups = {0x0ff0f00f, 0xf00f0ff0}}},
    };
    const run_bank_rule writes[] = {halves, quarters, eighths};
    memcpy(machine->banks[0], reads[amd_isas[isa].lds.banks], sizeof reads[0]);
    memcpy(machine->banks[1], writes, sizeof writes);
}

static const char *shared_barrier_text(unsigned isa)
{
    return amd_isa_has(isa, FEATURE_SPLIT_BARRIERS)
               ? "s_wait_dscnt 0x0\ns_barrier_signal -1\ns_barrier_wait -1"
               : "s_waitcnt lgkmcnt(0)\ns_barrier";
}

void amd_heed_mode(run_wave *wave)
{
    wave->mode = (uint8_t)(wave->words[AMD_MODE] ^ DENORMALS_ALLOWED);
}

static uint32_t set_user_registers(const amd_kernel *self, run_wave *wave)
{
    enum { SWIZZLES = 1U << 31, ADDS_LANE = 1 << 23, WORD_ELEMENTS = 1 << 19, ANY_SIZE = 2 << 28 };
    const amd_descriptor *descriptor = &self->routine->descriptor;
    unsigned isa = self->machine.isa, next = 0;
    uint64_t scratch = run_address_of(RUN_SCRATCH_REGION),
             packet = run_address_of(RUN_PACKET_REGION);
    uint64_t layout = ADDS_LANE | (wave->lanes / 32 + 1) << 21 |
                      (amd_isa_has(isa, FEATURE_BUFFER_OOB_SELECT) ? ANY_SIZE : WORD_ELEMENTS);

    /* In the order of their bits in the descriptor. */
    const struct {
        unsigned words;
        uint64_t values[2];
    } settings[] = {
        {4, {scratch | (uint64_t)SWIZZLES << 32, layout << 32 | UINT32_MAX}},
        {2, {packet}},
        {2, {packet + AMD_QUEUE_OFFSET}},
        {2, {run_address_of(RUN_ARGUMENT_REGION)}},
        {2, {0}}, /* the dispatch id */
        {2, {0}}, /* where scratch memory starts */
        {1, {wave->launch->scratch_bytes}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (descriptor->user_settings >> i & 1) {
            memcpy(wave->words + next, settings[i].values, sizeof(uint32_t) * settings[i].words);
            next += settings[i].words;
        }
    }
    return next;
}

static void preload_arguments(const amd_descriptor *descriptor, run_wave *wave, uint32_t first)
{
    const run_memory_backend *backend = wave->launch->backend;
    const run_region *arguments = &wave->launch->regions.items[RUN_ARGUMENT_REGION];
    for (uint32_t i = 0; i < descriptor->preloaded_words && first + i < AMD_VCC; i++) {
        uint32_t offset = 4 * (descriptor->first_preloaded_word + i);
        if (!range_fits(offset, 4, arguments->size))
            return;
        wave->words[first + i] = read_u32(arguments->bytes + offset);
        if (backend)
            run_taint_set(wave, first + i,
                          backend->taint_at(wave, RUN_ARGUMENT_REGION << RUN_REGION_SHIFT, offset),
                          UINT64_MAX);
    }
}

static void set_group_ids(const amd_kernel *self, run_wave *wave)
{
    const uint32_t *id = wave->group->id;
    uint32_t rsrc2 = self->routine->descriptor.rsrc2;
    unsigned isa = self->machine.isa;
    uint32_t next = amd_user_sgpr_count(&self->routine->descriptor, isa);
    if (amd_isa_has(isa, FEATURE_GROUP_IDS_IN_TTMPS)) {
        wave->words[AMD_TTMP0 + 7] = id[2] << 16 | id[1];
        wave->words[AMD_TTMP0 + 8] = wave->index << 25;
        wave->words[AMD_TTMP0 + 9] = id[0];
    }
    for (unsigned axis = 0; axis < 3 && amd_isa_has(isa, FEATURE_GROUP_IDS_IN_SGPRS); axis++)
        if (amd_extract_nth(rsrc2, RSRC2_TGID_X_EN, axis, 1))
            wave->words[next++] = id[axis];
    if (amd_extract(rsrc2, RSRC2_TG_SIZE_EN))
        wave->words[next] = (uint32_t)!wave->index << 31 |
                            wave->index << amd_isas[isa].encoding.wave_id_shift |
                            wave->launch->wave_count;
}

static void set_thread_ids(const amd_kernel *self, run_wave *wave)
{
    const uint32_t *block = wave->launch->block;
    unsigned axes = amd_thread_id_axes(&self->routine->descriptor);
    bool is_packed = amd_isa_has(self->machine.isa, FEATURE_PACKED_THREAD_IDS);
    uint32_t *rows = run_words_of(wave, AMD_V0), first = wave->index * wave->lanes;
    uint32_t id[3] = {first % block[0], first / block[0] % block[1], first / block[0] / block[1]};
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        rows[lane] = id[0];
        for (unsigned axis = 1; axis < axes; axis++) {
            if (is_packed)
                rows[lane] |= id[axis] << PACKED_ID_BITS * axis;
            else
                rows[axis * wave->lanes + lane] = id[axis];
        }
        for (unsigned axis = 0; ++id[axis] == block[axis] && axis < 2; axis++)
            id[axis] = 0;
    }
}

static void start_fragment(const amd_kernel *self, run_wave *wave)
{
    uint32_t *rows = run_words_of(wave, AMD_V0);
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        rows[lane] = wave->index * wave->lanes + lane;
    run_set_pair(wave->words, run_address_of(RUN_ARGUMENT_REGION));
    wave->words[2] = wave->group->id[0];
    wave->words[self->machine.ir.return_address] = self->routine->end;
    wave->words[AMD_M0] = UINT32_MAX;
    wave->words[AMD_MODE] = DENORMALS_ALLOWED;
}

static void start(run_wave *wave)
{
    enum { MEMORY_BASES = AMD_HWREG0 + 15 };
    const amd_kernel *self = amd_kernel_of(wave);
    const amd_descriptor *descriptor = &self->routine->descriptor;
    run_set_pair(wave->words + AMD_EXEC, wave->live_lanes);
    wave->words[MEMORY_BASES] = (uint32_t)(run_address_of(RUN_SHARED_REGION) >> 48 << 16 |
                                           run_address_of(RUN_PRIVATE_REGION) >> 48);
    if (self->routine->kind != IR_KERNEL) {
        start_fragment(self, wave);
        return;
    }

    preload_arguments(descriptor, wave, set_user_registers(self, wave));
    if (self->routine->catalyst)
        cal_set_user_registers(self->routine, wave);
    set_group_ids(self, wave);
    set_thread_ids(self, wave);

    wave->words[AMD_MODE] =
        amd_place(amd_extract(descriptor->rsrc1, RSRC1_FLOAT_MODE), MODE_FLOAT_MODE) |
        amd_place(amd_extract(descriptor->rsrc1, RSRC1_DX10_CLAMP), MODE_DX10_CLAMP) |
        amd_place(amd_extract(descriptor->rsrc1, RSRC1_IEEE_MODE), MODE_IEEE);
    amd_heed_mode(wave);
    run_taint unset = {.undefined = {UINT32_MAX, UINT32_MAX},
                       .origin = run_origin_for(wave, (run_origin){0})};
    run_taint_set(wave, AMD_M0, unset, UINT64_MAX);
}

/* By the registers that the descriptor asks for. Its count of VGPRs covers the AGPRs too. */
static uint32_t waves_on_simd(const amd_isa *isa, const amd_routine *routine)
{
    enum { MOST_BY_SGPRS = 10, SGPR_STEP = 8 };
    uint32_t rsrc1 = routine->descriptor.rsrc1, scale = 64U / routine->mode.wave_size;
    uint32_t vgprs = (amd_extract(rsrc1, RSRC1_VGPRS) + 1) * amd_vgpr_granule(routine->mode);
    uint32_t granule = isa->occupancy.vgpr_granule * scale;
    uint32_t waves = isa->occupancy.vgprs * scale / granule / ((vgprs + granule - 1) / granule);

    /* The count is rounded up, so this takes the fewest that it can stand for. */
    uint32_t sgprs = amd_extract(rsrc1, RSRC1_SGPRS) * SGPR_STEP + 1;
    const uint8_t *steps = isa->occupancy.sgpr_steps;
    for (uint32_t i = 0; i < sizeof isa->occupancy.sgpr_steps && steps[i] && sgprs > steps[i]; i++)
        waves = MIN(waves, MOST_BY_SGPRS - 1 - i);
    return waves;
}

/* In WGP mode a workgroup may spread over two CUs. */
static bool is_in_wgp_mode(const amd_isa *isa, const amd_routine *routine)
{
    return isa->has[FEATURE_WGP_MODE] && amd_extract(routine->descriptor.rsrc1, RSRC1_WGP_MODE);
}

static run_residency residency_of(const amd_isa *isa, const amd_routine *routine)
{
    uint32_t units = is_in_wgp_mode(isa, routine) ? 2 : 1;
    uint32_t waves =
        MIN(isa->largest_gpu.waves, isa->occupancy.simds * waves_on_simd(isa, routine));
    return (run_residency){.gpu = isa->largest_gpu.name,
                           .processors = isa->largest_gpu.compute_units / units,
                           .blocks = isa->largest_gpu.waves * units,
                           .waves = waves * units,
                           .shared_bytes = isa->largest_gpu.lds_kib * 1024U * units};
}

/* A kernel pays only for the parts of the memory model that its instructions can bring into play.
 */
static void add_memory_model(amd_kernel *self)
{
    const amd_isa *isa = &amd_isas[self->machine.isa];
    run_machine *run = &self->run;
    self->caches = amd_cache_model_of(self->machine.isa);
    self->is_split = is_in_wgp_mode(isa, self->routine) || self->routine->mode.has_tg_split;
    run->words.barrier[1] = self->caches->advice.barrier[self->is_split];
    run->caches = &amd_caches;
    run->ordered_shared_track = AMD_LDS_TRACK;

    amd_survey found = amd_survey_kernel(self);
    bool shares_at_barriers = found.has_barrier && found.writes_global;
    run->reads_flags = found.reads_flags;
    run->awaits_plain_flags[0] = found.awaits_shared;
    run->awaits_plain_flags[1] = found.awaits_global;
    run->doubts_caches =
        found.reads_flags || found.has_scalar_store || (self->is_split && shares_at_barriers);

    /* A CU serves its waves in order, but from gfx10 on a store is done only once it is counted. */
    bool orders_stores = !self->is_split && !isa->has[FEATURE_STORE_COUNTER];
    run->tracks_in_group_order = orders_stores ? BIT(AMD_STORE_TRACK) : 0;
    if (!run->doubts_caches && (orders_stores || !shares_at_barriers))
        return;
    run_add_counted_track(run, AMD_LOAD_TRACK, Q_LOAD);
    run_add_counted_track(run, AMD_FLAT_MEMORY_TRACK, Q_FLAT_MEMORY);
    run_add_counted_track(run, AMD_SCALAR_STORE_TRACK, Q_SMEM);
    if (!self->is_split)
        run->tracks_in_group_order |= BIT(AMD_LOAD_TRACK) | BIT(AMD_FLAT_MEMORY_TRACK);
}

#define RAISE_LDS(field) "raise " field ", or give the launch's dynamic LDS with --shared"

void amd_kernel_init(amd_kernel *self, const amd_program *program, const amd_routine *routine)
{
    unsigned isa = routine->mode.target.processor->isa;
    uint32_t rsrc1 = routine->descriptor.rsrc1;
    *self = (amd_kernel){.run = {.ir = &self->machine.ir,
                                 .first_row = AMD_V0,
                                 .lanes = routine->mode.wave_size,
                                 .words = {.wave = "wave",
                                           .group = "workgroup",
                                           .shared = "LDS",
                                           .bound = "m0",
                                           .barrier = {shared_barrier_text(isa)},
                                           .shared_size_setting =
                                               routine->descriptor.is_old
                                                   ? RAISE_LDS("workgroup_group_segment_byte_size")
                                                   : RAISE_LDS(".amdhsa_group_segment_fixed_size")},
                                 .follows_reads = true,
                                 .residency = residency_of(&amd_isas[isa], routine),
                                 .translate = amd_translate,
                                 .start = start},
                         .program = program,
                         .routine = routine};

    amd_machine_init(&self->machine, routine->mode);
    if (routine->kind == IR_KERNEL && !program->compiled && !routine->catalyst)
        self->run.words.shared_size_field = amd_setting_name(&routine->descriptor, AMD_SETS_LDS);
    run_derive_tracks(&self->run);
    add_memory_model(self);
    add_bank_rules(&self->run, isa);

    /* On older processors omod works only with IEEE mode off and denormal results flushed. */
    for (unsigned size = 0; size < 2; size++)
        self->ignores_omod[size] = !amd_isa_has(isa, FEATURE_OMOD_IN_ANY_MODE) &&
                                   (amd_extract(rsrc1, RSRC1_IEEE_MODE) ||
                                    amd_extract_nth(rsrc1, RSRC1_DENORMAL_RESULTS, size, 2));
}

bool amd_kernel_decode(const amd_kernel *self, uint32_t address, amd_insn *insn)
{
    const ir_code *code = &self->program->image->code;
    uint32_t offset = address - code->address;
    return offset < code->size && address % 4 == 0 &&
           amd_decode(self->machine.decoder, code->bytes + offset, code->size - offset, insn);
}
