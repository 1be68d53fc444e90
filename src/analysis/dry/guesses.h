/* What the parts of the dry run share. */
#pragma once

#include "analysis/dry/dry.h"
#include "emu/guide.h"
#include "emu/memory/backend.h"
#include "emu/taint.h"

enum {
    NUMBERED_INPUTS = 60,             /* words of the arguments; the next stands for the rest */
    DATA_INPUT = NUMBERED_INPUTS + 1, /* in a hint, for all that is loaded */
    MOST_HINTS = 64,
    LARGE = 1024,
    UNEVEN = 2731, /* in tiles of up to 256, this repeats an unrolled loop and its remainder */
    EXTENTS_OF_SITE = 2, /* an instruction such as ds_write2_b32 accesses two arrays */
    /*
     * A guessed loop may run further than any real input allows. So after its first trips, an
     * access is judged only if it comes back to addresses that it has had, as a ring of stages
     * does.
     */
    TRIPS_JUDGED = 3,
};

/* Among the inputs of a taint: the trips of a loop that were skipped. */
#define DRY_SKIPPED_TRIPS BIT(62)

/* Likewise the size of the grid, as a dispatch packet gives it. */
#define DRY_GRID_SIZE BIT(61)

/* A value that an input was compared with. */
typedef struct {
    unsigned input;
    uint32_t value;
    bool is_of_equality;
} dry_hint;

/* What one trial makes up. */
typedef struct {
    uint32_t words[NUMBERED_INPUTS + 1]; /* of the arguments */
    uint32_t first_datum, data_step;     /* the elements of each buffer count up */
    uint32_t group[3];                   /* its position on each axis */
    uint32_t null_pointer;               /* 1 + the number of the pointer that is null, or 0 */
    bool has_large_arguments;            /* all, or all but one */
    bool has_hinted_data;
} dry_values;

/* How a trial ended. */
typedef enum {
    DRY_FINISHED,
    DRY_OUT_OF_STEPS,
    DRY_IN_LOOP, /* that a guess keeps going, and that cannot be left early */
    DRY_WAITING,
    DRY_TRAPPED,
    DRY_FAILED,
    DRY_AT_OBSTACLE,
    DRY_TOO_LARGE, /* by the plan's most_reach */
} dry_ending;

/* Where and why a trial did not get to the end. */
typedef struct {
    dry_ending ending;
    uint32_t address;
    const char *failure;
    uint64_t steps;
} dry_stop;

/* How a trial might take the other way of a branch. */
typedef struct {
    uint64_t inputs;        /* the arguments that it depends on, or else the data */
    uint32_t compared_with; /* the known side of the comparison before it */
    uint32_t start;         /* the index of values that led to it */
    uint32_t attempts;
    bool has_large_start, is_spent;
} dry_aim;

/* The members of a site's outcomes. */
enum { SIDE_IS_LESS, SIDES_ARE_EQUAL, SIDE_IS_GREATER, FIRST_WAY };

/* What all trials have shown of one instruction. */
typedef struct {
    const run_insn *insn;
    const run_flow_node *node; /* or NULL */
    run_extent extents[EXTENTS_OF_SITE];
    uint32_t last_time;   /* of the group, at its last access */
    uint32_t resolved_in; /* the first trial, from 1, that judged it */
    uint8_t outcomes;     /* a set: how the sides of a guessed comparison lay, or a branch's ways */
    uint8_t barrier_skips; /* the outcomes of a branch that jump over a barrier */
    uint32_t targets[2];   /* of a branch, by way */
    dry_aim aim;           /* likewise */
    bool has_compared;
    bool has_used_value; /* some value that this read gave was used */
    bool is_guessed;     /* a guess has decided this branch, or which lanes make this access */
    bool is_executed;    /* this access, if only by no lane */
    bool is_reached, is_resolved, has_unjudged_trips, repeats_addresses;
    /* Small arguments leave most threads idle. This is set once that was not what it saw. */
    bool is_reached_widely;
    const run_wave *last_wave; /* to reach it in the present trial, or NULL */
    /* The last trials, from 1, in which it was judged, and in which it overran shared memory. */
    uint32_t judged_in, overran_in;
    bool overran_first; /* in the first trial */
    bool was_spared;    /* in some trial it was judged, and did not overrun */
} dry_site;

