/*
 * On some machines flags and barriers only give order in time, and the code has to look after the
 * caches itself. The front end then knows what an access can see, and says what is missing.
 *
 * There a strong read acquires only once it has landed, and a mark that a group has put on other
 * groups' accesses stays within it, as its caches do. The scope of an access, even a weak one, is
 * how far it reaches with no help.
 */
#pragma once

#include "emu/memory/conflicts.h"

struct run_caches {
    /* For a global access that follows a write: reports a cache that lies between them. */
    void (*check_ordered)(const run_race *race);
    /* For two unordered global accesses that their strengths would excuse. */
    run_conflict (*judge_strong)(const run_visit *visit, const run_stamp *earlier,
                                 run_scope distance);
    /* Reports a race if it knows the missing piece, and tells whether it does. */
    bool (*explain)(const run_race *race, run_conflict conflict);
    /* For any other race: adds a note if the code cannot show that it is one. */
    void (*qualify)(const run_race *race, diagnostic *diag);
};
