#include "isa/amdgpu/descriptor.h"

#include "diag/causes.h"

enum { WAVE32_PROPERTY = 10, DYNAMIC_STACK_PROPERTY = 11, FILE_SIZE = 256 };

amd_descriptor amd_descriptor_read(const uint8_t bytes[AMD_DESCRIPTOR_SIZE])
{
    enum { PRELOAD_LENGTH_BITS = 7, USER_SETTING_BITS = 7 };
    uint32_t properties = read_u16(bytes + AMD_AT_CODE_PROPERTIES);
    uint32_t preload = read_u16(bytes + AMD_AT_KERNARG_PRELOAD);
    return (amd_descriptor){
        .lds_bytes = read_u32(bytes + AMD_AT_GROUP_SEGMENT_SIZE),
        .scratch_bytes = read_u32(bytes + AMD_AT_PRIVATE_SEGMENT_SIZE),
        .argument_bytes = read_u32(bytes + AMD_AT_KERNARG_SIZE),
        .entry_offset = (int64_t)read_u64(bytes + AMD_AT_ENTRY_OFFSET),
        .rsrc3 = read_u32(bytes + AMD_AT_RSRC3),
        .rsrc1 = read_u32(bytes + AMD_AT_RSRC1),
        .rsrc2 = read_u32(bytes + AMD_AT_RSRC2),
        .user_settings = (uint8_t)bit_field(properties, 0, USER_SETTING_BITS),
        .preloaded_words = (uint16_t)bit_field(preload, 0, PRELOAD_LENGTH_BITS),
        .first_preloaded_word = (uint16_t)(preload >> PRELOAD_LENGTH_BITS),
        .has_dynamic_stack = bit_field(properties, DYNAMIC_STACK_PROPERTY, 1),
        .wave32 = bit_field(properties, WAVE32_PROPERTY, 1),
    };
}

amd_descriptor amd_descriptor_read_old(const uint8_t bytes[AMD_OLD_HEADER_SIZE])
{
    amd_descriptor descriptor = amd_descriptor_read(bytes);
    descriptor.rsrc3 = descriptor.preloaded_words = 0;
    descriptor.is_old = true;
    descriptor.scratch_bytes = read_u32(bytes + AMD_AT_OLD_PRIVATE_SEGMENT_SIZE);
    descriptor.lds_bytes = read_u32(bytes + AMD_AT_OLD_GROUP_SEGMENT_SIZE);
    descriptor.argument_bytes = read_u32(bytes + AMD_AT_OLD_KERNARG_SIZE);
    return descriptor;
}

amd_mode amd_descriptor_mode(const amd_descriptor *descriptor, amd_target target)
{
    unsigned isa = target.processor->isa;
    bool is_wave32 = amd_isa_has(isa, FEATURE_WAVE32) && descriptor->wave32;
    bool is_unordered =
        amd_isa_has(isa, FEATURE_MEM_ORDERED) && !amd_extract(descriptor->rsrc1, RSRC1_MEM_ORDERED);
    bool has_tg_split =
        amd_isa_has(isa, FEATURE_TG_SPLIT) && amd_extract(descriptor->rsrc3, RSRC3_TG_SPLIT);
    return (amd_mode){.target = target,
                      .wave_size = is_wave32 ? 32 : 64,
                      .samples_out_of_order = is_unordered,
                      .has_tg_split = has_tg_split};
}

uint32_t amd_shared_vgprs(const amd_descriptor *descriptor, amd_mode mode)
{
    bool can_share =
        mode.wave_size == 64 && amd_processor_has(mode.target.processor, FEATURE_SHARED_VGPRS);
    return can_share ? amd_extract(descriptor->rsrc3, RSRC3_SHARED_VGPR_COUNT) * 8 : 0;
}