/* One wave's stay in one loop. */
typedef struct dry_stay dry_stay;

struct dry_stay {
    uint32_t loop;
    uint32_t number;         /* of all stays in the trial, from 1; 0 if the wave is not inside */
    const run_insn *counter; /* the exit whose tests count as trips */
    uint32_t trips;
    uint64_t first_step;
    bool is_guessed;            /* a guess has decided one of its exits */
    bool was_left_without_loss; /* in an earlier stay of this wave */
    dry_stay *outer;            /* the next guessed stay of the wave, if this is one */
    /* While it is being left early: the registers and the scratch memory of one trip before. */
    uint32_t *earlier_words;
    uint8_t *earlier_scratch;
    uint32_t trips_since_copy;
};

typedef struct {
    bool matters; /* also by accesses that the code does not show to be shared ones */
    bool has_judged_access;
    bool reads_flag; /* in a trial of flags, so that it ends when that flag says so */
    bool takes_lock; /* it swaps a word of shared memory, and so ends when that succeeds */
    /* Its later trips would not just repeat the earlier ones. */
    bool trips_differ;
    const run_insn *left_at; /* the exit that was forced, or NULL */
    bool was_counted;        /* it was left early though no guess decided its count */
    bool has_ended;          /* by itself, after a whole trip under a guessed count */
    bool has_guessed_count;
    bool has_repeated;
    bool has_repeated_widely; /* it made several trips in a trial with large arguments */
    bool was_rerun, was_run_in_full;
    /* These describe the present trial. */
    bool is_left_early, seems_lossless;
    uint32_t last_new_trip; /* that had new addresses */
    uint32_t leave_from;    /* the trip at which each wave starts to leave, or 0 */
} dry_loop;

/* It was left early, and that may have hidden a fault. */
static inline bool dry_is_lossy(const dry_loop *loop)
{
    return loop->left_at && loop->matters && loop->trips_differ;
}

/* For code whose loops are not known: how often a wave came back by way of a guessed branch. */
typedef struct {
    uint32_t trips, branches;
    bool is_visited;
} dry_visits;

typedef struct dry_uses dry_uses;

/* What one trial knows of one wave. */
typedef struct {
    dry_stay *guessed_stay; /* the innermost, or NULL */
    uint32_t uniform_load;  /* 1 + the one address of its last such load of shared memory, or 0 */
    uint32_t guessed_branches, loops_being_left, term_count;
    bool has_made_guessed_trip, has_read_flag, has_unresolved_private_write;
    bool has_branched_on_data;
    bool doubts_access; /* the global access in hand may be one that no caller asks for */
} dry_wave;

