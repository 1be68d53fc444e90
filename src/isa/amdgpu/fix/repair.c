/* Repairs AMD source in rounds. No text is kept until it has been assembled and checked. */
#include "fix/repair.h"
#include "isa/amdgpu/fix/moves.h"
#include "isa/amdgpu/fix/round.h"
#include "isa/amdgpu/fix/syntax.h"

enum { MOST_ROUNDS = 16, MOST_BARRIERS = 64 };
enum { BYTES_FOR_TRIALS = 2 << 20, LEAST_TRIALS = 4, MOST_TRIALS = 64 };

typedef struct {
    const char *path;
    const ifl_options *options;
    bool delegates, is_first;
    bool has_several_targets, has_unseen_code, has_lost_jump, sets_sched_mode;
    GArray *scores;    /* of the text that was checked last, if they are wanted */
    GHashTable *moved; /* the loads that --hoist has moved */
} fixer;

/* A text, and what its check has found. */
typedef struct {
    GBytes *text;
    size_t repairs;
    uint64_t faults, races;
    size_t findings; /* notes included */
    bool is_sound;   /* it assembles */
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
        fix_round round = {.task = FIX_REPAIRS,
                           .delegates = self->delegates,
                           .is_first = self->is_first,
                           .scores = self->scores ? g_array_set_size(self->scores, 0) : NULL};
        ifl_report *report;
        version after = {fix_run_round(&round, self->path, next.text, self->options, &report),
                         next.repairs + round.repairs};
        self->delegates = round.delegates;
        self->is_first = false;
        self->has_several_targets |= round.has_several_targets;
        self->has_lost_jump |= round.has_lost_jump;
        self->sets_sched_mode |= round.sets_sched_mode;
        self->has_unseen_code |= round.has_unseen_code;
        next.findings = report->finding_count;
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

/* As settled, with the routines' scores. Returns the cycles of all of them. */
static double measure(const fixer *self, version *text, GArray *scores)
{
    fixer scoring = *self;
    double cycles = 0;
    scoring.scores = scores;
    *text = settled(&scoring, *text);
    for (guint i = 0; i < scores->len; i++)
        cycles += g_array_index(scores, fix_score, i).cycles;
    return cycles;
}

/* Each use of a load gets a wait of its own, where that is predicted to gain. */
static void split_waits(fixer *self, version *kept)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    for (unsigned n = 0; n < MOST_ROUNDS; n++) {
        fix_round round = {.task = FIX_SPLITS};
        version tried = edited(self, &round, kept);
        if (!round.repairs || measure(self, &tried, scores) >= measure(self, kept, scores) ||
            !is_no_worse(&tried, kept)) {
            g_bytes_unref(tried.text);
            return;
        }
        replace(kept, tried);
        tighten(self, kept);
    }
}

/* Leaves no loads in a move that another is in the way of. */
static GBytes *with_moves(GBytes *text, GArray *moves)
{
    line_editor editor;
    lines_open(&editor, text);
    for (guint i = 0; i < moves->len; i++) {
        fix_move *move = &g_array_index(moves, fix_move, i);
        if (move->loads && !lines_move(&editor, move->first, move->last, move->before))
            move->loads = 0;
    }
    return lines_close(&editor);
}

/* Each routine gives its next move, or as many as it takes to have tried them all in time. */
static GArray *next_moves(const GArray *all, size_t *loads_passed, size_t routines,
                          size_t trials_left)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(fix_move));
    const fix_move *moves = (const fix_move *)(const void *)all->data;
    for (size_t first = 0, end = 0; first < all->len && moves[first].routine < routines;
         first = end) {
        size_t routine = moves[first].routine;
        for (; end < all->len && moves[end].routine == routine; end++)
            first += moves[end].loads_passed <= loads_passed[routine];
        size_t count = (end - first + trials_left - 1) / trials_left;
        if (count) {
            g_array_append_vals(chosen, moves + first, (guint)count);
            loads_passed[routine] = moves[first + count - 1].loads_passed;
        }
    }
    return chosen;
}

/* Keeps the moves of the routines that gain, with their new scores. Returns how many loads moved.
 */
static size_t try_moves(const fixer *self, version *bare, GArray *moves, GArray *best)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    version tried = {with_moves(bare->text, moves)};
    size_t loads = 0;
    measure(self, &tried, scores);
    g_bytes_unref(tried.text);
    if (!tried.is_sound || scores->len != best->len)
        return 0;
    for (guint i = 0; i < moves->len; i++) {
        fix_move *move = &g_array_index(moves, fix_move, i);
        fix_score now = g_array_index(scores, fix_score, move->routine),
                  before = g_array_index(best, fix_score, move->routine);
        move->loads = now.cycles < before.cycles && now.faults <= before.faults ? move->loads : 0;
        loads += move->loads;
    }
    for (guint i = 0; i < moves->len; i++) {
        const fix_move *move = &g_array_index(moves, fix_move, i);
        if (move->loads)
            g_array_index(best, fix_score, move->routine) =
                g_array_index(scores, fix_score, move->routine);
    }
    GBytes *moved = with_moves(bare->text, moves);
    if (loads)
        moves_add(self->moved, bare->text, moves);
    replace(bare, (version){moved});
    return loads;
}

