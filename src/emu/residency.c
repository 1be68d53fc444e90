#include "emu/residency.h"

#include "emu/schedule.h"

/* On one processor, for blocks of so many waves. */
static uint32_t blocks_by_registers(const run_register_files *files, uint32_t waves,
                                    uint32_t registers)
{
    if (!registers)
        return UINT32_MAX;
    if (!files->block_granule)
        return files->files * (files->size / round_up(registers, files->granule)) / waves;
    uint32_t of_block = round_up(waves, files->wave_granule) * registers;
    return files->size / round_up(of_block, files->block_granule);
}

static uint32_t groups_with(const run_launch *launch, uint32_t registers, uint32_t least_on_each)
{
    const run_residency *gpu = &launch->program->machine->residency;
    uint32_t blocks = launch->extra_blocks + 1, waves = run_waves_in_group(launch) / blocks;
    uint32_t shared = launch->shared_allocated + gpu->shared_bytes_reserved;
    uint32_t on_each = MIN(gpu->blocks, gpu->waves / waves);
    shared = round_up(shared, MAX(gpu->shared_granule, 1));
    if (shared)
        on_each = MIN(on_each, gpu->shared_bytes / shared);
    on_each = MIN(on_each, blocks_by_registers(&gpu->registers, waves, registers));
    return gpu->processors * MAX(on_each, least_on_each) / blocks;
}

uint32_t run_most_resident_groups(const run_launch *launch)
{
    uint32_t groups = groups_with(launch, launch->program->machine->residency.registers.least, 1);
    return MAX(groups, 1);
}

void run_tell_register_need(const run_launch *launch, diagnostic_list *results)
{
    const run_machine *machine = launch->program->machine;
    const run_register_files *files = &machine->residency.registers;
    bool needs_all = launch->is_cooperative || launch->needs_whole_grid;
    if (!needs_all || launch->guide || launch->stopped_at != UINT32_MAX)
        return;

    uint32_t registers = files->most;
    while (registers > files->least && groups_with(launch, registers, 0) < launch->group_count)
        registers--;
    if (registers == files->most || !registers)
        return;

    arena *memory = &results->memory;
    const char *message = arena_printf(
        memory, "%s, and %s holds all %u of its %ss only if the kernel takes at most %u registers",
        launch->is_cooperative ? "the launch is cooperative"
                               : "the first of the grid waited for later ones",
        machine->residency.gpu, launch->group_count, machine->words.group, registers);
    *LIST_ADD(memory, results->diagnostics) = (diagnostic){
        .rule = rule_name(RULE_STEP_LIMIT),
        .severity = IFL_NOTE,
        .at = {.address = launch->entry, .position = DIAGNOSTIC_NO_OPERAND, .message = message},
        .fix = arena_printf(
            memory, "check the count that the compiler reports, or limit it with __maxnreg__(%u)",
            registers),
        .for_everyone = true};
}
