/*
 * The dry run's memory back end. Its buffers have no size and keep no data: a load gets the trial's
 * made-up values, and stores are kept only to tell a race from a store of an equal value.
 */
#include "analysis/dry/guesses.h"

#include "emu/memory/global.h"
#include "emu/memory/global_limits.h"
#include "emu/memory/races.h"
#include "emu/memory/shared.h"
#include "emu/memory/variables.h"
#include "emu/schedule.h"

/* No machine has both malloc and a global data share. */
enum { HEAP_REGION = RUN_DATA_SHARE_REGION, HEAP_ALIGNMENT = 16 };

static uint8_t *line_at(run_wave *wave, uint64_t address)
{
    dry_state *self = dry_of(wave);
    uint8_t *line = g_hash_table_lookup(self->lines, &address);
    if (!line) {
        line = arena_zeroed(&self->trial_memory, RUN_LINE);
        g_hash_table_insert(self->lines, arena_copy(&self->trial_memory, &address, sizeof address),
                            line);
    }
    return line;
}

static uint64_t allocate(run_wave *wave, uint64_t size)
{
    dry_state *self = dry_of(wave);
    uint32_t start = self->heap_used;
    if (!range_fits(start, size, INT32_MAX))
        return 0;
    run_set_region(wave->launch, HEAP_REGION, (run_region){.name = "the heap"});
    self->heap_used += round_up(size, HEAP_ALIGNMENT);
    return run_address_of(HEAP_REGION) + start;
}

/* Returns NULL for an address that lies in neither the arguments nor the packet. */
static const run_inputs *inputs_at(const dry_state *self, uint32_t high)
{
    switch (high >> RUN_REGION_SHIFT) {
    case RUN_ARGUMENT_REGION:
        return &self->plan->arguments;
    case RUN_PACKET_REGION:
        return &self->plan->packet;
    default:
        return NULL;
    }
}

static run_taint taint_at(const run_wave *wave, uint32_t high, uint32_t low)
{
    const dry_state *self = dry_of(wave);
    const run_inputs *inputs = inputs_at(self, high);
    bool is_inside = inputs && low / 4 < inputs->size / 4;
    run_taint taint = {.inputs = RUN_LOADED_DATA};
    if (!is_inside || inputs->is_guessed[low / 4])
        taint.guessed = UINT32_MAX;

    if (high == RUN_ARGUMENT_REGION << RUN_REGION_SHIFT)
        taint.inputs = BIT(is_inside ? self->input_of_word[low / 4] : NUMBERED_INPUTS);
    else if (high == RUN_PACKET_REGION << RUN_REGION_SHIFT)
        taint.inputs = DRY_GRID_SIZE;
    return taint;
}

/* Tells whether the host or an earlier launch may have changed a byte of the module's variables. */
static bool may_be_set(const dry_state *self, const run_region *region, uint32_t offset)
{
    /* A null pointer leads into the module. */
    if (offset >= region->first_writable || self->null_pointer)
        return true;
    for (size_t i = 0; i < self->plan->unset_constant_count; i++)
        if (offset >= self->plan->unset_constants[i].start &&
            offset < self->plan->unset_constants[i].end)
            return true;
    return false;
}

/* Data counts up with its address, as a table of row starts does. */
static void make_up_data(run_wave *wave, run_access *access, const uint32_t *offsets,
                         uint64_t lanes)
{
    const dry_values *trial = &dry_of(wave)->values;
    uint32_t first = trial->first_datum, step = trial->data_step;
    unsigned size = MIN(access->operation->bytes, 4), shift = size / 2;
    uint32_t values[MOST_LANES], kept = (uint32_t)(BIT(8 * size) - 1);
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        for (unsigned lane = 0; lane < wave->lanes; lane++)
            values[lane] = (first + ((offsets[lane] >> shift) + word) * step) & kept;
        wave->simd->blend(access->result + word * wave->lanes, values, lanes, wave->lanes);
    }
}

/* The arguments, the packet and the module's image have bytes. All else is made up. */
static void load(run_wave *wave, run_access *access, const run_region *region, uint32_t high,
                 const uint32_t *offsets)
{
    const dry_state *self = dry_of(wave);
    const run_inputs *inputs = inputs_at(self, high);
    uint64_t read = 0;
    if (region && region->bytes && access->operation->kind == RUN_LOAD) {
        read = run_lanes_within(wave, access, region, high, offsets);
        run_read_bytes(wave, access, region->bytes, offsets, read);
    }

    uint64_t made_up = access->lanes & ~read;
    uint64_t candidates = inputs ? 0 : read;
    EACH_LANE (lane, candidates)
        made_up |= may_be_set(self, region, offsets[lane]) ? BIT(lane) : 0;
    make_up_data(wave, access, offsets, made_up);

    uint64_t guessed = made_up | (access->lanes & access->unresolved);
    run_mark_guessed(access, guessed);
    for (unsigned word = 0; inputs && word < run_words_in(access->operation); word++) {
        EACH_LANE (lane, read & ~guessed) {
            if (inputs->is_guessed[offsets[lane] / 4 + word]) {
                run_taints_of(access)[word].guessed |= BIT(lane);
                access->taints[word].inputs |=
                    taint_at(wave, high, offsets[lane] + 4 * word).inputs;
            }
        }
    }
}

