#include "emu/memory/variables.h"

#include "base/demangle.h"
#include "emu/faults.h"
#include "emu/observer.h"

#include <inttypes.h>

/* A variable in a function has the function's name before its own. */
static const char *name_of(run_wave *wave, const run_variable *variable)
{
    const char *name = demangle(&wave->group->worker->faults.memory, variable->symbol);
    const char *scope = g_strrstr(name, "::");
    return scope ? scope + 2 : name;
}

static void report(run_wave *wave, const run_access *access, unsigned lane, uint32_t address)
{
    const run_variable *variable = access->operation->variable;
    rule_id rule = variable->is_shared ? RULE_SHARED_SIZE : RULE_OUTSIDE_BUFFER;
    run_fault *fault = run_count_fault(wave, rule, access->insn, NULL, 0);
    if (!fault)
        return;
    unsigned size = access->operation->bytes;
    const char *extent = variable->end == RUN_NO_END ? "before its start"
                                                     : run_text(wave, "which has %u bytes",
                                                                variable->end - variable->start);
    const char *verb = access->operation->kind == RUN_LOAD ? "reads" : "writes";
    const char *message = run_text(wave, "this %s %u byte%s at offset %" PRId64 " of %s, %s", verb,
                                   size, size == 1 ? "" : "s", (int64_t)address - variable->start,
                                   name_of(wave, variable), extent);

    ifl_severity severity = variable->is_shared ? wave->launch->shared_severity : IFL_ERROR;
    diagnostic *diag = run_describe(wave, fault, severity, lane, NULL, message);
    diag->for_everyone = true;
    diag->fix = "keep the index within the array, or enlarge the array";
}

void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes)
{
    const run_operation *operation = access->operation;
    const run_variable *variable = operation->variable;
    /* Compilers widen an aligned load over the padding after an array. */
    unsigned size = operation->kind == RUN_LOAD ? 1 : operation->bytes;
    EACH_LANE (lane, lanes) {
        uint32_t address = variable->is_shared ? offsets[lane] % RUN_BLOCK_STRIDE : offsets[lane];
        if (address >= variable->start && range_fits(address, size, variable->end))
            continue;
        RUN_NOTIFY(leaves_variable, wave, access->insn);
        report(wave, access, lane, address);
        return;
    }
}
