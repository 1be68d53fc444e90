#include "base/demangle.h"
#include "base/table.h"
#include "report/json.h"
#include "report/timing.h"

static json_t *place_in_json(const timing_insn *insn)
{
    if (!insn)
        return json_null();
    const source_frame *frame = timing_frame_of(insn);
    json_t *file = report_json_text(frame ? frame->file : NULL);
    json_t *line = frame ? json_integer(frame->line) : json_null();
    return report_json_pack("{so so so so}", "at", report_json_text(insn->label), "text",
                            report_json_text(insn->text), "file", file, "line", line);
}

static json_t *sentences_in_json(const timing_sentences *sentences)
{
    json_t *list = json_array();
    for (size_t i = 0; i < sentences->count; i++)
        report_json_append(list, report_json_text(sentences->items[i]));
    return list;
}

static json_t *region_in_json(const timing_prediction *prediction, const timing_region *region)
{
    json_t *made = report_json_pack(
        "{sosososososisisisi}", "kernel", report_json_text(prediction->model.code->name), "cycles",
        region->cycles < 0 ? json_null() : report_json_rounded(region->cycles), "from",
        place_in_json(region->from), "to", place_in_json(region->to), "limit",
        report_json_text(region->limit), "limit_percent", region->limit_percent, "warps_to_hide",
        region->warps_to_hide, "first_row", region->first_row, "end_row", region->end_row);
    if (region->loop)
        report_json_merge(made, report_json_pack("{sisb}", "trips", region->loop->trips,
                                                 "trips_known", !region->loop->is_guessed));
    if (region->kind == TIMING_TIMED_REGION)
        report_json_merge(made,
                          report_json_pack("{soso}", "contents", report_json_text(region->contents),
                                           "remarks", sentences_in_json(&region->remarks)));
    return made;
}

static json_t *row_in_json(const timing_prediction *prediction, const timing_row *row,
                           json_t *lines, source_reader sources)
{
    static const char *const causes[] = {
        [TIMING_NO_STALL] = "none",
        [TIMING_FIXED] = "fixed",
        [TIMING_BRANCH] = "branch",
        [TIMING_WAIT] = "wait",
        [TIMING_AT_BARRIER] = "barrier",
        [TIMING_PIPE] = "pipe",
        [TIMING_QUEUE] = "queue",
        [TIMING_BANKS] = "bank",
        [TIMING_OTHER_WARPS] = "other-warps",
    };

    const source_frame *frame = timing_frame_of(row->insn);
    json_t *made = place_in_json(row->insn);
    json_object_del(made, "file");
    report_json_merge(made, report_json_pack("{sIsIssso}", "cycle", (json_int_t)row->cycle, "stall",
                                             (json_int_t)row->stall, "cause",
                                             causes[timing_main_cause(row)], "waits_for",
                                             report_json_text(timing_cause_text(prediction, row))));

    if (row->insn->op->queue && !row->step->is_off)
        report_json_set(made, "in_flight", json_integer(row->step->done - row->step->issued));
    if (row->latency)
        report_json_set(made, "exposed", json_integer(row->exposed));
    const char *key = frame ? arena_printf(prediction->memory, "%u", frame->line) : NULL;
    if (key && !json_object_get(lines, key))
        report_json_set(lines, key, report_json_text(sources.read(sources.context, frame)));
    return made;
}

static json_t *load_in_json(const timing_row *row)
{
    return report_json_pack("{sososIsIsIsi}", "issued", place_in_json(row->insn), "used",
                            place_in_json(row->use), "latency", (json_int_t)row->latency, "hidden",
                            (json_int_t)row->latency - row->exposed, "exposed",
                            (json_int_t)row->exposed, "passes", row->step->passes);
}

void timing_add_json(json_t *document, const timing_prediction *prediction, source_reader sources)
{
    const timing_code *code = prediction->model.code;
    const timing_region *kernel_region = &prediction->regions.items[prediction->regions.count - 1];
    json_t *rows = json_array(), *loads = json_array(), *loops = json_array(),
           *lines = json_object();
    g_autoptr(GString) summary = g_string_new(NULL);
    timing_append_summary(summary, prediction);

    for (const timing_row *row = prediction->rows.items;
         row < prediction->rows.items + prediction->rows.count; row++) {
        report_json_append(rows, row_in_json(prediction, row, lines, sources));
        if (row->latency)
            report_json_append(loads, load_in_json(row));
    }
    for (const timing_region *each = prediction->regions.items; each < kernel_region; each++)
        report_json_append(each->loop ? loops : json_object_get(document, "timed_regions"),
                           region_in_json(prediction, each));

    json_t *kernel = region_in_json(prediction, kernel_region);
    report_json_merge(
        kernel,
        report_json_pack(
            "{sososo sbsisisi sososo sosososo}", "demangled",
            report_json_text(demangle(prediction->memory, code->name)), "target",
            report_json_text(code->target), "gpu", report_json_text(prediction->model.gpu->name),
            "measured", prediction->model.gpu->measured_on != NULL, "warps", prediction->warps,
            "warps_that_fit", prediction->warps_that_fit, "registers", code->registers, "summary",
            report_json_text(summary->str), "caveats", sentences_in_json(&prediction->caveats),
            "path", sentences_in_json(&prediction->path), "loops", loops, "loads", loads,
            "timeline", rows, "source", lines));
    report_json_append(json_object_get(document, "kernels"), kernel);
}

void timing_write_page(json_t *document, ifl_writer writer)
{
    static const char mark[] = "THE_DOCUMENT";
    const char *page = embedded_text("report/timeline.html"), *place = strstr(page, mark);
    g_autofree char *data = report_json_dump(document, JSON_COMPACT);
    /* With no < in it, the data cannot end its element. */
    g_auto(GStrv) pieces = g_strsplit(data, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", pieces);
    writer.write(writer.context, page, (size_t)(place - page));
    writer.write(writer.context, safe, strlen(safe));
    writer.write(writer.context, place + strlen(mark), strlen(place + strlen(mark)));
}
