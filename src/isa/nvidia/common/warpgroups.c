#include "isa/nvidia/common/warpgroups.h"

#include "diag/causes.h"
#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/common/operands.h"
#include "isa/nvidia/common/paths.h"

#include <inttypes.h>

/* How far one warp can be ahead of another. Its next wait_group usually stops it much sooner. */
enum { LOG_LENGTH = 1024 };

typedef struct nv_log_entry {
    const run_insn *insn;
    uint64_t descriptors[2]; /* of A and B */
    uint16_t register_count; /* of a setmaxnreg */
    uint8_t kind;
    uint8_t leader; /* the position of the warp that logged it, from 0 to 3 */
    bool has_descriptor[2];
} log_entry;

run_wave *nv_warpgroup_of(const run_wave *wave, uint32_t *count)
{
    uint32_t within = wave->words[NV_WARPID] % NV_WARPS_IN_WARPGROUP;
    *count = MIN(NV_WARPS_IN_WARPGROUP,
                 wave->launch->waves_in_block - (wave->words[NV_WARPID] - within));
    return &wave->group->waves[wave->index - within];
}

void nv_wake_warpgroup(run_wave *wave)
{
    uint32_t count;
    run_wave *first = nv_warpgroup_of(wave, &count);
    for (run_wave *other = first; other < first + count && nv_machine_of(wave)->has_wgmma; other++)
        other->state = other->state == WAVE_BLOCKED ? WAVE_READY : other->state;
}

static unsigned position_of(const run_wave *wave)
{
    return wave->words[NV_WARPID] % NV_WARPS_IN_WARPGROUP;
}

/* The number within the block of the warp at this position of the wave's warpgroup. */
static unsigned warp_at(const run_wave *wave, unsigned position)
{
    return wave->words[NV_WARPID] - position_of(wave) + position;
}

static nv_warpgroup *state_of(const run_wave *wave)
{
    return &nv_warp_of(wave - position_of(wave))->warpgroup;
}

bool nv_warpgroup_has_diverged(const run_wave *wave)
{
    return state_of(wave)->has_diverged;
}

/* A dry run may send one warp another way than the rest, or take it out of a loop sooner. */
static bool is_compared(const run_wave *wave)
{
    nv_warpgroup *self = state_of(wave);
    self->is_closed |= !wave->launch->checks || nv_warp_of(wave)->was_steered ||
                       run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH);
    if (self->is_closed && !self->has_diverged && run_has_guesses(wave->launch))
        wave->launch->has_unjudged_barriers = true;
    return !self->is_closed;
}

/* Gives NULL if the fault needs no description. */
static diagnostic *report_divergence(run_wave *wave, const run_insn *insn, ifl_severity severity,
                                     const char *reason)
{
    nv_warpgroup *self = state_of(wave);
    self->has_diverged = self->is_closed = true;
    nv_wake_warpgroup(wave);
    run_fault *fault = run_count_fault(wave, RULE_INCOMPLETE, insn, NULL, severity);
    if (!fault)
        return NULL;

    diagnostic *diag =
        run_describe(wave, fault, severity, RUN_NO_LANE, "needs the whole warpgroup",
                     run_text(wave,
                              "warps %u to %u are a warpgroup, and all have to execute this "
                              "%s, but %s",
                              warp_at(wave, 0), warp_at(wave, NV_WARPS_IN_WARPGROUP - 1),
                              run_mnemonic(wave, insn), reason));
    diag->cause = cause_name(CAUSE_WARPGROUP_DIVERGED);
    diag->fix = "make the condition the same for all 128 threads, from a multiple of 128 on";
    return diag;
}