/* Gives the region as a buffer with no bytes, or NULL if races in it are not looked for. */
static const run_region *as_buffer(run_wave *wave, const run_access *access,
                                   const run_region *region, uint32_t high)
{
    dry_state *self = dry_of(wave);
    if (!region || !region->bytes)
        return region;
    bool is_variable = high == run_machine_of(wave)->image_address >> 32 && !self->null_pointer &&
                       access->shape.span.least >= region->first_writable;
    if (!is_variable || !run_machine_of(wave)->lanes_are_threads)
        return NULL;
    self->variables = (run_region){.name = region->name, .base = region->base};
    return &self->variables;
}

static void check_global(run_wave *wave, run_access *access, const run_region *buffer,
                         uint32_t high, const uint32_t *low)
{
    dry_state *self = dry_of(wave);
    dry_wave *own = dry_wave_of(wave);
    own->doubts_access = dry_doubts_access(wave, access);
    if (self->plan->global_places)
        g_hash_table_add(self->plan->global_places,
                         GUINT_TO_POINTER(access->insn->effects.address));

    /* `if (in[i] == key) *found = i;` is common in such kernels, and for such variables. */
    bool needs_certainty = self->plan->has_only_global_work || buffer == &self->variables;
    if (!own->doubts_access || !needs_certainty)
        run_check_detached(wave, access, buffer, self->shadow, high, low,
                           access->lanes & ~access->unresolved);
    own->doubts_access = false;
}

static void access_global(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    const run_region *region = run_region_at(wave->launch, high);
    const run_region *buffer = as_buffer(wave, access, region, high);
    uint64_t known = buffer ? access->lanes & ~access->unresolved : 0;
    bool has_data = access->operation->kind == RUN_LOAD || access->data[0];
    bool is_real_flag = dry_of(wave)->follows_flags && known && known == access->lanes &&
                        dry_is_flag_access(access->operation);
    if (known && has_data && (is_real_flag || dry_judges_global(wave, access)))
        check_global(wave, access, buffer, high, low);

    if (high == run_machine_of(wave)->image_address >> 32)
        run_check_image_variable(wave, access, low);

    if (is_real_flag) {
        dry_access_flags(wave, access, high, low);
        return;
    }
    dry_wave_of(wave)->has_read_flag |= run_reads_flag(access->operation);
    if (access->result)
        load(wave, access, region, high, low);
}

/* Gives a load of shared memory the guesses that were stored there. */
static void load_guesses(run_wave *wave, run_access *access, const uint32_t *offsets,
                         uint64_t lanes)
{
    _Alignas(64) uint32_t bytes[MOST_LANES];
    uint32_t kept = UINT32_MAX >> 8 * (4 - MIN(access->operation->bytes, 4));
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        uint32_t all = 0;
        wave->simd->fill(bytes, 0, wave->lanes);
        wave->simd->gather(bytes, wave->group->shared_store.taints + 4 * word, offsets, lanes,
                           wave->lanes);
        for (unsigned lane = 0; lane < wave->lanes; lane++)
            all |= bytes[lane] &= kept & RUN_WORD_GUESSED;
        if (all) {
            run_taints_of(access)[word].guessed |= wave->simd->nonzero(bytes, wave->lanes);
            access->taints[word].inputs |=
                all & RUN_BYTE_LOADED * 0x01010101U ? RUN_LOADED_DATA : 0;
        }
    }
}

static void after_shared(run_wave *wave, run_access *access, const uint32_t *offsets,
                         uint64_t lanes)
{
    bool is_load = access->operation->kind == RUN_LOAD;
    uint64_t known = lanes & ~access->unresolved;
    if (is_load && known) {
        load_guesses(wave, access, offsets, known);
        dry_watch_read(wave, access->insn);
    } else if (!is_load && known != lanes) {
        dry_forget_shared(wave);
    }

    /* What an atomic returns depends on the order of the waves. */
    bool is_all_guessed = dry_of(wave)->has_skipped_shared_write || access->operation->returns;
    if (access->result)
        run_mark_guessed(access,
                         access->lanes & (is_all_guessed ? UINT64_MAX : access->unresolved));
}

void dry_forget_shared(run_wave *wave)
{
    dry_of(wave)->has_skipped_shared_write = true;
    run_shared_forget(wave->group);
}

static void after_private(run_wave *wave, run_access *access)
{
    dry_wave *own = dry_wave_of(wave);
    own->has_unresolved_private_write |=
        access->operation->kind != RUN_LOAD && access->unresolved & access->lanes;
    uint64_t guessed = own->has_unresolved_private_write ? UINT64_MAX : access->unresolved;
    if (access->result)
        run_mark_guessed(access, access->lanes & guessed);
}

const run_memory_backend dry_memory = {.access_global = access_global,
                                       .taint_at = taint_at,
                                       .allocate = allocate,
                                       .line_at = line_at,
                                       .before_shared = dry_judge_shared,
                                       .after_shared = after_shared,
                                       .after_private = after_private};
