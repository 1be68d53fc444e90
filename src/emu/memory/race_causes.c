#include "emu/memory/race_causes.h"

#include "diag/causes.h"

static bool is_race(const run_fault *fault)
{
    return fault->rule >= RULE_SHARED_RACE && fault->rule <= RULE_NARROW_SCOPE;
}

static gint64 key_of_pair(uint32_t site, uint32_t other)
{
    return (gint64)MIN(site, other) << 32 | MAX(site, other);
}

/*
 * Of the races of one pair of places, the worst stands for the others. Among equals that is one
 * which names the missing piece. A race between lanes comes last, since a wider barrier mends it
 * too.
 */
static unsigned rank_of(const run_fault *fault)
{
    unsigned clarity = fault->rule == RULE_LANE_RACE ? 0 : 1 + fault->names_gap;
    return 3 * fault->diag.severity + clarity;
}

/* Races between waves and between groups each stand, unless the advice for both is the same. */
static bool explains(const run_fault *best, const run_fault *fault)
{
    bool is_independent = !best->names_gap && !fault->names_gap && fault->rule != RULE_LANE_RACE;
    if (is_independent)
        return best != fault && g_strcmp0(best->diag.fix, fault->diag.fix) == 0;
    return rank_of(best) > rank_of(fault);
}

/*
 * The set of the addresses of stores that lose an update. Their lanes may also write different
 * values, which says nothing more. Of the overwrites, only these have no barrier to offer.
 */
static GHashTable *find_lost_updates(const GPtrArray *faults)
{
    GHashTable *stores = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < faults->len; i++) {
        const diagnostic *diag = &((const run_fault *)faults->pdata[i])->diag;
        if (diag->cause == cause_name(CAUSE_LANE_OVER_READ) && diag->edit.kind == EDIT_NONE)
            g_hash_table_add(stores, GUINT_TO_POINTER(diag->at.address));
    }
    return stores;
}

/*
 * A copy that is read too early is likely to have its source overwritten too early afterwards. The
 * wait before the read mends both. The faults are in the order of their addresses.
 */
static void explain_overwritten_sources(const GPtrArray *faults, GHashTable *explained)
{
    g_autoptr(GHashTable) read_early = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < faults->len; i++) {
        run_fault *fault = faults->pdata[i];
        void *copy = GUINT_TO_POINTER(fault->diag.edit.after);
        if (fault->diag.cause == cause_name(CAUSE_COPY_READ))
            g_hash_table_add(read_early, copy);
        else if (fault->diag.cause == cause_name(CAUSE_COPY_OVER_READ) &&
                 fault->diag.edit.kind == EDIT_WAIT && g_hash_table_contains(read_early, copy))
            g_hash_table_add(explained, fault);
    }
}

GHashTable *run_find_explained_races(const GPtrArray *faults)
{
    g_autoptr(GHashTable) best = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) flags = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < faults->len; i++) {
        run_fault *fault = faults->pdata[i];
        gint64 key = key_of_pair(fault->sites[0], fault->sites[1]);
        const run_fault *known = g_hash_table_lookup(best, &key);
        if (is_race(fault) && (!known || rank_of(fault) > rank_of(known)))
            g_hash_table_insert(best, g_memdup2(&key, sizeof key), fault);

        /* Too narrow a scope makes the accesses to the flag race, and those to its data. */
        if (fault->rule == RULE_NARROW_SCOPE && fault->names_gap && fault->flag_write &&
            fault->flag_read) {
            key = key_of_pair(fault->flag_write->site, fault->flag_read->site);
            g_hash_table_add(flags, g_memdup2(&key, sizeof key));
        }
    }

    g_autoptr(GHashTable) updates = find_lost_updates(faults);
    GHashTable *explained = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < faults->len; i++) {
        run_fault *fault = faults->pdata[i];
        gint64 key = key_of_pair(fault->sites[0], fault->sites[1]);
        bool is_on_flag = fault->rule == RULE_NARROW_SCOPE && !fault->names_gap &&
                          g_hash_table_contains(flags, &key);
        bool is_of_update =
            fault->rule == RULE_LANE_RACE && fault->sites[0] == fault->sites[1] &&
            g_hash_table_contains(updates, GUINT_TO_POINTER(fault->diag.at.address));
        if (is_race(fault) &&
            (is_on_flag || is_of_update || explains(g_hash_table_lookup(best, &key), fault)))
            g_hash_table_add(explained, fault);
    }
    explain_overwritten_sources(faults, explained);
    return explained;
}
