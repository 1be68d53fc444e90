#include "isa/nvidia/common/fences.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/memory/race_parties.h"
#include "emu/memory/race_reports.h"
#include "emu/taint.h"

struct nv_map_acquire {
    uint64_t address;
    uint32_t block, time;
    run_scope scope; /* the widest so far */
    bool is_guessed; /* the address is made up, so it may be that of any map */
};

static const run_step *fence_step(run_wave *wave, const run_step *step)
{
    const run_fence_kind *kind = step->detail;
    run_fence(wave, step->insn, (uint32_t)run_lanes_of(wave, step), *kind);
    return step + 1;
}

void nv_add_fence(nv_emitter out, run_fence_kind kind)
{
    nv_add_step(out, fence_step, run_keep(out.builder, &kind, sizeof kind), RUN_NONE, RUN_NONE,
                RUN_NONE);
}

static const run_step *proxy_fence_step(run_wave *wave, const run_step *step)
{
    IR_EACH_MEMBER (mark, step->number)
        run_mark(wave, (uint32_t)run_lanes_of(wave, step), mark, RUN_AT_ISSUE);
    return step + 1;
}

void nv_add_proxy_fence(nv_emitter out, ir_track_set marks)
{
    nv_add_step(out, proxy_fence_step, NULL, RUN_NONE, RUN_NONE, RUN_NONE)->number = marks;
}

static void note_acquire(run_wave *wave, uint64_t address, run_scope scope, bool is_guessed)
{
    nv_cluster *cluster = nv_cluster_of(wave);
    struct nv_map_acquire made = {.address = is_guessed ? 0 : address,
                                  .block = wave->words[NV_CLUSTER_RANK],
                                  .time = wave->group->time,
                                  .scope = scope,
                                  .is_guessed = is_guessed};
    for (size_t i = cluster->map_acquires.count; i-- > 0;) {
        struct nv_map_acquire *known = &cluster->map_acquires.items[i];
        if (known->address == made.address && known->block == made.block) {
            made.scope = MAX(scope, known->scope);
            *known = made;
            return;
        }
    }
    *LIST_ADD(&wave->group->memory, cluster->map_acquires) = made;
}

/* It acquires only what has been released. A mark has no address, so that is kept beside it. */
static const run_step *map_acquire_step(run_wave *wave, const run_step *step)
{
    uint64_t lanes = run_lanes_of(wave, step), guessed = nv_examine(wave, step).guessed;
    EACH_LANE (lane, wave->launch->checks ? lanes : 0)
        note_acquire(wave, nv_lane_value(wave, step->sources[0], (unsigned)lane), step->number,
                     guessed >> lane & 1);
    run_mark(wave, (uint32_t)lanes, NV_MAP_ACQUIRE_MARK, NV_MAP_RELEASE_MARK);
    return step + 1;
}

void nv_add_map_acquire(nv_emitter out, run_value address, run_scope scope)
{
    nv_add_step(out, map_acquire_step, NULL, address, RUN_NONE, RUN_NONE)->number = scope;
}

static void advise_acquire(diagnostic *diag)
{
    diag->fix = "put this before the copy, with the address of the map";
    diag->fix_code = "fence.proxy.tensormap::generic.acquire.gpu [MAP], 128;";
}

/* Gives the widest scope at which the block has acquired the map in use since it was written. */
static run_scope acquired_scope(const run_wave *wave, const run_stamp *write, run_scope distance)
{
    const nv_cluster *cluster = nv_cluster_of(wave);
    run_scope widest = RUN_SCOPE_LANE;
    for (size_t i = cluster->map_acquires.count; widest < RUN_SCOPE_DEVICE && i-- > 0;) {
        const struct nv_map_acquire *known = &cluster->map_acquires.items[i];
        if ((known->is_guessed || known->address == nv_warp_of(wave)->map_in_use) &&
            known->block == wave->words[NV_CLUSTER_RANK] &&
            (distance == RUN_SCOPE_DEVICE || known->time >= write->time))
            widest = MAX(widest, known->scope);
    }
    return widest;
}

/*
 * A mark has neither an address nor a scope, so those are checked here. The finding has no weight,
 * so that one of a fence that is missing altogether replaces it.
 */
static void check_map_fences(const run_visit *visit, const run_stamp *write, run_scope distance)
{
    run_wave *wave = visit->wave;
    run_scope needed = MAX(distance, RUN_SCOPE_BLOCK);
    run_scope acquired = acquired_scope(wave, write, distance);
    run_scope released = nv_machine_of(wave)->map_release_scope;
    /* The marks tell if there is no release at all, and another launch has its own. */
    if (!released || !run_epoch_has(&wave->launch->epoch, write->group))
        released = RUN_SCOPE_DEVICE;
    if (MIN(acquired, released) >= needed)
        return;

    const run_insn *store = run_earlier_insn(&(run_race){.visit = visit, .earlier = write});
    run_fault *fault = run_count_fault(wave, RULE_PROXY_FENCE, visit->access->insn, store, 0);
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, visit->access->issuer - 1, "read here",
                     "the copy reads a tensor map that has changed, and no tensormap "
                     "fence of this block has acquired that address since");
    run_note(diag, store, "written here", "the map is written here");
    diag->cause = cause_name(CAUSE_PROXY_TENSOR_MAP);
    advise_acquire(diag);
    if (!acquired)
        return;

    diag->at.message =
        run_text(wave,
                 "the copy reads a tensor map that another block has written, but the tensormap "
                 "fence that %s it has only %s scope",
                 released < needed ? "releases" : "acquires",
                 run_scope_name(released < needed ? released : acquired));
    diag->fix = "give both tensormap fences the scope .gpu";
    diag->fix_code = NULL;
}

