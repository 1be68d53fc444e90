#include "timing/prediction.h"

#include "base/error.h"

enum { MOST_LOOPS_IN_FOCUS = 3, MOST_TRIPS = 1000000 };

const source_frame *timing_frame_of(const timing_insn *insn)
{
    const source_frame *outermost = insn->source, *frame = insn->source;
    while (outermost && outermost->caller)
        outermost = outermost->caller;
    while (frame && strcmp(frame->file, outermost->file) != 0)
        frame = frame->caller;
    return frame;
}

const char *timing_place_of(const timing_insn *insn, arena *memory)
{
    const source_frame *frame = timing_frame_of(insn);
    return frame && g_ascii_isdigit(*insn->label)
               ? arena_printf(memory, "%s (line %u)", insn->label, frame->line)
               : insn->label;
}

static bool is_at_line(const timing_insn *insn, uint64_t line)
{
    const source_frame *own = insn->line ? NULL : timing_frame_of(insn);
    for (const source_frame *frame = own; frame; frame = frame->caller)
        if (frame->line == line && strcmp(frame->file, own->file) == 0)
            return true;
    return line && insn->line == line;
}

/* An address counts from the kernel's start, or is the one that the listing shows. */
static bool is_at_address(const timing_code *code, const timing_insn *insn, uint64_t address)
{
    return insn->effects->address - code->insns->effects->address == address ||
           g_ascii_strtoull(insn->label, NULL, 16) == address;
}

/* Reads one --branch option: PLACE=yes, PLACE=no or PLACE=COUNT. */
static bool read_branch(const timing_code *code, const char *text, int32_t *asked, GError **error)
{
    char *answer;
    bool is_address = g_str_has_prefix(text, "0x"), is_found = false;
    uint64_t place = g_ascii_strtoull(text, &answer, is_address ? 16 : 10), count = 0;
    if (*answer++ != '=' || !(g_str_equal(answer, "yes") || g_str_equal(answer, "no") ||
                              g_ascii_string_to_unsigned(answer, 10, 0, MOST_TRIPS, &count, NULL)))
        return fail(error,
                    "--branch takes an offset or a line, and yes, no or how often it is taken in a "
                    "row, as in 0x1a0=yes; not %s",
                    text);

    for (uint32_t i = 0; i < code->count; i++) {
        const timing_insn *insn = &code->insns[i];
        if (!insn->is_guarded || insn->flow == IR_NEXT)
            continue;
        if (is_address ? !is_at_address(code, insn, place) : !is_at_line(insn, place))
            continue;
        asked[i] = *answer == 'y' ? INT32_MAX : (int32_t)count;
        is_found = true;
    }
    return is_found ||
           fail(error, "--branch %s: %s has no conditional branch there", text, code->name);
}

static void find_ops(timing_prediction *self)
{
    static const timing_op unknown = {0};
    const timing_code *code = self->model.code;
    g_autoptr(GHashTable) ops = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (timing_insn *insn = code->insns; insn < code->insns + code->count; insn++) {
        if ((insn->op = g_hash_table_lookup(ops, insn->opcode)))
            continue;
        insn->op = timing_op_for(self->model.gpu, insn->opcode);
        if (!insn->op)
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", insn->opcode);
        insn->op = insn->op ? insn->op : &unknown;
        g_hash_table_insert(ops, (void *)insn->opcode, (void *)insn->op);
    }
    if (lacking->len)
        TIMING_SAY(self, self->caveats,
                   "The table has no times for these, which count as done at once: %s.",
                   lacking->str);
}

static void describe_loop(timing_prediction *self, const timing_region *region)
{
    const timing_loop *loop = region->loop;
    const char *verb = loop->is_guessed ? "is taken to make" : "makes";
    const char *advice = loop->is_guessed ? "; --trips changes that" : "";
    TIMING_SAY(self, self->path, "The loop from %s to %s %s %u trip%s%s.",
               timing_place_of(region->from, self->memory), region->to->label, verb, loop->trips,
               loop->trips == 1 ? "" : "s", advice);
}

