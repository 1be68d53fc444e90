/* Timed regions: the cycles from each clock read to the next, and what the compiler put between. */
#include "timing/prediction.h"

enum { MOST_KINDS_NAMED = 6, MOST_LINES_NAMED = 8, MOST_LOADS_NAMED = 3 };
enum { MOST_RUNS = 8, STEPS_OF_ALL_RUNS = 100000 };

double timing_span(const timing_path *path, uint32_t first, uint32_t last)
{
    const timing_step *steps = path->steps.items;
    return (double)steps[last].issued - steps[first].issued +
           (path->left_out ? path->left_out[last] - path->left_out[first] : 0);
}

/* A trip that was left out takes as long as the others did on average. */
static void count_trips_left_out(timing_path *path, arena *memory)
{
    uint32_t count = (uint32_t)path->steps.count, filled = 0;
    path->left_out = NULL;
    for (size_t i = 0; i < path->loops.count; i++) {
        const timing_loop *loop = &path->loops.items[i];
        if (!loop->trips_left_out || loop->end == count)
            continue;
        path->left_out = path->left_out ? path->left_out : ARENA_ZEROED(memory, double, count);
        for (; filled < loop->end; filled++)
            path->left_out[filled + 1] = path->left_out[filled];
        path->left_out[filled] += timing_span(path, loop->first, loop->end) * loop->trips_left_out /
                                  (loop->trips - loop->trips_left_out);
    }
    for (; path->left_out && filled + 1 < count; filled++)
        path->left_out[filled + 1] = path->left_out[filled];
}

typedef struct {
    double sum;
    unsigned count;
    uint32_t first, last; /* the steps of the last time round */
} tally;

/* numbers counts the clock reads from 1, by instruction. The first region ends at read 2. */
static void measure(timing_prediction *self, timing_path *path, const uint32_t *numbers,
                    tally *tallies)
{
    const timing_step *steps = path->steps.items;
    uint32_t previous = TIMING_NOWHERE;
    count_trips_left_out(path, self->memory);
    for (uint32_t i = 0; i < path->steps.count; i++) {
        uint32_t number = numbers[steps[i].insn];
        if (!number || steps[i].is_off)
            continue;
        if (previous != TIMING_NOWHERE && numbers[steps[previous].insn] + 1 == number) {
            timing_region *region = &self->regions.items[number - 2];
            tallies[number - 2].first = previous;
            tallies[number - 2].last = i;
            if (path == self->paths && (!region->end || !steps[i].is_hidden)) {
                region->first = previous;
                region->end = i + 1;
            }
        }
        previous = i;
    }

    for (tally *each = tallies; each < tallies + self->regions.count; each++) {
        each->sum += each->last ? timing_span(path, each->first, each->last) : 0;
        each->count += each->last != 0;
        each->last = 0;
    }
}

void timing_measure_timed_regions(timing_prediction *self)
{
    const timing_code *code = self->model.code;
    uint32_t *numbers = ARENA_ZEROED(self->memory, uint32_t, code->count), count = 0;
    const timing_insn *previous = NULL;
    for (const timing_insn *insn = code->insns; insn < code->insns + code->count; insn++) {
        if (insn->role != TIMING_CLOCK)
            continue;
        numbers[insn - code->insns] = ++count;
        if (previous)
            *LIST_ADD(self->memory, self->regions) =
                (timing_region){.kind = TIMING_TIMED_REGION, .from = previous, .to = insn};
        previous = insn;
    }

    tally *tallies = ARENA_ZEROED(self->memory, tally, count);
    /* Warps that compete take turns by chance, so we take the mean of several runs. */
    size_t runs =
        count > 1 && self->warps > self->model.gpu->schedulers
            ? CLAMP(STEPS_OF_ALL_RUNS / self->warps / self->paths->steps.count, 1, MOST_RUNS)
            : 1;
    for (unsigned run = 0; run < runs; run++) {
        timing_simulate(&self->model, self->paths, self->warps, run, self->memory);
        for (unsigned warp = 0; warp < self->warps; warp++)
            measure(self, &self->paths[warp], numbers, tallies);
    }

    for (size_t i = 0; i < self->regions.count; i++)
        self->regions.items[i].cycles = tallies[i].count ? tallies[i].sum / tallies[i].count : -1;
}

typedef struct {
    const char *opcode;
    int length;
    unsigned count;
} kind;

static int compare_kinds(const void *left, const void *right)
{
    const kind *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : strcmp(a->opcode, b->opcode);
}

static const char *list_contents(const timing_prediction *self, const timing_region *region)
{
    LIST(kind) kinds = {0};
    unsigned total = region->end - region->first - 2;
    if (!total)
        return "no instruction";

    for (uint32_t i = region->first + 1; i + 1 < region->end; i++) {
        const char *opcode = self->model.code->insns[self->paths->steps.items[i].insn].opcode;
        int length = (int)strcspn(opcode, ".");
        size_t at = 0;
        while (at < kinds.count && (kinds.items[at].length != length ||
                                    strncmp(kinds.items[at].opcode, opcode, length) != 0))
            at++;
        if (at == kinds.count)
            *LIST_ADD(self->memory, kinds) = (kind){.opcode = opcode, .length = length};
        kinds.items[at].count++;
    }
    if (kinds.count)
        qsort(kinds.items, kinds.count, sizeof *kinds.items, compare_kinds);

    g_autoptr(GString) text = g_string_new(NULL);
    const char *scope = self->paths->left_out ? " in the trips that were simulated" : "";
    g_string_printf(text, "%u instruction%s%s:", total, total == 1 ? "" : "s", scope);
    for (size_t i = 0; i < MIN(kinds.count, MOST_KINDS_NAMED); i++)
        g_string_append_printf(text, "%s %u %.*s", i ? "," : "", kinds.items[i].count,
                               kinds.items[i].length, kinds.items[i].opcode);
    return arena_string(
        self->memory,
        g_string_append(text, kinds.count > MOST_KINDS_NAMED ? " and others" : "")->str);
}

