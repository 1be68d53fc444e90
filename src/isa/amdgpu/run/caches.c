#include "isa/amdgpu/run/caches.h"

#include "emu/flight.h"
#include "emu/memory/precedence.h"
#include "emu/order/evidence.h"
#include "isa/amdgpu/run/translate.h"

/*
 * A mark has a map for other groups' accesses, and a plane for those of its own group. A group
 * shares its outer cache, so that mark's map can be for invalidates, and its plane for write-backs.
 */
enum { INNER_MARK = RUN_FIRST_MARK, OUTER_MARK, SCALAR_MARK, SCALAR_WRITE_BACK_MARK };

G_STATIC_ASSERT(SCALAR_WRITE_BACK_MARK < RUN_FIRST_MARK + RUN_MARK_COUNT);
G_STATIC_ASSERT(AMD_SCALAR_CACHE == 1 << (SCALAR_MARK - RUN_FIRST_MARK));

/* The views hold only what the wave knew, but for that of the last invalidate. */
typedef struct {
    /* In a workgroup that spans CUs, no other wave can be relied on for the inner cache. */
    run_view at_inner_invalidate;
    run_view at_write_back[2]; /* that is in flight: of the outer cache, and of the scalar one */
    run_view at_last_invalidate;
    const run_insn *last_invalidate;
} wave_caches;

static wave_caches *caches_of(run_wave *wave)
{
    if (wave->own)
        return wave->own;
    wave_caches *self = wave->own = ARENA_ZEROED(&wave->group->memory, wave_caches, 1);
    run_keep_view(wave->group, &self->at_inner_invalidate);
    run_keep_view(wave->group, &self->at_write_back[0]);
    run_keep_view(wave->group, &self->at_write_back[1]);
    run_keep_view(wave->group, &self->at_last_invalidate);
    return self;
}

static run_clock **known_of(const run_wave *wave)
{
    return &wave->cohorts->view.layers[RUN_KNOWN];
}

amd_invalidate amd_last_invalidate(const run_wave *wave)
{
    const wave_caches *self = wave->own;
    return self ? (amd_invalidate){self->last_invalidate, &self->at_last_invalidate}
                : (amd_invalidate){0};
}

/* Instructions */

static void keep_known(const run_wave *wave, run_view *view)
{
    run_clock_unref(view->layers[RUN_KNOWN]);
    view->layers[RUN_KNOWN] = run_clock_ref(*known_of(wave));
}

static void mark_own(run_wave *wave, unsigned mark, uint32_t time)
{
    run_learn_progress(wave, (run_progress){wave->index, mark, RUN_EVERY_LANE, time});
}

static void mark_other_groups(run_wave *wave, unsigned mark)
{
    run_clock **known = known_of(wave);
    unsigned index = mark - RUN_FIRST_MARK;
    if (!*known ||
        run_remote_surely_includes((*known)->remote.marked[index], (*known)->remote.known))
        return;
    run_remotes *remote = run_clock_remotes(known, wave->launch->wave_count);
    run_remote_join(&remote->marked[index], remote->known);
}

static const run_step *invalidate_step(run_wave *wave, const run_step *step)
{
    if (!wave->launch->checks)
        return step + 1;
    IR_EACH_MEMBER (cache, step->number)
        mark_other_groups(wave, RUN_FIRST_MARK + cache);
    if (step->number & AMD_SCALAR_CACHE) {
        run_clock_join_track(known_of(wave), SCALAR_MARK, *known_of(wave), RUN_AT_ISSUE);
        mark_own(wave, SCALAR_MARK, run_landed_until(wave, Q_STORE));
        return step + 1;
    }

    wave_caches *self = caches_of(wave);
    if (step->number & AMD_INNER_CACHE)
        keep_known(wave, &self->at_inner_invalidate);
    run_view_clear(&self->at_last_invalidate);
    run_view_join(&self->at_last_invalidate, &wave->cohorts->view);
    self->last_invalidate = step->insn;
    return step + 1;
}

static void finish_write_back(run_wave *wave, run_pending *operation)
{
    bool is_scalar = operation->step->number & AMD_SCALAR_CACHE;
    unsigned mark = is_scalar ? SCALAR_WRITE_BACK_MARK : OUTER_MARK;
    run_clock *followed = caches_of(wave)->at_write_back[is_scalar].layers[RUN_KNOWN];
    run_clock_join_track(known_of(wave), mark, followed, RUN_AT_ISSUE);
    mark_own(wave, mark, operation->time - 1);
}

/* A write-back keeps order with the stores before it, so it needs no wait for them. */
static const run_step *write_back_step(run_wave *wave, const run_step *step)
{
    run_pending *operation = run_prepare(wave, step);
    if (wave->launch->checks && step->number) {
        bool is_scalar = step->number & AMD_SCALAR_CACHE;
        keep_known(wave, &caches_of(wave)->at_write_back[is_scalar]);
        operation->late = finish_write_back;
    }
    if (wave->launch->checks && !(step->number & AMD_SCALAR_CACHE))
        run_note_fence(
            wave, step->insn,
            (run_ordering){RUN_RELEASE, step->number ? RUN_SCOPE_DEVICE : RUN_SCOPE_BLOCK});
    run_send(wave, operation);
    return step + 1;
}

