#include "base/demangle.h"
#include "report/timing.h"

enum { MOST_LOADS_TOLD = 12, MOST_PATH_SENTENCES = 12 };

static void append_line(GString *out, const char *indent, const char *text)
{
    g_string_append(out, indent);
    text_append_visible(out, text);
    g_string_append_c(out, '\n');
}

#define SAY(indent, ...) append_line(out, indent, arena_printf(prediction->memory, __VA_ARGS__))
#define PLACE(insn) timing_place_of(insn, prediction->memory)

static int compare_exposure(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

static const char *describe_use(const timing_prediction *prediction, const timing_row *load)
{
    if (!load->use)
        return ir_result(load->insn->effects) ? "is not used on this path"
                                              : "goes to shared memory";
    return arena_printf(prediction->memory, "is first used at %s%s", PLACE(load->use),
                        load->use <= load->insn ? ", in the next trip" : "");
}

/* Describes the loads in their order. If there are many, it takes those that are most exposed. */
static void append_loads(GString *out, const timing_prediction *prediction,
                         const timing_region *region)
{
    const timing_row *first = prediction->rows.items + region->first_row,
                     *end = prediction->rows.items + region->end_row;
    LIST(uint32_t) exposures = {0};
    for (const timing_row *row = first; row < end; row++)
        if (row->latency)
            *LIST_ADD(prediction->memory, exposures) = row->exposed;
    if (!exposures.count)
        return;

    qsort(exposures.items, exposures.count, sizeof(uint32_t), compare_exposure);
    size_t told = MIN(exposures.count, MOST_LOADS_TOLD), ties = 0;
    uint32_t least = exposures.items[told - 1];
    for (size_t i = 0; i < told; i++)
        ties += exposures.items[i] == least;

    for (const timing_row *row = first; row < end; row++) {
        if (!row->latency || row->exposed < least || (row->exposed == least && !ties))
            continue;
        ties -= row->exposed == least;
        SAY("  ", "The load at %s %s. Of its %u cycles, %u are hidden and %u exposed.",
            PLACE(row->insn), describe_use(prediction, row), row->latency,
            row->latency - row->exposed, row->exposed);
    }
    if (exposures.count > told)
        SAY("  ", "The timeline has %zu more loads, with at most %u cycles exposed.",
            exposures.count - told, exposures.items[told]);
}

static void append_limit(GString *out, const timing_prediction *prediction,
                         const timing_region *region)
{
    const timing_code *code = prediction->model.code;
    SAY("  ", "The limit is %s, for %u%% of the time.", region->limit, region->limit_percent);
    const char *need = region->warps_to_hide
                           ? arena_printf(prediction->memory, "%u %ss would hide the rest",
                                          region->warps_to_hide, code->warp)
                           : arena_printf(prediction->memory,
                                          "More %ss on a scheduler would hide little", code->warp);
    const char *blocks =
        prediction->blocks_that_fit
            ? arena_printf(prediction->memory, "; its %u bytes of shared memory allow %u blocks",
                           code->shared_bytes, prediction->blocks_that_fit)
            : "";
    SAY("  ", "%s. With %u registers, %u fit%s.", need, code->registers, prediction->warps_that_fit,
        blocks);
}

static void append_region(GString *out, const timing_prediction *prediction,
                          const timing_region *region, bool has_others)
{
    g_string_append_c(out, '\n');
    if (region->kind == TIMING_KERNEL)
        SAY("", "The whole path takes %.0f cycles.", region->cycles);
    else if (region->kind == TIMING_LOOP)
        SAY("", "A trip of the loop from %s to %s takes %.0f cycles.", PLACE(region->from),
            PLACE(region->to), region->cycles);
    else
        SAY("", "The clock reads at %s and %s %s.", PLACE(region->from), PLACE(region->to),
            region->cycles < 0
                ? "do not follow each other on this path"
                : arena_printf(prediction->memory, "are %.0f cycles apart", region->cycles));
    if (region->contents)
        SAY("  ", "Between them: %s.", region->contents);
    for (size_t i = 0; i < region->remarks.count; i++)
        append_line(out, "  ", region->remarks.items[i]);
    if (region->kind != TIMING_KERNEL || !has_others)
        append_loads(out, prediction, region);
    if (region->limit)
        append_limit(out, prediction, region);
}

void timing_append_summary(GString *out, const timing_prediction *prediction)
{
    static const char *const levels[] = {
        [IFL_MEMORY_L1] = "L1", [IFL_MEMORY_L2] = "L2", [IFL_MEMORY_DRAM] = "DRAM"};
    const timing_code *code = prediction->model.code;
    const timing_gpu *gpu = prediction->model.gpu;
    bool has_others = false;
    SAY("", "%s (%s): predicted for %u %s%s on %s, with loads from %s.",
        demangle(prediction->memory, code->name), code->target, prediction->warps, code->warp,
        prediction->warps == 1 ? "" : "s", gpu->name, levels[prediction->model.memory]);
    if (!gpu->measured_on)
        SAY("", "The times are not measured: they come from published figures.");
    for (size_t i = 0; i < prediction->caveats.count; i++)
        append_line(out, "", prediction->caveats.items[i]);

    for (const timing_region *each = prediction->regions.items;
         each < prediction->regions.items + prediction->regions.count; each++) {
        if (each->is_in_focus)
            append_region(out, prediction, each, has_others);
        has_others |= each->is_in_focus;
    }

    g_string_append(out, prediction->path.count ? "\nThe path:\n" : "");
    for (size_t i = 0; i < MIN(prediction->path.count, MOST_PATH_SENTENCES); i++)
        append_line(out, "  ", prediction->path.items[i]);
    if (prediction->path.count > MOST_PATH_SENTENCES)
        SAY("  ", "--format json lists %zu more.", prediction->path.count - MOST_PATH_SENTENCES);
}
