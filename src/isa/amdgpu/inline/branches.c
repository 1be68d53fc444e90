#include "isa/amdgpu/inline/branches.h"

#include "cxx/declaration.h"

const cxx_token *asm_after_other_arms(const cxx_token *at, const cxx_token *end)
{
    while (at < end && cxx_is(at, "else")) {
        at = cxx_find_mark((cxx_range){at, end}, "{;");
        at = (at < end && cxx_is_mark(at, '{') ? cxx_closing(at, end) : at) + 1;
    }
    return MIN(at, end);
}

/* The last token of the C++ statement that starts at a token, with all arms of an if. */
static const cxx_token *end_of_statement(const cxx_token *at, const cxx_token *end)
{
    bool is_if = at < end && cxx_is(at, "if");
    at = cxx_find_mark((cxx_range){at, end}, "{;");
    at = at < end && cxx_is_mark(at, '{') ? cxx_closing(at, end) : at;
    return is_if && at < end ? asm_after_other_arms(at + 1, end) - 1 : at;
}

/* Tells whether a block's last statement, or a lone one, leads elsewhere. */
static bool leaves(const asm_open_arm *arm)
{
    const cxx_token *at = arm->last - cxx_is_mark(arm->last, '}') - 1;
    while (at > arm->keyword && !cxx_is_among(at, " ; { } return break continue "))
        at--;
    return arm->ends_search || cxx_is_among(at, " return break continue ");
}

static asm_cover join_covers(asm_cover left, asm_cover right)
{
    return left == right ? left : ASM_MAYBE_COVERED;
}

/* Conditions may depend on each other, so a wait in one arm may be enough. */
static void join_arms(asm_branches *self, const asm_open_arm *arm, bool this_leaves)
{
    asm_progress *now = &self->now;
    const asm_progress *other = &arm->other;
    if (this_leaves || arm->other_leaves) {
        *now = this_leaves ? *other : *now;
        return;
    }
    if (now->cover != other->cover)
        self->uneven_if = MIN(now->cover, other->cover) == ASM_UNCOVERED ? arm->keyword : NULL;
    now->cover = join_covers(now->cover, other->cover);
    now->held = join_covers(now->held, other->held);
    now->tally.may_have_more |=
        other->tally.may_have_more || now->tally.younger != other->tally.younger;
    now->tally.younger = MIN(now->tally.younger, other->tally.younger);
}

void asm_close_arms(asm_branches *self)
{
    for (; self->arm_count; self->arm_count--) {
        const asm_open_arm *arm = &self->arms[self->arm_count - 1];
        join_arms(self, arm, leaves(arm));
    }
}

bool asm_follow_branches(asm_branches *self, asm_file *file, const cxx_token *at,
                         const cxx_token *end)
{
    while (self->arm_count && at > self->arms[self->arm_count - 1].last) {
        asm_open_arm *arm = &self->arms[self->arm_count - 1];
        if (!arm->is_else && cxx_is(at, "else")) {
            asm_open_arm second = {.keyword = arm->keyword,
                                   .last = end_of_statement(at + 1, end),
                                   .other = self->now,
                                   .is_else = true,
                                   .other_leaves = leaves(arm)};
            self->now = arm->other;
            *arm = second;
            break;
        }
        join_arms(self, arm, leaves(arm));
        self->arm_count--;
    }

    if (!cxx_is(at, "if"))
        return true;
    const cxx_token *open = cxx_find_mark((cxx_range){at, end}, "(");
    const cxx_token *close = open < end ? cxx_closing(open, end) : end;
    if (self->arm_count == ASM_MOST_ARMS || close >= end)
        return false;
    asm_open_arm first = {
        .keyword = at, .last = end_of_statement(close + 1, end), .other = self->now};
    file->effort -= first.last - at;
    self->arms[self->arm_count++] = first;
    return true;
}
