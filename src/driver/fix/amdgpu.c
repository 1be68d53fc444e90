/* Repairs AMD source in rounds. No text is kept until it has been assembled and checked. */
#include "driver/fix/repair.h"
#include "driver/fix/round.h"

enum { MOST_ROUNDS = 16, MOST_BARRIERS = 64, BYTES_FOR_TRIALS = 8 << 20, LEAST_TRIALS = 8 };

typedef struct {
    const char *path;
    const ifl_options *options;
    bool delegates, is_first;
} fixer;

/* A text, and what its check has found. */
typedef struct {
    GBytes *text;
    size_t repairs;
    uint64_t faults, races;
    bool is_sound; /* it assembles */
} version;

static void replace(version *kept, version better)
{
    g_bytes_unref(kept->text);
    *kept = better;
}

static version edited(const fixer *self, fix_round *round, const version *from)
{
    GBytes *text = fix_run_round(round, self->path, from->text, self->options, NULL);
    return (version){text, from->repairs + round->repairs};
}

/* Takes the text, and repairs it until nothing more is asked for. */
static version settled(fixer *self, version start)
{
    version checked = {g_bytes_ref(start.text)}, next = start;
    for (unsigned n = 0; n < MOST_ROUNDS; n++) {
        fix_round round = {
            .task = FIX_REPAIRS, .delegates = self->delegates, .is_first = self->is_first};
        ifl_report *report;
        version after = {fix_run_round(&round, self->path, next.text, self->options, &report),
                         next.repairs + round.repairs};
        self->delegates = round.delegates;
        self->is_first = false;
        next.faults = fix_count_faults(report);
        for (size_t i = 0; i < report->finding_count; i++)
            next.races += g_str_has_suffix(report->findings[i].rule, "-race");
        ifl_report_free(report);
        next.is_sound = !round.has_failed;
        if (next.is_sound)
            replace(&checked, next);
        else
            g_bytes_unref(next.text);
        next = after;
        if (round.has_failed || !round.repairs)
            break;
    }
    g_bytes_unref(next.text);
    return checked;
}

static bool is_no_worse(const version *tried, const version *kept)
{
    return tried->is_sound && tried->faults <= kept->faults;
}

static void add_barriers(fixer *self, version *kept)
{
    for (unsigned n = 0; n < MOST_BARRIERS && kept->races; n++) {
        version tried = settled(self, edited(self, &(fix_round){.task = FIX_BARRIERS}, kept));
        if (!is_no_worse(&tried, kept) || tried.races >= kept->races) {
            g_bytes_unref(tried.text);
            return;
        }
        replace(kept, tried);
    }
}

static void tighten(fixer *self, version *kept)
{
    for (unsigned n = 0; n < MOST_ROUNDS; n++) {
        fix_round round = {.task = FIX_TIGHTENS};
        version tried = edited(self, &round, kept);
        tried = round.repairs ? settled(self, tried) : tried;
        if (!is_no_worse(&tried, kept) || g_bytes_equal(tried.text, kept->text)) {
            g_bytes_unref(tried.text);
            return;
        }
        replace(kept, tried);
    }
}

static double cycles_of(const fixer *self, const version *measured)
{
    fix_round round = {.task = FIX_MEASURES};
    g_bytes_unref(edited(self, &round, measured).text);
    return round.cycles;
}

/* Moves are tried on a text without its waits, and judged with those written anew. */
static void hoist(fixer *self, version *kept, ifl_change *change)
{
    version bare = edited(self, &(fix_round){.task = FIX_STRIPS}, kept),
            best = settled(self, (version){g_bytes_ref(bare.text)});
    change->cycles_before = change->cycles_after = cycles_of(self, kept);
    double least = MIN(cycles_of(self, &best), change->cycles_before);
    size_t trials = MAX(BYTES_FOR_TRIALS / (g_bytes_get_size(kept->text) + 1), LEAST_TRIALS);
    for (size_t run = 0; trials--;) {
        fix_round round = {.task = FIX_HOISTS, .chosen_run = run};
        version moved = edited(self, &round, &bare), tried = {g_bytes_ref(moved.text)};
        tried = round.repairs ? settled(self, tried) : tried;
        double cycles = is_no_worse(&tried, kept) ? cycles_of(self, &tried) : least;
        if (cycles < least) {
            replace(&bare, moved);
            replace(&best, tried);
            least = change->cycles_after = cycles;
            change->hoisted += round.repairs;
        } else {
            g_bytes_unref(moved.text);
            g_bytes_unref(tried.text);
        }
        run = round.chosen_run;
        if (!round.repairs)
            break;
    }
    best.repairs = kept->repairs + change->hoisted;
    if (change->hoisted)
        replace(kept, best);
    else
        g_bytes_unref(best.text);
    g_bytes_unref(bare.text);
}

GBytes *fix_amdgpu(GBytes *text, const ifl_options *options, ifl_change *change)
{
    fixer self = {change->path, options, .is_first = true};
    version kept = settled(&self, (version){g_bytes_ref(text)});
    add_barriers(&self, &kept);
    if (kept.is_sound && !kept.races && options->hoists)
        hoist(&self, &kept, change);
    if (kept.is_sound && !kept.races && options->tightens)
        tighten(&self, &kept);
    change->repairs = kept.repairs;
    return kept.text;
}
