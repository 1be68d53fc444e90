/* Finds how far each run of loads can go up in its block, given registers, memory and the text. */
#include "amdgpu/source/statement.h"
#include "driver/amdgpu/slack.h"
#include "driver/fix/round.h"

static bool is_plain_load(const ir_insn *insn)
{
    uint64_t traits = amd_rows[insn->opcode].traits;
    return traits & T_LOADS && !(traits & T_STORES) && ir_result(insn) &&
           !(insn->flags & IR_UNMODELLED) && !(insn->classes & C_M0_INDEX);
}

static bool shares_registers(const ir_insn *a, const ir_insn *b)
{
    IR_EACH_OPERAND (own, a) {
        IR_EACH_OPERAND (other, b) {
            if (own->access && other->access && (own->access | other->access) & IR_WRITE &&
                ir_overlaps(own, other->reg, other->count))
                return true;
        }
    }
    return false;
}

/* Only arithmetic, and accesses to the other kind of memory. */
static bool may_pass(const ir_insn *load, const ir_insn *other, const ir_machine *machine)
{
    const uint64_t with_side_effects =
        C_SETREG | C_GETREG | C_M0_INDEX | C_M0_MESSAGE | C_WAIT | C_SETVSKIP;
    uint64_t traits = amd_rows[other->opcode].traits;
    bool is_flat = (load->queues | other->queues) >> Q_FLAT_LDS & 1,
         is_apart = !is_flat && !(load->classes & C_DS) != !(other->classes & C_DS) &&
                    !(traits & T_LOADS && traits & T_STORES);
    if (other->flow != IR_NEXT || other->classes & with_side_effects ||
        traits & (T_ORDERS | T_CLOCK) || other->flags & IR_UNMODELLED ||
        other->roles & IR_INDEXED || ir_writer(other, machine->lane_mask) ||
        ir_writer(other, machine->lane_mask + 1))
        return false;
    return (other->queues ? is_apart && traits & T_STORES
                          : other->classes & (C_VALU | C_SALU_WORK) ||
                                g_str_equal(amd_rows[other->opcode].mnemonic, "s_delay_alu")) &&
           !shares_registers(load, other);
}

/* Its own line, with no label on it or between it and the next instruction's. */
static uint32_t line_of(fix_round *self, const ir_insn *insn, const ir_insn *next)
{
    const trace_origin *own = fix_origin_of(self, insn),
                       *following = next ? fix_origin_of(self, next) : own;
    line_span span = fix_span_of(self, own);
    if (!span.line || own->call || !following || following->call ||
        (next && following->line <= own->line) ||
        strspn(lines_text(&self->editor, span.line), " \t") != span.column ||
        strstr(lines_text(&self->editor, span.line), "/*"))
        return 0;
    for (const listing_line *line = own->line + 1; line < following->line; line++)
        if (line->code[strspn(line->code, " \t")] && !statement_is(line->code, ".loc"))
            return 0;
    return span.line;
}

/* Gives the instruction that the run can go before. */
static const ir_insn *highest_place(fix_round *self, const ir_insn *top, const ir_insn *first,
                                    const ir_insn *end)
{
    const ir_insn *place = first;
    for (; place > top && line_of(self, place - 1, place); place--)
        for (const ir_insn *load = first; load < end; load++)
            if (!may_pass(load, place - 1, self->check->machine))
                return place;
    return place;
}

static void add_move(fix_round *self, const ir_insn *top, const ir_insn *first,
                     const ir_insn *bottom, size_t loads_before)
{
    const ir_insn *end = first, *place = first;
    while (end < bottom && is_plain_load(end) && line_of(self, end, NULL) &&
           (end == first || line_of(self, end - 1, end)))
        end++;
    /* Where the whole run is held back, its head may not be. */
    while (end > first && (place = highest_place(self, top, first, end)) == first)
        end--;
    if (place == first)
        return;
    size_t loads = (size_t)(end - first);
    fix_move move = {self->routines,
                     loads,
                     loads_before + loads,
                     line_of(self, first, NULL),
                     line_of(self, end - 1, NULL),
                     line_of(self, place, NULL)};
    g_array_append_val(self->moves, move);
}

void fix_hoist(fix_round *self)
{
    const ir_function *function = self->check->function;
    size_t loads = 0;
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        const ir_insn *top = function->insns + block->first, *bottom = top + block->count;
        for (const ir_insn *insn = top; insn < bottom; loads += is_plain_load(insn++))
            if (insn > top && is_plain_load(insn) && !is_plain_load(insn - 1))
                add_move(self, top, insn, bottom, loads);
    }
}
