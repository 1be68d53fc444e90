/*
 * A size stands in both the descriptor and the metadata. Registers are allocated by the descriptor
 * alone. LDS and scratch are allocated by the dispatch packet, which HIP and OpenCL fill in from
 * the metadata, and HSA programs from the descriptor.
 */
#include "isa/amdgpu/jobs/settings.h"

#include "diag/causes.h"
#include "isa/amdgpu/catalyst/catalyst.h"
#include "isa/amdgpu/jobs/dry.h"
#include "isa/amdgpu/modes.h"

#include <inttypes.h>

diagnostic *amd_report_setting(checker *check, rule_id rule, ifl_severity severity,
                               const char *message)
{
    const ir_insn *entry = &check->function->insns[check->function->blocks->first];
    return check_report(check, rule, severity, entry, NULL, "the kernel starts here", message);
}

#define SET_LDS "set them together, with `inflight info --set lds=BYTES`"
#define EITHER_MAY_BE_MEANT "only the author knows which of the two numbers is meant"

static void check_catalyst_lds(checker *check, const amd_routine *kernel)
{
    const amd_catalyst *notes = kernel->catalyst;
    uint64_t bytes = kernel->metadata->lds_bytes, granule = cal_lds_granule(kernel->mode.target),
             allocated = bit_field(kernel->descriptor.rsrc2, CAL_LDS_LOW, CAL_LDS_WIDTH) * granule;
    bool agrees = (bytes + granule - 1) / granule * granule == allocated &&
                  (notes->has_lds_argument
                       ? notes->static_lds <= bytes
                       : !cal_find_text(&notes->kernel, CAL_STATIC_LDS).size ||
                             (notes->static_lds + granule - 1) / granule * granule == allocated);
    if (agrees)
        return;
    diagnostic *diag = amd_report_setting(
        check, RULE_SHARED_DISAGREES, IFL_WARNING,
        check_text(check,
                   "the LDS size is %" PRIu64 " bytes in note 0x80000082, %" PRIu64
                   " in COMPUTE_PGM_RSRC2 and %u in the metadata's hwlocal",
                   bytes, allocated, notes->static_lds));
    diag->cause = cause_name(CAUSE_LDS_IN_CATALYST);
    diag->fix = SET_LDS;
}

/* Memory that a launch allocates. */
typedef struct {
    rule_id rule;
    const char *noun, *key; /* the key is the metadata's */
    amd_setting setting;
    edit_setting_kind edited;
    cause_id short_in_metadata, short_in_descriptor;
    const char *fix_of_binary;
} segment;

static const segment lds_segment = {.rule = RULE_SHARED_DISAGREES,
                                    .noun = "LDS",
                                    .key = ".group_segment_fixed_size",
                                    .setting = AMD_SETS_LDS,
                                    .edited = EDIT_SETS_SHARED_BYTES,
                                    .short_in_metadata = CAUSE_LDS_SHORT_IN_METADATA,
                                    .short_in_descriptor = CAUSE_LDS_SHORT_IN_DESCRIPTOR,
                                    .fix_of_binary = SET_LDS};

static const segment scratch_segment = {.rule = RULE_SCRATCH_DISAGREES,
                                        .noun = "scratch",
                                        .key = ".private_segment_fixed_size",
                                        .setting = AMD_SETS_SCRATCH,
                                        .edited = EDIT_SETS_SCRATCH_BYTES,
                                        .short_in_metadata = CAUSE_SCRATCH_SHORT_IN_METADATA,
                                        .short_in_descriptor = CAUSE_SCRATCH_SHORT_IN_DESCRIPTOR};

