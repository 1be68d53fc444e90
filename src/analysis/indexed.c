#include "analysis/indexed.h"

#include <glib.h>

enum { MOST_STEPS = 1 << 12 };

typedef enum { UNDECIDED, READ, OVERWRITTEN } fate;

static fate fate_at(const ir_insn *insn, const ir_operand *result, uint32_t first)
{
    fate found = UNDECIDED;
    IR_EACH_OPERAND (operand, insn) {
        if (operand->roles & IR_UNBOUNDED)
            continue;
        /* An array that starts further up may be the one that the load belongs to. */
        if (operand->roles & IR_INDEXED && operand->reg >= first)
            return READ;
        if (operand->access & IR_READ && ir_overlaps(operand, result->reg, result->count))
            return READ;
        if (operand->access & IR_WRITE && !(insn->flags & IR_PER_LANE) &&
            ir_covers(operand, result->reg) && ir_covers(operand, result->reg + result->count - 1))
            found = OVERWRITTEN;
    }
    return found;
}

bool indexed_load_is_of_array(const ir_function *function, const ir_block *block,
                              const ir_insn *load, const ir_operand *result, uint32_t first)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    unsigned steps = 0;
    for (const ir_insn *insn = load + 1;; insn = function->insns + block->first) {
        fate found = UNDECIDED;
        for (; found == UNDECIDED && insn <= ir_last(function, block); insn++, steps++)
            found = fate_at(insn, result, first);
        bool escapes = block->calls_opaque ||
                       (!block->successor_count && ir_last(function, block)->flow != IR_END);
        if (found == READ || (found == UNDECIDED && escapes) || steps > MOST_STEPS)
            return false;
        for (uint32_t e = 0; found == UNDECIDED && e < block->successor_count; e++)
            if (g_hash_table_add(seen, &function->blocks[block->successors[e].block]))
                g_ptr_array_add(open, &function->blocks[block->successors[e].block]);
        if (!open->len)
            return true;
        block = g_ptr_array_steal_index_fast(open, open->len - 1);
    }
}

diagnostic *indexed_report_unknown(checker *check, const ir_insn *insn, const ir_operand *operand,
                                   const char *risk)
{
    diagnostic *diag =
        check_report(check, RULE_UNKNOWN_INDEX, IFL_NOTE, insn, operand, "displaced by an index",
                     check_text(check, "the index is not known here, and may select %s", risk));
    diag->fix = "bound the index where it is set, as with s_and_b32 or s_min_u32, or wait first";
    return diag;
}