static void report_absent_warp(run_wave *wave, const log_entry *missed, unsigned position,
                               bool exists)
{
    const char *reason =
        run_text(wave, exists ? "warp %u exits without it" : "the block ends before warp %u",
                 warp_at(wave, position));
    /* The manual does not say whether setmaxnreg counts warps that were never launched. */
    bool is_sure = exists || missed->kind != NV_SETMAXNREG;
    diagnostic *diag =
        report_divergence(wave, missed->insn, is_sure ? IFL_ERROR : IFL_WARNING, reason);
    if (diag && !exists) {
        diag->cause = cause_name(CAUSE_BLOCK_TOO_SMALL);
        diag->fix = "launch a multiple of 128 threads";
    }
}

/*
 * Looks for an instruction that a warp can no longer execute. The MMA after a fence tells more than
 * the fence does, so a fence is reported only once nothing can follow it.
 */
static void check_absent_warps(run_wave *wave)
{
    const nv_warpgroup *self = state_of(wave);
    uint32_t count, live = 0;
    const run_wave *first = nv_warpgroup_of(wave, &count);
    for (unsigned i = 0; i < count; i++)
        live |= (uint32_t)(nv_warp_of(&first[i])->alive != 0) << i;

    for (unsigned i = 0; i < NV_WARPS_IN_WARPGROUP; i++) {
        for (uint32_t at = self->executed[i]; !(live >> i & 1) && at != self->logged; at++) {
            const log_entry *missed = &self->log[at % LOG_LENGTH];
            if (missed->kind != NV_WGMMA_FENCE || !live) {
                report_absent_warp(wave, missed, i, i < count);
                return;
            }
        }
    }
}

static void append(run_wave *wave, log_entry entry)
{
    nv_warpgroup *self = state_of(wave);
    uint32_t lead = 0;
    for (unsigned i = 0; i < NV_WARPS_IN_WARPGROUP; i++)
        lead = MAX(lead, self->logged - self->executed[i]);
    if (lead == LOG_LENGTH) {
        self->is_closed = true;
        run_report_unmodelled(wave, entry.insn,
                              "this warp is too far ahead of its warpgroup to check that all four "
                              "warps execute the same instructions");
        return;
    }
    if (lead > LOG_LENGTH / 2)
        run_end_turn(wave);

    if (!self->log)
        self->log = ARENA_ARRAY(&wave->group->memory, log_entry, LOG_LENGTH);
    self->log[self->logged++ % LOG_LENGTH] = entry;
    self->executed[entry.leader]++;
    check_absent_warps(wave);
}

/* Each warp still executes the same sequence, so this is a fault only by the letter. */
static void note_copy(run_wave *wave, const run_insn *insn, const run_insn *other)
{
    run_fault *fault =
        wave->launch->pedantic ? run_count_fault(wave, RULE_INCOMPLETE, insn, other, 0) : NULL;
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, "only some warps get here",
                     run_text(wave, "the warps of a warpgroup execute different copies of this %s",
                              run_mnemonic(wave, insn)));
    diag->cause = cause_name(CAUSE_WARPGROUP_COPIES);
    run_note(diag, other, "the others are here", "other warps execute this one");
}

static void compare(run_wave *wave, const log_entry *own, const log_entry *logged)
{
    if (own->insn->site == logged->insn->site)
        return;

    /* The one that comes first in the code is usually the one that some warps have skipped. */
    bool is_own_first = own->insn->effects.address < logged->insn->effects.address;
    const log_entry *earlier = is_own_first ? own : logged, *later = is_own_first ? logged : own;
    if (own->register_count == logged->register_count &&
        g_str_equal(run_mnemonic(wave, own->insn), run_mnemonic(wave, logged->insn))) {
        note_copy(wave, earlier->insn, later->insn);
        return;
    }

    const char *reason = run_text(wave, "warp %u executes another instruction in its place",
                                  warp_at(wave, later->leader));
    diagnostic *diag = report_divergence(wave, earlier->insn, IFL_ERROR, reason);
    if (diag)
        run_note(diag, later->insn, "executed in its place", "that warp executes this");
}

