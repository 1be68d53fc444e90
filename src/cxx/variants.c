#include "cxx/variants.h"

static cxx_chance chance_of_innermost(const cxx_variants *self, const cxx_branch *branch)
{
    for (size_t i = 0; i < self->facts.count; i++)
        if (self->facts.items[i].condition == branch->condition)
            return self->facts.items[i].truth == branch->truth ? CXX_ALWAYS : CXX_NEVER;
    return CXX_MAYBE;
}

static void learn(cxx_variants *self, const cxx_branch *branch, bool holds)
{
    *LIST_ADD(self->memory, self->facts) =
        (cxx_fact){.condition = branch->condition, .truth = branch->truth == holds};
}

static bool ask(cxx_variants *self)
{
    if (self->asked == self->answers.count)
        *LIST_ADD(self->memory, self->answers) = true;
    return self->answers.items[self->asked++];
}

void cxx_variant_begin(cxx_variants *self, const cxx_branch *branch)
{
    self->asked = self->facts.count = 0;
    cxx_assume(self, branch);
    cxx_assume(self, &self->likely);
}

bool cxx_variant_next(cxx_variants *self)
{
    while (self->answers.count && !self->answers.items[self->answers.count - 1])
        self->answers.count--;
    if (self->answers.count)
        self->answers.items[self->answers.count - 1] = false;
    return self->answers.count > 0;
}

cxx_chance cxx_chance_of(const cxx_variants *self, const cxx_branch *branch)
{
    cxx_chance least = CXX_ALWAYS;
    for (; branch && least != CXX_NEVER; branch = branch->outer) {
        cxx_chance chance = chance_of_innermost(self, branch);
        least = chance < least ? chance : least;
    }
    return least;
}

void cxx_assume(cxx_variants *self, const cxx_branch *branch)
{
    for (; branch; branch = branch->outer)
        if (chance_of_innermost(self, branch) == CXX_MAYBE)
            learn(self, branch, true);
}

bool cxx_decide(cxx_variants *self, const cxx_branch *branch)
{
    if (!branch)
        return true;
    if (!cxx_decide(self, branch->outer))
        return false;
    if (chance_of_innermost(self, branch) == CXX_MAYBE)
        learn(self, branch, ask(self));
    return chance_of_innermost(self, branch) == CXX_ALWAYS;
}

bool cxx_decide_at_once(cxx_variants *self, const cxx_branch *branch)
{
    if (ask(self)) {
        cxx_assume(self, branch);
        return true;
    }
    if (branch && cxx_chance_of(self, branch->outer) == CXX_ALWAYS &&
        chance_of_innermost(self, branch) == CXX_MAYBE)
        learn(self, branch, false);
    return false;
}
