/* The parts of the PTX dialect, for each other and for its table. */
#pragma once

#include "inline/function.h"
#include "isa/nvidia/ptx/inline/dialect.h"
#include "isa/nvidia/ptx/template.h"

/* Instructions, names and their uses in one template, where each is compared with each. */
enum { PTX_ASM_MOST_NAMES = 8192 };

bool ptx_asm_read(asm_code *self, const asm_reading *reading);

/* Why ptxas would reject the template. Its message is NULL if nothing is seen to be wrong. */
static inline const ptx_refusal *ptx_asm_refusal(const asm_code *code)
{
    static const ptx_refusal none = {0};
    return code->dialect == &ptx_asm_dialect && code->details ? code->details : &none;
}

static inline unsigned ptx_asm_register_bits(const asm_operand *operand)
{
    return asm_register_bits(&ptx_asm_dialect, operand);
}

/* The statement of the file's function of that name, if it has just one, which is PTX; or NULL. */
static inline const asm_code *ptx_asm_helper_named(const asm_checker *checker,
                                                   const cxx_token *name)
{
    const asm_function *function = asm_function_named(checker->file, name);
    return function ? asm_helper_in(checker, function, &ptx_asm_dialect) : NULL;
}

/* Checks of one statement. */
void ptx_asm_check_spellings(asm_checker *self, const asm_code *code);
void ptx_asm_check_types(asm_checker *self, const asm_code *code);
void ptx_asm_check_locals(asm_checker *self, const asm_graph *graph);

/* Reports the code's refusal, unless a diagnostic from number first on already says why. */
void ptx_asm_check_assembly(asm_checker *self, const asm_code *code, size_t first);

asm_diagnostic *ptx_asm_judge_address(asm_checker *self, const asm_code *code, const asm_step *step,
                                      const asm_use *use, asm_origin origin);

/* Checks that follow values and the carry flag through the C++ round the statements. */
void ptx_asm_check_carries(asm_checker *self);
void ptx_asm_check_chains(asm_checker *self);
void ptx_asm_check_deleted_loads(asm_checker *self);
void ptx_asm_check_timed_loads(asm_checker *self, const asm_function *function);
void ptx_asm_check_polls(asm_checker *self);

/* Functions that hold one link of a carry chain. */
extern const asm_helper_kind ptx_asm_link_helpers;

void ptx_asm_explain(asm_explanation *self, const asm_code *code, arena *memory);
