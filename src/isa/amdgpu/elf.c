#include "isa/amdgpu/elf.h"

#include "isa/amdgpu/catalyst/cal.h"

/* From LLVM's AMDGPUUsage, "Relocation Records". */
static const relocation_type relocations[] = {
    [1] = {.size = 4},                                                       /* ABS32_LO */
    [2] = {.size = 4, .shift = 32},                                          /* ABS32_HI */
    [3] = {.size = 8},                                                       /* ABS64 */
    [4] = {.size = 4, .is_relative = true, .is_plain = true},                /* REL32 */
    [5] = {.size = 8, .is_relative = true},                                  /* REL64 */
    [6] = {.size = 4, .is_plain = true},                                     /* ABS32 */
    [7] = {.size = 4, .is_relative = true, .uses_table = true},              /* GOTPCREL */
    [8] = {.size = 4, .is_relative = true, .uses_table = true},              /* GOTPCREL32_LO */
    [9] = {.size = 4, .shift = 32, .is_relative = true, .uses_table = true}, /* GOTPCREL32_HI */
    [10] = {.size = 4, .is_relative = true},                                 /* REL32_LO */
    [11] = {.size = 4, .shift = 32, .is_relative = true},                    /* REL32_HI */
    [14] = {.size = 2, .shift = 2, .is_relative = true, .is_branch = true},  /* REL16 */
};

const image_abi amd_image_abi = {
    .relocations = relocations,
    .relocation_count = G_N_ELEMENTS(relocations),
    .compiler_marks = (const char *const[]){"amdgpu.max_num_vgpr", ".AMDGPU.csdata",
                                            ".AMDGPU.gpr_maximums", NULL},
};

bool is_amd_elf(const uint8_t *bytes, size_t size)
{
    return elf_machine_of(bytes, size) == ELF_MACHINE_AMDGPU && bytes[EI_CLASS] == ELFCLASS64 &&
           bytes[EI_DATA] == ELFDATA2LSB;
}

static bool is_object(const uint8_t *bytes, size_t size)
{
    return is_amd_elf(bytes, size) || is_cal(bytes, size);
}

static size_t embedded_size(const uint8_t *bytes, size_t size, GError **error)
{
    return is_amd_elf(bytes, size) ? bundle_embedded_elf_size(bytes, size, error) : 0;
}

const part_format amd_object_format = {
    .is_at = is_object,
    .first_byte = ELFMAG0,
    .embedded_size = embedded_size,
    .bitcode_signs = (const char *const[]){"amdgcn-", "spirv64-amd", NULL},
};
