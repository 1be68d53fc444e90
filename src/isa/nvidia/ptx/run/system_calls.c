/* Calls of the functions that the driver supplies, and trap. */
#include "isa/nvidia/common/library.h"
#include "isa/nvidia/ptx/run/translate.h"

void ptx_run_trap(ptx_translation *self)
{
    nv_add_trap(ptx_emitter(self));
    if (ptx_is(self->insn, "trap"))
        ptx_run_exit(self);
}

static nv_address variable_at(ptx_translation *self, const ptx_value *symbol)
{
    return ptx_read_address(
        self, &(ptx_value){.kind = PTX_IS_ADDRESS, .count = 1, .parts = (ptx_value *)symbol},
        PTX_PARAM);
}

static run_value argument(ptx_translation *self, uint32_t index, const ptx_type *type)
{
    const ptx_value *list = &self->insn->operands[1],
                    *given = index < list->count ? &list->parts[index] : NULL;
    if (!given) {
        ptx_malformed(self, NULL, "this call has too few arguments");
        return run_constant(0);
    }
    return given->kind == PTX_IS_SYMBOL && given->space == PTX_LOCAL
               ? nv_load(ptx_emitter(self), (run_operation){.bytes = type->bits / 8U},
                         variable_at(self, given))
               : ptx_read(self, given, type);
}

static void write_result(ptx_translation *self, run_value result, const ptx_type *type)
{
    const ptx_value *results = self->insn[1].operands;
    if (results->count && results->parts->kind == PTX_IS_SYMBOL)
        nv_store(ptx_emitter(self), (run_operation){.bytes = type->bits / 8U},
                 variable_at(self, results->parts), result);
    else if (results->count)
        ptx_write(self, results->parts, result, type);
}

void ptx_run_library_call(ptx_translation *self)
{
    const char *name = self->insn->operands->written->name;
    const ptx_type *pointer = PTX_TYPE(b64), *word = PTX_TYPE(b32);
    nv_emitter out = ptx_emitter(self);
    if (strcmp(name, "vprintf") == 0)
        write_result(self,
                     nv_add_vprintf(out, argument(self, 0, pointer), argument(self, 1, pointer)),
                     word);
    else if (strcmp(name, "malloc") == 0)
        write_result(self, nv_add_malloc(out, argument(self, 0, pointer)), pointer);
    else if (strcmp(name, "__assertfail") == 0)
        nv_add_failed_assertion(out, argument(self, 0, pointer), argument(self, 1, pointer),
                                argument(self, 2, word));
    else if (strcmp(name, "free") == 0)
        nv_add_free(out, argument(self, 0, pointer));
    else
        ptx_lacking(self);
}
