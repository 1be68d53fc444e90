#include "base/demangle.h"
#include "report/timing.h"

enum { MOST_LOADS_TOLD = 12, MOST_PATH_SENTENCES = 12 };

static void append_line(GString *out, const char *indent, const char *text)
{
    g_string_append(out, indent);
    text_append_visible(out, text);
    g_string_append_c(out, '\n');
}

#define SAY(indent, ...) append_line(out, indent, arena_printf(account->memory, __VA_ARGS__))
#define PLACE(insn) timing_place_of(insn, account->memory)

static int compare_exposure(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

/* Of many, those that are most exposed. */
static void append_loads(GString *out, const timing_account *account, const timing_stretch *stretch)
{
    const timing_row *first = account->rows.items + stretch->first_row,
                     *end = account->rows.items + stretch->end_row;
    LIST(uint32_t) exposures = {0};
    for (const timing_row *row = first; row < end; row++)
        if (row->latency)
            *LIST_ADD(account->memory, exposures) = row->exposed;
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
        SAY("  ", "The load at %s %s%s%s. Of its %u cycles, %u are hidden and %u exposed.",
            PLACE(row->insn),
            row->use                        ? "is first used at "
            : ir_result(row->insn->effects) ? "is not used on this path"
                                            : "goes to shared memory",
            row->use ? PLACE(row->use) : "",
            row->use && row->use <= row->insn ? ", in the next trip" : "", row->latency,
            row->latency - row->exposed, row->exposed);
    }
    if (exposures.count > told)
        SAY("  ", "The timeline has %zu more loads, with at most %u cycles exposed.",
            exposures.count - told, exposures.items[told]);
}

static void append_limit(GString *out, const timing_account *account, const timing_stretch *stretch)
{
    const timing_code *code = account->model.code;
    SAY("  ", "The limit is %s, for %u%% of the time.", stretch->limit, stretch->limit_percent);
    const char *need = stretch->warps_to_hide
                           ? arena_printf(account->memory, "%u %ss would hide the rest",
                                          stretch->warps_to_hide, code->warp)
                           : arena_printf(account->memory,
                                          "More %ss on a scheduler would hide little", code->warp);
    const char *blocks =
        account->blocks_that_fit
            ? arena_printf(account->memory, "; its %u bytes of shared memory allow %u blocks",
                           code->shared_bytes, account->blocks_that_fit)
            : "";
    SAY("  ", "%s. With %u registers, %u fit%s.", need, code->registers, account->warps_that_fit,
        blocks);
}

static void append_stretch(GString *out, const timing_account *account,
                           const timing_stretch *stretch, bool has_others)
{
    g_string_append_c(out, '\n');
    if (stretch->kind == TIMING_KERNEL)
        SAY("", "The whole path takes %.0f cycles.", stretch->cycles);
    else if (stretch->kind == TIMING_LOOP)
        SAY("", "A trip of the loop from %s to %s takes %.0f cycles.", PLACE(stretch->from),
            PLACE(stretch->to), stretch->cycles);
    else
        SAY("", "The clock reads at %s and %s %s.", PLACE(stretch->from), PLACE(stretch->to),
            stretch->cycles < 0
                ? "do not follow each other on this path"
                : arena_printf(account->memory, "are %.0f cycles apart", stretch->cycles));
    if (stretch->contents)
        SAY("  ", "Between them: %s.", stretch->contents);
    for (size_t i = 0; i < stretch->remarks.count; i++)
        append_line(out, "  ", stretch->remarks.items[i]);
    if (stretch->kind != TIMING_KERNEL || !has_others)
        append_loads(out, account, stretch);
    if (stretch->limit)
        append_limit(out, account, stretch);
}

void timing_append_summary(GString *out, const timing_account *account)
{
    static const char *const levels[] = {
        [IFL_MEMORY_L1] = "L1", [IFL_MEMORY_L2] = "L2", [IFL_MEMORY_DRAM] = "DRAM"};
    const timing_code *code = account->model.code;
    const timing_gpu *gpu = account->model.gpu;
    bool has_others = false;
    SAY("", "%s (%s): predicted for %u %s%s on %s, with loads from %s.",
        demangle(account->memory, code->name), code->target, account->warps, code->warp,
        account->warps == 1 ? "" : "s", gpu->name, levels[account->model.memory]);
    if (!gpu->measured_on)
        SAY("", "The times are not measured: they come from published figures.");
    for (size_t i = 0; i < account->caveats.count; i++)
        append_line(out, "", account->caveats.items[i]);
    for (const timing_stretch *each = account->stretches.items;
         each < account->stretches.items + account->stretches.count; each++) {
        if (each->is_in_focus)
            append_stretch(out, account, each, has_others);
        has_others |= each->is_in_focus;
    }
    g_string_append(out, account->path.count ? "\nThe path:\n" : "");
    for (size_t i = 0; i < MIN(account->path.count, MOST_PATH_SENTENCES); i++)
        append_line(out, "  ", account->path.items[i]);
    if (account->path.count > MOST_PATH_SENTENCES)
        SAY("  ", "--format json lists %zu more.", account->path.count - MOST_PATH_SENTENCES);
}