static void describe_branch(timing_prediction *self, const timing_insn *insn, timing_choice choice)
{
    const char *outcome = choice.is_taken ? "taken" : "not taken";
    const char *ending = ", as asked.";
    if (choice.reason == TIMING_DIVERGES) {
        outcome = "taken by some lanes";
        ending = ", so both sides run.";
    } else if (choice.reason != TIMING_ASKED) {
        const char *number = insn->label + strcspn(insn->label, "0123456789");
        ending = arena_printf(self->memory, "; --branch %s=%s changes that.", number,
                              choice.is_taken ? "no" : "yes");
    }
    TIMING_SAY(self, self->path, "The %s at %s is %s%s", insn->flow == IR_END ? "exit" : "branch",
               timing_place_of(insn, self->memory), outcome, ending);
}

static void describe_path(timing_prediction *self)
{
    const timing_path *path = self->paths;
    const timing_insn *insns = self->model.code->insns;
    bool *is_told = ARENA_ZEROED(self->memory, bool, self->model.code->count);
    for (const timing_region *each = self->regions.items;
         each < self->regions.items + self->regions.count; each++) {
        if (!each->loop || is_told[each->loop->tail])
            continue;
        is_told[each->loop->tail] = true;
        describe_loop(self, each);
    }

    for (size_t i = 0; i < path->choices.count; i++) {
        timing_choice choice = path->choices.items[i];
        const timing_step *step = &path->steps.items[choice.step];
        const timing_insn *insn = &insns[step->insn];
        if (step->is_hidden || is_told[step->insn] || choice.reason == TIMING_KNOWN)
            continue;
        is_told[step->insn] = true;
        describe_branch(self, insn, choice);
    }

    if (path->lost_at != TIMING_NOWHERE)
        TIMING_SAY(self, self->caveats, "The path cannot be followed past %s.",
                   timing_place_of(&insns[path->lost_at], self->memory));
    for (size_t i = 0; i < self->rows.count; i++) {
        const timing_insn *insn = self->rows.items[i].insn;
        if (insn->flow == IR_CALL_INDIRECT && !is_told[insn - insns])
            TIMING_SAY(self, self->caveats, "The call at %s is not followed, and takes no time.",
                       timing_place_of(insn, self->memory));
        is_told[insn - insns] = true;
    }
}

static void add_loops_and_kernel(timing_prediction *self)
{
    const timing_path *path = self->paths;
    const timing_insn *insns = self->model.code->insns;
    uint32_t last = (uint32_t)path->steps.count - 1;
    for (const timing_loop *loop = path->loops.items;
         path->loops.count && loop < path->loops.items + path->loops.count; loop++)
        if (loop->shown_first < loop->shown_end && !path->steps.items[loop->shown_first].is_hidden)
            *LIST_ADD(self->memory, self->regions) = (timing_region){
                .kind = TIMING_LOOP,
                .from = &insns[loop->head],
                .to = &insns[loop->tail],
                .first = loop->shown_first,
                .end = loop->shown_end,
                .cycles = timing_span(path, loop->shown_first, MIN(loop->shown_end, last)),
                .loop = loop};

    *LIST_ADD(self->memory, self->regions) =
        (timing_region){.kind = TIMING_KERNEL,
                        .from = insns,
                        .to = &insns[path->steps.items[last].insn],
                        .first = 0,
                        .end = last + 1,
                        .cycles = timing_span(path, 0, last) + 1};
}

static bool holds_goal(const timing_prediction *self, const timing_region *region)
{
    for (uint32_t i = region->first_row; i < region->end_row; i++)
        if (self->is_goal[self->rows.items[i].step->insn])
            return true;
    return false;
}

/*
 * Chooses what the text describes. If the user named a line, that is the smallest region around it.
 * Otherwise it is the timed regions, or if there are none, the longest inner loops and the kernel.
 */
static void choose_focus(timing_prediction *self, bool has_goal)
{
    timing_region *all = self->regions.items, *kernel = all + self->regions.count - 1,
                  *best = kernel;
    bool has_timed_region = all->kind == TIMING_TIMED_REGION;
    for (timing_region *each = all; each < kernel; each++) {
        each->is_in_focus = !has_goal && each->kind == TIMING_TIMED_REGION;
        if (has_goal && each->end_row - each->first_row < best->end_row - best->first_row &&
            holds_goal(self, each))
            best = each;
    }

    best->is_in_focus = has_goal || !has_timed_region;
    for (unsigned n = 0; n < MOST_LOOPS_IN_FOCUS && !has_goal && !has_timed_region; n++) {
        best = NULL;
        for (timing_region *each = all; each < kernel; each++)
            if (!each->is_in_focus && (each == all || each[-1].first < each->first) &&
                (!best || each->cycles * each->loop->trips > best->cycles * best->loop->trips))
                best = each;
        if (best)
            best->is_in_focus = true;
    }
}

