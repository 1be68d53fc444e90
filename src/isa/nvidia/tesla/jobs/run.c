/* Tesla code as the runtime launches it. */
#include "base/error.h"
#include "isa/nvidia/tesla/jobs/input.h"
#include "isa/nvidia/tesla/run/machine.h"

typedef struct {
    executable_kernel base;
    tesla_machine machine;
} prepared_kernel;

static const tesla_input *input_of(const executable *self)
{
    return (const tesla_input *)self->unit;
}

static void link_unit(job *owner, code_unit *const *units, size_t count, GPtrArray *executables)
{
    (void)owner;
    (void)count;
    executable *self = g_new(executable, 1);
    *self = (executable){.ops = &tesla_executable_ops, .unit = code_unit_ref(*units)};
    const tesla_input *input = input_of(self);
    for (const tesla_kernel *kernel = input->kernels; kernel < input->kernels + input->count;
         kernel++)
        *LIST_ADD(&self->memory, self->entries) =
            (executable_entry){.symbol = kernel->facts.name, .kind = ENTRY_KERNEL, .code = kernel};
    g_ptr_array_add(executables, self);
}

/* A cubin names each variable where a constant bank is to hold its address. */
static bool instantiate(const executable *self, executable_instance *instance, GError **error)
{
    enum { MOST_VARIABLE_BYTES = 1 << 28 };
    const cubin *module = input_of(self)->count ? input_of(self)->kernels->module : NULL;
    for (size_t i = 0; module && i < module->segments.count; i++) {
        const cubin_segment *segment = &module->segments.items[i];
        if (!segment->variable || tesla_find_variable(instance, segment->variable))
            continue;
        if (segment->variable_bytes > MOST_VARIABLE_BYTES)
            return fail(error, "the variable %s is larger than 256 MiB", segment->variable);
        run_region pattern = {.name = segment->variable, .size = segment->variable_bytes};
        const run_region *region = instance_allocate(instance, pattern, false, error);
        if (!region)
            return false;
        *LIST_ADD(&instance->memory, instance->variables) =
            (executable_variable){.symbol = region->name,
                                  .address = region->base,
                                  .size = region->size,
                                  .bytes = region->bytes};
    }
    return true;
}

static executable_kernel *prepare(job *owner, const executable *code, const kernel_variant *variant)
{
    (void)owner;
    (void)code;
    const tesla_kernel *kernel = variant->entry->code;
    prepared_kernel *self = g_new0(prepared_kernel, 1);
    tesla_machine_init(&self->machine, kernel, false);
    self->base.program = run_program_new(&self->machine.run);
    /* The first toolkits put a prefix before the mangled name. */
    self->base.signature =
        (run_signature){.name = kernel->facts.name, .symbol = strstr(kernel->facts.name, "_Z")};
    return &self->base;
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

static bool dispatch(kernel_launch *launch, GError **error)
{
    const tesla_kernel *kernel = launch->kernel->variant.entry->code;
    const uint32_t *grid = launch->run.grid;
    if (launch->asked->on_gpu)
        return fail(error, "--device cuda runs PTX, and this is Tesla code");
    if (!tesla_check_block(&kernel->facts, launch->run.block, launch->dynamic_shared_bytes, error))
        return false;
    if (MAX(grid[0], grid[1]) > UINT16_MAX || grid[2] != 1)
        return fail(error, "a Tesla grid has two dimensions, each of at most %d blocks",
                    UINT16_MAX);
    return tesla_dispatch(launch, error);
}

static const char *locate(const executable_kernel *prepared, uint32_t address, arena *memory)
{
    const tesla_kernel *kernel = prepared->variant.entry->code;
    const tesla_insn *insn = tesla_insn_at(kernel, address);
    return insn && insn->line ? arena_printf(memory, "line %u", insn->line)
                              : arena_printf(memory, "%s+0x%x", kernel->facts.name, address);
}

static const char *spell(const executable_kernel *prepared, uint32_t address, arena *memory)
{
    const tesla_insn *insn = tesla_insn_at(prepared->variant.entry->code, address);
    return insn ? tesla_spell(insn, memory) : "";
}

static void report(job *owner, const executable_kernel *prepared, diagnostic *diagnostics,
                   size_t count)
{
    tesla_report(owner, input_of(prepared->executable), prepared->variant.entry->code, diagnostics,
                 count);
}

const executable_ops tesla_executable_ops = {
    .link = link_unit,
    .instantiate = instantiate,
    .prepare = prepare,
    .dispatch = dispatch,
    .locate = locate,
    .spell = spell,
    .report = report,
};