const ir_operand *amd_shared_vgpr_in(const amd_descriptor *descriptor, amd_mode mode,
                                     const ir_insn *insn)
{
    uint32_t count = amd_shared_vgprs(descriptor, mode);
    uint32_t first = AMD_V0 + (amd_extract(descriptor->rsrc1, RSRC1_VGPRS) + 1) * 4;
    IR_EACH_OPERAND (operand, insn) {
        if (count && ir_overlaps(operand, first, count))
            return operand;
    }
    return NULL;
}

static uint32_t declared_within(uint64_t declared, uint32_t allocated)
{
    return declared ? (uint32_t)MIN(declared, allocated) : allocated;
}

/* Only .amdhsa_kernel has directives for the reserved SGPRs. Elsewhere one count covers them. */
static const char *sgpr_setting(const amd_descriptor *descriptor, const char *directives)
{
    bool has_directives = !descriptor->is_old && !descriptor->is_of_catalyst;
    return has_directives ? directives : amd_setting_name(descriptor, AMD_SETS_SGPRS);
}

static ir_allocation scalar_allocation(const amd_descriptor *descriptor, amd_target target,
                                       uint64_t declared)
{
    unsigned isa = target.processor->isa;
    uint32_t asked = (amd_extract(descriptor->rsrc1, RSRC1_SGPRS) + 1) * 8;
    uint32_t granule = amd_isas[isa].sgprs.granule;
    uint32_t allocated = (asked + granule - 1) / granule * granule;

    /* VCC, the XNACK mask and flat scratch stack down from the top, in that order. */
    bool has_flat_scratch = amd_isa_has(isa, FEATURE_FLAT_SCRATCH_AT_102);
    uint32_t size = has_flat_scratch ? AMD_FLAT_SCRATCH : AMD_XNACK_MASK;
    const char *cause = cause_name(CAUSE_RESERVED_SGPRS);

    return (ir_allocation){
        .size = size,
        .allocated = allocated,
        .declared = declared_within(declared, allocated),
        .noun = "SGPRs",
        .setting = amd_setting_name(descriptor, AMD_SETS_SGPRS),
        .declarer = "the metadata's .sgpr_count",
        .remedy =
            sgpr_setting(descriptor, ".amdhsa_next_free_sgpr and the .amdhsa_reserve settings"),
        .cause = cause_name(CAUSE_PAST_SGPRS),
        .reserved = {{.first = AMD_VCC,
                      .count = 2,
                      .takes = 2,
                      .name = "VCC",
                      .cause = cause,
                      .setting = sgpr_setting(descriptor,
                                              ".amdhsa_next_free_sgpr and .amdhsa_reserve_vcc")},
                     {.first = AMD_XNACK_MASK,
                      .count = 2,
                      .takes = 4,
                      .name = "VCC and the XNACK mask",
                      .cause = cause,
                      .setting = sgpr_setting(
                          descriptor, ".amdhsa_next_free_sgpr and .amdhsa_reserve_xnack_mask")},
                     {.first = AMD_FLAT_SCRATCH,
                      .count = 2,
                      .takes = has_flat_scratch ? 6 : 0,
                      .name = "VCC, the XNACK mask and flat scratch",
                      .cause = cause,
                      .setting = sgpr_setting(
                          descriptor, ".amdhsa_next_free_sgpr and .amdhsa_reserve_flat_scratch")}},
    };
}

