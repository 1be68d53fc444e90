/* The parts of a code object's source besides its instructions. */
#pragma once

#include "isa/amdgpu/program.h"

typedef struct {
    const amd_program *program;
    GString *out;
    arena *memory;
    GHashTable *references; /* the address of a word to the expression that gives it */
    GHashTable *targets;    /* the addresses in the code that those name by a label */
    bool *is_referred_to;   /* by section */
    bool has_fixed_layout;  /* linked code finds something in another section by its distance */
} dis_context;

/* From references.c. */
void dis_find_relocations(dis_context *self);
/* For an instruction in linked code: notes the address that an s_getpc begins. */
void dis_follow_getpc(dis_context *self, const amd_decoder *decoder, const amd_insn *insn,
                      uint32_t address);
const char *dis_name(dis_context *self, const char *symbol);

/* From data.c. Unless is_whole, only what those kernels need is printed. */
void dis_print_attributes(dis_context *self, const image_symbol *symbol);
void dis_print_section_head(dis_context *self, const image_section *section);
void dis_print_data(dis_context *self, const GPtrArray *kernels, bool is_whole,
                    uint32_t code_start);

/* From descriptor.c. Returns false, and prints nothing, if the directives cannot give these bytes.
 */
bool dis_print_descriptor(dis_context *self, const amd_routine *kernel, const uint8_t *bytes);

/* From metadata.c. */
void dis_print_metadata(dis_context *self, const GPtrArray *kernels, bool is_whole);

/* From spelling.c: which instructions LLVM's syntax cannot give back bit for bit. */
typedef struct {
    GHashTable *known; /* the bytes of an instruction to 1 + its index in the next */
    GPtrArray *bytes;
    GString *source;
    bool *is_unspelled; /* NULL if there is no assembler to ask */
} spelling;

void spelling_init(spelling *self);
void spelling_add(spelling *self, const amd_insn *insn, const uint8_t *bytes);
void spelling_ask(spelling *self, amd_mode mode);
bool spelling_is_exact(const spelling *self, const uint8_t *bytes, size_t size);
void spelling_free(spelling *self);