/* Gives NULL if the two agree. */
static diagnostic *check_segment(checker *check, const amd_input *loaded, const amd_routine *kernel,
                                 const segment *kind, uint32_t in_descriptor, uint64_t in_metadata)
{
    if (in_descriptor == in_metadata)
        return NULL;
    bool is_short_in_metadata = in_metadata < in_descriptor;
    diagnostic *diag = amd_report_setting(
        check, kind->rule, IFL_WARNING,
        check_text(check,
                   "the %s size is %u bytes in the descriptor's %s and %" PRIu64
                   " in the metadata's %s; a launch through %s gets the smaller",
                   kind->noun, in_descriptor, amd_setting_name(&kernel->descriptor, kind->setting),
                   in_metadata, kind->key, is_short_in_metadata ? "HIP or OpenCL" : "HSA"));
    diag->cause =
        cause_name(is_short_in_metadata ? kind->short_in_metadata : kind->short_in_descriptor);
    uint64_t larger = MAX(in_descriptor, in_metadata);
    diag->edit = edit_setting(kind->edited, (uint32_t)MIN(larger, UINT32_MAX));
    diag->fix = !loaded->source && kind->fix_of_binary ? kind->fix_of_binary
                                                       : "give both the size that the code needs";
    return diag;
}

/* Most of hipBLASLt's custom kernels give two sizes, and stay within the smaller. */
static void check_lds(checker *check, const amd_input *loaded, const amd_routine *kernel,
                      uint32_t reach)
{
    uint32_t in_descriptor = kernel->descriptor.lds_bytes;
    uint64_t in_metadata = kernel->metadata->lds_bytes, smaller = MIN(in_descriptor, in_metadata);
    diagnostic *diag =
        check_segment(check, loaded, kernel, &lds_segment, in_descriptor, in_metadata);
    if (!diag)
        return;
    const char *use = "the code was not seen to use more";
    if (reach > smaller) {
        use = check_text(check, "the code uses %u", reach);
    } else if (!smaller && dry_first_access(check->function)) {
        use = "the code uses LDS";
    } else {
        diag->severity = IFL_NOTE;
        diag->for_everyone = true;
    }
    diag->at.message = check_text(check, "%s, and %s", diag->at.message, use);
}

/* A descriptor may leave this size at 0, which says nothing. */
static void check_argument_size(checker *check, const amd_routine *kernel)
{
    uint32_t in_descriptor = kernel->descriptor.argument_bytes;
    uint64_t in_metadata = kernel->metadata->argument_bytes;
    if (!in_descriptor || in_descriptor == in_metadata || !check->pedantic)
        return;
    diagnostic *diag = amd_report_setting(
        check, RULE_ARGUMENTS_DISAGREE, IFL_NOTE,
        check_text(check,
                   "the arguments take %u bytes by the descriptor's %s, and %" PRIu64
                   " by the metadata's .kernarg_segment_size",
                   in_descriptor, amd_setting_name(&kernel->descriptor, AMD_SETS_ARGUMENTS),
                   in_metadata));
    /* The host's code is written to the metadata's size, so only the descriptor's can be raised. */
    diag->edit = in_metadata > in_descriptor ? edit_setting(EDIT_SETS_ARGUMENT_BYTES,
                                                            (uint32_t)MIN(in_metadata, UINT32_MAX))
                                             : edit_decline(EITHER_MAY_BE_MEANT);
    diag->fix = "give both the same value";
}

/* ROCm only reports the metadata's counts. Catalyst's driver has no others to go by. */
static void check_count(checker *check, const amd_input *loaded, const amd_routine *kernel,
                        unsigned file, uint64_t counted)
{
    enum { LARGEST_VGPR_BLOCK = 8 };
    const ir_allocation *given = &check->function->entry->allocations[file];
    bool has_more = given->size && counted > given->allocated;
    /* A compiler asks for spare VGPRs to limit the occupancy. */
    bool has_fewer = file == AMD_VGPR_FILE && counted && !loaded->program.compiled &&
                     !kernel->catalyst && counted + LARGEST_VGPR_BLOCK <= given->allocated;
    if (!has_more && !has_fewer)
        return;
    diagnostic *diag = amd_report_setting(
        check, RULE_COUNT_DISAGREES, kernel->catalyst ? IFL_WARNING : IFL_NOTE,
        check_text(check,
                   "the metadata counts %" PRIu64 " %s, and the descriptor allocates %u by %s",
                   counted, given->noun, given->allocated, given->setting));
    diag->cause = cause_name(has_more ? CAUSE_MORE_COUNTED : CAUSE_FEWER_COUNTED);
    diag->edit = edit_decline(EITHER_MAY_BE_MEANT);
    diag->fix = loaded->source ? "give both the number that the code uses"
                               : "set them together, with `inflight info --set vgprs=N` or sgprs=N";
}