uint32_t amd_run_cache_control(amd_translation *self)
{
    if (self->meaning->detail & AMD_WRITES_BACK && self->kernel->run.doubts_caches) {
        run_add(self->builder, write_back_step, NULL)->number = amd_caches_written_back(self->insn);
        return self->next;
    }
    unsigned caches = amd_caches_invalidated(self->insn);
    if (!(self->meaning->detail & AMD_WRITES_BACK) &&
        (self->kernel->run.doubts_caches || caches & AMD_SCALAR_CACHE))
        run_add(self->builder, invalidate_step, NULL)->number = caches;
    return amd_run_nothing(self);
}

/* Accesses */

static bool follows_in(const run_race *race, const run_clock *clock)
{
    run_question question = {.stamp = race->earlier, .distance = race->distance};
    return run_lanes_known(race->visit, clock, &question);
}

/* Tells whether the clock that the visit has of the writer's own group has the write on a track. */
static bool has_reached(const run_race *race, unsigned track)
{
    const run_stamp *write = race->earlier;
    const run_clock *clock = *known_of(race->visit->wave);
    if (clock && race->distance == RUN_SCOPE_DEVICE)
        clock = run_remote_find(clock->remote.known, write->group);
    return write->time <= run_clock_time(clock, write->wave, track);
}

static bool is_invalidated(const run_race *race, unsigned mark)
{
    const run_wave *wave = race->visit->wave;
    const run_stamp *write = race->earlier;
    const wave_caches *self = wave->own;
    if (mark == INNER_MARK && amd_kernel_of(wave)->is_split)
        return self && follows_in(race, self->at_inner_invalidate.layers[RUN_KNOWN]);
    if (race->distance < RUN_SCOPE_DEVICE)
        return has_reached(race, mark);

    const run_remote *marked = (*known_of(wave))->remote.marked[mark - RUN_FIRST_MARK];
    return write->time <=
           run_clock_time(run_remote_find(marked, write->group), write->wave, write->track);
}

static bool is_scalar_store(const run_stamp *write)
{
    return write->track == AMD_SCALAR_STORE_TRACK;
}

/* The caches that the later access would hit in, and that the write has not gone through. */
static unsigned caches_passed_by(const run_race *race)
{
    unsigned caches = race->visit->access->operation->caches;
    if (race->distance == RUN_SCOPE_DEVICE)
        return caches;
    unsigned passed = is_scalar_store(race->earlier) ? 0 : AMD_SCALAR_CACHE;
    if (race->distance == RUN_SCOPE_BLOCK && amd_kernel_of(race->visit->wave)->is_split)
        passed |= AMD_INNER_CACHE;
    return caches & passed;
}

/* The caches that still hold the write, and that the later access does not look in. */
static unsigned caches_holding(const run_race *race)
{
    const run_stamp *write = race->earlier;
    bool is_remote = race->distance == RUN_SCOPE_DEVICE;
    /* A flag with too narrow a scope has its own finding, where it is read. */
    bool replaces_flag = run_is_strong(write) && run_is_strong(&race->visit->stamp) &&
                         race->visit->access->operation->kind == RUN_STORE;
    if (write->scope >= RUN_SCOPE_DEVICE || replaces_flag)
        return 0;
    if (is_scalar_store(write)) {
        bool shares_cache = !is_remote && race->visit->access->operation->is_collective;
        return shares_cache || has_reached(race, SCALAR_WRITE_BACK_MARK) ? 0 : AMD_SCALAR_CACHE;
    }
    bool holds_stores = amd_kernel_of(race->visit->wave)->caches->advice.write_back != NULL;
    return is_remote && holds_stores && !has_reached(race, OUTER_MARK) ? AMD_OUTER_CACHE : 0;
}

/* Vector accesses keep order within a CU, but a scalar load can overtake them. */
static bool is_overtaken(const run_race *race)
{
    const run_wave *wave = race->visit->wave;
    const run_stamp *write = race->earlier;
    if (race->visit->stamp.writes || !race->visit->access->operation->is_collective ||
        is_scalar_store(write))
        return false;
    if (race->distance == RUN_SCOPE_LANE)
        return write->time > run_own_time(wave, wave->cohorts, write->track);
    return !has_reached(race, write->track);
}

static void check_ordered(const run_race *race)
{
    /* A write that is only known through a strong read of it is a flag, and has been seen. */
    const run_wave *wave = race->visit->wave;
    if (race->distance != RUN_SCOPE_LANE && !follows_in(race, *known_of(wave)))
        return;
    unsigned holding = caches_holding(race), stale = 0;
    if (holding) {
        amd_report_unwritten(race, holding);
        return;
    }

    IR_EACH_MEMBER (cache, caches_passed_by(race))
        stale |= is_invalidated(race, RUN_FIRST_MARK + cache) ? 0 : BIT(cache);
    bool is_in_flight = is_overtaken(race);
    if (is_in_flight || stale & AMD_SCALAR_CACHE)
        amd_report_scalar_load(race, stale, is_in_flight);
    else if (stale)
        amd_report_stale(race, stale);
}

const run_caches amd_caches = {.check_ordered = check_ordered,
                               .judge_strong = amd_judge_strong,
                               .explain = amd_explain_race,
                               .qualify = amd_qualify_race};