typedef struct {
    run_guide guide; /* comes first, for dry_of */
    run_observer observer;
    const run_dry_plan *plan;
    run_dry_outcome outcome;
    GArray *sites; /* by site number */
    dry_loop *loops;
    uint8_t *input_of_word; /* of the arguments */
    dry_uses *uses;         /* or NULL */
    bool has_seen_stores;   /* in an earlier trial, which then told whether waves repeat them */
    bool has_judged_callee; /* some access outside the kernel itself */
    const run_insn *lost_address; /* the first read whose address made no sense, or NULL */
    uint64_t spent;               /* steps */

    bool follows_flags;
    uint32_t group_count;
    run_region variables; /* the module's, as a buffer with no bytes */

    uint32_t trial;
    dry_values values;
    GHashTable *identities; /* of the values of all trials so far */
    uint32_t group_id[3];
    uint8_t *null_pointer;  /* among the arguments, in this trial; or NULL */
    uint64_t pointer_value; /* that it had */

    struct {
        size_t hints;
        uint32_t mixtures, null_pointers;
        bool hints_together;
    } tried;

    GArray *starts;     /* dry_values, for aims */
    bool is_start_kept; /* the present values are the last of those */
    uint32_t last_compared_with;

    dry_hint hints[MOST_HINTS];
    size_t hint_count;
    uint64_t compared_inputs;
    uint64_t upper_halves;   /* the inputs that are the high word of a 64-bit number */
    bool lacks_trials;       /* they ended at their limit, or for want of steps */
    bool has_guessed_branch; /* or lane mask */
    uint32_t heap_used;
    bool has_guessed_choice; /* an argument has decided a minimum, a maximum or a selection */

    /* These describe the present trial. */
    uint64_t step_limit;
    bool runs_counted_loops; /* in full */
    bool has_left_a_loop;    /* early */
    bool trusts_choices, has_unresolved_access;
    dry_ending ending;
    const run_insn *ended_at;
    uint32_t wave_count, stay_count;
    GHashTable *stays; /* by loop and wave */
    dry_wave *waves;
    GArray *visits;            /* by site number and wave */
    GHashTable *first_trips;   /* from a stay's access at some addresses, to 1 + its first trip */
    GHashTable *storers;       /* from the addresses of a store, to 1 + its wave or to all */
    uint32_t waves_in_block;   /* of those storers */
    GHashTable *lines;         /* that stores to global memory have touched, by address */
    GHashTable *guessed_flags; /* the set of the words that hold a made-up value */
    uint32_t idle_rounds;      /* of all groups together */
    run_shadow *shadow;        /* of all global memory, or NULL */
    bool has_skipped_shared_write;
    arena trial_memory;
} dry_state;

static inline dry_state *dry_of(const run_wave *wave)
{
    return (dry_state *)wave->launch->guide;
}

/* Among the waves of all groups. */
static inline uint32_t dry_number_of(const run_wave *wave)
{
    return wave->group->number * dry_of(wave)->wave_count + wave->index;
}

static inline uint32_t dry_count_waves(const dry_state *self)
{
    return self->group_count * self->wave_count;
}

static inline dry_wave *dry_wave_of(const run_wave *wave)
{
    return &dry_of(wave)->waves[dry_number_of(wave)];
}

/* From memory.c. */
extern const run_memory_backend dry_memory;

/* A write was skipped, so from now on whatever is read from shared memory counts as guessed. */
void dry_forget_shared(run_wave *wave);

/* From flags.c. The second is for an access whose addresses are all known, after its check. */
bool dry_is_flag_access(const run_operation *operation);
void dry_access_flags(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low);

/* From terms.c. The first gives a guessed register a term if it has none, and 0 for any other. */
uint32_t dry_term_of(run_wave *wave, uint32_t reg);
bool dry_taint_result(run_wave *wave, const run_step *step, uint64_t lanes);

/* From choices.c. The first gives false when there is nothing left to try. */
bool dry_choose_values(dry_state *self);
bool dry_has_first_guesses(const dry_state *self);

/* Call this after each trial. */
void dry_restore_pointer(dry_state *self);

/* A hash of the present trial's values. */
uint64_t dry_identity_of_values(const dry_state *self);

/* For the trials that fill the remainders of unrolled loops, from 0. Gives false past the last. */
bool dry_choose_remainders(dry_state *self, size_t number);

/* For a trial that is aimed at unreached accesses. Gives false when there is nothing left to try.
 */
bool dry_choose_aimed(dry_state *self);

/* For the trials that trust choices, which are numbered from 0. Gives false past the last. */
bool dry_choose_bounds(dry_state *self, size_t number);

/* Makes the group one that lies past the end of any made-up array. */
void dry_choose_far_group(dry_state *self);

