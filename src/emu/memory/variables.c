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

const char *run_overrun_text(run_wave *wave, const run_access *access, const run_variable *variable,
                             int64_t offset)
{
    unsigned size = access->operation->bytes;
    const char *extent = variable->end == RUN_NO_END ? "before its start"
                                                     : run_text(wave, "which has %u bytes",
                                                                variable->end - variable->start);
    const char *verb = access->operation->kind == RUN_LOAD ? "reads" : "writes";
    return run_text(wave, "this %s %u byte%s at offset %" PRId64 " of %s, %s", verb, size,
                    size == 1 ? "" : "s", offset - variable->start, name_of(wave, variable),
                    extent);
}

static void report(run_wave *wave, const run_access *access, const run_variable *variable,
                   unsigned lane, uint32_t address)
{
    rule_id rule = variable->is_shared ? RULE_SHARED_SIZE : RULE_OUTSIDE_BUFFER;
    run_fault *fault = run_count_fault(wave, rule, access->insn, NULL, 0);
    if (!fault)
        return;

    const char *message = run_overrun_text(wave, access, variable, address);
    ifl_severity severity = variable->is_shared ? wave->launch->shared_severity : IFL_ERROR;
    diagnostic *diag = run_describe(wave, fault, severity, lane, NULL, message);
    diag->for_everyone = true;
    diag->fix = "keep the index within the array, or enlarge the array";
}

/* Compilers widen an aligned load over the padding after an array. */
static unsigned bytes_that_count(const run_operation *operation)
{
    return operation->kind == RUN_LOAD ? 1 : operation->bytes;
}

void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes)
{
    const run_operation *operation = access->operation;
    const run_variable *variable = operation->variable;
    unsigned size = bytes_that_count(operation);
    EACH_LANE (lane, lanes) {
        uint32_t address = variable->is_shared ? offsets[lane] % RUN_BLOCK_STRIDE : offsets[lane];
        if (address >= variable->start && range_fits(address, size, variable->end))
            continue;
        RUN_NOTIFY(leaves_variable, wave, access->insn);
        report(wave, access, variable, lane, address);
        return;
    }
}

/* Counts the variables that start at or before the offset. */
static size_t count_before(const run_region *image, int64_t offset)
{
    size_t low = 0, high = image->variable_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->variables[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const run_variable *run_variable_holding(const run_region *image, uint64_t offset, uint64_t size)
{
    size_t count = count_before(image, (int64_t)offset);
    const run_variable *last = count ? &image->variables[count - 1] : NULL;
    return last && range_fits(offset, size, last->end) ? last : NULL;
}

const run_variable *run_variable_overrun(const run_region *image, int64_t offset, unsigned size)
{
    size_t count = count_before(image, offset);
    const run_variable *below = count ? &image->variables[count - 1] : NULL;
    const run_variable *above = count < image->variable_count ? &image->variables[count] : NULL;
    if (!below)
        return above && above->is_padded_before ? above : NULL;
    if (!below->is_padded_after || offset + size <= below->end)
        return NULL;

    /* Overruns are more common than underruns, so the variable below gets most of the gap. */
    bool is_just_before = above && 3 * (above->start - offset) < offset - below->end;
    return is_just_before ? above : below;
}

void run_check_padding(run_wave *wave, const run_access *access, const run_region *image,
                       const uint32_t *offsets)
{
    lane_span span = access->shape.span;
    unsigned size = bytes_that_count(access->operation);
    if (run_variable_holding(image, span.least, (uint64_t)span.most - span.least + size)) {
        run_doubt_variable(wave, image);
        return;
    }

    EACH_LANE (lane, access->is_widened ? access->lanes & 1 : access->lanes) {
        const run_variable *overrun = run_variable_overrun(image, offsets[lane], size);
        if (overrun) {
            report(wave, access, overrun, lane, offsets[lane]);
            return;
        }
        if (run_variable_holding(image, offsets[lane], 1))
            run_doubt_variable(wave, image);
    }
}
