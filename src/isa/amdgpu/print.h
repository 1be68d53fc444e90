/* Prints an instruction in LLVM's syntax. */
#pragma once

#include "isa/amdgpu/decode.h"

/* label names a branch's target; with NULL the offset is printed as a number. */
void amd_print(GString *out, const amd_insn *insn, const char *label);

void amd_print_mnemonic(GString *out, const amd_insn *insn);
void amd_print_operand(GString *out, const amd_insn *insn, const amd_operand *operand);
void amd_print_registers(GString *out, unsigned isa, uint32_t reg, uint32_t count);

/* The parts that print_numbers.c and print_modifiers.c supply. */
void amd_print_number(GString *out, const amd_insn *insn, const amd_operand *operand);
void amd_print_modifiers(GString *out, const amd_insn *insn);
const char *amd_find_name(unsigned isa, unsigned kind, uint32_t number);
