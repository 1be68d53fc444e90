/*
 * Facts about different inputs are kept apart, since one diagram for all would be exponential. A
 * new fact is joined with the earlier ones about its inputs. Leaving any out is safe.
 */
#include "analysis/facts.h"

struct fact {
    formula known;
    bool sums_up;          /* it implies all earlier facts about its inputs */
    bool asks_for_extreme; /* one of the tests in it fails for all ordinary counts */
    bool needs_extreme_count;
    uint32_t count; /* of the list that it heads */
    const fact *earlier;
};

static uint32_t count_of(const fact *facts)
{
    return facts ? facts->count : 0;
}

static const fact *prepend(terms *algebra, const fact *facts, fact added)
{
    added.count = count_of(facts) + 1;
    added.earlier = facts;
    return arena_copy(&algebra->memory, &added, sizeof added);
}

/* The condition, together with as much of what is known about its inputs as there is room for. */
static fact conjoin(terms *algebra, const fact *facts, formula condition)
{
    fact all = {.known = condition, .sums_up = true};
    input_set settled = {0};
    for (; facts && all.known.holds != BDD_FALSE && settled.count < all.known.inputs.count;
         facts = facts->earlier, algebra->work++) {
        const formula *next = &facts->known;
        if (!inputs_shared(&all.known.inputs, &next->inputs) ||
            inputs_shared(&settled, &next->inputs) == next->inputs.count)
            continue;

        formula joined = {.holds = BDD_TOO_LARGE, .inputs = all.known.inputs};
        if (inputs_unite(&joined.inputs, &next->inputs))
            joined.holds = terms_ite(algebra, all.known.holds, next->holds, BDD_FALSE);
        if (joined.holds != BDD_TOO_LARGE) {
            all.known = joined;
            all.asks_for_extreme |= facts->asks_for_extreme;
            if (facts->sums_up)
                inputs_unite(&settled, &next->inputs);
            continue;
        }
        /* It does not fit, but may still be an earlier test of the same values. */
        all.sums_up = false;
        if (inputs_shared(&next->inputs, &condition.inputs) == condition.inputs.count &&
            terms_ite(algebra, condition.holds, next->holds, BDD_FALSE) == BDD_FALSE)
            all.known.holds = BDD_FALSE;
    }
    return all;
}

bool facts_add(terms *algebra, const fact **facts, formula condition)
{
    if (condition.holds == BDD_TRUE || condition.holds == BDD_TOO_LARGE)
        return true;
    fact added = conjoin(algebra, *facts, condition);
    if (added.known.holds == BDD_FALSE)
        return false;
    added.asks_for_extreme |= !terms_allow_ordinary(algebra, condition.holds);
    added.needs_extreme_count =
        !added.asks_for_extreme && !terms_allow_ordinary(algebra, added.known.holds);
    if (!*facts || (*facts)->known.holds != added.known.holds)
        *facts = prepend(algebra, *facts, added);
    return true;
}

bool facts_need_extreme_count(const fact *facts)
{
    return facts && facts->needs_extreme_count;
}

bool facts_extend(const fact *facts, const fact *earlier)
{
    while (count_of(facts) > count_of(earlier))
        facts = facts->earlier;
    return facts == earlier;
}

static const fact *common_start(const fact *a, const fact *b)
{
    while (a != b) {
        if (count_of(a) > count_of(b))
            a = a->earlier;
        else
            b = b->earlier;
    }
    return a;
}

/* What is left of a fact on the other path too. It is BDD_TRUE if nothing is. */
static formula weaken(terms *algebra, formula known, const fact *other, bool widens)
{
    formula there = conjoin(algebra, other, (formula){BDD_TRUE, known.inputs}).known;
    bdd either = terms_ite(algebra, known.holds, BDD_TRUE, there.holds);
    if (either == known.holds)
        return known;
    /* It must not come to speak of other inputs, to which a merge may give new meanings. */
    bool is_lost = widens || either == BDD_TOO_LARGE || there.inputs.count > known.inputs.count;
    known.holds = is_lost ? BDD_TRUE : either;
    return known;
}

const fact *facts_merge(terms *algebra, const fact *known, const fact *other, bool widens)
{
    const fact *start = common_start(known, other);
    uint32_t count = count_of(known) - count_of(start);
    g_autofree formula *kept = g_new(formula, count);
    bool has_changed = false;
    const fact *next = known;
    for (uint32_t i = 0; i < count; i++, next = next->earlier) {
        kept[i] = weaken(algebra, next->known, other, widens);
        has_changed |= kept[i].holds != next->known.holds;
    }
    if (!has_changed)
        return known;

    const fact *merged = start;
    for (uint32_t i = count; i-- > 0;) {
        bool is_repeat = merged && merged->known.holds == kept[i].holds;
        if (kept[i].holds != BDD_TRUE && !is_repeat)
            merged =
                prepend(algebra, merged,
                        (fact){.known = kept[i],
                               .asks_for_extreme = !terms_allow_ordinary(algebra, kept[i].holds)});
    }
    return merged;
}
