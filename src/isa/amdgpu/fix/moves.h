/* Follows the loads that --hoist moves, from the text as it was to the repaired text. */
#pragma once

#include "isa/amdgpu/fix/round.h"

/* A set of loads, which stays valid while other edits are made to the text. */
GHashTable *moves_new(void);

/* Adds the loads of each fix_move that is about to be made in the text. */
void moves_add(GHashTable *loads, GBytes *text, const GArray *moves);

/* Gives their lines in both texts. A load whose own words were corrected is left out. */
text_moves moves_locate(GHashTable *loads, GBytes *before, GBytes *after, arena *memory);
