#include "isa/amdgpu/waitcnt.h"

const amd_depctr_field amd_depctr_fields[AMD_DEPCTR_FIELDS] = {
    {"depctr_hold_cnt", 7, 1, ISAS(1030, 1200), 0},
    {"depctr_sa_sdst", 0, 1, ISAS(1010, 1200), C_SA_SDST_ZERO},
    {"depctr_va_vdst", 12, 4, ISAS(1010, 1200), C_VA_VDST_ZERO},
    {"depctr_va_sdst", 9, 3, ISAS(1010, 1200), C_VA_SDST_ZERO},
    {"depctr_va_ssrc", 8, 1, ISAS(1010, 1200), 0},
    {"depctr_va_vcc", 1, 1, ISAS(1010, 1200), C_VA_VCC_ZERO},
    {"depctr_vm_vsrc", 2, 3, ISAS(1010, 1200), C_VM_VSRC_ZERO},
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
    static const uint8_t maxima[][AMD_COUNTER_COUNT] = {
        {15, 0, 15, 7},             /* gfx6 to gfx8 */
        {63, 0, 15, 7},             /* gfx9 */
        {63, 63, 63, 7},            /* gfx10 and gfx11 */
        {63, 63, 63, 7, 63, 7, 31}, /* gfx12 */
    };
    return maxima[(isa >= ISA_900) + (isa >= ISA_1010) + (isa >= ISA_1200)][counter];
}

const char *amd_counter_name(unsigned isa, unsigned counter)
{
    static const char *const names[][AMD_COUNTER_COUNT] = {
        {"vmcnt", "vscnt", "lgkmcnt", "expcnt"},
        {"loadcnt", "storecnt", "dscnt", "expcnt", "samplecnt", "bvhcnt", "kmcnt"},
    };
    return names[isa >= ISA_1200][counter];
}

unsigned amd_waitcnt_field(unsigned isa, uint32_t immediate, unsigned counter)
{
    bool moved = isa >= ISA_1100;
    uint32_t bits = counter == AMD_EXPORT_COUNTER ? immediate >> (moved ? 0 : 4)
                    : counter == AMD_DS_COUNTER   ? immediate >> (moved ? 4 : 8)
                    : moved                       ? immediate >> 10
                                                  : (immediate & 15) | immediate >> 14 << 4;
    return bits & amd_counter_maximum(isa, counter);
}