void amd_descriptor_allocations(const amd_descriptor *descriptor,
                                const amd_kernel_metadata *metadata, amd_target target,
                                ir_allocation files[IR_MAX_ALLOCATIONS])
{
    static const amd_kernel_metadata unknown = {0};
    const char *const setting = amd_setting_name(descriptor, AMD_SETS_VGPRS);
    unsigned isa = target.processor->isa;
    bool unified = amd_isa_has(isa, FEATURE_UNIFIED_VGPR_FILE);
    amd_mode mode = amd_descriptor_mode(descriptor, target);
    uint32_t total = (amd_extract(descriptor->rsrc1, RSRC1_VGPRS) + 1) * amd_vgpr_granule(mode) +
                     amd_shared_vgprs(descriptor, mode);
    uint32_t vgprs =
        unified ? MIN(total, (amd_extract(descriptor->rsrc3, RSRC3_ACCUM_OFFSET) + 1) * 4) : total;
    uint32_t agprs = unified ? total - vgprs : total;
    metadata = metadata ? metadata : &unknown;

    /* VGPRs past the accumulation offset are the AGPRs by another name, which MIOpen relies on. */
    memset(files, 0, sizeof(ir_allocation) * IR_MAX_ALLOCATIONS);
    uint32_t declared = declared_within(metadata->vgprs, vgprs);
    const char *declarer = declared < vgprs ? "the metadata's .vgpr_count" : ".amdhsa_accum_offset";
    files[AMD_VGPR_FILE] = (ir_allocation){
        .first = AMD_V0,
        .size = FILE_SIZE,
        .allocated = total,
        .declared = declared,
        .noun = "VGPRs",
        .setting = setting,
        .declarer = declarer,
        .remedy = unified ? ".amdhsa_accum_offset and .amdhsa_next_free_vgpr" : setting,
        .cause = cause_name(CAUSE_PAST_VGPRS),
        .reserved = {{.first = AMD_A0,
                      .count = FILE_SIZE,
                      .takes = total - vgprs,
                      .name = "its AGPRs",
                      .setting = ".amdhsa_accum_offset",
                      .cause = cause_name(CAUSE_PAST_ACCUM_OFFSET)}}};

    if (amd_isa_has(isa, FEATURE_AGPRS))
        files[AMD_AGPR_FILE] = (ir_allocation){
            .first = AMD_A0,
            .size = FILE_SIZE,
            .allocated = agprs,
            .declared = declared_within(metadata->agprs, agprs),
            .noun = "AGPRs",
            .setting = unified ? ".amdhsa_next_free_vgpr less .amdhsa_accum_offset" : setting,
            .declarer = "the metadata's .agpr_count",
            .remedy = setting,
            .cause = cause_name(CAUSE_PAST_AGPRS)};

    if (amd_isa_has(isa, FEATURE_ALLOCATED_SGPRS))
        files[AMD_SGPR_FILE] = scalar_allocation(descriptor, target, metadata->sgprs);
}

void amd_descriptor_defined(const amd_descriptor *descriptor, unsigned isa,
                            uint64_t defined[SET_WORDS(AMD_REGISTER_COUNT)])
{
    uint32_t rsrc2 = descriptor->rsrc2;
    /* After the user SGPRs: three workgroup ids, group information, and the scratch offset. */
    uint32_t group_ids = amd_isa_has(isa, FEATURE_GROUP_IDS_IN_SGPRS)
                             ? (uint32_t)__builtin_popcount(amd_extract(rsrc2, RSRC2_TGID_EN))
                             : 0;
    uint32_t sgprs = amd_user_sgpr_count(descriptor, isa) + group_ids +
                     amd_extract(rsrc2, RSRC2_TG_SIZE_EN) + amd_extract(rsrc2, RSRC2_SCRATCH_EN);

    memset(defined, 0, sizeof(uint64_t) * SET_WORDS(AMD_REGISTER_COUNT));
    set_put_range(defined, 0, sgprs, true);
    set_put_range(defined, AMD_V0,
                  amd_isa_has(isa, FEATURE_PACKED_THREAD_IDS)
                      ? 1
                      : 1 + amd_extract(rsrc2, RSRC2_TIDIG_COMP_CNT),
                  true);
    /* The trap temporaries and EXEC; m0 has a rule of its own. */
    set_put_range(defined, AMD_TTMP0, AMD_SCC - AMD_TTMP0, true);
    if (amd_isa_has(isa, FEATURE_FLAT_SCRATCH_AT_102))
        set_put_range(defined, AMD_FLAT_SCRATCH, 4, true);
}
