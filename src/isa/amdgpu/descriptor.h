/* A kernel descriptor, and the state that it makes the hardware start a wave in. */
#pragma once

#include "ir/function.h"
#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/metadata.h"

enum { AMD_DESCRIPTOR_SIZE = 64, AMD_OLD_HEADER_SIZE = 256 };

/* The offsets of its fields. The last four are those of the old header alone. */
enum {
    AMD_AT_GROUP_SEGMENT_SIZE = 0,
    AMD_AT_PRIVATE_SEGMENT_SIZE = 4,
    AMD_AT_KERNARG_SIZE = 8,
    AMD_AT_ENTRY_OFFSET = 16,
    AMD_AT_RSRC3 = 44,
    AMD_AT_RSRC1 = 48,
    AMD_AT_RSRC2 = 52,
    AMD_AT_CODE_PROPERTIES = 56,
    AMD_AT_KERNARG_PRELOAD = 58,
    AMD_AT_OLD_PRIVATE_SEGMENT_SIZE = 60,
    AMD_AT_OLD_GROUP_SEGMENT_SIZE = 64,
    AMD_AT_OLD_KERNARG_SIZE = 72,
    AMD_AT_OLD_REGISTER_COUNTS = 84,
};

typedef struct {
    int64_t entry_offset; /* from the descriptor */
    uint32_t lds_bytes, scratch_bytes, argument_bytes;
    uint32_t rsrc1, rsrc2, rsrc3;
    uint8_t user_settings;                          /* the set of what the first SGPRs hold */
    uint16_t preloaded_words, first_preloaded_word; /* of the arguments, in the SGPRs after those */
    bool wave32, has_dynamic_stack, is_old, is_of_catalyst;
} amd_descriptor;

amd_descriptor amd_descriptor_read(const uint8_t bytes[AMD_DESCRIPTOR_SIZE]);

/* The amd_kernel_code_t that stands before the code in code object version 2 and in Mesa's. */
amd_descriptor amd_descriptor_read_old(const uint8_t bytes[AMD_OLD_HEADER_SIZE]);

amd_mode amd_descriptor_mode(const amd_descriptor *descriptor, amd_target target);

/* How many VGPRs, after its own, the two halves of a wave of 64 have in common on gfx10 and gfx11.
 */
uint32_t amd_shared_vgprs(const amd_descriptor *descriptor, amd_mode mode);

/* An operand that is among those, or NULL. */
const ir_operand *amd_shared_vgpr_in(const amd_descriptor *descriptor, amd_mode mode,
                                     const ir_insn *insn);

enum { AMD_VGPR_FILE, AMD_AGPR_FILE, AMD_SGPR_FILE };

/* metadata may be NULL. A file that has no limit is left zeroed. */
void amd_descriptor_allocations(const amd_descriptor *descriptor,
                                const amd_kernel_metadata *metadata, amd_target target,
                                ir_allocation files[IR_MAX_ALLOCATIONS]);

void amd_descriptor_defined(const amd_descriptor *descriptor, unsigned isa,
                            uint64_t defined[SET_WORDS(AMD_REGISTER_COUNT)]);

/* How many of a thread's three ids a wave starts with. */
static inline unsigned amd_thread_id_axes(const amd_descriptor *descriptor)
{
    return MIN(amd_extract(descriptor->rsrc2, RSRC2_TIDIG_COMP_CNT), 2) + 1;
}

/* From descriptor_settings.c. */

typedef enum {
    AMD_SETS_VGPRS,
    AMD_SETS_SGPRS,
    AMD_SETS_LDS,
    AMD_SETS_SCRATCH,
    AMD_SETS_ARGUMENTS,
    AMD_SETS_USER_SGPRS,
    AMD_SETS_WAVE32,
    AMD_SETS_THREAD_IDS,
} amd_setting;

/* As this kind of descriptor spells it. */
const char *amd_setting_name(const amd_descriptor *descriptor, amd_setting setting);

/* The descriptor's own count, and what its settings add up to. */
uint32_t amd_user_sgpr_count(const amd_descriptor *descriptor, unsigned isa);
uint32_t amd_enabled_user_sgprs(const amd_descriptor *descriptor);

/* A setting that fills SGPRs before a wave starts. */
typedef struct {
    const char *name;
    uint32_t first, count;
    bool is_enabled;
    bool is_usual; /* in hand-written kernels */
} amd_initial_sgpr;

enum { AMD_MOST_INITIAL_SETTINGS = 10 };

/* Lists the user SGPRs and the workgroup's ids, and gives how many settings there are. */
size_t amd_initial_sgprs(const amd_descriptor *descriptor, unsigned isa,
                         amd_initial_sgpr all[AMD_MOST_INITIAL_SETTINGS]);
