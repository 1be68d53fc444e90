#include "emu/faults.h"

#include "diag/causes.h"
#include "emu/guide.h"
#include "emu/memory/race_causes.h"

#include <inttypes.h>

static guint hash_of(const void *key)
{
    const run_fault *fault = key;
    return (fault->sites[0] * 31 + fault->sites[1]) * 31 + fault->rule;
}

static gboolean are_alike(const void *left, const void *right)
{
    const run_fault *a = left, *b = right;
    return a->rule == b->rule && a->sites[0] == b->sites[0] && a->sites[1] == b->sites[1];
}

static bool is_better(uint32_t weight, uint32_t group, const run_fault *known)
{
    return weight != known->weight ? weight > known->weight : group < known->group;
}

run_fault *run_count_fault(run_wave *wave, rule_id rule, const run_insn *insn,
                           const run_insn *other, uint32_t weight)
{
    run_faults *all = &wave->group->worker->faults;
    uint32_t second = other ? other->site : insn->site;
    run_fault key, *fault = all->last;
    if (!wave->launch->checks && rule != RULE_STEP_LIMIT && rule != RULE_DEADLOCK &&
        rule != RULE_OUTSIDE_BUFFER && rule != RULE_TRAP)
        return NULL;
    if (wave->launch->guide && !wave->launch->guide->allows_fault(wave, rule, insn, other))
        return NULL;
    RUN_NOTIFY(faults, wave, rule, insn, other);

    key.rule = rule;
    key.sites[0] = MIN(insn->site, second);
    key.sites[1] = MAX(insn->site, second);
    if (!all->by_key)
        all->by_key = g_hash_table_new(hash_of, are_alike);
    if (!fault || !are_alike(fault, &key))
        fault = g_hash_table_lookup(all->by_key, &key);
    if (!fault) {
        fault = ARENA_ARRAY(&all->memory, run_fault, 1);
        *fault =
            (run_fault){.rule = rule, .sites = {key.sites[0], key.sites[1]}, .group = UINT32_MAX};
        g_hash_table_add(all->by_key, fault);
    }
    all->last = fault;
    fault->count++;
    if (!is_better(weight, wave->group->number, fault))
        return NULL;
    fault->group = wave->group->number;
    fault->weight = weight;
    fault->diag = (diagnostic){.rule = rule_name(rule),
                               .at = {.address = insn->effects.address, .position = IR_IMPLICIT}};
    return fault;
}

const char *run_group_text(run_wave *wave, uint32_t number)
{
    const uint32_t *grid = wave->launch->grid;
    const char *noun = run_machine_of(wave)->words.group;
    uint32_t x = number % grid[0], y = number / grid[0] % grid[1], z = number / grid[0] / grid[1];
    if (wave->launch->only_group)
        return run_text(wave, "%s %u", noun, wave->group->id[0]);
    if (grid[2] > 1)
        return run_text(wave, "%s (%u, %u, %u)", noun, x, y, z);
    if (grid[1] > 1)
        return run_text(wave, "%s (%u, %u)", noun, x, y);
    return run_text(wave, "%s %u", noun, x);
}

const char *run_shared_text(run_wave *wave, uint32_t address)
{
    const char *shared = run_machine_of(wave)->words.shared;
    uint32_t rank = address / RUN_BLOCK_STRIDE;
    if (!rank || rank > wave->launch->extra_blocks)
        return run_text(wave, "%s address %u", shared, address);
    return run_text(wave, "%s address %u of block %u", shared, address % RUN_BLOCK_STRIDE, rank);
}

const char *run_size_field_text(run_wave *wave)
{
    const char *field = run_machine_of(wave)->words.shared_size_field;
    return field ? run_text(wave, " (%s)", field) : "";
}

static void set_example(run_wave *wave, run_fault *fault, unsigned index, unsigned lane)
{
    fault->example = run_text(wave, "%s, %s %u%s", run_group_text(wave, wave->group->number),
                              run_machine_of(wave)->words.wave, index,
                              lane == RUN_NO_LANE ? "" : run_text(wave, ", lane %u", lane));
}

diagnostic *run_describe(run_wave *wave, run_fault *fault, ifl_severity severity, unsigned lane,
                         const char *label, const char *message)
{
    fault->diag.severity = severity;
    fault->diag.at.label = label;
    fault->diag.at.message = message;
    set_example(wave, fault, wave->index, lane);
    return &fault->diag;
}

