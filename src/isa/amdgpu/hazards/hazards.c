/* Gives a machine the hazards of its processor. */
#include "isa/amdgpu/hazards/rows.h"

void amd_add_hazard_rows(amd_machine *machine, const ir_hazard *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (amd_isa_in(machine->isa, table[i].targets))
            machine->ir.hazards[machine->ir.hazard_count++] = &table[i];
}

void amd_add_hazards(amd_machine *machine, amd_mode mode)
{
    amd_add_wait_states(machine);
    amd_add_matrix_hazards(machine, mode);
    amd_add_rdna_hazards(machine, mode);
    /*
     * Where the target leaves XNACK open, a compiler makes its code safe for replay. Hand-written
     * code is usually meant for one machine, so there a replay is a fault only with xnack+.
     */
    if (amd_can_replay(mode.target)) {
        bool is_on = mode.target.xnack == AMD_SETTING_ON;
        ir_class_set vector_clause =
            amd_isa_has(machine->isa, FEATURE_REPLAYS_VMEM_CLAUSES) ? C_VMEM : 0;
        machine->ir.replay = (ir_replay){.classes = {C_SMEM, vector_clause},
                                         .stores = C_STORE,
                                         .audience = is_on ? IR_FOR_ALL : IR_FOR_COMPILED};
    }
}
