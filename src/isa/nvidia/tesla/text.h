/* Tesla code as text. What is printed follows decuda, less its mistakes, and can be read back. */
#pragma once

#include "base/text.h"
#include "isa/nvidia/tesla/insn.h"

const char *tesla_spell_operand(tesla_operand operand, arena *memory);
const char *tesla_spell(const tesla_insn *insn, arena *memory);
void tesla_print(GString *out, const tesla_kernel *kernel, bool annotates);

/* For each instruction, lines of plain words. */
const char **tesla_annotate(const tesla_kernel *kernel, arena *memory);

/*
 * Reads a guard, a mnemonic and operands, as decuda or cuobjdump writes them. Leaves op unknown if
 * it cannot. Gives the label that the instruction goes to, if it names one.
 */
const char *tesla_parse(tesla_insn *insn, const char *text, arena *memory);

typedef struct {
    cubin module;
    LIST(tesla_kernel) kernels;
} tesla_listing;

bool tesla_looks_like_listing(const char *bytes, size_t size);
bool tesla_read_listing(tesla_listing *self, const text_file *file, arena *memory, GError **error);
