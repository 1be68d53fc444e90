/* Counts what goes wrong in a run. Each pair of places keeps one example, from its first group. */
#pragma once

#include "emu/state.h"

typedef struct run_fault {
    rule_id rule;
    uint32_t sites[2]; /* in order, and the same if there is one place */
    uint64_t count;
    uint32_t group, weight; /* of the example; a heavier one replaces it */
    const char *example;    /* "workgroup 0, wave 1, lane 3" */
    diagnostic diag;
    /* Of a race whose missing piece is known: the flag that was meant to order it, if any. */
    bool names_gap;
    const run_insn *flag_write, *flag_read;
} run_fault;

/* Gives the fault if its example is to be described, and otherwise NULL. other may be NULL. */
run_fault *run_count_fault(run_wave *wave, rule_id rule, const run_insn *insn,
                           const run_insn *other, uint32_t weight);

/* Sets the severity, the main place and its text, and the example. */
diagnostic *run_describe(run_wave *wave, run_fault *fault, ifl_severity severity, unsigned lane,
                         const char *label, const char *message);

void run_note(diagnostic *diag, const run_insn *insn, const char *label, const char *message);

/* Text that lasts as long as the faults. */
#define run_text(wave, ...) arena_printf(&(wave)->group->worker->faults.memory, __VA_ARGS__)

const char *run_group_text(run_wave *wave, uint32_t number);

/* "shared address 8", or "shared address 8 of block 1" past the first block of a cluster. */
const char *run_shared_text(run_wave *wave, uint32_t address);
/* To follow a size of shared memory: the field that declares it, in brackets; or "". */
const char *run_size_field_text(run_wave *wave);
const char *run_mnemonic(run_wave *wave, const run_insn *insn);

/* Spells the wait that leaves only so many younger operations of the queue in flight. */
const char *run_wait_text(run_wave *wave, unsigned queue, unsigned younger);

void run_report_early(run_wave *wave, rule_id rule, const run_insn *insn, const ir_operand *operand,
                      const run_pending *operation, unsigned queue, unsigned lane);
void run_report_lost_half(run_wave *wave, const run_insn *insn, const ir_operand *result,
                          const run_insn *earlier, unsigned lane);

/* Says that what the instruction does here is beyond what a run checks. */
void run_report_unmodelled(run_wave *wave, const run_insn *insn, const char *message);

void run_report_undefined(run_wave *wave, const run_origin *origin, const run_insn *insn,
                          const char *use);
void run_report_unset_bound(run_wave *wave, const run_insn *insn);

/* For a launch that tells its need: this access reaches so many bytes of shared memory. */
void run_note_shared_need(run_wave *wave, const run_insn *insn, uint32_t bytes);

/* Adds the faults of all workers to the results, in a fixed order. */
void run_collect_faults(run_launch *launch, diagnostic_list *results);

void run_faults_free(run_faults *self);
