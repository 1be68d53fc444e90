/* Decides which accesses a dry run judges, and notes what they say of the size of the group. */
#include "analysis/dry/guesses.h"

#include "emu/memory/sentinels.h"
#include "emu/taint.h"

/* In the table of storers: more than one wave has made this store. */
#define SEVERAL_WAVES GUINT_TO_POINTER(UINT32_MAX)

dry_site *dry_site_of(dry_state *self, const run_insn *insn)
{
    if (insn->site >= self->sites->len)
        g_array_set_size(self->sites, insn->site + 1);
    dry_site *site = &g_array_index(self->sites, dry_site, insn->site);
    if (!site->insn) {
        site->insn = insn;
        site->node = run_flow_at(self->plan->flow, insn->effects.address);
    }
    return site;
}

uint32_t dry_count_visit(run_wave *wave, const run_insn *insn)
{
    dry_state *self = dry_of(wave);
    uint32_t index = insn->site * dry_count_waves(self) + dry_number_of(wave);
    if (dry_site_of(self, insn)->node && self->plan->flow->edges->len)
        return 0;
    if (index >= self->visits->len)
        g_array_set_size(self->visits, index + 1);
    dry_visits *visits = &g_array_index(self->visits, dry_visits, index);
    visits->trips += visits->is_visited && visits->branches != dry_wave_of(wave)->guessed_branches;
    visits->is_visited = true;
    visits->branches = dry_wave_of(wave)->guessed_branches;
    return visits->trips;
}

static uint64_t hash_of_addresses(const uint32_t *offsets, uint64_t lanes, lane_span span)
{
    return dry_mixed(dry_mixed(dry_mixed(lanes, span.least), span.most),
                     offsets[first_lane(lanes)]);
}

/* Tells whether each guessed loop round an access is in its first trips, or has had it before. */
static bool is_in_judged_trip(run_wave *wave, dry_site *site, uint64_t addresses)
{
    dry_state *self = dry_of(wave);
    bool is_judged = dry_count_visit(wave, site->insn) < TRIPS_JUDGED;
    for (const dry_stay *stay = dry_wave_of(wave)->guessed_stay; stay; stay = stay->outer) {
        void *key =
            GSIZE_TO_POINTER(dry_mixed(dry_mixed(addresses, site->insn->site), stay->number));
        uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(self->first_trips, key));
        bool is_repeat = first && first - 1 < stay->trips;
        if (!first) {
            dry_loop *loop = &self->loops[stay->loop];
            g_hash_table_insert(self->first_trips, key, GUINT_TO_POINTER(stay->trips + 1));
            loop->last_new_trip = MAX(loop->last_new_trip, stay->trips);
        }
        is_judged &= is_repeat || stay->trips < TRIPS_JUDGED;
    }
    site->has_unjudged_trips |= !is_judged;
    site->repeats_addresses |= is_judged && site->has_unjudged_trips &&
                               dry_wave_of(wave)->guessed_stay &&
                               dry_wave_of(wave)->guessed_stay->trips >= TRIPS_JUDGED;
    return is_judged;
}

/* Only the stores of one block of a cluster say anything of its size, so the first is taken. */
static void note_store(run_wave *wave, uint64_t addresses)
{
    if (wave->index >= wave->launch->waves_in_block)
        return;
    dry_of(wave)->waves_in_block = wave->launch->waves_in_block;
    GHashTable *storers = dry_of(wave)->storers;
    void *key = GSIZE_TO_POINTER(addresses), *own = GUINT_TO_POINTER(wave->index + 1),
         *earlier = g_hash_table_lookup(storers, key);
    if (earlier != own && earlier != SEVERAL_WAVES)
        g_hash_table_insert(storers, key, earlier ? SEVERAL_WAVES : own);
}

/* The lanes' words lie across one another, as when the lane number itself is the address. */
static bool lanes_overlap(const run_access *access, uint64_t lanes, lane_span span)
{
    unsigned size = access->operation->bytes, count = (unsigned)__builtin_popcountll(lanes);
    return span.any % MIN(size, 4) && span.most - span.least < (count - 1) * size;
}

/*
 * A path that the kernel's callers never ask for may reuse an address register for something else,
 * such as an index. Wide reads are then misaligned, and lie across one another.
 */
static bool has_lost_address(const run_wave *wave, const run_access *access, uint64_t lanes,
                             lane_span span)
{
    unsigned size = access->operation->bytes, count = (unsigned)__builtin_popcountll(lanes);
    const ir_function *graph = dry_of(wave)->plan->graph;
    if (!dry_wave_of(wave)->guessed_branches || !graph || graph->entry->compiled ||
        access->operation->kind != RUN_LOAD || size < 8)
        return false;
    return span.any % (size == 16 ? 8 : 4) && span.most - span.least < (count - 1) * size;
}

