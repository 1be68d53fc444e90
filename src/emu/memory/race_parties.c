#include "emu/memory/race_parties.h"

#include "emu/faults.h"

const char *run_place_text(const run_race *race)
{
    const run_visit *visit = race->visit;
    run_wave *wave = visit->wave;
    if (!visit->region)
        return run_shared_text(wave, race->address);
    return run_text(wave, "byte %" G_GUINT64_FORMAT " of %s", visit->origin + race->address,
                    visit->region->name);
}

/* A site of another kernel means nothing in this one, so the visit's own stands in for it. */
const run_insn *run_earlier_insn(const run_race *race)
{
    run_wave *wave = race->visit->wave;
    const run_launch *launch = wave->launch;
    uint32_t group = race->earlier->group;
    if (!run_epoch_has(&launch->epoch, group) &&
        run_epoch_of(launch->epochs, group)->kernel != wave->program)
        return race->visit->access->insn;
    return run_insn_at_site(wave->program, race->earlier->site);
}

/* Within a cluster, waves are numbered by their block, as the kernel's author sees them. */
static const char *wave_text(const run_race *race, unsigned index)
{
    run_wave *wave = race->visit->wave;
    const char *noun = run_machine_of(wave)->words.wave;
    uint32_t waves_in_block = wave->launch->waves_in_block;
    if (race->distance != RUN_SCOPE_CLUSTER)
        return run_text(wave, "%s %u", noun, index);
    return run_text(wave, "%s %u of block %u", noun, index % waves_in_block,
                    index / waves_in_block);
}

/* Names the wave or the group of an access, and in global memory its lane too. */
static const char *who_text(const run_race *race, const run_stamp *stamp, unsigned lane)
{
    run_wave *wave = race->visit->wave;
    const run_launch *launch = wave->launch;
    bool has_lane = lane != RUN_NO_LANE;
    if (race->distance == RUN_SCOPE_LANE && has_lane && race->visit->keeping.lanes_are_threads &&
        race->lane != race->earlier_lane)
        return run_text(wave, "lane %u", lane);

    const char *who = wave_text(race, stamp->wave);
    if (race->distance < RUN_SCOPE_DEVICE)
        return has_lane && race->visit->region ? run_text(wave, "%s (lane %u)", who, lane) : who;
    if (!run_epoch_has(&launch->epoch, stamp->group))
        return "a launch on another stream";
    if (stamp->has_many_groups)
        return run_text(wave, "another %s", run_machine_of(wave)->words.group);

    const char *group = run_group_text(wave, stamp->group - launch->epoch.first_group);
    if (stamp->has_many_waves)
        return group;
    return has_lane ? run_text(wave, "%s (%s, lane %u)", group, who, lane)
                    : run_text(wave, "%s (%s)", group, who);
}

const char *run_earlier_text(const run_race *race)
{
    return who_text(race, race->earlier, race->earlier_lane);
}

run_parties run_parties_of(const run_race *race)
{
    const run_visit *visit = race->visit;
    return (run_parties){.earlier = {.insn = run_earlier_insn(race),
                                     .who = run_earlier_text(race),
                                     .writes = race->earlier->writes},
                         .later = {.insn = visit->access->insn,
                                   .who = who_text(race, &visit->stamp, race->lane),
                                   .writes = visit->stamp.writes,
                                   .frees = visit->access->operation->frees}};
}

const char *run_verb_of(run_party self)
{
    if (self.frees)
        return "frees";
    return self.writes ? "writes" : "reads";
}

const char *run_participle_of(run_party self)
{
    if (self.frees)
        return "freed";
    return self.writes ? "written" : "read";
}

const char *run_label_of(run_party self)
{
    if (self.frees)
        return "freed here";
    return self.writes ? "written here" : "read here";
}

const char *run_scope_name(run_scope scope)
{
    static const char *const names[] = {[RUN_SCOPE_LANE] = "lane",
                                        [RUN_SCOPE_BLOCK] = "block",
                                        [RUN_SCOPE_CLUSTER] = "cluster",
                                        [RUN_SCOPE_DEVICE] = "device",
                                        [RUN_SCOPE_SYSTEM] = "system"};
    return names[scope];
}
