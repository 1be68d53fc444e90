/*
 * A pipelined loop reads the next trip's data ahead of time, also in its last trip. That read may
 * race with whatever follows the loop, and no harm is done, since nothing uses its value.
 *
 * So the registers that a shared read fills bear RUN_WATCHED until an instruction touches them, and
 * the times of the reads that were used are kept. At the end of a trial, a race becomes a note if
 * all of its reads were surplus, and the paths that no trial took drop the value as well.
 */
#include "analysis/dry/guesses.h"

#include "diag/causes.h"

/* One read's part in a race. */
typedef struct {
    const run_insn *reader, *writer;
    uint32_t time;
} raced_read;

/* The last read to fill a register. */
typedef struct {
    const run_insn *reader;
    uint32_t time;
} filling;

struct dry_uses {
    filling *fillings;   /* by wave and register */
    GArray *is_used;     /* bool, by time */
    GArray *races;       /* raced_read */
    GHashTable *is_dead; /* by the sites of a read and a write, once it has been worked out */
};

dry_uses *dry_uses_new(const run_launch *launch, uint32_t wave_count)
{
    if (!launch->program->machine->follows_reads)
        return NULL;
    dry_uses *self = g_new(dry_uses, 1);
    *self = (dry_uses){.fillings = g_new(filling, (size_t)wave_count * launch->program->every_lane),
                       .is_used = g_array_new(FALSE, TRUE, sizeof(bool)),
                       .races = g_array_new(FALSE, FALSE, sizeof(raced_read)),
                       .is_dead = g_hash_table_new(NULL, NULL)};
    return self;
}

void dry_uses_free(dry_uses *self)
{
    if (!self)
        return;
    g_free(self->fillings);
    g_array_unref(self->is_used);
    g_array_unref(self->races);
    g_hash_table_unref(self->is_dead);
    g_free(self);
}

static filling *filling_of(const run_wave *wave, uint32_t reg)
{
    size_t first = (size_t)wave->index * wave->program->every_lane;
    return &dry_of(wave)->uses->fillings[first + reg];
}

static void mark_used(dry_state *self, const filling *read)
{
    GArray *is_used = self->uses->is_used;
    if (read->time >= is_used->len)
        g_array_set_size(is_used, 2 * read->time + 1);
    g_array_index(is_used, bool, read->time) = true;
    dry_site_of(self, read->reader)->has_used_value = true;
}

void dry_watch_read(run_wave *wave, const run_insn *insn)
{
    const ir_operand *result = ir_result(&insn->effects);
    if (!dry_of(wave)->uses || !result)
        return;
    for (uint32_t reg = result->reg; reg < result->reg + result->count; reg++) {
        filling *last = filling_of(wave, reg);
        /* What is left of an earlier read, in other lanes or the other half, can be followed no
         * more. */
        if (wave->busy[reg] & RUN_WATCHED && last->time != wave->group->time)
            mark_used(dry_of(wave), last);
        *last = (filling){.reader = insn, .time = wave->group->time};
        wave->busy[reg] |= RUN_WATCHED;
    }
}

static bool overwrites_all(const run_wave *wave, const ir_insn *insn, const ir_operand *operand)
{
    uint64_t lanes = run_pair(run_words_of(wave, run_machine_of(wave)->ir->lane_mask));
    bool has_all_lanes = !(insn->flags & IR_PER_LANE) || !(wave->live_lanes & ~lanes);
    return operand->access == IR_WRITE && operand->halves == IR_BOTH_HALVES &&
           !(operand->roles & IR_INDEXED) && has_all_lanes;
}

static void see_operand(run_wave *wave, const ir_operand *operand, bool is_use)
{
    for (uint32_t reg = operand->reg; reg < operand->reg + operand->count; reg++) {
        if (is_use && wave->busy[reg] & RUN_WATCHED)
            mark_used(dry_of(wave), filling_of(wave, reg));
        wave->busy[reg] &= (uint16_t)~RUN_WATCHED;
    }
}

void dry_note_touch(void *context, run_wave *wave, const run_insn *toucher)
{
    const dry_state *self = context;
    const ir_insn *insn = &toucher->effects;
    if (!self->uses)
        return;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->access & IR_READ)
            see_operand(wave, operand, true);
    }
    IR_EACH_OPERAND (operand, insn) {
        if (overwrites_all(wave, insn, operand))
            see_operand(wave, operand, false);
    }
}

