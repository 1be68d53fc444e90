/* The data and address operands of image instructions, whose sizes follow from several fields. */
#include "isa/amdgpu/operands.h"

/* By the dim field: 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA, 2D MSAA array. */
static const uint8_t coordinates[] = {1, 2, 3, 3, 2, 3, 3, 4};
static const uint8_t gradients[] = {2, 4, 6, 4, 2, 4, 4, 4};

bool amd_add_texels(amd_insn *insn, const amd_operand_spec *spec)
{
    amd_trait_set gives_four =
        T_IMAGE_FOUR_TEXELS |
        (amd_isa_has(insn->isa, FEATURE_MSAA_LOADS_FOUR) ? T_IMAGE_SAMPLES : 0);
    unsigned count = insn->row->traits & gives_four
                         ? 4
                         : MAX(1U, (unsigned)__builtin_popcount(amd_get(insn, F_DMASK)));
    if (amd_get(insn, F_D16) && !amd_isa_has(insn->isa, FEATURE_UNPACKED_D16))
        count = (count + 1) / 2;
    count += amd_get(insn, F_TFE);
    return amd_add_vector(insn, spec, amd_get(insn, F_VDATA), count, amd_get(insn, F_ACC));
}

/* Before gfx10 the encoding has no dimension, so this is the least that the address can take. */
unsigned amd_image_address_size(const amd_insn *insn)
{
    amd_trait_set traits = insn->row->traits;
    unsigned dim = amd_get(insn, F_DIM);
    bool half = amd_get(insn, F_A16);
    unsigned size =
        !!(traits & T_IMAGE_OFFSET) + !!(traits & T_IMAGE_BIAS) + !!(traits & T_IMAGE_COMPARE);
    unsigned position =
        (traits & T_IMAGE_NO_COORDINATES ? 0 : coordinates[dim]) + !!(traits & T_IMAGE_LEVEL);
    size += half ? (position + 1) / 2 : position;
    if (traits & T_IMAGE_GRADIENTS)
        size += traits & T_IMAGE_HALF_GRADIENTS ? (gradients[dim] / 2U + 1) & ~1U : gradients[dim];
    return size;
}

/* How many address registers the encoding can name separately; 1 if they are consecutive. */
static unsigned address_slots(const amd_insn *insn)
{
    if (amd_isa_has(insn->isa, FEATURE_VIMAGE_ENCODING))
        return amd_has(insn, F_VADDR4) ? 5 : 4;
    return 1 + 4 * amd_get(insn, F_NSA);
}

/* The registers that have no field of their own are the bytes from the third word on. */
static uint32_t register_in_slot(const amd_insn *insn, unsigned slot)
{
    if (slot == 0)
        return amd_get(insn, F_VADDR);
    if (slot == 4 && amd_has(insn, F_VADDR4))
        return amd_get(insn, F_VADDR4);
    unsigned byte = amd_isa_has(insn->isa, FEATURE_VIMAGE_ENCODING) ? slot : slot - 1;
    return bit_field(insn->words[2 + byte / 4], byte % 4 * 8, 8);
}

static bool add_listed(amd_insn *insn, const amd_operand_spec *spec, unsigned slot, unsigned count)
{
    uint32_t number = register_in_slot(insn, slot);
    bool legal = amd_add_vector(insn, spec, number, count, false);
    insn->operands[insn->operand_count - 1].marks = AMD_LISTED;
    return legal;
}

bool amd_add_image_address(amd_insn *insn, const amd_operand_spec *spec)
{
    unsigned size = amd_image_address_size(insn), slots = address_slots(insn);
    if (slots == 1 || size == 1)
        return amd_add_vector(insn, spec, amd_get(insn, F_VADDR), size, false);
    if (size > slots && !amd_isa_has(insn->isa, FEATURE_PARTIAL_NSA))
        return false;
    /* The last slot takes all that is left. */
    for (unsigned slot = 0; slot < MIN(size, slots); slot++)
        if (!add_listed(insn, spec, slot, slot + 1 == slots ? size - slot : 1))
            return false;
    return true;
}

bool amd_add_ray(amd_insn *insn, const amd_operand_spec *spec)
{
    amd_trait_set traits = insn->row->traits;
    unsigned node = traits & T_WIDE_NODE ? 2 : 1;
    /* The node, the extent, the origin, the direction, and its inverse or the node's id. */
    unsigned parts[] = {node, 1, 3, 3, amd_get(insn, F_A16) ? 0 : 3};
    if (traits & T_RAY_INSTANCE) {
        parts[1] = 2;
        parts[4] = traits & T_TWO_NODES ? 2 : 1;
    }
    unsigned size = parts[0] + parts[1] + parts[2] + parts[3] + parts[4],
             slots = address_slots(insn);
    if (slots == 1)
        return amd_add_vector(insn, spec, amd_get(insn, F_VADDR), size, false);
    bool grouped = amd_isa_has(insn->isa, FEATURE_PARTIAL_NSA);
    unsigned count = grouped ? 4U + (parts[4] != 0) : size;
    for (unsigned slot = 0; slot < count; slot++)
        if (count > slots || !add_listed(insn, spec, slot, grouped ? parts[slot] : 1))
            return false;
    return true;
}
