#include "emu/memory/variables.h"

#include "base/demangle.h"
#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/memory/shared_limits.h"
#include "emu/memory/tags.h"
#include "emu/observer.h"

#include <inttypes.h>

typedef enum { IN_SHARED, IN_LOCAL, IN_IMAGE } variable_memory;

/* The lanes of one access, in one memory. */
typedef struct {
    const run_access *access;
    const uint32_t *offsets;
    lane_span span; /* of the offsets */
    uint32_t bytes; /* for each lane */
    variable_memory memory;
} checked_access;

static variable_memory memory_of(const run_variable *variable)
{
    if (variable->is_shared)
        return IN_SHARED;
    return variable->is_local ? IN_LOCAL : IN_IMAGE;
}

static const char *name_of(run_wave *wave, const run_variable *variable)
{
    arena *memory = &wave->group->worker->faults.memory;
    if (!variable->symbol)
        return run_text(wave, "%s in %s",
                        variable->is_whole_frame ? "the local memory" : "a local array",
                        demangle_briefly(memory, variable->function));

    /* A variable in a function has the function's name before its own. */
    const char *name = variable->is_local ? variable->symbol : demangle(memory, variable->symbol);
    const char *scope = g_strrstr(name, "::");
    return scope ? scope + 2 : name;
}

static const char *overrun_text(run_wave *wave, const run_access *access, uint32_t size,
                                const run_variable *variable, int64_t offset)
{
    const char *extent = "before its start";
    if (variable->end != RUN_NO_END)
        extent = run_text(wave, "which has %s%u bytes", variable->may_end_earlier ? "at most " : "",
                          variable->end - variable->start);
    const char *verb = access->operation->kind == RUN_LOAD ? "reads" : "writes";
    return run_text(wave, "this %s %u byte%s at offset %" PRId64 " of %s, %s", verb, size,
                    size == 1 ? "" : "s", offset - variable->start, name_of(wave, variable),
                    extent);
}

const char *run_overrun_text(run_wave *wave, const run_access *access, const run_variable *variable,
                             int64_t offset)
{
    return overrun_text(wave, access, access->operation->bytes, variable, offset);
}

static void report(run_wave *wave, const run_access *access, uint32_t size,
                   const run_variable *variable, unsigned lane, int64_t offset)
{
    static const rule_id rules[] = {[IN_SHARED] = RULE_SHARED_SIZE,
                                    [IN_LOCAL] = RULE_OUTSIDE_SCRATCH,
                                    [IN_IMAGE] = RULE_OUTSIDE_BUFFER};
    run_fault *fault = run_count_fault(wave, rules[memory_of(variable)], access->insn, NULL, 0);
    if (!fault)
        return;

    const char *message = overrun_text(wave, access, size, variable, offset);
    ifl_severity severity = variable->is_shared ? wave->launch->shared_severity : IFL_ERROR;
    diagnostic *diag = run_describe(wave, fault, severity, lane, NULL, message);
    diag->for_everyone = true;
    diag->fix = RUN_OVERRUN_ADVICE;
    if (!variable->is_shared)
        diag->cause =
            cause_name(variable->is_local ? CAUSE_LEAVES_LOCAL_ARRAY : CAUSE_LEAVES_VARIABLE);
}

/* How many of an access's first bytes are surely meant. */
static uint32_t bytes_that_count(const checked_access *self, const run_variable *variable)
{
    run_slack slack = self->access->operation->slack;
    uint32_t used = self->bytes - slack.unused_bytes;
    bool may_be_widened = slack.element_bytes && slack.element_bytes <= variable->alignment;
    return may_be_widened ? used - slack.element_bytes + 1 : used;
}

static bool is_within(const checked_access *self, const run_variable *variable, int64_t offset)
{
    if (self->access->operation->slack.may_straddle)
        return offset + self->bytes > variable->start && offset < variable->end;
    return offset >= variable->start && offset + bytes_that_count(self, variable) <= variable->end;
}

/* Gives the lanes that it has found outside the variable. */
static uint64_t check_lanes(run_wave *wave, const checked_access *self,
                            const run_variable *variable, uint32_t frame, uint64_t lanes)
{
    uint64_t outside = 0;
    if (self->memory == IN_SHARED && wave->launch->extra_blocks)
        frame = self->span.least / RUN_BLOCK_STRIDE * RUN_BLOCK_STRIDE;
    if (self->span.least >= frame + variable->start &&
        range_fits(self->span.most - frame, self->bytes, variable->end))
        return outside;

    EACH_LANE (lane, lanes) {
        uint32_t address = self->offsets[lane];
        int64_t offset = address;
        if (self->memory == IN_SHARED)
            offset = address % RUN_BLOCK_STRIDE;
        else if (self->memory == IN_LOCAL)
            offset = (int32_t)(address - frame);
        if (is_within(self, variable, offset))
            continue;
        if (!outside && variable->is_shared)
            RUN_NOTIFY(leaves_variable, wave, self->access->insn);
        if (!outside)
            report(wave, self->access, self->bytes, variable, lane, offset);
        outside |= BIT(lane);
    }
    return outside;
}

/* The lanes of an access, by what their tags have shown. */
typedef struct {
    uint64_t outside, untagged;
} verdict;

static const run_variable *variable_with_tag(const run_wave *wave, const run_operation *operation,
                                             uint32_t tag)
{
    if (operation->variable || !run_tag_has_variable(tag))
        return operation->variable;
    return &run_machine_of(wave)->tagged_variables[run_index_in_tag(tag)];
}

