/* --tighten and --hoist. Each step is repaired and checked, and kept only if it is no worse. */
#include "isa/amdgpu/fix/tune.h"

#include "base/guest.h"
#include "isa/amdgpu/fix/moves.h"

enum { BYTES_FOR_TRIALS = 2 << 20, LEAST_TRIALS = 4, MOST_TRIALS = 64 };

static fix_version edited(const fix_file *file, fix_round *round, const fix_version *from)
{
    GBytes *text = fix_run_round(round, file, from->text, NULL);
    return (fix_version){.text = text, .repairs = from->repairs + round->repairs};
}

static void tighten(fix_file *file, fix_version *kept)
{
    for (unsigned n = 0; n < FIX_MOST_ROUNDS; n++) {
        fix_round round = {.task = FIX_TIGHTENS};
        fix_version tried = edited(file, &round, kept);
        tried = round.repairs ? fix_settle(file, tried) : tried;
        if (!fix_is_no_worse(&tried, kept) || g_bytes_equal(tried.text, kept->text)) {
            fix_version_free(&tried);
            return;
        }
        fix_replace(kept, tried);
    }
}

/* Settles a version, and gets the routines' scores. Returns the cycles of all of them. */
static double measure(fix_file *file, fix_version *version, GArray *scores)
{
    fix_state *state = file->state;
    state->scores = scores;
    *version = fix_settle(file, *version);
    state->scores = NULL;

    double cycles = 0;
    for (guint i = 0; i < scores->len; i++)
        cycles += g_array_index(scores, fix_score, i).cycles;
    return cycles;
}

/* Each use of a load gets a wait of its own, where that is predicted to gain. */
static void split_waits(fix_file *file, fix_version *kept)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    for (unsigned n = 0; n < FIX_MOST_ROUNDS; n++) {
        fix_round round = {.task = FIX_SPLITS};
        fix_version tried = edited(file, &round, kept);
        if (!round.repairs || measure(file, &tried, scores) >= measure(file, kept, scores) ||
            !fix_is_no_worse(&tried, kept)) {
            fix_version_free(&tried);
            return;
        }
        fix_replace(kept, tried);
        tighten(file, kept);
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
static size_t try_moves(fix_file *file, fix_version *bare, GArray *moves, GArray *best,
                        GHashTable *moved)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    fix_version tried = {.text = with_moves(bare->text, moves)};
    size_t loads = 0;
    measure(file, &tried, scores);
    fix_version_free(&tried);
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

    GBytes *text = with_moves(bare->text, moves);
    if (loads)
        moves_add(moved, bare->text, moves);
    fix_replace(bare, (fix_version){.text = text});
    return loads;
}

/* A trial assembles the whole file, so it tries a move in every routine at once. */
static size_t move_loads(fix_file *file, fix_version *bare, GArray *best, GHashTable *moved)
{
    g_autofree size_t *loads_passed = g_new0(size_t, best->len);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(fix_move));
    size_t trials = BYTES_FOR_TRIALS / (g_bytes_get_size(bare->text) + 1), hoisted = 0;
    bool has_changed = true;
    for (trials = CLAMP(trials, LEAST_TRIALS, MOST_TRIALS); trials && !guest_must_stop();
         trials--) {
        if (has_changed) {
            fix_round round = {.task = FIX_HOISTS, .moves = g_array_set_size(all, 0)};
            g_bytes_unref(edited(file, &round, bare).text);
        }
        g_autoptr(GArray) moves = next_moves(all, loads_passed, best->len, trials);
        if (!moves->len)
            break;
        size_t loads = try_moves(file, bare, moves, best, moved);
        has_changed = loads;
        hoisted += loads;
    }
    return hoisted;
}

/* Moves are tried on a text without its waits, and judged with those written anew. */
static void hoist(fix_file *file, fix_version *kept, GHashTable *moved)
{
    ifl_change *change = file->change;
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(fix_score));
    fix_version bare = edited(file, &(fix_round){.task = FIX_STRIPS}, kept),
                unmoved = {g_bytes_ref(bare.text)};
    change->cycles_before = change->cycles_after = measure(file, kept, scores);
    measure(file, &unmoved, scores);
    fix_version_free(&unmoved);
    size_t hoisted = move_loads(file, &bare, scores, moved);
    double cycles = hoisted ? measure(file, &bare, scores) : change->cycles_before;
    if (cycles < change->cycles_before && fix_is_no_worse(&bare, kept)) {
        change->cycles_after = cycles;
        change->hoisted = hoisted;
        bare.repairs = kept->repairs + hoisted;
        fix_replace(kept, bare);
    } else {
        fix_version_free(&bare);
    }
}

/* Gives why --tighten and --hoist may not touch the file, or NULL. */
static const char *obstacle_to_tuning(const fix_state *self, const fix_version *kept)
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

static void locate_moves(fix_file *file, const fix_version *kept, GHashTable *moved)
{
    const ifl_change *change = file->change;
    g_autoptr(GBytes) original = g_bytes_new_static(change->before, change->before_size);
    file->reasons->moves = moves_locate(moved, original, kept->text, &file->reasons->memory);
}

void fix_tune(fix_file *file, fix_version *kept)
{
    const ifl_options *options = &file->options;
    fix_reasons *reasons = file->reasons;
    g_autoptr(GHashTable) moved = moves_new();
    const char *obstacle = obstacle_to_tuning(file->state, kept);
    if (!obstacle && options->hoists)
        hoist(file, kept, moved);
    if (!obstacle && options->tightens) {
        tighten(file, kept);
        split_waits(file, kept);
        fix_explain(file, FIX_TIGHTENS, kept->text);
    }
    if (!obstacle && options->hoists)
        fix_explain(file, FIX_HOISTS, kept->text);
    if (file->change->hoisted)
        locate_moves(file, kept, moved);

    obstacle = obstacle ? obstacle : reasons->for_all;
    if (obstacle)
        reasons_remark(reasons, 0,
                       arena_printf(&reasons->memory,
                                    "no wait is weakened and no load is hoisted, because %s",
                                    obstacle));
}