static bool is_same_line(const source_frame *a, const source_frame *b)
{
    return a->line == b->line && strcmp(a->file, b->file) == 0;
}

static bool is_same_chain(const source_frame *a, const source_frame *b)
{
    return a && b ? is_same_line(a, b) && is_same_chain(a->caller, b->caller) : a == b;
}

/* The frame of an instruction that is in the same call of the same file as another. */
static const source_frame *frame_beside(const timing_insn *insn, const source_frame *other)
{
    const source_frame *frame = insn->source;
    while (frame &&
           (strcmp(frame->file, other->file) != 0 || !is_same_chain(frame->caller, other->caller)))
        frame = frame->caller;
    return frame;
}

/*
 * Remarks on the instructions from first to end whose source lines lie on the other side of a clock
 * read. bounds has the lines of the two reads.
 */
static void say_moved(timing_prediction *self, timing_region *region, const timing_insn *first,
                      const timing_insn *end, const source_frame *const bounds[2],
                      const char *where)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    uint32_t named[MOST_LINES_NAMED], count = 0, line_count = 0;
    bool is_inside = first > region->from && first <= region->to;
    const timing_insn *example = NULL;
    for (const timing_insn *insn = first; insn < end; insn++) {
        const source_frame *frame = frame_beside(insn, bounds[0]);
        if (!frame || insn->flow != IR_NEXT || !insn->effects->operand_count ||
            (is_inside ? frame->line >= bounds[0]->line && frame->line <= bounds[1]->line
                       : frame->line <= bounds[0]->line || frame->line >= bounds[1]->line))
            continue;

        bool is_new = line_count < MOST_LINES_NAMED;
        for (uint32_t i = 0; i < line_count; i++)
            is_new &= named[i] != frame->line;
        if (is_new) {
            g_string_append_printf(lines, "%s%u", line_count ? ", " : "", frame->line);
            named[line_count++] = frame->line;
        }
        example = example && example->role >= insn->role ? example : insn;
        count++;
    }

    if (!example)
        return;
    const char *instructions = count == 1 ? "instruction" : "instructions";
    const char *line_noun = line_count == 1 ? "line" : "lines";
    const char *article = count == 1 ? "the" : "such as the";
    TIMING_SAY(self, region->remarks, "The compiler moved %u %s of %s %s %s, %s %s at %s.", count,
               instructions, line_noun, lines->str, where, article, example->opcode,
               example->label);
}

static void find_moved_work(timing_prediction *self, timing_region *region)
{
    const timing_code *code = self->model.code;
    const source_frame *bounds[2] = {region->from->source};
    for (; bounds[0]; bounds[0] = bounds[0]->caller)
        if ((bounds[1] = frame_beside(region->to, bounds[0])) && bounds[1]->line > bounds[0]->line)
            break;
    if (!bounds[0])
        return;
    /* An unrolled loop has the same lines between its other reads. */
    const timing_insn *first = region->from, *end = region->to + 1;
    while (first > code->insns && first[-1].role != TIMING_CLOCK)
        first--;
    while (end < code->insns + code->count && end->role != TIMING_CLOCK)
        end++;
    say_moved(self, region, first, region->from, bounds, "out, before the first read");
    say_moved(self, region, region->to + 1, end, bounds, "out, after the second read");
    say_moved(self, region, region->from + 1, region->to, bounds, "in between the reads");
}

static void find_stray_loads(timing_prediction *self, timing_region *region)
{
    const timing_step *steps = self->paths->steps.items;
    const timing_insn *earlier = NULL;
    unsigned count = 0;
    for (const timing_row *row = self->rows.items + region->first_row;
         row < self->rows.items + region->end_row; row++) {
        if (row->blamed && row->blamed->role == TIMING_LOAD && row->step->blamed < region->first &&
            row->step > steps + region->first)
            earlier = row->blamed;
        if (row->latency && row->step->done > steps[region->end - 1].issued &&
            ++count <= MOST_LOADS_NAMED)
            TIMING_SAY(self, region->remarks,
                       "Nothing waits for the load at %s before the second read, so %u of its %u "
                       "cycles are not timed.",
                       timing_place_of(row->insn, self->memory),
                       row->step->done - steps[region->end - 1].issued, row->latency);
    }

    if (count > MOST_LOADS_NAMED)
        TIMING_SAY(self, region->remarks, "The same goes for %u more.", count - MOST_LOADS_NAMED);
    if (earlier)
        TIMING_SAY(self, region->remarks,
                   "The load at %s is issued before the first read, but the wait for it is timed.",
                   timing_place_of(earlier, self->memory));
}

void timing_describe_timed_region(timing_prediction *self, timing_region *region)
{
    region->contents = list_contents(self, region);
    find_moved_work(self, region);
    find_stray_loads(self, region);
}
