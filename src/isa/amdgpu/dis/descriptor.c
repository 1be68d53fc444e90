#include "isa/amdgpu/dis/dis.h"

#define ALL ISAS(600, 1200)
#define RDNA ISAS(1010, 1200)
/* These set up flat scratch themselves. */
#define ARCHITECTED (ISAS(942, 950) | ISAS(1100, 1200))

enum { RSRC3 = 44 * 8, RSRC1 = 48 * 8, RSRC2 = 52 * 8, PROPERTIES = 56 * 8, ENTRY_OFFSET = 16 };

static const struct {
    const char *name;
    uint16_t low, width;
    uint32_t isas;
    bool is_zero_by_default;
} fields[] = {
    {"group_segment_fixed_size", 0, 32, ALL},
    {"private_segment_fixed_size", 32, 32, ALL},
    {"kernarg_size", 64, 32, ALL},
    {"user_sgpr_count", RSRC2 + 1, 5, ALL},
    {"user_sgpr_private_segment_buffer", PROPERTIES, 1, ALL & ~ARCHITECTED, true},
    {"user_sgpr_dispatch_ptr", PROPERTIES + 1, 1, ALL, true},
    {"user_sgpr_queue_ptr", PROPERTIES + 2, 1, ALL, true},
    {"user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, ALL, true},
    {"user_sgpr_dispatch_id", PROPERTIES + 4, 1, ALL, true},
    {"user_sgpr_flat_scratch_init", PROPERTIES + 5, 1, ALL & ~ARCHITECTED, true},
    {"user_sgpr_private_segment_size", PROPERTIES + 6, 1, ALL, true},
    {"user_sgpr_kernarg_preload_length", PROPERTIES + 16, 7, ISAS(90A, 950), true},
    {"user_sgpr_kernarg_preload_offset", PROPERTIES + 23, 9, ISAS(90A, 950), true},
    {"wavefront_size32", PROPERTIES + 10, 1, RDNA},
    {"uses_dynamic_stack", PROPERTIES + 11, 1, ALL, true},
    {"system_sgpr_private_segment_wavefront_offset", RSRC2, 1, ALL & ~ARCHITECTED, true},
    {"enable_private_segment", RSRC2, 1, ARCHITECTED, true},
    {"system_sgpr_workgroup_id_x", RSRC2 + 7, 1, ALL},
    {"system_sgpr_workgroup_id_y", RSRC2 + 8, 1, ALL, true},
    {"system_sgpr_workgroup_id_z", RSRC2 + 9, 1, ALL, true},
    {"system_sgpr_workgroup_info", RSRC2 + 10, 1, ALL, true},
    {"system_vgpr_workitem_id", RSRC2 + 11, 2, ALL, true},
    {"float_round_mode_32", RSRC1 + 12, 2, ALL, true},
    {"float_round_mode_16_64", RSRC1 + 14, 2, ALL, true},
    {"float_denorm_mode_32", RSRC1 + 16, 2, ALL},
    {"float_denorm_mode_16_64", RSRC1 + 18, 2, ALL},
    {"dx10_clamp", RSRC1 + 21, 1, ALL & ~ISA(1200)},
    {"ieee_mode", RSRC1 + 23, 1, ALL & ~ISA(1200)},
    {"round_robin_scheduling", RSRC1 + 21, 1, ISA(1200), true},
    {"fp16_overflow", RSRC1 + 26, 1, ISAS(900, 1200), true},
    {"workgroup_processor_mode", RSRC1 + 29, 1, RDNA},
    {"memory_ordered", RSRC1 + 30, 1, RDNA},
    {"forward_progress", RSRC1 + 31, 1, RDNA},
    {"tg_split", RSRC3 + 16, 1, ISAS(90A, 950), true},
    {"shared_vgpr_count", RSRC3, 4, RDNA & ~ISA(1200), true},
    {"inst_pref_size", RSRC3 + 4, 6, ISAS(1100, 1200) & ~ISA(1200), true},
    {"inst_pref_size", RSRC3 + 4, 8, ISA(1200), true},
    {"exception_fp_ieee_invalid_op", RSRC2 + 24, 1, ALL, true},
    {"exception_fp_denorm_src", RSRC2 + 25, 1, ALL, true},
    {"exception_fp_ieee_div_zero", RSRC2 + 26, 1, ALL, true},
    {"exception_fp_ieee_overflow", RSRC2 + 27, 1, ALL, true},
    {"exception_fp_ieee_underflow", RSRC2 + 28, 1, ALL, true},
    {"exception_fp_ieee_inexact", RSRC2 + 29, 1, ALL, true},
    {"exception_int_div_zero", RSRC2 + 30, 1, ALL, true},
};

/* Clears the field, so that what is left at the end is what no directive gives. */
static uint32_t take(uint32_t *words, unsigned low, unsigned width)
{
    uint32_t value = bit_field(words[low / 32], low % 32, width);
    words[low / 32] ^= value << low % 32;
    return value;
}

/* The assembler adds VCC and its kin to the count of SGPRs, and writes none from gfx10 on. */
static bool print_counts(GString *out, const amd_routine *kernel, uint32_t *words)
{
    const amd_processor *processor = kernel->mode.target.processor;
    unsigned isa = processor->isa, extra = isa <= ISA_700 ? 4 : 6,
             most = isa <= ISA_700 ? 100 : 102;
    bool is_unified = amd_isa_in(isa, ISAS(90A, 950));
    uint32_t vgprs =
                 (take(words, RSRC1, 6) + 1) * (is_unified || kernel->mode.wave_size == 32 ? 8 : 4),
             sgprs = isa >= ISA_1010 ? AMD_VCC : (take(words, RSRC1 + 6, 4) + 1) * 8 - extra,
             offset = is_unified ? (take(words, RSRC3, 6) + 1) * 4 : 0;
    g_string_append_printf(out, "    .amdhsa_next_free_vgpr %u\n    .amdhsa_next_free_sgpr %u\n",
                           vgprs, isa >= ISA_1010 ? sgprs : MIN(sgprs, most));
    if (is_unified)
        g_string_append_printf(out, "    .amdhsa_accum_offset %u\n", offset);
    bool has_fixed_count =
        g_str_equal(processor->name, "gfx802") || g_str_equal(processor->name, "gfx805");
    return offset <= vgprs && (isa >= ISA_1010 || sgprs < most + 8) &&
           (!has_fixed_count || sgprs + extra == 96);
}

bool dis_print_descriptor(dis_context *self, const amd_routine *kernel, const uint8_t *bytes)
{
    uint32_t words[AMD_DESCRIPTOR_SIZE / 4];
    size_t start = self->out->len;
    memcpy(words, bytes, sizeof words);
    memset(words + ENTRY_OFFSET / 4, 0, sizeof(uint64_t));
    g_string_append_printf(self->out, ".amdhsa_kernel %s\n", dis_name(self, kernel->name));
    bool is_exact = print_counts(self->out, kernel, words);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!amd_isa_in(kernel->mode.target.processor->isa, fields[i].isas))
            continue;
        uint32_t value = take(words, fields[i].low, fields[i].width);
        if (value || !fields[i].is_zero_by_default)
            g_string_append_printf(self->out, "    .amdhsa_%s %u\n", fields[i].name, value);
    }
    g_string_append(self->out, ".end_amdhsa_kernel\n");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        is_exact &= !words[i];
    g_string_truncate(self->out, is_exact ? self->out->len : start);
    return is_exact;
}
