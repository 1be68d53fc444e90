/* A row for each instruction, with a track down the margin for each load in flight. */
#include "report/timing.h"

enum { TRACKS = 6, TEXT_WIDTH = 46, SHORTEST_RUN = 6, LONGEST_SOURCE = 100 };

timing_cause timing_main_cause(const timing_row *row)
{
    const timing_step *step = row->step;
    bool is_mostly_asleep =
        row->blamed && step->slept_until - step->slept_from >= step->issued - step->slept_until;
    if (!row->stall)
        return TIMING_NO_STALL;
    return is_mostly_asleep ? TIMING_WAIT : (timing_cause)step->cause;
}

const char *timing_cause_text(const timing_prediction *prediction, const timing_row *row)
{
    const timing_gpu *gpu = prediction->model.gpu;
    const timing_op *op = row->insn->op;

    switch (timing_main_cause(row)) {
    case TIMING_FIXED:
        return prediction->model.code->register_count ? "an earlier instruction"
                                                      : "the stall count";
    case TIMING_BRANCH:
        return "the taken branch";
    case TIMING_WAIT:
        if (!row->blamed)
            return "";
        return arena_printf(prediction->memory, "the %s at %s",
                            row->blamed->role == TIMING_LOAD ? "load" : row->blamed->opcode,
                            row->blamed->label);
    case TIMING_AT_BARRIER:
        return "the barrier";
    case TIMING_PIPE:
        if (op->pipes[0])
            return gpu->resources[op->pipes[0]].description;
        return op->unit ? gpu->resources[op->unit].description : "memory";
    case TIMING_QUEUE:
        return arena_printf(prediction->memory, "room in %s",
                            gpu->resources[op->queue].description);
    case TIMING_BANKS:
        return "a register bank";
    case TIMING_OTHER_WARPS:
        return arena_printf(prediction->memory, "other %ss", prediction->model.code->warp);
    default:
        return "";
    }
}

typedef struct {
    GString *out;
    const timing_prediction *prediction;
    source_reader sources;
    const timing_row *flying[TRACKS];
    const source_frame *last_frame;
    int tracks, label_width;
} printer;

static void append_tracks(printer *self, const timing_row *row)
{
    bool is_placed = !row || !row->latency;
    for (int i = 0; i < self->tracks; i++) {
        const timing_row *load = self->flying[i];
        bool lands = load && row && row->step->issued >= load->step->done;
        char mark = load ? '|' : ' ';
        if (lands) {
            mark = '\'';
            self->flying[i] = NULL;
        }
        if (!is_placed && !self->flying[i]) {
            self->flying[i] = row;
            is_placed = true;
            mark = '+';
        }
        g_string_append_c(self->out, mark);
    }
}

static void append_source(printer *self, const timing_row *row)
{
    const source_frame *frame = timing_frame_of(row->insn);
    if (!frame || !g_ascii_isdigit(*row->insn->label) ||
        (self->last_frame && self->last_frame->line == frame->line))
        return;
    const char *text = self->sources.read(self->sources.context, frame);
    g_autofree char *shown = g_strstrip(g_strndup(text ? text : "", LONGEST_SOURCE));
    self->last_frame = frame;
    g_string_append_printf(self->out, "%7s ", "");
    append_tracks(self, NULL);
    g_string_append_printf(self->out, " line %u%s", frame->line, *shown ? ": " : "");
    text_append_visible(self->out, shown);
    g_string_append_c(self->out, '\n');
}

