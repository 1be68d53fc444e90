/*
 * Warps have different roles where a branch parts them by their place in the block alone. A bounds
 * check also depends on an argument, on the block's place in the grid, or on data.
 */
#include "isa/nvidia/ptx/run/roles.h"

#include "emu/guide.h"
#include "isa/nvidia/ptx/run/kernel.h"

/* Gives, for each block of the graph, whether it leads to the instruction. */
static bool *blocks_leading_to(const ptx_insn *insn)
{
    const ir_function *graph = insn->routine->graph;
    uint32_t position = (uint32_t)(insn->lowered - graph->insns);
    bool *leads = g_new0(bool, graph->block_count);
    g_autofree uint32_t *open = g_new(uint32_t, graph->block_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->block_count; i++) {
        leads[i] = position - graph->blocks[i].first < graph->blocks[i].count;
        if (leads[i])
            open[count++] = i;
    }

    while (count) {
        const ir_block *block = &graph->blocks[open[--count]];
        for (uint32_t i = 0; i < block->predecessor_count; i++) {
            uint32_t before = block->predecessors[i].block;
            if (!leads[before])
                open[count++] = before;
            leads[before] = true;
        }
    }
    return leads;
}

static uint32_t block_of(const ptx_insn *insn)
{
    while (!insn->ends)
        insn++;
    return (uint32_t)(insn->ends - insn->routine->graph->blocks);
}

/* What a branch's condition is made of. */
typedef struct {
    GHashTable *registers; /* their names */
    bool has_thread_id, has_other_input;
} ingredients;

static bool writes_one_of(const ptx_value *value, GHashTable *names)
{
    bool writes = value->kind == PTX_IS_REGISTER && value->is_written && value->written &&
                  value->written->name && g_hash_table_contains(names, value->written->name);
    for (uint32_t i = 0; value->parts && i < value->count; i++)
        writes |= writes_one_of(&value->parts[i], names);
    return writes;
}

static void add_source(ingredients *self, const ptx_value *value)
{
    static const char *const of_thread[] = {"%tid", "%warpid", NULL};
    const char *name = value->written ? value->written->name : NULL;
    if (value->is_written || value->kind == PTX_IS_NUMBER)
        return;
    if (name && value->kind == PTX_IS_REGISTER)
        g_hash_table_add(self->registers, (void *)name);
    else if (name && value->kind == PTX_IS_SPECIAL && g_strv_contains(of_thread, name))
        self->has_thread_id = true;
    else if (!name || value->kind != PTX_IS_SPECIAL || !g_str_equal(name, "%ntid"))
        self->has_other_input = true;
}

/* The first operand of these is their result. A shuffle is how a warp's index is made uniform. */
static bool only_computes(const ptx_insn *insn)
{
    static const char *const bases[] = {"mov", "cvt", "add",  "sub",  "mul",  "mad", "div",
                                        "rem", "shl", "shr",  "and",  "or",   "xor", "not",
                                        "bfe", "min", "setp", "selp", "shfl", "max", NULL};
    return insn->kind == PTX_PLAIN && g_strv_contains(bases, insn->statement->opcode.base);
}

static bool depends_only_on_thread(const ptx_code *code, const ptx_value *condition)
{
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    ingredients found = {.registers = registers};
    add_source(&found, condition);
    for (guint known = 0; known < g_hash_table_size(registers) && !found.has_other_input;) {
        known = g_hash_table_size(registers);
        for (uint32_t i = code->routines.items[0]->count; i-- > 0;) {
            const ptx_insn *insn = &code->insns.items[i];
            if (!insn->operand_count || !writes_one_of(insn->operands, registers))
                continue;
            found.has_other_input |= !only_computes(insn);
            for (uint32_t n = 1; n < insn->operand_count; n++)
                add_source(&found, &insn->operands[n]);
            if (insn->guard)
                add_source(&found, insn->guard);
        }
    }
    return found.has_thread_id && !found.has_other_input;
}

bool ptx_is_of_other_role(const run_wave *wave, const run_insn *work, const run_insn *barrier)
{
    const ptx_code *code = ptx_kernel_of(wave)->code;
    const ptx_routine *kernel = code->routines.items[0];
    const ptx_insn *worker = ptx_insn_at(code, work->effects.address);
    const ptx_insn *waiter = ptx_insn_at(code, barrier->effects.address);
    if (worker->routine != kernel || waiter->routine != kernel)
        return false;
    g_autofree bool *to_barrier = blocks_leading_to(waiter);
    if (to_barrier[block_of(worker)])
        return false;

    /* Only work that the others never do shows that the kernel is meant to have such a warp. */
    g_autofree bool *to_work = blocks_leading_to(worker);
    if (to_work[block_of(waiter)] && run_doubts_path(wave, RUN_IN_GUESSED_GROUP))
        return false;

    /* Any of the branches that part the two may have been the one that the warp took. */
    bool is_parted = false;
    for (const ptx_insn *insn = code->insns.items; insn < code->insns.items + kernel->count;
         insn++) {
        const ir_block *block = insn->ends;
        for (uint32_t i = 0; block && to_barrier[block_of(insn)] && i < block->successor_count;
             i++) {
            uint32_t next = block->successors[i].block;
            if (to_barrier[next] || !to_work[next] || block_of(insn) == block_of(waiter))
                continue;
            if (!insn->guard || !depends_only_on_thread(code, insn->guard))
                return false;
            is_parted = true;
        }
    }
    return is_parted;
}
