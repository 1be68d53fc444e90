#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/common/peers.h"
#include "isa/nvidia/common/warp.h"
#include "isa/nvidia/ptx/run/roles.h"
#include "isa/nvidia/ptx/run/translate.h"
#include "isa/nvidia/ptx/run/unwritten.h"

static void start(run_wave *wave)
{
    const ptx_routine *kernel = ptx_kernel_of(wave)->code->routines.items[0];
    nv_start_warp(wave);
    ptx_taint_unwritten(wave, kernel, (uint32_t)wave->live_lanes);
}

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)memory;
    const ptx_code *code = machine->dialect;
    return ptx_insn_at(code, insn->address)->statement->opcode.text;
}

/* Gives "" for what is not one whole register. Only those that are kept have rows to themselves. */
static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    (void)memory;
    const ptx_code *code = machine->dialect;
    for (size_t i = 0; i < code->registers.count; i++) {
        const ptx_register *named = &code->registers.items[i];
        if (named->reg + PTX_FIRST_OWN == reg && (named->bits + 31U) / 32 == count)
            return named->name;
    }
    return "";
}

/* ptxas ignores setmaxnreg unless the kernel's directives fix the count that it starts with. */
static uint32_t starting_registers_of(const ptx_function *kernel, const run_residency *residency)
{
    uint32_t granule = residency->registers.granule, count = kernel->most_registers;
    const uint32_t *block =
        kernel->required_block[0] ? kernel->required_block : kernel->largest_block;
    uint64_t threads = (uint64_t)block[0] * MAX(block[1], 1) * MAX(block[2], 1);
    uint64_t warps =
        (MIN(threads, NV_MOST_THREADS) + NV_LANES - 1) / NV_LANES * kernel->least_blocks;
    if (!count && warps) {
        uint64_t in_file = (warps + residency->registers.files - 1) / residency->registers.files;
        count = (uint32_t)(residency->registers.size / in_file) / granule * granule;
    }
    return (MIN(count, residency->registers.most) + granule - 1) / granule * granule;
}

static bool reads_flag(const ptx_insn *insn)
{
    if (ptx_is(insn, "atom"))
        return insn->use != PTX_NOT_USED;
    return ptx_is(insn, "ld") && insn->use != PTX_AS_DATA &&
           ptx_has(&insn->statement->opcode, "volatile|cv|relaxed|acquire");
}

static bool has_narrow_scope(const ptx_insn *insn)
{
    bool is_access =
        ptx_is(insn, "ld") || ptx_is(insn, "st") || ptx_is(insn, "atom") || ptx_is(insn, "red");
    return is_access && ptx_has(&insn->statement->opcode, "cta|cluster");
}

static bool uses_async_proxy(const ptx_insn *insn)
{
    return ptx_is(insn, "wgmma") ||
           (ptx_is(insn, "cp") && ptx_has(&insn->statement->opcode, "bulk"));
}

/* With no state space the address is generic, and may be a peer's. */
static bool reaches_peers(const run_wave *wave, const run_insn *reaching)
{
    const ptx_insn *insn = ptx_insn_at(ptx_kernel_of(wave)->code, reaching->effects.address);
    const ptx_opcode *opcode = &insn->statement->opcode;
    bool is_remote_store = (ptx_is(insn, "st") || ptx_is(insn, "red")) && ptx_has(opcode, "async");
    return is_remote_store || ptx_has(opcode, "shared::cluster") ||
           !ptx_has(opcode, "shared|shared::cta");
}

/* Gives RUN_SCOPE_LANE for an instruction that releases no tensor map. */
static run_scope map_release_scope_of(const ptx_insn *insn)
{
    if (insn->kind != PTX_PLAIN)
        return RUN_SCOPE_LANE;
    const ptx_opcode *opcode = &insn->statement->opcode;
    if (!ptx_has(opcode, "tensormap::generic") || !ptx_has(opcode, "release"))
        return RUN_SCOPE_LANE;
    if (ptx_has(opcode, "cta"))
        return RUN_SCOPE_BLOCK;
    return ptx_has(opcode, "cluster") ? RUN_SCOPE_CLUSTER : RUN_SCOPE_DEVICE;
}

static void survey(ptx_kernel *self)
{
    self->machine.run.may_poll = self->code->may_poll;
    for (size_t i = 0; i < self->code->insns.count; i++) {
        const ptx_insn *insn = &self->code->insns.items[i];
        self->machine.run.reads_flags |= reads_flag(insn);
        self->machine.run.has_announcements |= insn->announces;
        self->machine.run.has_narrow_scopes |= has_narrow_scope(insn);
        self->machine.run.has_acquire_loads |=
            ptx_is(insn, "ld") && ptx_has(&insn->statement->opcode, "acquire");
        self->machine.run.marks_shared |= uses_async_proxy(insn);
        self->machine.map_release_scope =
            MAX(self->machine.map_release_scope, map_release_scope_of(insn));
        self->machine.has_wgmma |= ptx_is(insn, "wgmma");
        self->machine.uses_grid_workspace |=
            insn->operand_count == 2 && insn->operands[1].kind == PTX_IS_SPECIAL &&
            strcmp(insn->operands[1].written->name, "%envreg1") == 0;
        for (uint32_t n = 0; n < insn->operand_count; n++)
            self->machine.uses_reserved_shared |=
                insn->operands[n].kind == PTX_IS_SPECIAL &&
                g_str_has_prefix(insn->operands[n].written->name, "%reserved_smem");
        self->uses_clusters |=
            ptx_is(insn, "mapa") ||
            (insn->kind == PTX_PLAIN && ptx_has(&insn->statement->opcode, "multicast::cluster"));
    }
}

void ptx_kernel_init(ptx_kernel *self, const ptx_code *code, const uint32_t cluster[3])
{
    *self = (ptx_kernel){.code = code};
    nv_machine *machine = &self->machine;
    nv_machine_init(machine, cluster);

    machine->run.translate = ptx_translate;
    machine->run.start = start;
    machine->run.tagged_variables = code->variables.items;
    machine->run.tags_shared = ptx_has_shared_neighbours(code);
    machine->run.touch_in_flight = ptx_touch_in_flight;
    machine->ir.register_count = PTX_FIRST_OWN + code->row_count;
    machine->ir.dialect = code;
    machine->ir.mnemonic = mnemonic;
    machine->ir.spell_registers = spell_registers;

    uint32_t *most = &machine->run.residency.registers.most;
    uint32_t stated = code->routines.items[0]->function->most_registers;
    *most = stated ? MIN(*most, stated) : *most;
    const ptx_function *function = code->routines.items[0]->function;
    machine->starting_registers = starting_registers_of(function, &machine->run.residency);
    machine->needs_converged_members =
        !nvidia_has(function->module->architecture, NVIDIA_INDEPENDENT_LANES);
    machine->reaches_peers = reaches_peers;
    machine->is_of_other_role = ptx_is_of_other_role;
    survey(self);
    if (self->uses_clusters || nv_blocks_in_cluster(machine) > 1)
        machine->run.check_peers = nv_check_peers;
}
