/* Finds how far each run of loads can go up in its block, given registers, memory and the text. */
#include "isa/amdgpu/fix/round.h"
#include "isa/amdgpu/jobs/slack.h"
#include "isa/amdgpu/ordering.h"
#include "isa/amdgpu/source/statement.h"

static bool is_plain_load(const ir_insn *insn)
{
    amd_trait_set traits = amd_rows[insn->opcode].traits;
    return traits & T_LOADS && !(traits & T_STORES) && ir_result(insn) &&
           !(insn->classes & C_M0_INDEX);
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

/* Flat and scratch accesses read these, though they are in no operand. */
static bool sets_flat_scratch(const ir_insn *insn)
{
    for (uint32_t reg = AMD_FLAT_SCRATCH; reg < AMD_XNACK_MASK + 2; reg++)
        if (ir_writer(insn, reg))
            return true;
    return false;
}

/* Only arithmetic, and accesses to the other kind of memory. */
static bool may_pass(const ir_insn *load, const ir_insn *other, const ir_machine *machine)
{
    amd_trait_set traits = amd_rows[other->opcode].traits;
    bool is_flat = (load->queues | other->queues) >> Q_FLAT_LDS & 1,
         is_apart = !is_flat && !(load->classes & C_DS) != !(other->classes & C_DS) &&
                    !(traits & T_LOADS && traits & T_STORES);
    if (other->flow != IR_NEXT || other->classes & C_M0_INDEX || other->flags & IR_WAITS ||
        traits & T_ORDERS || other->op == IR_OP_NEXT_ADDRESS || sets_flat_scratch(other) ||
        ir_writer(other, machine->lane_mask) || ir_writer(other, machine->lane_mask + 1))
        return false;
    return (other->queues ? is_apart && traits & T_STORES
                          : other->classes & (C_VALU | C_SALU_WORK) ||
                                g_str_equal(amd_rows[other->opcode].mnemonic, "s_delay_alu")) &&
           !shares_registers(load, other);
}

/* The preprocessor's directives are not in the listing, and a line may go on in the next. */
static bool has_only_comments_between(fix_round *self, uint32_t first, uint32_t last)
{
    for (uint32_t line = first; line < last; line++) {
        bool in_comment = false;
        const char *code =
            statement_strip(&self->editor.memory, lines_text(&self->editor, line), &in_comment);
        if (g_str_has_suffix(code, "\\") || (line > first && *code && !statement_is(code, ".loc")))
            return false;
    }
    return true;
}

/* It is understood, is the same in every build, and signals nothing to other waves. */
static bool may_change_places(fix_round *self, const ir_insn *insn)
{
    const doubt *here = &self->doubts[insn - self->check->function->insns];
    return !here->is_opaque && !here->is_near_seam &&
           !(insn->queues &&
             amd_may_signal(self->check->function, &self->module->image.code, insn));
}

/* Its own line, with no label on it or between it and the next instruction's. */
static uint32_t line_of(fix_round *self, const ir_insn *insn, const ir_insn *next)
{
    const trace_origin *own = fix_origin_of(self, insn),
                       *following = next ? fix_origin_of(self, next) : own;
    line_span span = fix_span_of(self, own);
    if (!span.line || own->call || !following || following->call ||
        following->line->file != own->line->file || !may_change_places(self, insn) ||
        builds_line_of(self->module->builds, own->line)->expansions != 1 ||
        !has_only_comments_between(self, span.line, following->line->number + !next) ||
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
    fix_move move = {.routine = self->routines,
                     .loads = loads,
                     .loads_passed = loads_before + loads,
                     .first = line_of(self, first, NULL),
                     .last = line_of(self, end - 1, NULL),
                     .before = line_of(self, place, NULL)};
    g_array_append_val(self->moves, move);
}

/* Gives a reason only for a load that its registers and its memory would let go up. */
static void explain_load(fix_round *self, const ir_insn *load)
{
    const ir_function *function = self->check->function;
    const trace_origin *origin = fix_origin_of(self, load);
    const doubt *here = &self->doubts[load - function->insns];
    if (self->is_start[load - function->insns] || !may_pass(load, load - 1, function->machine) ||
        !origin)
        return;
    const char *reason = NULL;
    if (origin->call || builds_line_of(self->module->builds, origin->line)->expansions != 1)
        reason = "it is in a macro or a repetition";
    else if (origin->line->file != self->module->source->files.items[0])
        reason = "it is in an included file";
    else if (here->is_opaque || here[-1].is_opaque)
        reason = doubt_reason(here, UINT8_MAX, self->check);
    else if (here->is_near_seam || here[-1].is_near_seam)
        reason = doubt_reason(here, 0, self->check);
    if (!reason)
        return;
    while (origin && origin->line->file != self->module->source->files.items[0])
        origin = origin->call;
    reasons_remark(self->reasons, origin ? origin->line->number : 0,
                   arena_printf(&self->editor.memory, "a load is not hoisted, because %s", reason));
}

void fix_hoist(fix_round *self)
{
    const ir_function *function = self->check->function;
    size_t loads = 0;
    self->doubts = slack_find(self->check, self->module).doubts;
    for (const ir_block *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        const ir_insn *top = function->insns + block->first, *bottom = top + block->count;
        for (const ir_insn *insn = top; insn < bottom; loads += is_plain_load(insn++))
            if (insn > top && is_plain_load(insn) && !is_plain_load(insn - 1))
                add_move(self, top, insn, bottom, loads);
    }
    for (uint32_t i = 0; self->reasons && i < function->insn_count; i++)
        if (is_plain_load(&function->insns[i]))
            explain_load(self, &function->insns[i]);
}
