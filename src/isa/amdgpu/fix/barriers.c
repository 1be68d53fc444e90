/* A barrier goes before the later of two racing accesses, at a place that every wave comes by. */
#include "isa/amdgpu/fix/uniform.h"

/* Moves up out of each stretch that some waves may skip. Returns NULL if that passes the first
 * access. */
static const ir_insn *uniform_place(fix_round *self, const bool *parts_waves, const ir_insn *place,
                                    uint32_t first)
{
    const ir_function *function = self->check->function;
    bool is_forward = first < place->address;
    for (uint32_t i = function->insn_count; i-- > 0;) {
        const ir_insn *branch = self->by_address[i];
        if (!parts_waves[branch - function->insns])
            continue;
        const ir_insn *target = fix_insn_at(self, branch->value);
        if (branch->value <= place->address && place->address <= branch->address)
            return NULL;
        /* A wave that has ended counts as arrived. */
        if (branch->address < place->address && place->address < branch->value &&
            !(target && target->flow == IR_END))
            place = branch;
    }
    return is_forward && place->address <= first ? NULL : place;
}

/* Gives what to say if the race is still there in the end. */
static const char *obstacle_to(const fix_round *self, const ir_insn *place)
{
    if (self->hides_jumps)
        return "a conditional arm that this build leaves out has a branch, by which some waves "
               "could miss a new barrier";
    return place ? "a barrier before this access could not be placed, or did not end the race"
                 : "there is no place between the two accesses that every wave is sure to come by";
}

void fix_add_barriers(fix_round *self)
{
    const diagnostic_list *results = self->check->results;
    const diagnostic *earliest = NULL;
    const ir_insn *chosen = NULL;
    const bool *parts_waves = NULL;
    /* One at a time, since it may settle the others. */
    for (size_t i = 0; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        const ir_insn *place = fix_insn_at(self, diag->at.address);
        bool is_race =
            diag->rule == rule_name(RULE_SHARED_RACE) || diag->rule == rule_name(RULE_GLOBAL_RACE);
        if (!is_race || !place || !diag->fix_code || !diag->note_count ||
            diag->severity == IFL_NOTE)
            continue;
        parts_waves = parts_waves ? parts_waves : fix_find_parting_branches(self);
        place = self->hides_jumps ? NULL
                                  : uniform_place(self, parts_waves, place, diag->notes->address);
        fix_decline(self, diag->at.address, diag->rule, obstacle_to(self, place));
        if (!place || (earliest && earliest->at.address <= diag->at.address))
            continue;
        earliest = diag;
        chosen = place;
    }
    const char *barrier = chosen ? strstr(earliest->fix_code, "s_barrier") : NULL;
    fix_request *request = barrier ? fix_request_before(self, chosen, earliest->notes->address,
                                                        diagnostic_cause(earliest), barrier)
                                   : NULL;
    /* Its wait comes with the next round, which knows how much is needed. */
    if (request)
        request->code = arena_string(&self->editor.memory, barrier);
}