void run_note(diagnostic *diag, const run_insn *insn, const char *label, const char *message)
{
    if (insn && diag->note_count < DIAGNOSTIC_MOST_NOTES)
        diag->notes[diag->note_count++] = (diagnostic_place){.address = insn->effects.address,
                                                             .position = DIAGNOSTIC_NO_OPERAND,
                                                             .label = label,
                                                             .message = message};
}

static arena *memory_of(run_wave *wave)
{
    return &wave->group->worker->faults.memory;
}

const char *run_mnemonic(run_wave *wave, const run_insn *insn)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    return machine->mnemonic(machine, &insn->effects, memory_of(wave));
}

const char *run_wait_text(run_wave *wave, unsigned queue, unsigned younger)
{
    return ir_spell_wait_for(run_machine_of(wave)->ir, queue, younger, memory_of(wave));
}

static unsigned younger_than(const run_wave *wave, const run_pending *operation, unsigned queue)
{
    const run_queue *line = &wave->queues[queue];
    uint32_t at = line->first;
    while (line->entries[at].operation != operation)
        at = (at + 1) % RUN_QUEUE_LENGTH;
    return line->issued - line->entries[at].position;
}

void run_report_early(run_wave *wave, rule_id rule, const run_insn *insn, const ir_operand *operand,
                      const run_pending *operation, unsigned queue, unsigned lane)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    const ir_queue *facts = &machine->queues[queue];
    const run_insn *issuer = operation->step->insn;
    unsigned younger = younger_than(wave, operation, queue);
    /* Of several loads that an instruction is too early for, the last decides the wait. */
    run_fault *fault = run_count_fault(wave, rule, insn, NULL, RUN_QUEUE_LENGTH - MIN(younger, 64));
    if (!fault)
        return;

    uint32_t first = operand->reg, end = first + operand->count;
    if (!facts->holds_sources) {
        first = MAX(first, operation->reg);
        end = MIN(end, operation->reg + operation->count);
    }
    const char *name = machine->spell_registers(machine, first, end - first, memory_of(wave));
    const char *verb = rule == RULE_EARLY_READ ? "read" : "overwritten";
    const char *message =
        facts->holds_sources
            ? run_text(wave, "%s is overwritten before the %s has read it", name, facts->operation)
            : run_text(wave, "%s is %s while the %s to it is still in flight", name, verb,
                       facts->operation);
    unsigned shown_lane = run_is_uniform(wave->program, first) ? RUN_NO_LANE : lane;
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, shown_lane, run_text(wave, "%s here", verb), message);
    diag->at.position = operand->position;

    run_note(diag, issuer, "issued here",
             run_text(wave, "the %s is issued here", facts->operation));
    if (wave->last_wait_time[facts->counter] >= operation->time)
        run_note(diag, wave->last_wait[facts->counter], "falls short",
                 run_text(wave, "this wait leaves the %s in flight", facts->operation));

    diag->fix = "wait before this instruction";
    diag->fix_code = run_wait_text(wave, queue, younger);
    diag->edit = edit_wait(issuer->effects.address, diag->at.address, EDIT_AWAITS_REGISTERS);
}

void run_report_lost_half(run_wave *wave, const run_insn *insn, const ir_operand *result,
                          const run_insn *earlier, unsigned lane)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    run_fault *fault = run_count_fault(wave, RULE_LOST_HALF, insn, NULL, 0);
    if (!fault)
        return;
    const char *name = machine->spell_registers(machine, result->reg, 1, memory_of(wave));
    diagnostic *diag = run_describe(wave, fault, IFL_ERROR, lane, "clears the other half",
                                    run_text(wave, CHECK_LOST_HALF, name));
    run_note(diag, earlier, "fills that half", "the earlier load is issued here");
    diag->fix = CHECK_LOST_HALF_FIX;
}

void run_report_unmodelled(run_wave *wave, const run_insn *insn, const char *message)
{
    run_fault *fault = run_count_fault(wave, RULE_UNMODELLED, insn, NULL, 0);
    if (fault)
        run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, NULL, message);
}

void run_report_unset_bound(run_wave *wave, const run_insn *insn)
{
    const ir_machine *machine = run_machine_of(wave)->ir;
    run_fault *fault = run_count_fault(wave, RULE_M0_UNSET, insn, NULL, 0);
    if (!fault)
        return;
    bool limits = ir_with_role(&insn->effects, IR_BOUND);
    const char *name = machine->spell_registers(machine, machine->bound, 1, memory_of(wave));
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, RUN_NO_LANE, NULL,
        run_text(wave, "nothing has set %s, which %s depends on; it is taken as 0%s", name,
                 run_mnemonic(wave, insn), limits ? ", so writes vanish and reads give 0" : ""));
    diag->fix = run_text(wave, "set %s before this instruction", name);
    diag->fix_code = limits ? machine->unbounded : NULL;
    if (limits)
        diag->edit = edit_lift_bound(EDIT_NO_ADDRESS, diag->at.address);
}

