/* A barrier goes before the later of two racing accesses, at a place that every wave comes by. */
#include "isa/amdgpu/fix/uniform.h"

/* Moves up out of each stretch that some waves may skip. Returns NULL if that passes the first
 * access. */
static const ir_insn *uniform_place(fix_round *self, const bool *is_divergent, const ir_insn *place,
                                    uint32_t first)
{
    const ir_function *function = self->check->function;
    bool is_forward = first < place->address;
    for (uint32_t i = function->insn_count; i-- > 0;) {
        const ir_insn *branch = self->by_address[i];
        if (!is_divergent[branch - function->insns])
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
    if (self->module->builds->may_jump)
        return "a conditional arm that this build leaves out has a branch, by which some waves "
               "could miss a new barrier";
    return place ? "a barrier before this access could not be placed, or did not end the race"
                 : "there is no place between the two accesses that every wave is sure to come by";
}

/* Its wait comes with the next round, which knows how much is needed. */
static const char *spell_barrier(const fix_round *self)
{
    bool is_split = amd_processor_has(self->routine->mode.target.processor, FEATURE_SPLIT_BARRIERS);
    return is_split ? "s_barrier_signal -1\ns_barrier_wait -1" : "s_barrier";
}

/* Adds one barrier, for the earliest race, since it may settle the others. */
void fix_add_barriers(fix_round *self)
{
    const diagnostic_list *results = self->check->results;
    const diagnostic *earliest = NULL;
    const ir_insn *chosen = NULL;
    const bool *is_divergent = NULL;
    for (size_t i = 0; i < results->diagnostics.count; i++) {
        const diagnostic *diag = &results->diagnostics.items[i];
        const code_edit *edit = &diag->edit;
        if (edit->kind != EDIT_BARRIER || edit->scope != EDIT_SCOPE_GROUP ||
            diag->severity == IFL_NOTE)
            continue;
        const ir_insn *place = fix_insn_at(self, edit->before);
        if (!place)
            continue;

        is_divergent = is_divergent ? is_divergent : fix_find_divergent_branches(self);
        place = self->module->builds->may_jump
                    ? NULL
                    : uniform_place(self, is_divergent, place, edit->after);
        fix_decline(self, diag->at.address, diag->rule, obstacle_to(self, place));
        if (place && (!earliest || edit->before < earliest->edit.before)) {
            earliest = diag;
            chosen = place;
        }
    }

    fix_request *request = chosen ? fix_request_before(self, chosen, earliest->edit.after,
                                                       diagnostic_cause(earliest), false)
                                  : NULL;
    if (request)
        request->code = spell_barrier(self);
}
