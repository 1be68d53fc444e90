/* What dis and info say of SASS. */
#include "base/demangle.h"
#include "isa/nvidia/sass/jobs/input.h"
#include "isa/nvidia/sass/print.h"

enum { LANES = 32 };

void sass_disassemble(job *owner, sass_input *input)
{
    const ifl_writer *writer = owner->context;
    g_autoptr(GString) out = g_string_new(NULL);
    sass_print(out, &input->machine, owner->options.annotates);
    writer->write(writer->context, out->str, out->len);
}

static void list_function(job *owner, const char *path, unsigned target,
                          const cubin_function *function)
{
    arena memory = {0};
    job_list_kernel(owner, &(ifl_kernel){path, function->name, demangle(&memory, function->name),
                                         arena_printf(&memory, "sm_%u", target), LANES,
                                         function->registers, .lds_bytes = function->shared_bytes,
                                         .argument_bytes = function->argument_bytes});
    arena_free(&memory);
}

void sass_list_cubin(job *owner, const char *path, const cubin *loaded)
{
    for (size_t i = 0; i < loaded->functions.count; i++)
        if (loaded->functions.items[i].is_kernel &&
            job_selects_name(owner, loaded->functions.items[i].name))
            list_function(owner, path, loaded->target, &loaded->functions.items[i]);
}

void sass_list_kernel(job *owner, sass_input *input)
{
    const sass_function *function = input->machine.function;
    list_function(owner, input->path, function->target, &(cubin_function){function->name});
}
