#include "runtime/launch.h"

#include "base/demangle.h"
#include "base/error.h"
#include "emu/schedule.h"
#include "runtime/watch.h"

enum { USUAL_STEP_LIMIT = 100000000, MOST_NAMES_LISTED = 8, MOST_THREADS = 1024 };

const char *launch_choose(const job *owner, const GPtrArray *names, GError **error)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        if (names->len == 1 || g_strcmp0(names->pdata[i], owner->options.kernel) == 0)
            return names->pdata[i];
    arena memory = {0};
    for (guint i = 0; i < MIN(names->len, MOST_NAMES_LISTED); i++)
        g_string_append_printf(listed, "%s%s", i ? ", " : "", demangle(&memory, names->pdata[i]));
    arena_free(&memory);
    if (names->len)
        (void)fail(error, "choose one of the %u kernels with --kernel: %s%s", names->len,
                   listed->str,
                   names->len > MOST_NAMES_LISTED ? ", and more that `inflight info` lists" : "");
    return NULL;
}

bool launch_set_shape(run_launch *launch, const ifl_launch *asked, const char *name,
                      const uint32_t usual[3], GError **error)
{
    const run_machine *machine = launch->program->machine;
    bool is_asked = asked->block[0] || asked->block[1] || asked->block[2];
    uint64_t threads = 1, groups = 1;
    if (!is_asked && !usual[0])
        return fail(error, "%s does not state the size of its workgroups; give it with --block",
                    name);
    for (size_t axis = 0; axis < 3; axis++) {
        launch->block[axis] = MAX((is_asked ? asked->block : usual)[axis], 1);
        launch->grid[axis] = MAX(asked->grid[axis], 1);
        threads = MIN(threads * launch->block[axis], UINT32_MAX);
        groups = MIN(groups * launch->grid[axis], UINT32_MAX);
    }
    if (threads > MOST_THREADS)
        return fail(error, "a workgroup has at most %d threads", MOST_THREADS);
    if (groups > INT32_MAX)
        return fail(error, "a grid has fewer than 2^31 workgroups");
    if (asked->watched_group >= groups || (uint64_t)asked->watched_wave * machine->lanes >= threads)
        return fail(error, "the launch has no wave %u in workgroup %u", asked->watched_wave,
                    asked->watched_group);
    return true;
}

bool launch_execute(job *owner, run_launch *launch, const ifl_launch *asked, code_view view,
                    GError **error)
{
    diagnostic_list results = {0};
    watch watcher;
    if (!watch_start(&watcher, launch, view, asked, error))
        return false;
    launch->shared_severity = IFL_ERROR;
    launch->checks = !asked->no_checks;
    launch->step_limit = asked->max_steps ? asked->max_steps : USUAL_STEP_LIMIT;
    launch->pedantic = owner->options.pedantic;
    run_execute(launch, owner->options.threads, &results);
    view.report(owner, view.input, results.diagnostics.items, results.diagnostics.count);
    arena_free(&results.memory);
    findings_count(
        owner->found,
        &(ifl_summary){.kernels = 1,
                       .executed = launch->instructions,
                       .workgroups = MIN(launch->group_count, (uint64_t)launch->stopped_at + 1) *
                                     (launch->extra_blocks + 1)});
    if (launch->failure && launch->failed_at && launch->failed_at->effects.size)
        return fail(error, "%s: %s",
                    view.locate(view.input, launch->failed_at->effects.address, &launch->memory),
                    launch->failure);
    return !launch->failure || fail(error, "%s", launch->failure);
}