static uint32_t row_at(const timing_prediction *self, uint32_t step)
{
    uint32_t low = 0, high = (uint32_t)self->rows.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (self->rows.items[middle].step < self->paths->steps.items + step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find_occupancy(timing_prediction *self)
{
    const timing_gpu *gpu = self->model.gpu;
    const timing_code *code = self->model.code;
    unsigned granule = MAX((unsigned)gpu->register_granule, 1);
    unsigned schedulers = (unsigned)gpu->schedulers;
    unsigned allocated = (MAX(code->registers, 1) + granule - 1) / granule * granule;
    self->warps_that_fit =
        MIN((unsigned)gpu->warps, (unsigned)gpu->registers / schedulers / allocated * schedulers);
    self->blocks_that_fit =
        code->shared_bytes ? (unsigned)gpu->shared_bytes / code->shared_bytes : 0;
}

static void draw_conclusions(timing_prediction *self, bool has_goal)
{
    /* One warp on its own shows the latency that more warps would have to hide. */
    timing_path alone = *self->paths;
    alone.steps.items =
        arena_copy(self->memory, alone.steps.items, alone.steps.count * sizeof(timing_step));
    timing_simulate(&self->model, &alone, 1, 0, self->memory);
    timing_measure_timed_regions(self);
    timing_find_rows(self);
    add_loops_and_kernel(self);

    for (timing_region *each = self->regions.items;
         each < self->regions.items + self->regions.count; each++) {
        each->first_row = row_at(self, each->first);
        each->end_row = row_at(self, each->end);
        if (each->end)
            timing_find_bottleneck(self, each, alone.steps.items);
        if (each->end && each->kind == TIMING_TIMED_REGION)
            timing_describe_timed_region(self, each);
    }

    choose_focus(self, has_goal);
    describe_path(self);
    find_occupancy(self);
}

const timing_prediction *timing_explain(const timing_gpu *gpu, const timing_code *code,
                                        const ifl_options *options, uint32_t line, arena *memory,
                                        GError **error)
{
    const ifl_timing *wanted = &options->timing;
    const uint32_t *block = options->block;
    bool *is_goal = ARENA_ARRAY(memory, bool, code->count), has_goal = false;
    int32_t *asked = ARENA_ARRAY(memory, int32_t, code->count);
    for (uint32_t i = 0; i < code->count; i++) {
        has_goal |= is_goal[i] = is_at_line(&code->insns[i], line);
        asked[i] = TIMING_FREE_CHOICE;
    }
    if (!code->count || (line && !has_goal))
        return NULL;

    for (const char *const *text = wanted->branches; text && *text; text++)
        if (!read_branch(code, *text, asked, error))
            return NULL;

    uint64_t threads = (uint64_t)MAX(block[0], 1) * MAX(block[1], 1) * MAX(block[2], 1),
             warps = wanted->warps ? wanted->warps : (threads + code->lanes - 1) / code->lanes;
    if (warps > gpu->warps || wanted->trips > MOST_TRIPS) {
        (void)fail(error, "the limits are %.0f %ss and %d trips", gpu->warps, code->warp,
                   MOST_TRIPS);
        return NULL;
    }

    uint32_t width = block[0] ? block[0] : (uint32_t)warps * code->lanes;
    timing_route route = {.code = code,
                          .block = {width, MAX(block[1], 1), MAX(block[2], 1)},
                          .trips = wanted->trips ? wanted->trips : TIMING_DEFAULT_TRIPS,
                          .asked = asked,
                          .is_goal = is_goal};
    timing_prediction *self = ARENA_ZEROED(memory, timing_prediction, 1);
    *self = (timing_prediction){.model = {.gpu = gpu, .code = code, .memory = wanted->memory},
                                .warps = (unsigned)warps,
                                .is_goal = is_goal,
                                .memory = memory};

    if (code->lacks_waits)
        TIMING_SAY(
            self, self->caveats,
            "The code lacks waits that `inflight check` shows, so these times are too short.");
    find_ops(self);
    self->paths = timing_choose_paths(&route, self->warps, memory);
    draw_conclusions(self, has_goal);
    return self;
}
