#include "emu/memory/conflicts.h"

#include "emu/memory/caches.h"

static run_conflict conflict_of_read(const run_visit *visit, const run_stamp *reader,
                                     const run_stamp *writer, run_scope distance)
{
    if (!run_is_strong(reader) && !run_is_strong(writer))
        return RUN_FAULTY;
    /* The read before a compare-and-swap may be stale: the comparison allows for that. */
    bool is_checked =
        reader->strength == RUN_BEFORE_SWAP || !run_machine_of(visit->wave)->marks_atomics;
    if (writer->strength == RUN_COMPARING && is_checked)
        return RUN_HARMLESS;
    /* A look at a bound or a counter may be stale on purpose, but a block's result may not. */
    if (reader->gives_result && writer->strength == RUN_COMBINING && !visit->region)
        return RUN_FAULTY;
    if (!run_is_strong(reader) && run_is_atomic(writer))
        return RUN_SUSPECT;
    if (!run_machine_of(visit->wave)->marks_atomics) {
        /* Between groups, the same marks serve atomic loads and stores, and cache policies. */
        bool move_data =
            reader->strength <= RUN_VOLATILE_DATA && writer->strength <= RUN_VOLATILE_DATA;
        return move_data && distance < RUN_SCOPE_DEVICE ? RUN_SUSPECT : RUN_HARMLESS;
    }
    if (!run_is_strong(reader) || !run_is_strong(writer))
        return reader->strength == RUN_SIGNALLING ? RUN_SUSPECT : RUN_FAULTY;
    /* Two strong accesses are no data race, but data that is read so is old or new by chance. */
    if (reader->strength == RUN_VOLATILE_DATA)
        return RUN_SUSPECT;
    /* One look at a bound that atomics move, or at a global flag to stop, only saves work. */
    bool lacks_barrier =
        reader->strength == RUN_TESTING && writer->strength == RUN_VOLATILE_DATA && !visit->region;
    return lacks_barrier ? RUN_SUSPECT : RUN_HARMLESS;
}

static bool may_release_lock(const run_visit *visit, const run_stamp *store)
{
    uint32_t since = visit->wave->group->waves[store->wave].first_exchange;
    return since && since < store->time;
}

static run_conflict conflict_of_writes(const run_visit *visit, const run_stamp *a,
                                       const run_stamp *b, run_scope distance)
{
    bool marks_atomics = run_machine_of(visit->wave)->marks_atomics;
    const run_stamp *weaker = a->strength < b->strength ? a : b, *stronger = weaker == a ? b : a;
    if (run_is_strong(weaker))
        return marks_atomics && stronger->strength == RUN_VOLATILE_DATA ? RUN_SUSPECT
                                                                        : RUN_HARMLESS;
    if (!run_is_strong(stronger) || stronger->strength == RUN_COMBINING)
        return RUN_FAULTY;
    /* A plain store that releases a lock is a race by the letter, or else an unmarked atomic. */
    bool may_unlock = distance == RUN_SCOPE_DEVICE || may_release_lock(visit, weaker);
    if (marks_atomics)
        return run_is_atomic(stronger) && may_unlock ? RUN_SUSPECT : RUN_FAULTY;
    return may_unlock || stronger->strength == RUN_SIGNALLING ? RUN_HARMLESS : RUN_SUSPECT;
}

run_conflict run_conflict_with(const run_visit *visit, const run_stamp *earlier, run_scope distance)
{
    const run_stamp *own = &visit->stamp;
    bool are_strong = run_is_strong(own) && run_is_strong(earlier);
    if (are_strong && !run_are_coherent(run_machine_of(visit->wave), own, earlier, distance))
        return RUN_FAULTY;

    run_conflict found;
    if (own->writes && earlier->writes)
        found = conflict_of_writes(visit, earlier, own, distance);
    else if (own->writes)
        found = conflict_of_read(visit, earlier, own, distance);
    else
        found = conflict_of_read(visit, own, earlier, distance);

    const run_caches *caches = run_machine_of(visit->wave)->caches;
    if (found == RUN_HARMLESS && caches && visit->region)
        return caches->judge_strong(visit, earlier, distance);

    /* Volatile data among the lanes of a warp is the old way to reduce, and is no data race. */
    if (are_strong && distance == RUN_SCOPE_LANE && visit->keeping.lanes_are_threads)
        found = MIN(found, RUN_PEDANTIC);
    return found == RUN_PEDANTIC && !visit->wave->launch->pedantic ? RUN_HARMLESS : found;
}