/*
 * From values.c. Gives the input of each word of the arguments. The first words have their own
 * numbers, and later ones take those that pointers and padding leave spare.
 */
uint8_t *dry_number_inputs(const run_inputs *arguments);
void dry_note_comparison(run_wave *wave, const run_step *step);
void dry_note_wide_arithmetic(run_wave *wave, const run_step *step);
bool dry_trusts_choice(run_wave *wave, const run_step *step, run_taint chooser);

/* From aims.c. */
void dry_note_aim(dry_state *self, dry_site *site, const run_fork *branch);
bool dry_aim_values(dry_state *self, dry_values *values);

/* From accesses.c. */
dry_site *dry_site_of(dry_state *self, const run_insn *insn);
uint32_t dry_count_visit(run_wave *wave, const run_insn *insn);
void dry_conclude_accesses(dry_state *self);
bool dry_judges_global(run_wave *wave, const run_access *access);

/* Tells whether made-up data, or arguments that are unusually small, have led to an access. */
bool dry_doubts_access(const run_wave *wave, const run_access *access);

/* Marks the access as unresolved if it is not to be judged. */
void dry_judge_shared(run_wave *wave, run_access *access, const uint32_t *offsets);

/* An access leaves its array. That stands only once the trials that have it are compared. */
void dry_note_overrun(void *context, run_wave *wave, const run_insn *insn);
void dry_note_excess(void *context, run_wave *wave, uint32_t end);
void dry_note_collision(void *context, run_wave *wave);
void dry_note_barrier(void *context, run_wave *wave, run_barrier_event event);

/* From loops.c. */
void dry_note_differing_trips(run_wave *wave);
void dry_free_stay(void *stay);
unsigned dry_steer(run_wave *wave, const run_fork *branch);
void dry_note_jump(void *context, run_wave *wave, const run_insn *insn, run_taint decider);
unsigned dry_doubt_path(const run_wave *wave);

/* Tells whether a fault is one that skipped trips cannot account for. other may be NULL. */
bool dry_survives_skipped_trips(run_wave *wave, rule_id rule, const run_insn *insn,
                                const run_insn *other);

/* From uses.c. The first gives NULL for a machine that does not follow reads. */
dry_uses *dry_uses_new(const run_launch *launch, uint32_t wave_count);
void dry_uses_free(dry_uses *self);
void dry_watch_read(run_wave *wave, const run_insn *insn);
void dry_note_touch(void *context, run_wave *wave, const run_insn *toucher);
void dry_note_raced_read(void *context, run_wave *wave, const run_insn *reader, uint32_t time,
                         const run_insn *writer);

/* Call this after each trial. The trial's diagnostics start at first. */
void dry_excuse_surplus_reads(dry_state *self, diagnostic_list *results, size_t first);

/* From liveness.c. Tells whether no path on which the two accesses race uses the value read. */
bool dry_is_value_dead(const run_dry_plan *plan, const run_insn *reader, const run_insn *writer);

/* From gaps.c. Adds an unchecked place wherever the trials have left something unjudged. */
void dry_report_gaps(dry_state *self, dry_stop worst, diagnostic_list *results,
                     size_t first_diagnostic);

/* Tells whether a loop with judged accesses and a guessed count has yet to make a second trip. */
bool dry_is_unrepeated(const dry_state *self, const dry_loop *loop);

/* Drops the diagnostics from first on. If a race is among them, its place is unchecked instead. */
void dry_doubt_races(diagnostic_list *results, size_t first);

void dry_add_unchecked(diagnostic_list *results, uint32_t address, const char *message,
                       const char *fix);

static inline bool dry_has_unreached_sites(const dry_state *self)
{
    return self->outcome.reached < self->plan->flow->site_count;
}

static inline uint64_t dry_mixed(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* From trials.c. The first reason stands. */
void dry_end_trial(dry_state *self, dry_ending ending, const run_insn *at);
