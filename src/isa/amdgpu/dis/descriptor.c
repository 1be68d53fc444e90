#include "isa/amdgpu/dis/dis.h"

/* In bits from the start of the descriptor. */
enum {
    RSRC3 = AMD_AT_RSRC3 * 8,
    RSRC1 = AMD_AT_RSRC1 * 8,
    RSRC2 = AMD_AT_RSRC2 * 8,
    PROPERTIES = AMD_AT_CODE_PROPERTIES * 8,
};

static const struct {
    const char *name;
    uint16_t low, width;
    bool is_zero_by_default;
    amd_feature needs, unless;
} fields[] = {
    {"group_segment_fixed_size", 0, 32},
    {"private_segment_fixed_size", 32, 32},
    {"kernarg_size", 64, 32},
    {"user_sgpr_count", RSRC2 + 1, 5},
    {"user_sgpr_private_segment_buffer", PROPERTIES, 1, true,
     .unless = FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"user_sgpr_dispatch_ptr", PROPERTIES + 1, 1, true},
    {"user_sgpr_queue_ptr", PROPERTIES + 2, 1, true},
    {"user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, true},
    {"user_sgpr_dispatch_id", PROPERTIES + 4, 1, true},
    {"user_sgpr_flat_scratch_init", PROPERTIES + 5, 1, true,
     .unless = FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"user_sgpr_private_segment_size", PROPERTIES + 6, 1, true},
    {"user_sgpr_kernarg_preload_length", PROPERTIES + 16, 7, true,
     .needs = FEATURE_KERNARG_PRELOAD},
    {"user_sgpr_kernarg_preload_offset", PROPERTIES + 23, 9, true,
     .needs = FEATURE_KERNARG_PRELOAD},
    {"wavefront_size32", PROPERTIES + 10, 1, .needs = FEATURE_WAVE32},
    {"uses_dynamic_stack", PROPERTIES + 11, 1, true},
    {"system_sgpr_private_segment_wavefront_offset", RSRC2, 1, true,
     .unless = FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"enable_private_segment", RSRC2, 1, true, .needs = FEATURE_ARCHITECTED_FLAT_SCRATCH},
    {"system_sgpr_workgroup_id_x", RSRC2 + 7, 1},
    {"system_sgpr_workgroup_id_y", RSRC2 + 8, 1, true},
    {"system_sgpr_workgroup_id_z", RSRC2 + 9, 1, true},
    {"system_sgpr_workgroup_info", RSRC2 + 10, 1, true},
    {"system_vgpr_workitem_id", RSRC2 + 11, 2, true},
    {"float_round_mode_32", RSRC1 + 12, 2, true},
    {"float_round_mode_16_64", RSRC1 + 14, 2, true},
    {"float_denorm_mode_32", RSRC1 + 16, 2},
    {"float_denorm_mode_16_64", RSRC1 + 18, 2},
    {"dx10_clamp", RSRC1 + 21, 1, .needs = FEATURE_IEEE_MODE},
    {"ieee_mode", RSRC1 + 23, 1, .needs = FEATURE_IEEE_MODE},
    {"round_robin_scheduling", RSRC1 + 21, 1, true, .needs = FEATURE_ROUND_ROBIN},
    {"fp16_overflow", RSRC1 + 26, 1, true, .needs = FEATURE_FP16_OVERFLOW},
    {"workgroup_processor_mode", RSRC1 + 29, 1, .needs = FEATURE_WGP_MODE},
    {"memory_ordered", RSRC1 + 30, 1, .needs = FEATURE_MEM_ORDERED},
    {"forward_progress", RSRC1 + 31, 1, .needs = FEATURE_FORWARD_PROGRESS},
    {"tg_split", RSRC3 + 16, 1, true, .needs = FEATURE_TG_SPLIT},
    {"shared_vgpr_count", RSRC3, 4, true, .needs = FEATURE_SHARED_VGPRS},
    {"inst_pref_size", RSRC3 + 4, 6, true, .needs = FEATURE_SHORT_PREFETCH_SIZE},
    {"inst_pref_size", RSRC3 + 4, 8, true, .needs = FEATURE_LONG_PREFETCH_SIZE},
    {"exception_fp_ieee_invalid_op", RSRC2 + 24, 1, true},
    {"exception_fp_denorm_src", RSRC2 + 25, 1, true},
    {"exception_fp_ieee_div_zero", RSRC2 + 26, 1, true},
    {"exception_fp_ieee_overflow", RSRC2 + 27, 1, true},
    {"exception_fp_ieee_underflow", RSRC2 + 28, 1, true},
    {"exception_fp_ieee_inexact", RSRC2 + 29, 1, true},
    {"exception_int_div_zero", RSRC2 + 30, 1, true},
};

/* Clears the field, so that what is left at the end is what no directive gives. */
static uint32_t take(uint32_t *words, unsigned low, unsigned width)
{
    uint32_t value = bit_field(words[low / 32], low % 32, width);
    words[low / 32] ^= value << low % 32;
    return value;
}

/* The assembler adds the reserved SGPRs to the count. Tells whether it can give this one. */
static bool print_sgpr_count(GString *out, const amd_processor *processor, uint32_t *words)
{
    enum { COUNT_STEP = 8, COUNT_FOR_INIT_BUG = 96 };
    const amd_isa *isa = &amd_isas[processor->isa];
    if (!amd_processor_has(processor, FEATURE_ALLOCATED_SGPRS)) {
        g_string_append_printf(out, "    .amdhsa_next_free_sgpr %u\n", isa->sgprs.most);
        return true;
    }

    uint32_t total = (take(words, RSRC1 + RSRC1_SGPRS.low, RSRC1_SGPRS.width) + 1) * COUNT_STEP;
    uint32_t sgprs = total - isa->sgprs.reserved;
    g_string_append_printf(out, "    .amdhsa_next_free_sgpr %u\n", MIN(sgprs, isa->sgprs.most));
    if (amd_processor_has(processor, FEATURE_SGPR_INIT_BUG))
        return total == COUNT_FOR_INIT_BUG;
    return sgprs < isa->sgprs.most + (uint32_t)COUNT_STEP;
}

/* Tells whether the directives give the same counts back. */
static bool print_counts(GString *out, const amd_routine *kernel, uint32_t *words)
{
    const amd_processor *processor = kernel->mode.target.processor;
    uint32_t vgprs = (take(words, RSRC1 + RSRC1_VGPRS.low, RSRC1_VGPRS.width) + 1) *
                     amd_vgpr_granule(kernel->mode);
    g_string_append_printf(out, "    .amdhsa_next_free_vgpr %u\n", vgprs);
    bool is_exact = print_sgpr_count(out, processor, words);
    if (!amd_processor_has(processor, FEATURE_UNIFIED_VGPR_FILE))
        return is_exact;

    uint32_t offset =
        (take(words, RSRC3 + RSRC3_ACCUM_OFFSET.low, RSRC3_ACCUM_OFFSET.width) + 1) * 4;
    g_string_append_printf(out, "    .amdhsa_accum_offset %u\n", offset);
    return is_exact && offset <= vgprs;
}

bool dis_print_descriptor(dis_context *self, const amd_routine *kernel, const uint8_t *bytes)
{
    uint32_t words[AMD_DESCRIPTOR_SIZE / 4];
    size_t start = self->out->len;
    memcpy(words, bytes, sizeof words);
    memset(words + AMD_AT_ENTRY_OFFSET / 4, 0, sizeof(uint64_t));
    g_string_append_printf(self->out, ".amdhsa_kernel %s\n", dis_name(self, kernel->name));
    bool is_exact = print_counts(self->out, kernel, words);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        unsigned isa = kernel->mode.target.processor->isa;
        if (!amd_isa_has(isa, fields[i].needs) ||
            (fields[i].unless && amd_isa_has(isa, fields[i].unless)))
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