static const char *origin_text(run_wave *wave, const run_origin *origin)
{
    const run_words *words = &run_machine_of(wave)->words;
    switch (origin->rule) {
    case RULE_SHARED_UNWRITTEN:
        return run_text(wave, "this reads %s, which nothing has written",
                        run_shared_text(wave, origin->address));
    case RULE_SHARED_SIZE:
        return run_text(wave,
                        "this reads %s address %u, past the %u bytes that the %s has%s, and gets 0",
                        words->shared, origin->address, wave->launch->shared_declared, words->group,
                        run_size_field_text(wave));
    case RULE_ABSENT_LANE:
        return run_text(
            wave, "this reads lane %u, which does not exist, has exited or is not in the mask",
            origin->address);
    default:
        return run_text(wave, "this reads past the end of a buffer, at offset %u", origin->address);
    }
}

static void report_unwritten(run_wave *wave, const run_origin *origin, const run_insn *insn,
                             const char *use)
{
    run_fault *fault = run_count_fault(wave, origin->rule, insn, NULL, 1);
    if (!fault)
        return;
    diagnostic *diag = run_describe(
        wave, fault, IFL_ERROR, RUN_NO_LANE, "used here",
        run_text(wave, "a value from %s, which the thread has not written, %s", origin->name, use));
    diag->cause = cause_name(origin->rule == RULE_NEVER_WRITTEN ? CAUSE_NEVER_WRITTEN_VIRTUAL
                                                                : CAUSE_SKIPPED_WRITE_OF_VIRTUAL);
    diag->fix = "give the register, or the variable that it holds, a value first";
    diag->for_everyone = true;
}

void run_report_undefined(run_wave *wave, const run_origin *origin, const run_insn *insn,
                          const char *use)
{
    const run_words *words = &run_machine_of(wave)->words;
    if (origin->name) {
        report_unwritten(wave, origin, insn, use);
        return;
    }
    if (!origin->insn) {
        run_report_unset_bound(wave, insn);
        return;
    }
    run_fault *fault = run_count_fault(wave, origin->rule, origin->insn, NULL, 1);
    if (!fault)
        return;
    diagnostic *diag = run_describe(
        wave, fault, origin->rule == RULE_SHARED_SIZE ? wave->launch->shared_severity : IFL_ERROR,
        RUN_NO_LANE, "read here", origin_text(wave, origin));
    set_example(wave, fault, origin->wave, origin->lane);
    run_note(diag, insn, "used here", run_text(wave, "the value %s", use));
    diag->for_everyone = true;
    diag->fix = origin->rule == RULE_SHARED_SIZE ? words->shared_size_setting : NULL;
    if (origin->rule == RULE_ABSENT_LANE)
        diag->fix =
            "use the value only where its lane takes part, or keep all 32 lanes in the shuffle";
}

/* Sites are numbered as threads reach them, so order goes by address. */
static int compare_faults(const void *left, const void *right)
{
    const run_fault *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->diag.at.address != b->diag.at.address)
        return a->diag.at.address < b->diag.at.address ? -1 : 1;
    if (a->rule != b->rule)
        return a->rule < b->rule ? -1 : 1;
    uint32_t first = a->diag.notes[0].address, second = b->diag.notes[0].address;
    return (first > second) - (first < second);
}

static GPtrArray *merged_faults(run_launch *launch)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(hash_of, are_alike);
    GPtrArray *all = g_ptr_array_new();

    for (unsigned i = 0; i < launch->worker_count; i++) {
        GHashTableIter each;
        run_fault *fault;
        if (!launch->workers[i].faults.by_key)
            continue;
        g_hash_table_iter_init(&each, launch->workers[i].faults.by_key);
        while (g_hash_table_iter_next(&each, (void **)&fault, NULL)) {
            run_fault *known = g_hash_table_lookup(merged, fault);
            /* Other threads may have got past the group that stopped the run. */
            if (fault->group > launch->stopped_at)
                continue;

            if (!known) {
                g_hash_table_add(merged, fault);
                g_ptr_array_add(all, fault);
                continue;
            }
            fault->count = known->count += fault->count;
            if (is_better(fault->weight, fault->group, known))
                *known = *fault;
        }
    }

    g_ptr_array_sort(all, compare_faults);
    return all;
}