void dry_note_overrun(void *context, run_wave *wave, const run_insn *insn)
{
    dry_state *self = context;
    if (dry_wave_of(wave)->guessed_stay || dry_count_visit(wave, insn))
        return;
    dry_site *site = dry_site_of(self, insn);
    site->overran_in = self->trial + 1;
    site->overran_first |= !self->trial;
}

static bool is_reserved(const run_launch *launch, uint32_t address)
{
    uint32_t offset = address % RUN_BLOCK_STRIDE;
    return offset >= launch->shared_reserved.start && offset < launch->shared_reserved.end;
}

static void note_extent(run_wave *wave, dry_site *site, const run_access *access, lane_span span)
{
    const run_launch *launch = wave->launch;
    dry_state *self = dry_of(wave);
    bool is_load = access->operation->kind == RUN_LOAD;
    uint32_t base = MIN(span.least / RUN_BLOCK_STRIDE, launch->extra_blocks) * RUN_BLOCK_STRIDE;
    if ((launch->extra_blocks && span.most - base >= RUN_BLOCK_STRIDE) ||
        run_may_be_sentinel(wave, span.most) || is_reserved(launch, span.least))
        return;

    uint32_t start = span.least - base,
             end = (uint32_t)MIN((uint64_t)span.most - base + access->operation->bytes, UINT32_MAX);
    run_extent *extent = &site->extents[site->last_time == wave->group->time];
    site->last_time = wave->group->time;
    *extent = (run_extent){.start = extent->end ? MIN(extent->start, start) : start,
                           .end = MAX(extent->end, end),
                           .is_store = !is_load};

    if (dry_wave_of(wave)->guessed_stay || dry_count_visit(wave, site->insn))
        return;
    site->judged_in = self->trial + 1;
    if (end > launch->shared_declared)
        dry_note_overrun(self, wave, site->insn);

    /* Where it is no fault, compilers let idle lanes read past the end. */
    if (is_load && !run_machine_of(wave)->is_strict && end > launch->shared_declared)
        return;
    self->outcome.reach = MAX(self->outcome.reach, end);
    if (self->plan->most_reach && end > self->plan->most_reach) {
        dry_end_trial(self, DRY_TOO_LARGE, site->insn);
        run_end_turn(wave);
    }
}

/* A generic address may lead to shared memory, which the code did not show. */
static void note_access_in_loops(dry_state *self, const run_flow_node *node, bool is_known)
{
    /* An access in a callee may be within any loop that calls. */
    bool is_in_callee = run_flow_is_in_callee(self->plan->flow, node);
    self->has_judged_callee |= is_known && is_in_callee;
    for (uint32_t loop = node ? node->loop : RUN_NO_LOOP; loop != RUN_NO_LOOP;
         loop = run_flow_loop_at(self->plan->flow, loop)->parent) {
        self->loops[loop].matters = true;
        self->loops[loop].has_judged_access |= is_known;
    }
}

static void note_pattern(run_wave *wave, const dry_site *site, const uint32_t *offsets,
                         uint64_t lanes)
{
    uint64_t hash = dry_mixed(dry_mixed(lanes, wave->index), site->insn->effects.address);
    EACH_LANE (lane, lanes)
        hash = dry_mixed(hash, offsets[lane]);
    dry_of(wave)->outcome.pattern += hash;
}

