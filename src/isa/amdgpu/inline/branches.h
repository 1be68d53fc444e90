/* Carries the search for a load's wait through the arms of the ifs that follow its statement. */
#pragma once

#include "isa/amdgpu/inline/waits.h"

/* How far the remedy has got, on the worst path to a place. */
typedef struct {
    asm_tally tally;
    asm_cover cover;
    asm_cover held; /* the cover at the last point that no use can be moved ahead of */
} asm_progress;

/* An arm of an if that starts after the statement. */
typedef struct {
    const cxx_token *keyword, *last;
    asm_progress other; /* before the if; in an else, at the end of the first arm */
    bool is_else, other_leaves;
    bool ends_search; /* so that what follows the if is reached only by its other arm */
} asm_open_arm;

enum { ASM_MOST_ARMS = 16 };

typedef struct {
    asm_progress now;
    asm_open_arm arms[ASM_MOST_ARMS];
    unsigned arm_count;
    const cxx_token *uneven_if; /* the last whose arms differ in their cover */
} asm_branches;

/* Call this with each token in turn, before acting on it. Returns false if ifs nest too deeply. */
bool asm_follow_branches(asm_branches *self, asm_file *file, const cxx_token *at,
                         const cxx_token *end);

/* Joins the arms that are open, as at the end of a loop whose last statement is an if. */
void asm_close_arms(asm_branches *self);

/* Passes over the arms that are not taken if the code before "else" was. */
const cxx_token *asm_after_other_arms(const cxx_token *at, const cxx_token *end);
