#include "isa/nvidia/sass/print.h"

#include "base/demangle.h"
#include "isa/nvidia/sass/annotate.h"

enum { COMMENT_COLUMN = 68 };

static void append_fields(GString *out, sass_control control)
{
    g_string_append(out, "wait=");
    for (unsigned i = 0; i < SASS_SCOREBOARDS; i++)
        g_string_append_c(out, control.awaited >> i & 1 ? '0' + i : '-');
    g_string_append_printf(
        out, " read=%c write=%c stall=%u%s", "012345?-"[control.source_scoreboard],
        "012345?-"[control.result_scoreboard], control.stall, control.yields ? " yield" : "");
}

/* raisers has, by scoreboard, the last instruction above that raised it. */
static void append_words(GString *out, const sass_insn *insn,
                         const sass_insn *raisers[SASS_NO_SCOREBOARD + 1])
{
    sass_control control = insn->control;
    for (unsigned i = 0; i < SASS_SCOREBOARDS; i++) {
        if (!(control.awaited >> i & 1))
            continue;
        g_string_append_printf(out, "first waits for SB%u", i);
        if (raisers[i])
            g_string_append_printf(out, " (last raised at 0x%04x)", raisers[i]->address);
        g_string_append(out, "; ");
    }
    if (control.source_scoreboard != SASS_NO_SCOREBOARD)
        g_string_append_printf(out, "raises SB%u until it has read its sources; ",
                               control.source_scoreboard);
    if (control.result_scoreboard != SASS_NO_SCOREBOARD)
        g_string_append_printf(out, "raises SB%u until it is done; ", control.result_scoreboard);
    g_string_append(out,
                    strstr(insn->text, ".reuse") ? "keeps .reuse operands for the next; " : "");
    g_string_append_printf(out, "next in %u cycle%s", control.stall, control.stall == 1 ? "" : "s");
    if (control.yields)
        g_string_append(out, ", other warps first");
    raisers[control.source_scoreboard] = raisers[control.result_scoreboard] = insn;
}

void sass_print(GString *out, const sass_machine *machine, bool annotates)
{
    const sass_function *function = machine->function;
    const sass_insn *raisers[SASS_NO_SCOREBOARD + 1] = {0};
    arena memory = {0};
    const char **labels = ARENA_ZEROED(&memory, const char *, function->insns.count + 2);
    const char **words = annotates ? annotate_sass(machine, &memory) : NULL;

    /* Of several labels at one place, the first in the alphabet is shown. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, function->labels);
    for (void *name, *number; g_hash_table_iter_next(&each, &name, &number);)
        if (GPOINTER_TO_SIZE(number) > 1 && (!labels[GPOINTER_TO_SIZE(number)] ||
                                             strcmp(name, labels[GPOINTER_TO_SIZE(number)]) < 0))
            labels[GPOINTER_TO_SIZE(number)] = name;

    text_append_visible(out, demangle(&memory, function->name));
    g_string_append_printf(out, function->target ? ": // sm_%u\n" : ":\n", function->target);
    for (size_t i = 0; i < function->insns.count; i++) {
        const sass_insn *insn = &function->insns.items[i];
        if (labels[i + 1]) {
            text_append_visible(out, labels[i + 1]);
            g_string_append(out, ":\n");
        }

        size_t start = out->len;
        g_string_append_printf(out, "    0x%04x  ", insn->address);
        text_append_visible(out, insn->text);
        if (words || insn->has_control)
            g_string_append_printf(out, "%*s // %s",
                                   MAX(COMMENT_COLUMN - (int)(out->len - start), 0), "",
                                   words ? words[i] : "");
        if (words && insn->has_control) {
            g_string_append(out, "  [");
            append_words(out, insn, raisers);
            g_string_append_c(out, ']');
        } else if (insn->has_control) {
            append_fields(out, insn->control);
        }
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
    arena_free(&memory);
}