static void append_row(printer *self, const timing_row *row, uint32_t origin, bool is_first)
{
    GString *out = self->out;
    append_source(self, row);
    g_string_append_printf(out, "%7u ", row->cycle - origin);
    append_tracks(self, row);
    g_string_append(out, "   ");
    size_t start = out->len;
    text_append_visible(out, row->insn->label);
    g_string_append_printf(out, "%*s", MAX(self->label_width - (int)(out->len - start), 0) + 2, "");
    start = out->len;
    text_append_visible(out, row->insn->text);

    bool stalls = row->stall && !is_first;
    if (stalls || row->latency || row->step->is_off)
        g_string_append_printf(out, "%*s", MAX(TEXT_WIDTH - (int)(out->len - start), 0) + 1, "");
    if (stalls) {
        g_string_append_printf(out, "waits %u for ", row->stall);
        text_append_visible(out, timing_cause_text(self->prediction, row));
    }
    if (row->latency)
        g_string_append_printf(out, "%stakes %u, %u exposed", stalls ? "; " : "", row->latency,
                               row->exposed);
    if (row->latency && row->step->passes > 1)
        g_string_append_printf(out, ", %u passes", row->step->passes);
    if (row->step->is_off)
        g_string_append(out, stalls ? "; no lane" : "no lane");
    g_string_append_c(out, '\n');
}

static bool is_like(const timing_row *a, const timing_row *b)
{
    const source_frame *frames[] = {timing_frame_of(a->insn), timing_frame_of(b->insn)};
    return !b->latency && !b->blamed && a->stall == b->stall && a->step->cause == b->step->cause &&
           b->insn == a->insn + 1 && strcmp(a->insn->opcode, b->insn->opcode) == 0 &&
           (!frames[0] || !frames[1] || frames[0]->line == frames[1]->line);
}

static void append_loop_marks(printer *self, uint32_t row)
{
    const timing_prediction *prediction = self->prediction;
    for (size_t i = prediction->regions.count; i-- > 0;) {
        const timing_region *each = &prediction->regions.items[i];
        if (each->loop && each->first_row == row && each->loop->trips > 1)
            g_string_append_printf(self->out,
                                   "%7s %*s one trip of a loop, down to %s: %.0f cycles\n", "",
                                   self->tracks, "", each->to->label, each->cycles);
    }
}

static void append_rows(printer *self, uint32_t first, uint32_t end)
{
    const timing_row *rows = self->prediction->rows.items;
    bool *starts_loop = ARENA_ZEROED(self->prediction->memory, bool, end - first + 1);
    self->tracks = self->label_width = 0;
    for (uint32_t i = first; i < end; i++) {
        self->tracks = MIN(self->tracks + (rows[i].latency != 0), TRACKS);
        self->label_width = MAX(self->label_width, (int)strlen(rows[i].insn->label));
    }
    for (size_t i = 0; i < self->prediction->regions.count; i++)
        starts_loop[MIN(self->prediction->regions.items[i].first_row - first, end - first)] = true;

    g_string_append_printf(self->out, "\n  cycle %*s   %-*s  instruction\n", self->tracks, "",
                           self->label_width, "at");
    for (uint32_t i = first, run_end = first; i < end; i++) {
        if (starts_loop[i - first])
            append_loop_marks(self, i);
        append_row(self, &rows[i], rows[first].cycle, i == first);
        for (run_end = MAX(run_end, i); run_end + 1 < end && !starts_loop[run_end + 1 - first] &&
                                        is_like(&rows[run_end], &rows[run_end + 1]);)
            run_end++;
        if (run_end - i + 1 >= SHORTEST_RUN) {
            g_string_append_printf(self->out, "%7s ", "");
            append_tracks(self, NULL);
            g_string_append_printf(self->out, "   ... %u more like it\n", run_end - i - 1);
            i = run_end - 1;
        }
    }
}

void timing_append_timeline(GString *out, const timing_prediction *prediction,
                            source_reader sources)
{
    const timing_region *all = prediction->regions.items,
                        *kernel = all + prediction->regions.count - 1;
    for (const timing_region *each = kernel->is_in_focus ? kernel : all; each <= kernel; each++)
        if (each->is_in_focus && each->end_row > each->first_row)
            append_rows(&(printer){.out = out, .prediction = prediction, .sources = sources},
                        each->first_row, each->end_row);
}