/* A trial assembles the whole file, so it tries a move in every routine at once. */
static size_t move_loads(const fixer *self, version *bare, GArray *best)
{
    g_autofree size_t *loads_passed = g_new0(size_t, best->len);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(fix_move));
    size_t trials = BYTES_FOR_TRIALS / (g_bytes_get_size(bare->text) + 1), hoisted = 0;
    bool has_changed = true;
    for (trials = CLAMP(trials, LEAST_TRIALS, MOST_TRIALS); trials; trials--) {
        if (has_changed) {
            fix_round round = {.task = FIX_HOISTS, .moves = g_array_set_size(all, 0)};
            g_bytes_unref(edited(self, &round, bare).text);
        }
        g_autoptr(GArray) moves = next_moves(all, loads_passed, best->len, trials);
        if (!moves->len)
            break;
        size_t loads = try_moves(self, bare, moves, best);
        has_changed = loads;
        hoisted += loads;
    }
    return hoisted;
}

/* Moves are tried on a text without its waits, and judged with those written anew. */
static void hoist(fixer *self, version *kept, ifl_change *change)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    version bare = edited(self, &(fix_round){.task = FIX_STRIPS}, kept),
            unmoved = {g_bytes_ref(bare.text)};
    change->cycles_before = change->cycles_after = measure(self, kept, scores);
    measure(self, &unmoved, scores);
    g_bytes_unref(unmoved.text);
    size_t hoisted = move_loads(self, &bare, scores);
    double cycles = hoisted ? measure(self, &bare, scores) : change->cycles_before;
    if (cycles < change->cycles_before && is_no_worse(&bare, kept)) {
        change->cycles_after = cycles;
        change->hoisted = hoisted;
        bare.repairs = kept->repairs + hoisted;
        replace(kept, bare);
    } else {
        g_bytes_unref(bare.text);
    }
}

/* Runs a round for its reasons alone. */
static fix_round explain(const fixer *self, fix_task task, const version *kept,
                         fix_reasons *reasons)
{
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(fix_move));
    fix_round round = {
        .task = task, .delegates = self->delegates, .reasons = reasons, .moves = moves};
    g_bytes_unref(edited(self, &round, kept).text);
    return round;
}

/* Gives why --tighten and --hoist may not touch the file, or NULL. */
static const char *obstacle_to_tuning(const fixer *self, const version *kept)
{
    if (kept->races)
        return "the file still has a race, whose repair may need any of its waits";
    if (self->has_several_targets)
        return "the file is built for several targets, which count operations in different ways";
    if (self->has_lost_jump)
        return "the file has a jump that cannot be followed, and that may lead anywhere in it";
    if (self->sets_sched_mode)
        return "the file sets the scheduling mode, and in expert mode its waits and its order "
               "also protect the sources of instructions";
    return NULL;
}

static void tune(fixer *self, version *kept, ifl_change *change, fix_reasons *reasons)
{
    const ifl_options *options = self->options;
    const char *obstacle = obstacle_to_tuning(self, kept);
    if (!obstacle && options->hoists)
        hoist(self, kept, change);
    if (!obstacle && options->tightens) {
        tighten(self, kept);
        split_waits(self, kept);
        if (explain(self, FIX_TIGHTENS, kept, reasons).leaves_included)
            reasons_remark(reasons, 0,
                           "waits in included files are not weakened, because fix does not edit "
                           "those");
    }
    if (!obstacle && options->hoists)
        explain(self, FIX_HOISTS, kept, reasons);
    obstacle = obstacle ? obstacle : reasons->for_all;
    if (obstacle)
        reasons_remark(reasons, 0,
                       arena_printf(&reasons->memory,
                                    "no wait is weakened and no load is hoisted, because %s",
                                    obstacle));
}

GBytes *fix_amdgpu(GBytes *text, const ifl_options *options, ifl_change *change,
                   fix_reasons *reasons)
{
    g_autoptr(GHashTable) moved = moves_new();
    fixer self = {change->path, options, .is_first = true, .moved = moved};
    version kept = settled(&self, (version){g_bytes_ref(text)});
    if (!kept.is_sound) {
        version corrected = {0};
        corrected.text = fix_syntax(change->path, text, options, &corrected.repairs);
        change->repairs = corrected.repairs;
        self.is_first = true;
        replace(&kept, corrected.repairs ? settled(&self, corrected) : corrected);
    }
    if (!kept.is_sound) {
        reasons->for_all = "the file does not assemble, so no repair of it could be checked";
        return kept.text;
    }
    add_barriers(&self, &kept);
    if (self.has_unseen_code && kept.repairs)
        reasons_remark(reasons, 0,
                       "the conditional arms that this build leaves out are not repaired, because "
                       "they were not assembled; run fix again with the -D options that choose "
                       "them");
    size_t repaired = kept.repairs;
    if (options->hoists || options->tightens)
        tune(&self, &kept, change, reasons);
    change->tunings = kept.repairs - repaired;
    if (change->hoisted)
        reasons->moves = moves_locate(moved, text, kept.text, &reasons->memory);
    if (kept.races)
        explain(&self, FIX_BARRIERS, &kept, reasons);
    if (kept.findings)
        explain(&self, FIX_REPAIRS, &kept, reasons);
    change->repairs = kept.repairs;
    return kept.text;
}
