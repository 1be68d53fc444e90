/* What dis and info say of SASS. */
#include "base/demangle.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/sass/print.h"

enum { LANES = 32 };

void sass_disassemble(job *owner, code_unit *base)
{
    sass_input *input = (sass_input *)base;
    const ifl_writer *writer = owner->context;
    g_autoptr(GString) out = g_string_new(NULL);
    sass_print(out, &input->machine, owner->options.annotates);
    writer->write(writer->context, out->str, out->len);
}

void sass_list_kernels(job *owner, code_unit *base)
{
    const sass_input *input = (const sass_input *)base;
    const cubin_function *symbol = &input->symbol;
    if (!symbol->is_kernel)
        return;
    arena memory = {0};
    job_list_kernel(owner,
                    &(ifl_kernel){.file = base->path,
                                  .name = symbol->name,
                                  .demangled = demangle(&memory, symbol->name),
                                  .target = arena_printf(&memory, "sm_%u", input->function.target),
                                  .wave_size = LANES,
                                  .vgprs = symbol->registers,
                                  .lds_bytes = symbol->shared_bytes,
                                  .argument_bytes = symbol->argument_bytes});
    arena_free(&memory);
}
