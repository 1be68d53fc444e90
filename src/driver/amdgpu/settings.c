/* Checks what a kernel's file says of it, as against what its code does. */
#include "amdgpu/catalyst/catalyst.h"
#include "driver/amdgpu/input.h"

#include <inttypes.h>

static void report(checker *check, const amd_input *loaded, rule_id rule, const char *message)
{
    const ir_insn *entry = &check->function->insns[check->function->blocks->first];
    check_draft *draft = check_report(check, rule, loaded->source ? IFL_NOTE : IFL_WARNING, entry,
                                      NULL, "the kernel starts here", message);
    draft->fix = loaded->source ? "give both the same value"
                 : rule == RULE_SHARED_DISAGREES
                     ? "set them together, with `inflight info --set lds=BYTES`"
                     : "set them together, with `inflight info --set vgprs=N` or sgprs=N";
}

static const char *catalyst_disagreement(checker *check, const amd_routine *kernel)
{
    const amd_catalyst *notes = kernel->catalyst;
    uint64_t bytes = kernel->metadata->lds_bytes, granule = cal_lds_granule(kernel->mode.target),
             allocated = bit_field(kernel->descriptor.rsrc2, CAL_LDS_LOW, CAL_LDS_WIDTH) * granule;
    bool agrees = (bytes + granule - 1) / granule * granule == allocated &&
                  (notes->has_lds_argument
                       ? notes->static_lds <= bytes
                       : !cal_find_text(&notes->kernel, CAL_STATIC_LDS).size ||
                             (notes->static_lds + granule - 1) / granule * granule == allocated);
    return agrees ? NULL
                  : check_text(check,
                               "the LDS size is %" PRIu64 " bytes in note 0x80000082, %" PRIu64
                               " in COMPUTE_PGM_RSRC2 and %u in the metadata's hwlocal",
                               bytes, allocated, notes->static_lds);
}

void amd_check_settings(checker *check, const amd_input *loaded, const amd_routine *kernel)
{
    const amd_kernel_metadata *metadata = kernel->metadata;
    if (!metadata || !check->function->insn_count)
        return;
    const char *message = kernel->catalyst ? catalyst_disagreement(check, kernel)
                          : metadata->lds_bytes == kernel->descriptor.lds_bytes
                              ? NULL
                              : check_text(check,
                                           "the LDS size is %u bytes in the descriptor and %" PRIu64
                                           " in the metadata",
                                           kernel->descriptor.lds_bytes, metadata->lds_bytes);
    if (message)
        report(check, loaded, RULE_SHARED_DISAGREES, message);
    for (unsigned file = AMD_VGPR_FILE; file <= AMD_SGPR_FILE; file += AMD_SGPR_FILE) {
        const ir_allocation *given = &check->function->entry->allocations[file];
        uint64_t counted = file == AMD_VGPR_FILE ? metadata->vgprs : metadata->sgprs;
        if (given->allocated && counted > given->allocated)
            report(check, loaded, RULE_COUNT_DISAGREES,
                   check_text(
                       check, "the metadata counts %" PRIu64 " %s, and the descriptor allocates %u",
                       counted, file == AMD_VGPR_FILE ? "VGPRs" : "SGPRs", given->allocated));
    }
}