static const run_step *log_step(run_wave *wave, const run_step *step)
{
    nv_warpgroup *self = state_of(wave);
    log_entry own = *(const log_entry *)step->detail;
    own.insn = step->insn;
    own.leader = (uint8_t)position_of(wave);
    /* Parts of a warp come one by one only after that has been reported. */
    self->is_closed |=
        wave->words[NV_ACTIVE] != nv_warp_of(wave)->alive || nv_warp_of(wave)->is_known_incomplete;
    if (!is_compared(wave))
        return step + 1;

    if (self->executed[own.leader] == self->logged)
        append(wave, own);
    else
        compare(wave, &own, &self->log[self->executed[own.leader]++ % LOG_LENGTH]);
    return step + 1;
}

static void converge_and_log(nv_emitter out, log_entry entry)
{
    nv_converge(out);
    run_add(out.builder, log_step, run_keep(out.builder, &entry, sizeof entry));
}

void nv_converge_warpgroup(nv_emitter out, nv_warpgroup_kind kind)
{
    converge_and_log(out, (log_entry){.kind = kind});
}

/* number is 0 for A, and 1 for B. */
static const run_step *descriptor_step(run_wave *wave, const run_step *step)
{
    static const char *const names[] = {"the descriptor of A", "the descriptor of B"};
    const nv_warpgroup *self = state_of(wave);
    unsigned matrix = step->number;
    uint64_t value;
    if (!nv_read_uniform(wave, step, step->sources[0], names[matrix], &value) || self->is_closed)
        return step + 1;

    log_entry *entry = &self->log[(self->executed[position_of(wave)] - 1) % LOG_LENGTH];
    if (entry->leader == position_of(wave)) {
        entry->descriptors[matrix] = value;
        entry->has_descriptor[matrix] = true;
    }
    if (!entry->has_descriptor[matrix] || entry->descriptors[matrix] == value)
        return step + 1;

    run_fault *fault = run_count_fault(wave, RULE_UNEQUAL_OPERAND, step->insn, NULL, 0);
    if (!fault)
        return step + 1;
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "differs between warps",
                     run_text(wave,
                              "%s has to be the same in the whole warpgroup, but is %#" PRIx64
                              " in warp %u and %#" PRIx64 " in warp %u",
                              names[matrix], entry->descriptors[matrix],
                              warp_at(wave, entry->leader), value, wave->words[NV_WARPID]));
    diag->cause = cause_name(CAUSE_OPERAND_BY_WARP);
    diag->fix = "describe the warpgroup's whole tile; each warp finds its own rows in it";
    return step + 1;
}

void nv_add_descriptor_check(nv_emitter out, run_value a, run_value b)
{
    const run_value descriptors[] = {a, b};
    for (unsigned matrix = 0; matrix < 2; matrix++)
        if (descriptors[matrix].words)
            nv_add_step(out, descriptor_step, NULL, descriptors[matrix], RUN_NONE, RUN_NONE)
                ->number = matrix;
}

/* The most registers that each thread of a warp can own now, or 0 if that is not known. */
static uint32_t registers_of(const run_wave *wave)
{
    const nv_warp *warp = nv_warp_of(wave);
    return warp->register_count ? warp->register_count : nv_machine_of(wave)->starting_registers;
}

/*
 * The pool is what the block was launched with. Each warp of a warpgroup lives in another of the
 * SM's four register files, so only those at the same position can give registers to this one.
 */
static int32_t spare_registers(const run_wave *wave)
{
    const run_wave *block = wave - wave->words[NV_WARPID];
    int32_t spare = 0;
    for (uint32_t i = position_of(wave); i < wave->launch->waves_in_block;
         i += NV_WARPS_IN_WARPGROUP) {
        spare += (int32_t)nv_machine_of(wave)->starting_registers;
        spare -= nv_warp_of(&block[i])->alive ? (int32_t)registers_of(&block[i]) : 0;
    }
    return spare;
}

static void wake_register_waiters(run_wave *wave)
{
    run_wave *block = wave - wave->words[NV_WARPID];
    for (run_wave *other = block; other < block + wave->launch->waves_in_block; other++)
        if (other->state == WAVE_BLOCKED && nv_warp_of(other)->wanted_registers)
            other->state = WAVE_READY;
}