void dry_note_raced_read(void *context, run_wave *wave, const run_insn *reader, uint32_t time,
                         const run_insn *writer)
{
    dry_uses *uses = ((dry_state *)context)->uses;
    (void)wave;
    raced_read race = {.reader = reader, .writer = writer, .time = time};
    if (uses)
        g_array_append_val(uses->races, race);
}

static bool is_dead_on_all_paths(dry_state *self, const raced_read *race)
{
    void *sites = GSIZE_TO_POINTER((uint64_t)race->reader->site << 32 | race->writer->site);
    void *is_dead;
    if (!g_hash_table_lookup_extended(self->uses->is_dead, sites, NULL, &is_dead)) {
        is_dead = GINT_TO_POINTER(dry_is_value_dead(self->plan, race->reader, race->writer));
        g_hash_table_insert(self->uses->is_dead, sites, is_dead);
    }
    return is_dead;
}

/*
 * Gives the read itself if its value has been used at some time. A loop's last trip may also be a
 * copy of its own, so failing that it gives a used read in a loop into the same registers, or NULL.
 */
static const dry_site *used_original_of(const dry_state *self, const dry_site *read)
{
    const ir_insn *own = &read->insn->effects;
    if (read->has_used_value)
        return read;
    for (guint i = 0; ir_result(own) && i < self->sites->len; i++) {
        const dry_site *other = &g_array_index(self->sites, dry_site, i);
        if (other->has_used_value && other->node && other->node->loop != RUN_NO_LOOP &&
            other->node->loop != read->node->loop && other->insn->effects.opcode == own->opcode &&
            ir_result(&other->insn->effects)->reg == ir_result(own)->reg)
            return other;
    }
    return NULL;
}

/*
 * A read that is never used at all, or that races within its own loop, is no prefetch: it is more
 * likely that the code which would use it is yet to be written, or was not reached.
 */
static bool is_surplus(dry_state *self, const raced_read *race)
{
    const GArray *is_used = self->uses->is_used;
    const run_flow_node *write = dry_site_of(self, race->writer)->node;
    const dry_site *read = dry_site_of(self, race->reader);
    if (!read->node || (race->time < is_used->len && g_array_index(is_used, bool, race->time)))
        return false;
    const dry_site *original = used_original_of(self, read);
    if (!original)
        return false;
    uint32_t loop = original->node->loop;
    bool is_within_loop = loop != RUN_NO_LOOP && run_flow_is_within(self->plan->flow, write, loop);
    return !is_within_loop && is_dead_on_all_paths(self, race);
}

static void *pair_of(uint32_t address, uint32_t other)
{
    return GSIZE_TO_POINTER((uint64_t)MIN(address, other) << 32 | MAX(address, other));
}

static void excuse(diagnostic *diag, arena *memory)
{
    static const struct {
        rule_id rule;
        cause_id cause;
    } excusable[] = {{RULE_SHARED_RACE, CAUSE_RACE_UNUSED_READ},
                     {RULE_PENDING_AT_BARRIER, CAUSE_BARRIER_UNUSED_READ},
                     {RULE_PENDING_COPY, CAUSE_COPY_UNUSED_READ}};
    for (size_t i = 0; i < G_N_ELEMENTS(excusable); i++) {
        if (diag->rule != rule_name(excusable[i].rule))
            continue;
        diag->severity = IFL_NOTE;
        diag->cause = cause_name(excusable[i].cause);
        diag->at.message =
            arena_printf(memory, "%s; nothing uses the value that is read", diag->at.message);
    }
}

void dry_excuse_surplus_reads(dry_state *self, diagnostic_list *results, size_t first)
{
    if (!self->uses)
        return;
    GArray *races = self->uses->races;
    g_autoptr(GHashTable) surplus = g_hash_table_new(NULL, NULL),
                          harmful = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < races->len; i++) {
        const raced_read *race = &g_array_index(races, raced_read, i);
        g_hash_table_add(is_surplus(self, race) ? surplus : harmful,
                         pair_of(race->reader->effects.address, race->writer->effects.address));
    }
    for (size_t i = first; i < results->diagnostics.count; i++) {
        diagnostic *diag = &results->diagnostics.items[i];
        void *pair = pair_of(diag->at.address, diag->partner);
        if (g_hash_table_contains(surplus, pair) && !g_hash_table_contains(harmful, pair))
            excuse(diag, &results->memory);
    }
    g_array_set_size(races, 0);
    g_array_set_size(self->uses->is_used, 0);
}
