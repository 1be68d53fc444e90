#include "isa/nvidia/ptx/run/matrices.h"

#include "emu/lanes/numbers.h"

nv_shape ptx_shape_of(ptx_translation *self)
{
    for (size_t i = 0; i < self->opcode->modifiers.count; i++) {
        char *at = (char *)self->opcode->modifiers.items[i];
        unsigned sizes[3] = {0};
        for (size_t axis = 0; axis < 3 && *at == "mnk"[axis] && g_ascii_isdigit(at[1]); axis++)
            sizes[axis] = (unsigned)strtoul(at + 1, &at, 10);
        if (sizes[1] && !*at && HAS(self, self->opcode->modifiers.items[i]))
            return (nv_shape){.rows = sizes[0], .columns = sizes[1], .depth = sizes[2]};
    }
    return (nv_shape){0};
}

bool ptx_set_element(ptx_translation *self, run_matrix *matrix, const ptx_type *type)
{
    static const struct {
        const char *name;
        uint8_t element, bits, small_format;
    } kinds[] = {{"f16", RUN_F16, 16},
                 {"bf16", RUN_BF16, 16},
                 {"tf32", RUN_TF32, 32},
                 {"f32", RUN_F32, 32},
                 {"f64", RUN_F64, 64},
                 {"e4m3", RUN_SMALL, 8, SMALL_E4M3},
                 {"e5m2", RUN_SMALL, 8, SMALL_E5M2},
                 {"s32", RUN_SIGNED, 32},
                 {"s8", RUN_SIGNED, 8},
                 {"u8", RUN_UNSIGNED, 8},
                 {"s4", RUN_SIGNED, 4},
                 {"u4", RUN_UNSIGNED, 4},
                 {"b1", RUN_UNSIGNED, 1}};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].name, type->name) == 0) {
            *matrix = (run_matrix){.element = kinds[i].element,
                                   .bits = kinds[i].bits,
                                   .small_format = kinds[i].small_format,
                                   .lane_and = NV_LANES - 1};
            return true;
        }
    }
    ptx_lacking(self);
    return false;
}
