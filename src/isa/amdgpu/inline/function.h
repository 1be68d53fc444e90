/*
 * An AMD template as a function, for the analyses that check assembly. Each operand gets registers
 * of its own that the template does not name; where the compiler may let two share is the business
 * of the check for early clobbers.
 */
#pragma once

#include "analysis/check.h"
#include "isa/amdgpu/inline/code.h"
#include "isa/amdgpu/machine.h"
#include "isa/amdgpu/program.h"

/* What the compiler's last instruction before the statement may be, for one input. */
typedef enum {
    ASM_NO_PRODUCER,
    ASM_BY_STATEMENT, /* the VALU in another statement, after which clang leaves a wait state */
    ASM_BY_VALU,
    ASM_BY_TRANSCENDENTAL,
    ASM_BY_MFMA,
} asm_producer;

typedef struct {
    unsigned isa;
    const asm_producer *producers; /* one for each operand, or NULL */
    bool weakens_counts; /* a count that the source does not show is taken to do nothing */
} asm_build;

/* Where an instruction of the function comes from. */
typedef struct {
    enum { ASM_BEFORE, ASM_WITHIN, ASM_AFTER } side;
    const asm_amd_line *line; /* within */
    uint32_t operand;         /* that the compiler's instruction touches, before or after */
} asm_source;

/* The registers that we give to an operand, or to a register whose number is an operand. */
typedef struct {
    uint32_t first, count;
    const char *name;           /* of those registers, as in "v[2:3]"; only for an operand */
    const asm_operand *operand; /* NULL for such a register */
    const char *word;           /* that register as it is written, as in "v[%2:%3]" */
} asm_stand_in;

struct asm_template_function {
    amd_machine machine;
    const asm_statement *statement;
    const char *(*spell_registers)(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory);
    LIST(asm_stand_in) stand_ins;
    ir_entry entry;
    amd_routine routine;
    const ir_function *function;
    LIST(asm_source) sources; /* one for each instruction */
    bool has_unknown_count;
    const char *caveat; /* why the analyses cannot be trusted with all of it, or NULL */
};

/*
 * After the template come the worst that the compiler may do at once: it reads each output, and
 * overwrites each input. Gives NULL if the template is too long, or its operands do not fit in the
 * registers.
 */
asm_template_function *asm_build_function(const asm_code *code, asm_build build, arena *memory);

const asm_source *asm_source_at(const asm_template_function *self, uint32_t address);

/* The stand-in that a register belongs to, or NULL. */
const asm_stand_in *asm_stand_in_with(const asm_template_function *self, uint32_t reg);
