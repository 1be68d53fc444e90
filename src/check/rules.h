/* The rules that findings cite. rules.c has their names, which are a contract, and their texts. */
#pragma once

#include <stdbool.h>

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
    RULE_COUNT,
} rule_id;

const char *rule_name(rule_id rule);

/* Tells whether name is that of a rule or of a family. */
bool rule_is_known(const char *name);
