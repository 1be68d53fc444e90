/* The words for the two accesses of a race, which race_reports.c and gap_reports.c share. */
#pragma once

#include "emu/memory/race_reports.h"
#include "emu/order/evidence.h"

typedef struct {
    const run_insn *insn;
    const char *who;
    bool writes, frees;
} run_party;

typedef struct {
    run_party earlier, later;
} run_parties;

run_parties run_parties_of(const run_race *race);

const char *run_verb_of(run_party self);       /* "writes" */
const char *run_participle_of(run_party self); /* "written" */
const char *run_label_of(run_party self);      /* "written here" */
const char *run_scope_name(run_scope scope);

/* For any gap but RUN_GAP_UNKNOWN. */
void run_report_gap(const run_race *race, const run_gap *gap, run_conflict conflict);
