/* Builds a function's graph by following control from its entry, so data is never decoded. */
#pragma once

#include "ir/decode_cache.h"
#include "ir/function.h"

/* Memory that one thread reuses from function to function. A zeroed one is ready for use. */
typedef struct {
    arena memory; /* holds the function, until the next is built */
    decode_cache cache;
    ir_insn *insns;
    size_t insn_room;
    uint32_t *decoded_at; /* for each place in the code: 1 + the instruction there, or 0 */
    size_t place_room;
} ir_workspace;

/* The entry must lie in the code. */
ir_function *ir_build(ir_workspace *workspace, const ir_machine *machine, const ir_code *code,
                      const ir_entry *entry);

void ir_workspace_free(ir_workspace *workspace);
