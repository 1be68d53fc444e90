/* What dis and info say of Tesla kernels. */
#include "base/demangle.h"
#include "driver/tesla/input.h"

void tesla_disassemble(job *owner, const tesla_input *input)
{
    const ifl_writer *writer = owner->context;
    for (size_t i = 0; i < input->count; i++) {
        g_autoptr(GString) out = g_string_new(i ? "\n" : "");
        tesla_print(out, &input->kernels[i], owner->options.annotates);
        writer->write(writer->context, out->str, out->len);
    }
}

/* Where the file does not say, the arguments reach as far as the code reads them. */
static uint32_t argument_bytes(const tesla_kernel *kernel)
{
    uint32_t read_end = TESLA_HEADER_BYTES, first_stored = TESLA_ARGUMENTS_END;
    for (const tesla_insn *insn = kernel->insns.items;
         insn < kernel->insns.items + kernel->insns.count; insn++)
        if (insn->result.kind == TESLA_SHARED && insn->result.value >= TESLA_HEADER_BYTES)
            first_stored = MIN(first_stored, insn->result.value);
    for (size_t i = 0; i < kernel->insns.count; i++) {
        tesla_operand source = kernel->insns.items[i].sources[0];
        if (source.kind == TESLA_SHARED && !source.index && source.value < first_stored)
            read_end = MAX(read_end, source.value + tesla_types[source.type].bytes);
    }
    return kernel->facts.argument_bytes ? kernel->facts.argument_bytes
                                        : read_end - TESLA_HEADER_BYTES;
}

void tesla_list_kernels(job *owner, const tesla_input *input)
{
    for (const tesla_kernel *kernel = input->kernels; kernel < input->kernels + input->count;
         kernel++) {
        const cubin_function *facts = &kernel->facts;
        job_list_kernel(
            owner, &(ifl_kernel){input->path, facts->name, demangle(input->memory, facts->name),
                                 arena_printf(input->memory, "sm_%u", kernel->module->target),
                                 TESLA_LANES, facts->registers, .lds_bytes = facts->shared_bytes,
                                 facts->local_bytes, argument_bytes(kernel)});
    }
}