void nv_leave_warpgroup(run_wave *wave)
{
    if (nv_machine_of(wave)->starting_registers)
        wake_register_waiters(wave);
    nv_wake_warpgroup(wave);
    if (is_compared(wave) && state_of(wave)->logged)
        check_absent_warps(wave);
}

const char *nv_describe_register_wait(run_wave *wave)
{
    return run_text(
        wave,
        "the setmaxnreg of warp %u asks for %u registers for each thread; the block starts with "
        "%u, and the other warpgroups release only enough for %d",
        wave->index, nv_warp_of(wave)->wanted_registers, nv_machine_of(wave)->starting_registers,
        (int32_t)registers_of(wave) + spare_registers(wave));
}

typedef struct {
    uint32_t count;
    bool increases;
} register_change;

static void check_direction(run_wave *wave, const run_insn *insn, const register_change *change)
{
    /* Before the first setmaxnreg, only an upper bound is known. */
    uint32_t least = nv_warp_of(wave)->register_count, most = registers_of(wave);
    bool is_wrong = change->increases ? change->count < least : most && change->count > most;
    if (!is_wrong || run_doubts_path(wave, RUN_AFTER_GUESSED_BRANCH))
        return;

    run_fault *fault = run_count_fault(wave, RULE_SETMAXNREG, insn, NULL, IFL_ERROR);
    if (!fault)
        return;
    diagnostic *diag =
        run_describe(wave, fault, IFL_ERROR, RUN_NO_LANE, "goes the wrong way",
                     run_text(wave, "this %s the registers of each thread to %u, but it has %u",
                              change->increases ? "raises" : "lowers", change->count, most));
    diag->cause = cause_name(CAUSE_SETMAXNREG_DIRECTION);
    diag->fix = change->increases ? "use .dec, or a larger count" : "use .inc, or a smaller count";
}

/* A warp that has not come to the previous setmaxnreg cannot have synchronised since. */
static void check_synchronized(run_wave *wave, const run_insn *insn)
{
    uint32_t count;
    const run_wave *first = nv_warpgroup_of(wave, &count);
    bool is_ahead = false;
    for (const run_wave *other = first; other < first + count; other++)
        is_ahead |= nv_warp_of(other)->register_changes < nv_warp_of(wave)->register_changes;
    if (!is_ahead || !is_compared(wave))
        return;

    run_fault *fault = run_count_fault(wave, RULE_SETMAXNREG, insn, NULL, IFL_NOTE);
    if (!fault)
        return;
    diagnostic *diag = run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, NULL,
                                    "the warpgroup has not synchronised since its last setmaxnreg");
    diag->cause = cause_name(CAUSE_SETMAXNREG_UNSYNCHRONIZED);
    diag->fix = "put a barrier for the warpgroup between the two";
}

static const run_step *setmaxnreg_step(run_wave *wave, const run_step *step)
{
    const register_change *change = step->detail;
    nv_warp *warp = nv_warp_of(wave);
    bool takes_effect = nv_machine_of(wave)->starting_registers;
    if (takes_effect && change->increases && !nv_warpgroup_has_diverged(wave) &&
        (int32_t)(change->count - registers_of(wave)) > MAX(spare_registers(wave), 0)) {
        warp->wanted_registers = change->count;
        return run_block(wave, step);
    }

    check_direction(wave, step->insn, change);
    check_synchronized(wave, step->insn);
    warp->wanted_registers = 0;
    warp->register_count = change->count;
    warp->register_changes++;
    wake_register_waiters(wave);
    return step + 1;
}

void nv_add_setmaxnreg(nv_emitter out, bool increases, uint32_t count)
{
    register_change change = {.count = count, .increases = increases};
    converge_and_log(out, (log_entry){.kind = NV_SETMAXNREG, .register_count = (uint16_t)count});
    run_add(out.builder, setmaxnreg_step, run_keep(out.builder, &change, sizeof change));
}
