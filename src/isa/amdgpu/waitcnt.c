#include "isa/amdgpu/waitcnt.h"

const amd_depctr_field amd_depctr_fields[AMD_DEPCTR_FIELDS] = {
    {"depctr_hold_cnt", 7, 1, FEATURE_DEPCTR_HOLD_COUNT, 0},
    {"depctr_sa_sdst", 0, 1, FEATURE_DEPCTR, C_SA_SDST_ZERO},
    {"depctr_va_vdst", 12, 4, FEATURE_DEPCTR, C_VA_VDST_ZERO},
    {"depctr_va_sdst", 9, 3, FEATURE_DEPCTR, C_VA_SDST_ZERO},
    {"depctr_va_ssrc", 8, 1, FEATURE_DEPCTR, 0},
    {"depctr_va_vcc", 1, 1, FEATURE_DEPCTR, C_VA_VCC_ZERO},
    {"depctr_vm_vsrc", 2, 3, FEATURE_DEPCTR, C_VM_VSRC_ZERO},
};

unsigned amd_depctr_count(uint32_t immediate, ir_class_set class_at_zero)
{
    const amd_depctr_field *field = amd_depctr_fields;
    while (field->class_at_zero != class_at_zero)
        field++;
    return bit_field(immediate, field->low, field->width);
}

unsigned amd_counter_maximum(unsigned isa, unsigned counter)
{
    return amd_isas[isa].counter_maxima[counter];
}

const char *amd_waitcnt_name(unsigned counter)
{
    static const char *const names[AMD_COUNTER_COUNT] = {"vmcnt", "vscnt", "lgkmcnt", "expcnt"};
    return names[counter];
}

const char *amd_counter_name(unsigned isa, unsigned counter)
{
    static const char *const split_names[AMD_COUNTER_COUNT] = {
        "loadcnt", "storecnt", "dscnt", "expcnt", "samplecnt", "bvhcnt", "kmcnt"};
    return amd_isa_has(isa, FEATURE_SPLIT_COUNTERS) ? split_names[counter]
                                                    : amd_waitcnt_name(counter);
}

unsigned amd_waitcnt_field(unsigned isa, uint32_t immediate, unsigned counter)
{
    uint32_t counts[AMD_COUNTER_COUNT] = {0};
    if (amd_isa_has(isa, FEATURE_CONTIGUOUS_VMCNT)) {
        counts[AMD_EXPORT_COUNTER] = immediate;
        counts[AMD_DS_COUNTER] = immediate >> 4;
        counts[AMD_LOAD_COUNTER] = immediate >> 10;
    } else {
        /* When vmcnt grew past four bits, the new ones went to the top. */
        counts[AMD_LOAD_COUNTER] = bit_field(immediate, 0, 4) | immediate >> 14 << 4;
        counts[AMD_EXPORT_COUNTER] = immediate >> 4;
        counts[AMD_DS_COUNTER] = immediate >> 8;
    }
    return counts[counter] & amd_counter_maximum(isa, counter);
}