static verdict check_access(run_wave *wave, const checked_access *self, uint64_t lanes)
{
    static const _Alignas(64) uint32_t zeros[MOST_LANES];
    const run_operation *operation = self->access->operation;
    const uint32_t *tags = operation->tags ? run_words_of(wave, operation->tags) : zeros;
    verdict found = {0};
    while (lanes) {
        uint32_t tag = tags[first_lane(lanes)];
        uint64_t alike = lanes & wave->simd->follows(tags, zeros, tag, wave->lanes);
        const run_variable *variable = variable_with_tag(wave, operation, tag);
        if (variable && memory_of(variable) == self->memory)
            found.outside |= check_lanes(wave, self, variable, run_frame_in_tag(tag), alike);
        else
            found.untagged |= alike;
        lanes &= ~alike;
    }
    return found;
}

static checked_access checked(const run_access *access, const uint32_t *offsets,
                              variable_memory memory)
{
    return (checked_access){.access = access,
                            .offsets = offsets,
                            .span = access->shape.span,
                            .bytes = access->operation->bytes,
                            .memory = memory};
}

static void check_shared(run_wave *wave, const checked_access *self, uint64_t lanes)
{
    if (check_access(wave, self, lanes).untagged && run_machine_of(wave)->tags_shared)
        run_doubt_bounds(wave);
}

void run_check_variable(run_wave *wave, const run_access *access, const uint32_t *offsets,
                        uint64_t lanes)
{
    const run_variable *variable = access->operation->variable;
    bool is_in_image = variable && memory_of(variable) == IN_IMAGE;
    checked_access self = checked(access, offsets, is_in_image ? IN_IMAGE : IN_SHARED);
    if (!is_in_image) {
        check_shared(wave, &self, lanes);
        return;
    }
    /* These may be the lanes that have left the image, which the access's shape is not of. */
    self.span = wave->simd->span(offsets, lanes, wave->lanes);
    check_access(wave, &self, lanes);
}

const run_variable *run_shared_array_of(const run_wave *wave, const run_access *access,
                                        unsigned lane)
{
    const run_operation *operation = access->operation;
    uint32_t tag = operation->tags ? run_words_of(wave, operation->tags)[lane] : RUN_NUMBER_TAG;
    const run_variable *variable = variable_with_tag(wave, operation, tag);
    return variable && variable->is_shared && variable->end != RUN_NO_END ? variable : NULL;
}

void run_check_shared_range(run_wave *wave, const run_access *access, const uint32_t *offsets,
                            uint32_t bytes)
{
    checked_access self = {
        .access = access, .offsets = offsets, .bytes = bytes, .memory = IN_SHARED};
    uint64_t lanes = run_lanes_sure_to_overrun(wave, access);

    /* What starts past all of shared memory has a finding of its own. */
    uint32_t limit = wave->launch->shared_declared;
    self.span = wave->simd->span(offsets, lanes, wave->lanes);
    if (self.span.most >= limit)
        EACH_LANE (lane, lanes)
            lanes &= offsets[lane] % RUN_BLOCK_STRIDE < limit ? UINT64_MAX : ~BIT(lane);
    check_shared(wave, &self, lanes);
}

/*
 * Correct code may keep an index within a small array only by what its arguments are allowed to
 * be. So among guesses, a lane counts only if every launch would have it here with this address.
 */
static uint64_t sure_lanes(run_wave *wave, const run_access *access)
{
    if (!run_has_guesses(wave->launch))
        return access->lanes;
    uint64_t sure = access->lanes & ~access->unresolved & ~access->doubtful;
    if (run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH | RUN_AFTER_GUESSED_TRIP))
        sure = 0;
    if (run_doubts_path(wave, RUN_IN_GUESSED_GROUP))
        sure &= wave->index == 0;
    if (sure != access->lanes)
        run_doubt_bounds(wave);
    return sure;
}

uint64_t run_check_local_variable(run_wave *wave, const run_access *access, const uint32_t *offsets)
{
    checked_access self = checked(access, offsets, IN_LOCAL);
    verdict found = check_access(wave, &self, sure_lanes(wave, access));
    if (found.untagged)
        run_doubt_bounds(wave);
    return found.outside;
}

void run_check_image_variable(run_wave *wave, const run_access *access, const uint32_t *offsets)
{
    checked_access self = checked(access, offsets, IN_IMAGE);
    bool has_bounds = access->operation->variable || access->operation->tags;
    if (has_bounds && check_access(wave, &self, sure_lanes(wave, access)).untagged)
        run_doubt_bounds(wave);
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
    checked_access self = checked(access, offsets, IN_IMAGE);
    uint64_t lanes = access->is_widened ? access->lanes & 1 : access->lanes;
    if (access->operation->tags)
        lanes = check_access(wave, &self, lanes).untagged;

    /* Compilers widen an aligned load over the padding after an array. */
    unsigned size = access->operation->kind == RUN_LOAD ? 1 : self.bytes;
    lane_span span = access->shape.span;
    if (lanes && run_variable_holding(image, span.least, (uint64_t)span.most - span.least + size)) {
        run_doubt_variable(wave, image);
        return;
    }

    EACH_LANE (lane, lanes) {
        const run_variable *overrun = run_variable_overrun(image, offsets[lane], size);
        if (overrun) {
            report(wave, access, self.bytes, overrun, lane, offsets[lane]);
            return;
        }
        if (run_variable_holding(image, offsets[lane], 1))
            run_doubt_variable(wave, image);
    }
}
