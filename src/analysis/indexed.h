/* Registers that an index may or may not reach. */
#pragma once

#include "analysis/check.h"

/*
 * In compiled code the end of an array does not show. But a load that nothing else reads would be
 * dead if it were not part of the array that starts at or before first.
 */
bool indexed_load_is_of_array(const ir_function *function, const ir_block *block,
                              const ir_insn *load, const ir_operand *result, uint32_t first);

/* Reports as unchecked that insn is faulty if the index gets to a register. risk is a clause. */
diagnostic *indexed_report_unknown(checker *check, const ir_insn *insn, const ir_operand *operand,
                                   const char *risk);