/* The assembler refuses this in a .amdhsa_kernel block, but not in the older header. */
static void check_user_sgprs(checker *check, const amd_routine *kernel)
{
    const amd_descriptor *descriptor = &kernel->descriptor;
    uint32_t enabled = amd_enabled_user_sgprs(descriptor),
             counted = amd_user_sgpr_count(descriptor, kernel->mode.target.processor->isa);
    if (enabled <= counted)
        return;
    const char *setting = amd_setting_name(descriptor, AMD_SETS_USER_SGPRS);
    diagnostic *diag = amd_report_setting(
        check, RULE_COUNT_DISAGREES, IFL_ERROR,
        check_text(
            check,
            "the descriptor enables %u user SGPRs, but its %s is %u, so the rest are not set",
            enabled, setting, counted));
    diag->cause = cause_name(CAUSE_USER_SGPRS);
    diag->edit = edit_decline(EITHER_MAY_BE_MEANT);
    diag->fix = check_text(check, "raise %s to %u", setting, enabled);
}

static const ir_insn *first_scratch_access(const ir_function *function, const ir_code *code)
{
    for (const ir_insn *insn = function->insns; insn < function->insns + function->insn_count;
         insn++) {
        if (!(insn->classes & C_VMEM) || insn->classes & C_RESOURCE_VMEM)
            continue;
        amd_insn decoded = amd_decode_again(function, code, insn);
        if (decoded.format->kind == AMD_FLAT && amd_flat_segment(&decoded) == AMD_SCRATCH)
            return insn;
    }
    return NULL;
}

static void check_scratch_is_declared(checker *check, const amd_input *loaded,
                                      const amd_routine *kernel)
{
    const amd_descriptor *descriptor = &kernel->descriptor;
    bool has_scratch = descriptor->scratch_bytes || descriptor->has_dynamic_stack ||
                       (kernel->metadata && kernel->metadata->scratch_bytes);
    if (has_scratch || loaded->program.compiled)
        return;
    const ir_insn *access = first_scratch_access(check->function, &loaded->image.code);
    if (!access)
        return;
    const char *setting = amd_setting_name(descriptor, AMD_SETS_SCRATCH);
    diagnostic *diag = check_report(
        check, RULE_SCRATCH_DISAGREES, IFL_ERROR, access, NULL, "uses scratch memory",
        check_text(check, "this uses scratch memory, but %s is 0, so a launch allocates none",
                   setting));
    diag->cause = cause_name(CAUSE_SCRATCH_ABSENT);
    diag->edit = edit_decline("the code does not show how much scratch memory it needs");
    diag->fix = check_text(check,
                           "give %s and the metadata's %s the bytes that each lane needs, and "
                           "enable the private segment",
                           setting, scratch_segment.key);
}

static void check_metadata(checker *check, const amd_input *loaded, const amd_routine *kernel,
                           uint32_t lds_reach)
{
    const amd_descriptor *descriptor = &kernel->descriptor;
    const amd_kernel_metadata *metadata = kernel->metadata;
    if (kernel->catalyst) {
        check_catalyst_lds(check, kernel);
    } else {
        check_lds(check, loaded, kernel, lds_reach);
        check_segment(check, loaded, kernel, &scratch_segment, descriptor->scratch_bytes,
                      metadata->scratch_bytes);
        check_argument_size(check, kernel);
    }
    check_count(check, loaded, kernel, AMD_VGPR_FILE, metadata->vgprs);
    check_count(check, loaded, kernel, AMD_AGPR_FILE, metadata->agprs);
    check_count(check, loaded, kernel, AMD_SGPR_FILE, metadata->sgprs);
}

void amd_check_settings(checker *check, const amd_input *loaded, const amd_routine *kernel,
                        uint32_t lds_reach)
{
    if (!check->function->insn_count)
        return;
    if (kernel->metadata)
        check_metadata(check, loaded, kernel, lds_reach);
    if (kernel->catalyst)
        return;
    check_user_sgprs(check, kernel);
    check_scratch_is_declared(check, loaded, kernel);
    amd_check_wave_size(check, loaded, kernel);
    amd_advise_initial_registers(check, kernel);
}
