/* The part of decoding that turns fields into operands. */
#pragma once

#include "isa/amdgpu/decode.h"

/* Appends the operands of a row, whose fields insn->format gives. Returns false if one is illegal.
 */
bool amd_resolve_operands(amd_insn *insn, const amd_row *row);

/* Appends one operand from the 9-bit encoding of a source. */
bool amd_add_source(amd_insn *insn, const amd_operand_spec *spec, uint32_t code, unsigned count);

bool amd_add_vector(amd_insn *insn, const amd_operand_spec *spec, uint32_t number, unsigned count,
                    bool accumulator);

bool amd_add_texels(amd_insn *insn, const amd_operand_spec *spec);
unsigned amd_image_address_size(const amd_insn *insn);
bool amd_add_image_address(amd_insn *insn, const amd_operand_spec *spec);
bool amd_add_ray(amd_insn *insn, const amd_operand_spec *spec);
