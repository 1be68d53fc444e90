/* The rules that findings cite. rules.c has their names, which are a contract, and their texts. */
#pragma once

#include <inflight/inflight.h>

typedef enum {
    RULE_EARLY_READ,
    RULE_EARLY_WRITE,
    RULE_SOURCE_OVERWRITTEN,
    RULE_CONVENTION,
    RULE_WAIT_STATES,
    RULE_MATRIX,
    RULE_UNCLEARED,
    RULE_REPLAY,
    RULE_M0_UNSET,
    RULE_M0_LOW,
    RULE_PAST_ALLOCATION,
    RULE_PAST_COUNT,
    RULE_NEVER_WRITTEN,
    RULE_MAYBE_UNWRITTEN,
    RULE_UNUSED_IGNORE,
    RULE_ASSEMBLER,
    RULE_UNDECODED,
    RULE_UNFOLLOWED,
    RULE_UNMODELLED,
    RULE_FIRST_RUN,
    RULE_PENDING_AT_BARRIER = RULE_FIRST_RUN,
    RULE_PENDING_COPY,
    RULE_PENDING_AT_FLAG,
    RULE_SHARED_RACE,
    RULE_GLOBAL_RACE,
    RULE_LANE_RACE,
    RULE_GROUP_RACE,
    RULE_DIVERGENT_BARRIER,
    RULE_DEADLOCK,
    RULE_PROXY_FENCE,
    RULE_RELEASE_FENCE,
    RULE_SHARED_SIZE,
    RULE_SHARED_UNWRITTEN,
    RULE_MBARRIER_UNSET,
    RULE_OUTSIDE_BUFFER,
    RULE_OUTSIDE_SCRATCH,
    RULE_MISALIGNED,
    RULE_STEP_LIMIT,
    RULE_TRAP,
    RULE_BANK_CONFLICT,
    RULE_FIRST_INLINE,
    RULE_VARYING = RULE_FIRST_INLINE,
    RULE_SIDE_EFFECT,
    RULE_HOISTED_LOAD,
    RULE_MEMORY_ONLY,
    RULE_PLACE_DEPENDENT,
    RULE_PLAIN_ACCESS,
    RULE_NO_MEMORY_CLOBBER,
    RULE_INPUT_WRITTEN,
    RULE_OUTPUT_READ,
    RULE_OUTPUT_UNSET,
    RULE_NO_SUCH_OPERAND,
    RULE_MISPLACED,
    RULE_WIDTH,
    RULE_UNUSED_OPERAND,
    RULE_SINGLE_PERCENT,
    RULE_EARLY_CLOBBER,
    RULE_PLAIN_CARRY,
    RULE_SPLIT_CARRY,
    RULE_FLAG_REGISTER,
    RULE_UNDECLARED_CLOBBER,
    RULE_UNSCOPED_NAME,
    RULE_GENERIC_AS_SHARED,
    RULE_SHARED_AS_GENERIC,
    RULE_NOT_AWAITED,
    RULE_UNREAD_TEMPLATE,
    RULE_COUNT,
} rule_id;

/* Those from RULE_FIRST_RUN and from RULE_FIRST_INLINE on. */
extern const ifl_rule run_rules[RULE_FIRST_INLINE], inline_rules[RULE_COUNT];

const char *rule_name(rule_id rule);

/* Tells whether name is that of a rule or of a family. */
bool rule_is_known(const char *name);

/* Tells whether all its rules need the emulator, so that their findings depend on the launch. */
bool rule_depends_on_launch(const char *name);
