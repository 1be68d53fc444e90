/* Whether the waits that follow an AMD statement are enough for a load that it leaves in flight. */
#pragma once

#include "isa/amdgpu/inline/code.h"

typedef enum { ASM_UNCOVERED, ASM_MAYBE_COVERED, ASM_COVERED } asm_cover;

/* A wait for a count of N covers a load once N younger operations are on its counter. */
typedef struct {
    const asm_amd_line *load;
    const ir_machine *machine; /* NULL if the load has no queue */
    unsigned isa;
    unsigned younger;   /* that have surely been issued */
    bool may_have_more; /* as after a loop, a call, or C++ that may use memory */
    cxx_source_range
        short_wait; /* the last on its counter that fell short; no source if there is none */
} asm_tally;

/* The tally at the end of the load's own statement. */
asm_tally asm_tally_after(const asm_code *code, const asm_amd_line *load);

/* These add to the tally, and tell how well the waits that they pass cover the load. */
asm_cover asm_tally_statement(asm_tally *self, const asm_code *code);
asm_cover asm_tally_token(asm_tally *self, const asm_checker *checker, const cxx_token *token,
                          const cxx_token *end);

/* Of a function whose body is not in the file, only the name is known. */
bool asm_is_named_as_wait(const cxx_token *name);