static bool is_race(const run_fault *fault)
{
    return fault->rule >= RULE_PENDING_AT_BARRIER && fault->rule <= RULE_NARROW_SCOPE &&
           fault->diag.severity != IFL_NOTE;
}

static diagnostic_place kept(diagnostic_place place, arena *memory)
{
    place.label = arena_string(memory, place.label);
    place.message = arena_string(memory, place.message);
    return place;
}

void run_note_shared_need(run_wave *wave, const run_insn *insn, uint32_t bytes)
{
    _Atomic uint64_t *most = &wave->launch->shared_need;
    uint64_t need = (uint64_t)bytes << 32 | ~insn->effects.address;
    for (uint64_t now = *most; now < need && !atomic_compare_exchange_weak(most, &now, need);)
        continue;
}

static void tell_shared_need(const run_launch *launch, diagnostic_list *results)
{
    uint32_t bytes = (uint32_t)(launch->shared_need >> 32);
    arena *memory = &results->memory;
    const char *message = arena_printf(
        memory, "this code needs %u bytes of %s, and nothing declares any; the run gave it all %u",
        bytes, launch->program->machine->words.shared, launch->shared_declared);
    *LIST_ADD(memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_SHARED_SIZE),
        .severity = IFL_NOTE,
        .at = {.address = ~(uint32_t)launch->shared_need,
               .position = DIAGNOSTIC_NO_OPERAND,
               .label = "reaches furthest",
               .message = message},
        .fix = arena_printf(memory,
                            "declare at least %u bytes in the kernel that this becomes part of; "
                            "--shared BYTES runs it with just so many",
                            bytes),
        .for_everyone = true};
}

void run_collect_faults(run_launch *launch, diagnostic_list *results)
{
    g_autoptr(GPtrArray) all = merged_faults(launch);
    g_autoptr(GHashTable) explained = run_find_explained_races(all);
    g_autoptr(GHashTable) faulty_sites = g_hash_table_new(NULL, NULL);
    arena *memory = &results->memory;
    g_autoptr(GHashTable) unmodelled = g_hash_table_new(g_str_hash, g_str_equal);
    bool loses_writes = false;

    if (launch->shared_need && launch->checks)
        tell_shared_need(launch, results);

    for (guint i = 0; i < all->len; i++) {
        const run_fault *fault = all->pdata[i];
        loses_writes |= fault->rule == RULE_M0_UNSET || fault->rule == RULE_M0_LOW;
        for (size_t side = 0; side < 2 && (is_race(fault) || fault->rule == RULE_SHARED_SIZE);
             side++)
            g_hash_table_add(faulty_sites, GUINT_TO_POINTER(fault->sites[side]));
    }

    for (guint i = 0; i < all->len; i++) {
        const run_fault *fault = all->pdata[i];
        /* A read that overtakes its write or leaves its array, or whose write vanished, has no
         * second fault. */
        bool is_faulty = g_hash_table_contains(faulty_sites, GUINT_TO_POINTER(fault->sites[0]));
        if (fault->rule == RULE_SHARED_UNWRITTEN && (loses_writes || is_faulty))
            continue;
        /* The barrier that mends its race also shows that the peer has started. */
        if (fault->diag.cause == cause_name(CAUSE_PEER_NOT_STARTED) && is_faulty)
            continue;
        if (g_hash_table_contains(explained, fault))
            continue;
        /* What is not modelled is said once, at its first place. */
        if (fault->rule == RULE_UNMODELLED &&
            !g_hash_table_add(unmodelled, (void *)fault->diag.at.message))
            continue;

        diagnostic *diag = LIST_ADD(memory, results->diagnostics);
        *diag = fault->diag;
        diag->at = kept(diag->at, memory);
        bool has_run_all = !launch->only_group && launch->stopped_at == UINT32_MAX;
        diag->at.message = !has_run_all || fault->count == 1
                               ? arena_printf(memory, "%s (%s)", diag->at.message, fault->example)
                               : arena_printf(memory, "%s (%" PRIu64 " times, as in %s)",
                                              diag->at.message, fault->count, fault->example);

        for (size_t n = 0; n < diag->note_count; n++)
            diag->notes[n] = kept(diag->notes[n], memory);
        diag->fix = arena_string(memory, diag->fix);
        diag->fix_code = arena_string(memory, diag->fix_code);
        diag->edit.code = arena_string(memory, diag->edit.code);
        diag->partner = fault->sites[0] != fault->sites[1] ? diag->notes[0].address : 0;
    }
}

void run_faults_free(run_faults *self)
{
    if (self->by_key)
        g_hash_table_unref(self->by_key);
    arena_free(&self->memory);
}
