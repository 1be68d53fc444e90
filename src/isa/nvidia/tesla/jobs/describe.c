/* What dis and info say of Tesla kernels. */
#include "base/demangle.h"
#include "isa/nvidia/tesla/jobs/input.h"

void tesla_disassemble(job *owner, code_unit *base)
{
    const tesla_input *input = (const tesla_input *)base;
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
    uint32_t read_end = TESLA_HEADER_BYTES, bound = tesla_arguments_end(kernel);
    TESLA_EACH_INSN (insn, kernel) {
        tesla_operand source = insn->sources[0];
        if (source.kind == TESLA_SHARED && !source.index && source.value < bound)
            read_end = MAX(read_end, source.value + tesla_types[source.type].bytes);
    }
    return kernel->facts.argument_bytes ? kernel->facts.argument_bytes
                                        : read_end - TESLA_HEADER_BYTES;
}

void tesla_list_kernels(job *owner, code_unit *base)
{
    const tesla_input *input = (const tesla_input *)base;
    arena memory = {0};
    for (const tesla_kernel *kernel = input->kernels; kernel < input->kernels + input->count;
         kernel++) {
        const cubin_function *facts = &kernel->facts;
        job_list_kernel(
            owner, &(ifl_kernel){input->unit.path, facts->name, demangle(&memory, facts->name),
                                 arena_printf(&memory, "sm_%u", kernel->module->target),
                                 TESLA_LANES, facts->registers, .lds_bytes = facts->shared_bytes,
                                 facts->local_bytes, argument_bytes(kernel)});
    }
    arena_free(&memory);
}