void dry_judge_shared(run_wave *wave, run_access *access, const uint32_t *offsets)
{
    dry_state *self = dry_of(wave);
    dry_site *site = dry_site_of(self, access->insn);
    uint64_t known = access->lanes & ~access->unresolved;
    note_access_in_loops(self, site->node, known != 0);
    site->is_executed = true;
    site->is_guessed |= access->doubtful != 0;

    if (access->lane_inputs & DRY_SKIPPED_TRIPS || (site->is_resolved && known != access->lanes))
        dry_note_differing_trips(wave);
    site->has_unjudged_trips |= site->is_resolved && known != access->lanes &&
                                dry_wave_of(wave)->guessed_stay &&
                                !dry_wave_of(wave)->loops_being_left;

    if (access->lanes) {
        site->is_reached = true;
        site->is_reached_widely |=
            self->values.has_large_arguments || (site->last_wave && site->last_wave != wave);
        site->last_wave = wave;
    }
    self->has_unresolved_access |= access->lanes && !known;
    if (!known)
        return;

    if (access->operation->exchanges && site->node && site->node->loop != RUN_NO_LOOP)
        self->loops[site->node->loop].takes_lock = true;
    lane_span span = wave->simd->span(offsets, known, wave->lanes);
    if (has_lost_address(wave, access, known, span)) {
        self->lost_address = self->lost_address ? self->lost_address : access->insn;
        access->unresolved = UINT64_MAX;
        return;
    }
    uint64_t addresses = hash_of_addresses(offsets, known, span);
    if (!is_in_judged_trip(wave, site, addresses)) {
        access->unresolved = UINT64_MAX;
        return;
    }

    site->resolved_in = site->is_resolved ? site->resolved_in : self->trial + 1;
    site->is_resolved = true;
    if (site->resolved_in == self->trial + 1)
        note_pattern(wave, site, offsets, known);
    note_extent(wave, site, access, span);

    if (access->operation->kind == RUN_LOAD && span.least == span.most)
        dry_wave_of(wave)->uniform_load = span.least + 1;
    /* At any size of the group, all waves may set one flag to one value, or add to one sum. */
    bool is_common = span.least == span.most &&
                     (!access->is_tainted || dry_wave_of(wave)->uniform_load == span.least + 1);
    if (access->operation->kind == RUN_STORE && !is_common && !self->has_seen_stores)
        note_store(wave, lanes_overlap(access, known, span) ? site->insn->site : addresses);
}

bool dry_doubts_access(const run_wave *wave, const run_access *access)
{
    const dry_wave *own = dry_wave_of(wave);
    if (dry_of(wave)->follows_flags || !(own->guessed_branches || access->doubtful))
        return false;
    return !dry_of(wave)->values.has_large_arguments || own->has_branched_on_data ||
           (access->doubtful && access->lane_inputs & (RUN_LOADED_DATA | DRY_SKIPPED_TRIPS));
}

bool dry_judges_global(run_wave *wave, const run_access *access)
{
    dry_state *self = dry_of(wave);
    bool is_one_thread = wave->launch->wave_count == 1 && !run_machine_of(wave)->lanes_are_threads;
    if (is_one_thread || dry_wave_of(wave)->has_read_flag)
        return false;
    const dry_stay *stay = dry_wave_of(wave)->guessed_stay;
    while (stay && stay->trips < TRIPS_JUDGED)
        stay = stay->outer;
    bool is_late = stay || dry_count_visit(wave, access->insn) >= TRIPS_JUDGED;
    self->outcome.leaves_global_trips |= is_late;
    return !is_late;
}

void dry_note_excess(void *context, run_wave *wave, uint32_t end)
{
    uint32_t *reached = ((dry_state *)context)->plan->shared_reached;
    (void)wave;
    if (reached)
        *reached = MAX(*reached, end);
}

void dry_note_collision(void *context, run_wave *wave)
{
    dry_state *self = context;
    (void)wave;
    self->outcome.stores_collide = true;
}

void dry_note_barrier(void *context, run_wave *wave, run_barrier_event event)
{
    dry_state *self = context;
    (void)wave;
    self->outcome.threads_awaited = MAX(self->outcome.threads_awaited, event.threads);
}

/* Some store is shared between waves, and fewer than two waves have a store of their own. */
static bool waves_repeat(const dry_state *self)
{
    GHashTableIter each;
    void *storer;
    g_autofree bool *has_own = g_new0(bool, self->wave_count);
    bool has_shared = false;
    uint32_t original = 0;
    g_hash_table_iter_init(&each, self->storers);
    while (g_hash_table_iter_next(&each, NULL, &storer)) {
        if (storer == SEVERAL_WAVES)
            has_shared = true;
        else
            has_own[GPOINTER_TO_UINT(storer) - 1] = true;
    }
    /* The lower waves may do more, as thread 0 often does. So the upper half decides. */
    for (uint32_t wave = (self->waves_in_block + 1) / 2; wave < self->waves_in_block; wave++)
        original += has_own[wave];
    return has_shared && !original;
}

void dry_conclude_accesses(dry_state *self)
{
    if (g_hash_table_size(self->storers)) {
        self->has_seen_stores = true;
        self->outcome.waves_repeat = waves_repeat(self);
    }
    for (guint i = 0; i < self->sites->len; i++) {
        dry_site *site = &g_array_index(self->sites, dry_site, i);
        site->last_time = 0;
        site->last_wave = NULL;
        site->was_spared |=
            site->judged_in == self->trial + 1 && site->overran_in != self->trial + 1;
    }
}