/*
 * The end of a bulk copy or of a wgmma implies a proxy fence, so only ordinary accesses need one.
 * By the letter so does cp.async, but Triton and CUTLASS feed wgmma from it with none.
 */
ir_track_set nv_marks_needed(const run_visit *visit, const run_stamp *earlier, run_scope distance)
{
    if (earlier->track != RUN_AT_ISSUE)
        return 0;
    if (visit->access->operation->is_tensor_map) {
        check_map_fences(visit, earlier, distance);
        return BIT(NV_MAP_RELEASE_MARK) | BIT(NV_MAP_ACQUIRE_MARK);
    }
    return BIT(visit->region ? NV_GLOBAL_PROXY_MARK : NV_SHARED_PROXY_MARK);
}

static void report_tensor_map(const run_race *race, unsigned mark)
{
    run_wave *wave = race->visit->wave;
    const run_insn *copy = race->visit->access->insn, *store = run_earlier_insn(race);
    run_fault *fault = run_count_fault(wave, RULE_PROXY_FENCE, copy, store, IFL_ERROR);
    if (!fault)
        return;

    bool lacks_release = mark == NV_MAP_RELEASE_MARK;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, race->lane, "read here",
        run_text(wave,
                 "the copy reads a tensor map that %s has written, with no tensormap fence "
                 "that %s it",
                 run_earlier_text(race), lacks_release ? "releases" : "acquires"));
    run_note(diag, store, "written here", "the map is written here");
    diag->cause = cause_name(CAUSE_PROXY_TENSOR_MAP);
    if (!lacks_release) {
        advise_acquire(diag);
        return;
    }
    diag->fix = "put this after the change, in the thread that makes it";
    diag->fix_code = "fence.proxy.tensormap::generic.release.gpu;";
}

typedef struct {
    cause_id cause;
    ifl_severity severity;
} verdict;

static verdict verdict_on(const run_race *race)
{
    bool is_global = race->visit->region != NULL;
    if (!race->visit->stamp.writes)
        return (verdict){is_global ? CAUSE_PROXY_GLOBAL : CAUSE_PROXY_SHARED, IFL_ERROR};
    if (race->earlier->writes)
        return (verdict){CAUSE_PROXY_OVERWRITE, IFL_WARNING};
    return is_global ? (verdict){CAUSE_PROXY_IN_PLACE, IFL_NOTE}
                     : (verdict){CAUSE_PROXY_REFILL, IFL_WARNING};
}

void nv_report_unmarked(const run_race *race, unsigned mark)
{
    const run_visit *visit = race->visit;
    run_wave *wave = visit->wave;
    if (mark >= NV_MAP_RELEASE_MARK) {
        report_tensor_map(race, mark);
        return;
    }

    /* One fence would do for all the accesses before a copy, so the copy has one finding. */
    verdict found = verdict_on(race);
    run_fault *fault =
        found.severity > IFL_NOTE || wave->launch->pedantic
            ? run_count_fault(wave, RULE_PROXY_FENCE, visit->access->insn, NULL, found.severity)
            : NULL;
    if (!fault)
        return;

    bool writes = visit->stamp.writes, has_written = race->earlier->writes;
    const char *operation = run_awaited_operation(run_machine_of(wave), visit->stamp.track);
    const run_insn *earlier = run_earlier_insn(race);
    diagnostic *diag = run_describe(
        wave, fault, found.severity, RUN_NO_LANE, writes ? "written here" : "read here",
        run_text(wave,
                 "the %s %s %s, which an ordinary %s of %s %s, with no proxy fence between them",
                 operation ? operation : "copy", writes ? "overwrites" : "reads",
                 run_place_text(race), has_written ? "store" : "load", run_earlier_text(race),
                 has_written ? "wrote" : "read"));
    run_note(diag, earlier, has_written ? "written here" : "read here",
             has_written ? "the store is here" : "the load is here");
    diag->cause = cause_name(found.cause);
    diag->fix = has_written ? "put this after the stores, in the threads that make them"
                            : "put this after the loads, or before the copy in its own thread";
    diag->fix_code = "fence.proxy.async;";
    diag->edit =
        edit_fence(earlier->effects.address, diag->at.address, EDIT_FENCE_PROXY, EDIT_SCOPE_GROUP);
}
