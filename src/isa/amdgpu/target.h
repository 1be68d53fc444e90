/* The AMD processors that we know. */
#pragma once

#include "isa/amdgpu/features.h"

typedef struct {
    const char *name;
    uint8_t elf_machine;
    uint8_t isa;
    const char *assembled_as;    /* for a name that LLVM has dropped, or NULL */
    amd_feature own_features[4]; /* beyond those of its instruction set */
} amd_processor;

bool amd_processor_has(const amd_processor *processor, amd_feature feature);

/* What a target id such as gfx90a:xnack+ says of a feature that the driver can turn on or off. */
typedef enum { AMD_SETTING_ANY, AMD_SETTING_OFF, AMD_SETTING_ON } amd_id_setting;

typedef struct {
    const amd_processor *processor;
    amd_id_setting xnack, sramecc;
} amd_target;

/* Reads "gfx90a", "gfx90a:xnack+" or a whole triple. The error lists the known processors. */
bool amd_target_parse(const char *text, amd_target *target, GError **error);
bool amd_target_from_elf(uint32_t flags, unsigned abi_version, amd_target *target, GError **error);

/* Returns a name such as "gfx90a:xnack-", to be freed. */
char *amd_target_name(amd_target target);

/* Tells whether the code may run with XNACK on, which replays memory instructions after a fault. */
bool amd_can_replay(amd_target target);

/* Likewise for SRAM ECC. */
bool amd_may_have_sram_ecc(amd_target target);

static inline bool amd_isa_in(unsigned isa, uint32_t isas)
{
    return isas >> isa & 1;
}
