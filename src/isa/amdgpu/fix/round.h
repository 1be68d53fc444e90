/* One round of repairs: AMD source is assembled and checked, and each routine asks for edits. */
#pragma once

#include "fix/lines.h"
#include "fix/rounds.h"
#include "isa/amdgpu/fix/distances.h"
#include "isa/amdgpu/jobs/doubts.h"
#include "isa/amdgpu/jobs/ignore.h"
#include "isa/amdgpu/machine.h"

typedef enum {
    FIX_REPAIRS, /* waits and sizes; or if none is needed, hazards */
    FIX_BARRIERS,
    FIX_TIGHTENS,
    FIX_SPLITS, /* weakens a wait to what its first user needs, and leaves the rest to a repair */
    FIX_STRIPS, /* removes the waits that only registers need */
    FIX_HOISTS, /* only lists moves */
} fix_task;

typedef struct {
    double cycles;
    size_t faults;
} fix_score;

/* A run of loads that can go up. */
typedef struct {
    size_t routine, loads;
    size_t loads_passed;          /* of the routine, up to its end; no move changes their order */
    uint32_t first, last, before; /* lines */
} fix_move;

/* What the rounds of one file have learnt. The flags are as in fix_round. */
typedef struct {
    bool has_been_checked, orders_memory;
    bool has_several_targets, has_unseen_code, has_lost_jump, sets_sched_mode;
    GArray *scores; /* gets those of the text that is checked last, unless it is NULL */
} fix_state;

/* The wait that one expansion of a macro's line needs. */
typedef struct {
    line_span call; /* before which it would do as well; or zeros */
    uint8_t waits[IR_MAX_COUNTERS];
} fix_need;

/* What one line needs before it, in all its expansions together. */
typedef struct {
    line_span span;
    uint8_t waits[IR_MAX_COUNTERS];
    const char *code;     /* of the waits, or of a barrier */
    const char *padding;  /* for a hazard or for m0; wanted only if no line needs a wait */
    unsigned wait_states; /* of the padding, if it is s_nop */
    line_span replaced;   /* a wait or an s_nop on the line above that it merges with, or zeros */
    bool is_kept;         /* a wait that cannot be changed */
    const char *doubt;    /* why it stays stronger than this build is seen to need, or NULL */
    uint32_t unvisited;   /* expansions of a wait that no routine has come to */
    LIST(fix_need) needs; /* of a line in a macro */
    uint32_t expansions;  /* of such a line, with those that need nothing */
} fix_request;

typedef struct {
    job job; /* first, so that the job leads back here */
    fix_task task;
    GArray *scores;       /* gets a fix_score for each routine, unless it is NULL */
    GArray *moves;        /* likewise for FIX_HOISTS */
    fix_reasons *reasons; /* gets why things are left, unless it is NULL */
    size_t routines;      /* that have been visited */
    line_editor editor;
    GHashTable *requests; /* by line */
    GHashTable *visited;  /* the addresses of waits */
    bool is_first, is_surveyed, has_barrier;
    bool has_several_targets, has_unseen_code;
    bool leaves_included; /* a wait that could be weaker is in an included file */
    bool has_lost_jump;   /* one whose target could not be worked out */
    bool sets_sched_mode;
    bool has_jump_table; /* such a jump adds up its target, perhaps from the sizes of code */
    fix_distances distances;
    bool orders_memory; /* the source had no wait at all, so we write those that order memory too */
    ignores comments;
    size_t repairs;
    amd_machine machine; /* of the last routine, to spell the waits that several ask for */
    /* Of the routine at hand. */
    const amd_input *module;
    const amd_routine *routine;
    checker *check;
    bool has_calls;
    const doubt *doubts; /* for FIX_HOISTS */
    const ir_insn **by_address;
    bool *is_start; /* of a block, by instruction */
} fix_round;

/* From round.c. */

/* The statement that an instruction stands in, if the file that we edit holds it; or zeros. */
line_span fix_span_of(fix_round *self, const trace_origin *origin);
line_span fix_span_of_line(fix_round *self, const listing_line *line);
const trace_origin *fix_origin_of(const fix_round *self, const ir_insn *insn);
const ir_insn *fix_insn_at(const fix_round *self, uint32_t address);

/* The instruction on the line above, if control can come from nowhere else and it has a plain
 * spelling. */
const ir_insn *fix_neighbour_of(fix_round *self, const ir_insn *insn);

/* Tells whether a wait or an s_nop is written with numbers alone, and with no macro. */
bool fix_is_plain(fix_round *self, const listing_line *line);

/* Tells whether a statement comes from a call of a macro, perhaps by way of other macros. */
bool fix_is_within(const trace_origin *origin, const trace_origin *call);

/* Tells whether a comment accepts the fault. */
bool fix_is_silenced(fix_round *self, const diagnostic *diag);

/* Records why the finding at an address has no repair. */
void fix_decline(fix_round *self, uint32_t address, const char *rule, const char *reason);

/* after is the address of what the code has to follow. Returns NULL if there is no place for it. */
fix_request *fix_request_before(fix_round *self, const ir_insn *insn, uint32_t after,
                                const char *rule, bool suits_every_target);
fix_request *fix_request_at(fix_round *self, line_span span);

/* Gives the edited text. self needs its task, and keeps the results. report may be NULL. */
GBytes *fix_run_round(fix_round *self, const fix_file *file, GBytes *text, ifl_report **report);

/* Runs a round for its reasons alone. */
void fix_explain(const fix_file *file, fix_task task, GBytes *text);

/* From waits.c. */
void fix_add_waits(fix_round *self, bool is_resolved);
void fix_move_waits_to_calls(fix_round *self); /* after all routines */
void fix_weaken_waits(fix_round *self);
void fix_split_waits(fix_round *self);

/* From settings.c. */
void fix_settings(fix_round *self, const diagnostic *diag);

/* From barriers.c. */
void fix_add_barriers(fix_round *self);

/* From hoist.c. */
void fix_hoist(fix_round *self);
