/* Runs one Tesla kernel. */
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "isa/nvidia/tesla/run/machine.h"
#include "runtime/launch.h"
#include "runtime/types.h"

typedef struct {
    const tesla_input *input;
    const tesla_kernel *kernel;
} chosen_kernel;

static const char *locate(const void *chosen, uint32_t address, arena *memory)
{
    const tesla_kernel *kernel = ((const chosen_kernel *)chosen)->kernel;
    const tesla_insn *insn = tesla_insn_at(kernel, address);
    return insn && insn->line ? arena_printf(memory, "line %u", insn->line)
                              : arena_printf(memory, "%s+0x%x", kernel->facts.name, address);
}

static const char *spell(const void *chosen, uint32_t address, arena *memory)
{
    const tesla_insn *insn = tesla_insn_at(((const chosen_kernel *)chosen)->kernel, address);
    return insn ? tesla_spell(insn, memory) : "";
}

static void report(job *owner, void *chosen, diagnostic *diagnostics, size_t count)
{
    const chosen_kernel *self = chosen;
    tesla_report(owner, self->input, self->kernel, diagnostics, count);
}

bool tesla_check_block(const cubin_function *kernel, const uint32_t block[3],
                       uint32_t dynamic_bytes, GError **error)
{
    /* The registers are those of sm_12 and sm_13, which also run code for the earlier two. */
    enum { DEEPEST_BLOCK = 64, MOST_REGISTERS = 16384 };
    uint64_t threads = (uint64_t)block[0] * MAX(block[1], 1) * MAX(block[2], 1);
    if (threads > TESLA_MOST_THREADS || block[2] > DEEPEST_BLOCK)
        return fail(error, "a Tesla block has at most %d threads, and %d along z",
                    TESLA_MOST_THREADS, DEEPEST_BLOCK);
    if (threads * kernel->registers > MOST_REGISTERS)
        return fail(error, "a Tesla block has at most %d registers, and each thread takes %u",
                    MOST_REGISTERS, kernel->registers);
    return dynamic_bytes <= TESLA_SHARED_BYTES - TESLA_HEADER_BYTES ||
           fail(error, "a Tesla block has at most 16 KiB of shared memory");
}

static bool check_launch(const run_launch *launch, const cubin_function *kernel,
                         const ifl_launch *asked, GError **error)
{
    if (asked->on_gpu)
        return fail(error, "--device cuda runs PTX, and this is Tesla code");
    if (!tesla_check_block(kernel, launch->block, asked->shared_bytes, error))
        return false;
    /* The first toolkits put a prefix before the mangled name. */
    const char *mangled = strstr(kernel->name, "_Z");
    if (!run_check_types(&(run_signature){.name = kernel->name, .symbol = mangled}, asked, error))
        return false;
    return (MAX(launch->grid[0], launch->grid[1]) <= UINT16_MAX && launch->grid[2] == 1) ||
           fail(error, "a Tesla grid has two dimensions, each of at most %d blocks", UINT16_MAX);
}

static void run_kernel(job *owner, chosen_kernel chosen, const ifl_launch *asked, GError **error)
{
    tesla_machine machine;
    run_launch launch = {0};
    tesla_machine_init(&machine, chosen.kernel);
    run_launch_init(&launch, run_program_new(&machine.run));
    if (launch_set_shape(&launch, asked, chosen.kernel->facts.name, (const uint32_t[3]){0},
                         error) &&
        check_launch(&launch, &chosen.kernel->facts, asked, error) &&
        tesla_dispatch(&machine, &launch, asked, asked->shared_bytes, error))
        launch_execute(owner, &launch, asked, (code_view){&chosen, locate, spell, report}, error);
    run_launch_free(&launch);
}

bool tesla_run(job *owner, const tesla_input *input, const ifl_launch *asked)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < input->count; i++)
        g_ptr_array_add(names, (void *)input->kernels[i].facts.name);
    const char *name = launch_choose(owner, names, &error);
    for (size_t i = 0; i < input->count; i++)
        if (input->kernels[i].facts.name == name)
            run_kernel(owner, (chosen_kernel){input, &input->kernels[i]}, asked, &error);
    if (error)
        findings_add_failure(owner->found, input->unit.order, input->unit.path, error->message);
    return input->count;
}
