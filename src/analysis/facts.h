/* What the branches of a path have shown, as a list that paths with a common start share. */
#pragma once

#include "analysis/terms.h"

/* NULL is the list with no facts. A list never changes. */
typedef struct fact fact;

/* Returns false, and changes nothing, if the facts rule the condition out. */
bool facts_add(terms *algebra, const fact **facts, formula condition);

/*
 * Tells whether the latest fact holds only if the count of a loop is negative or near to overflow,
 * though no branch has asked for such a value outright.
 */
bool facts_need_extreme_count(const fact *facts);

/* Tells whether facts was made by adding to earlier. */
bool facts_extend(const fact *facts, const fact *earlier);

/*
 * Gives facts that follow from each of the lists, and known itself if all of it does. With widens,
 * a fact is kept or dropped, so that repeated merges end. Otherwise it may become a weaker one.
 */
const fact *facts_merge(terms *algebra, const fact *known, const fact *other, bool widens);
