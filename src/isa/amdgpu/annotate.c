#include "isa/amdgpu/annotate.h"

#include "annotate/steps.h"
#include "isa/amdgpu/annotate_entry.h"
#include "isa/amdgpu/print.h"
#include "isa/amdgpu/waitcnt.h"

typedef struct {
    annotate_code code;
    phrase_book book;
    GString *text;
} reader;

static const char *take_text(reader *self)
{
    const char *text = self->text->len ? arena_string(self->code.memory, self->text->str) : NULL;
    g_string_truncate(self->text, 0);
    return text;
}

/* The forms of one operation share their words. */
static const phrase *phrase_of(reader *self, const amd_row *row)
{
    g_string_assign(self->text, row->mnemonic);
    if (g_str_has_suffix(row->mnemonic, "_e32") || g_str_has_suffix(row->mnemonic, "_e64"))
        g_string_truncate(self->text, self->text->len - strlen("_e32"));
    g_string_replace(self->text, "v_dual_", "v_", 1);
    return phrase_for(&self->book, take_text(self));
}

static annotate_slot slot_of(reader *self, const amd_insn *insn, const amd_operand *operand)
{
    const amd_operand_spec *spec = operand->spec;
    bool is_short = spec->type == AMD_HEX && insn->format->kind == AMD_SOPK &&
                    !(insn->row->traits & T_UNSIGNED_IMMEDIATE);
    if (is_short)
        g_string_printf(self->text, "%d", sign_extend(operand->value, 16));
    else
        amd_print_operand(self->text, insn, operand);
    annotate_slot slot = {.text = take_text(self), .is_read = operand->access & AMD_READ};
    if (operand->marks || spec->flags & AMD_IS_16_BIT || !slot.text)
        return slot;
    if (operand->kind == AMD_IS_REGISTER && spec->type != AMD_MASK) {
        slot.reg = operand->value;
        slot.count = operand->count;
    } else if (is_short || (operand->kind == AMD_IS_LITERAL && spec->count == 1) ||
               (operand->kind == AMD_IS_CODE && amd_is_integer_code(operand->value))) {
        slot.fixed = meaning_new(self->code.memory, slot.text);
        slot.is_read = true;
    }
    return slot;
}

static void fill_slots(reader *self, annotate_step *step, const amd_insn *insn, unsigned first,
                       unsigned end)
{
    size_t next = 0;
    if (insn->row->classes & C_SALU)
        step->carry_in = step->carry_out = (annotate_range){.reg = AMD_SCC, .count = 1};
    /* From gfx10 on, a comparison that writes EXEC names no result. */
    if (insn->row->classes & C_CMPX && !(insn->operands[0].spec->access & AMD_WRITE))
        step->slots[next++].text = "exec";

    for (unsigned i = first; i < end; i++) {
        const amd_operand_spec *spec = insn->operands[i].spec;
        size_t slot = spec->type == AMD_MASK && i > first
                          ? SLOT_PREDICATE + !(spec->access & AMD_WRITE)
                          : MIN(next, SLOT_PREDICATE - 1);
        next += slot < SLOT_PREDICATE;
        step->slots[slot] = slot_of(self, insn, &insn->operands[i]);

        if (slot >= SLOT_PREDICATE && insn->operands[i].kind == AMD_IS_REGISTER)
            *(slot == SLOT_PREDICATE ? &step->carry_out : &step->carry_in) =
                (annotate_range){.reg = insn->operands[i].value, .count = insn->operands[i].count};
        if (slot == SLOT_PREDICATE && insn->operands[i].kind == AMD_IS_NULL)
            step->slots[slot].text = NULL;
        if (!step->slots[SLOT_DATA].text &&
            (spec->field == F_VDATA || spec->field == F_DATA0 || spec->field == F_SDATA))
            step->slots[SLOT_DATA].text = step->slots[slot].text;
    }

    if (!step->slots[SLOT_DATA].text)
        step->slots[SLOT_DATA].text = step->slots[0].text;
    if (insn->second_row)
        step->slots[SLOT_PREDICATE + 1].text = "vcc_lo";
}

static void append_term(GString *out, const amd_insn *insn, const amd_operand *operand)
{
    const char *lead = out->len ? " + " : "";
    if (operand->spec->field == F_VADDR && amd_modifier(insn, F_IDXEN)) {
        g_string_append_printf(out, "%sstride * v%u", lead, operand->value - AMD_V0);
        if (amd_modifier(insn, F_OFFEN))
            g_string_append_printf(out, " + v%u", operand->value - AMD_V0 + 1);
    } else {
        g_string_append(out, lead);
        amd_print_operand(out, insn, operand);
    }
}

static void describe_address(reader *self, annotate_step *step, const amd_insn *insn)
{
    bool is_scalar = insn->row->classes & C_SMEM;
    int32_t offset = is_scalar ? 0 : (int32_t)amd_modifier(insn, F_OFFSET);
    if (insn->format->kind == AMD_FLAT && offset)
        offset = sign_extend((uint32_t)offset, insn->format->fields[F_OFFSET].width);

    const amd_operand *buffer = NULL;
    unsigned terms = 0;
    for (unsigned i = 0; i < insn->operand_count; i++) {
        const amd_operand *operand = &insn->operands[i];
        unsigned field = operand->spec->field;
        if (field == F_SRSRC || (field == F_SBASE && operand->count == 4)) {
            buffer = operand;
        } else if (field == F_OFFSET && operand->kind == AMD_IS_NUMBER) {
            offset = (int32_t)(operand->value * amd_isas[insn->isa].encoding.smem_offset_unit);
        } else if ((field == F_VADDR || field == F_SADDR || field == F_SBASE ||
                    field == F_SOFFSET || field == F_OFFSET) &&
                   operand->kind != AMD_IS_OFF && operand->kind != AMD_IS_NULL &&
                   !(operand->kind == AMD_IS_CODE && operand->value == AMD_CODE_ZERO)) {
            append_term(self->text, insn, operand);
            terms++;
        }
    }

    if (!terms)
        g_string_append_printf(self->text, "%d", offset);
    else if (offset)
        g_string_append_printf(self->text, " %c %" G_GINT64_FORMAT, offset < 0 ? '-' : '+',
                               ABS((gint64)offset));

    if (buffer) {
        g_string_prepend(self->text, "byte ");
        g_string_append(self->text, " of the buffer that ");
        amd_print_operand(self->text, insn, buffer);
        g_string_append(self->text, " describes");
        /* Compilers make a descriptor by putting two words after a pointer. */
        step->slots[SLOT_PREDICATE - 1] =
            (annotate_slot){.text = "the first half of the descriptor",
                            .reg = buffer->value,
                            .count = 2,
                            .is_read = true};
    }
    step->slots[SLOT_MEMORY].text = take_text(self);
    /* A load into LDS has no register for its result. */
    if (amd_get(insn, F_LDS))
        step->slots[SLOT_DATA].text = "LDS at m0";

    bool is_short = step->phrase->kind == PHRASE_FETCHES_SHORT;
    if (is_scalar && terms == !buffer && offset >= 0 && offset % (is_short ? 2 : 4) == 0) {
        step->offset = (uint32_t)offset;
        step->size = is_short ? 2 : 4U * step->slots[0].count;
    }
}

static void append_waits(GString *out, const amd_insn *insn, const ir_insn *lowered)
{
    const char *gap = " until ";
    for (unsigned counter = 0; counter < AMD_COUNTER_COUNT; counter++) {
        unsigned count = lowered->waits[counter];
        if (count == IR_NO_WAIT || !amd_counter_maximum(insn->isa, counter))
            continue;
        bool has_stores =
            counter == AMD_LOAD_COUNTER && !amd_isa_has(insn->isa, FEATURE_STORE_COUNTER);
        const char *what =
            phrase_term("counter", has_stores ? "vmem" : amd_counter_name(insn->isa, counter));
        if (count)
            g_string_append_printf(out, "%sat most %u of the %s %s in flight", gap, count, what,
                                   count == 1 ? "is" : "are");
        else
            g_string_append_printf(out, "%sall %s are done", gap, what);
        gap = ", and ";
    }
    g_string_append(out, out->len ? "" : " for nothing");
}

static void describe_modifiers(reader *self, annotate_step *step, const amd_insn *insn)
{
    const struct {
        bool applies;
        const char *text;
    } remarks[] = {
        {insn->extension == AMD_SDWA, "; on the bytes or halves that the selectors name"},
        {insn->extension == AMD_DPP || insn->extension == AMD_DPP8,
         "; the first source comes from another lane"},
        {amd_op_sel(insn) && !(insn->row->traits & T_LANE_OPTIONS), "; op_sel picks the parts"},
        {amd_modifier(insn, F_OMOD) != 0, "; the result is then scaled"},
        {amd_modifier(insn, F_CLAMP) != 0, "; the result is clamped"},
        {insn->format->kind == AMD_VOP3P && !(insn->row->classes & C_MFMA) &&
             (amd_get(insn, F_NEG) || amd_get(insn, F_ABS)),
         "; the modifiers set the sources' signs"},
        {amd_modifier(insn, F_GDS) != 0, "; in GDS instead of LDS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        step->is_inexact |= remarks[i].applies;
        g_string_append(self->text, remarks[i].applies ? remarks[i].text : "");
    }
    step->remark = take_text(self);
}

static annotate_lanes lanes_after(const ir_insn *lowered)
{
    enum { WHERE_SECOND_IS_CLEAR = 0x5, WHERE_FIRST_IS_CLEAR = 0x3 };
    if (!(lowered->classes & C_WRITES_EXEC))
        return LANES_KEPT;
    bool narrows = lowered->classes & C_CMPX;
    for (unsigned i = 0; i < 2 && lowered->op == IR_OP_BITWISE; i++) {
        const ir_operand *source = ir_source(lowered, i);
        narrows |= source && source->count && source->reg == AMD_EXEC &&
                   !(lowered->detail & (i ? WHERE_SECOND_IS_CLEAR : WHERE_FIRST_IS_CLEAR));
    }
    return narrows ? LANES_NARROWED : LANES_CHANGED;
}

/* Leaves in target 1 + the word that it branches to. */
static void add_insn(reader *self, const amd_insn *insn, uint32_t offset, uint32_t size)
{
    ir_insn lowered;
    ir_operand operands[IR_MAX_OPERANDS];
    amd_lower(insn, offset, &lowered, operands);
    annotate_step *step = annotate_add(&self->code, phrase_of(self, insn->row));
    fill_slots(self, step, insn, 0, insn->second_row ? insn->first_of_second : insn->operand_count);

    if (lowered.classes & (C_SMEM | C_VMEM | C_DS))
        describe_address(self, step, insn);
    if (lowered.flags & IR_WAITS && lowered.classes & C_SALU)
        append_waits(self->text, insn, &lowered);
    if (lowered.classes & C_STORE && !(lowered.classes & C_DS) && ir_result(&lowered))
        g_string_append_printf(self->text, "; %s gets the old value", step->slots[0].text);
    describe_modifiers(self, step, insn);
    annotate_writes(&self->code, step, &lowered);

    step->stops = lowered.flow == IR_END || lowered.flow == IR_JUMP;
    step->lanes = ir_is_call(&lowered) ? LANES_CHANGED : lanes_after(&lowered);
    if (lowered.flow == IR_JUMP || lowered.flow == IR_CALL || ir_is_conditional(&lowered)) {
        step->target = lowered.value < size ? lowered.value / 4 + 1 : 0;
        step->slots[SLOT_MEMORY].text =
            step->target ? arena_printf(self->code.memory, "+0x%x", lowered.value) : "other code";
        step->escapes |= !step->target && lowered.flow != IR_CALL;
    }

    if (!insn->second_row)
        return;
    /* Both halves read before either writes, and the first has forgotten both results. */
    step = annotate_add(&self->code, phrase_of(self, insn->second_row));
    fill_slots(self, step, insn, insn->first_of_second, insn->operand_count);
    for (size_t i = 1; i < SLOT_PREDICATE; i++)
        if (step->slots[i].reg == insn->operands[0].value)
            step->slots[i].count = 0;
}

const char **annotate_amd(const amd_program *program, const amd_decoder *decoder, uint32_t start,
                          uint32_t end, arena *memory)
{
    uint32_t size = end - start, word_count = size / 4;
    const char **words = ARENA_ZEROED(memory, const char *, word_count + 1);
    if (!decoder)
        return words;

    arena scratch = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    const amd_routine *routine = amd_routine_at(program, start);
    bool is_kernel = routine && routine->address == start && routine->kind == IR_KERNEL;
    amd_entry_meanings entry;
    amd_entry_open(&entry, is_kernel ? routine : NULL, &scratch);
    reader self = {.code = {.register_count = AMD_REGISTER_COUNT,
                            .first_per_lane = AMD_V0,
                            .at_entry = entry.registers,
                            .memory = &scratch},
                   .book = phrase_book_open("annotate/amdgpu.txt", &scratch),
                   .text = text};

    const ir_code *code = &program->image->code;
    uint32_t *step_at = ARENA_ZEROED(&scratch, uint32_t, word_count + 1); /* from 1 */
    amd_insn insn;
    for (uint32_t offset = 0; offset + 4 <= size;) {
        step_at[offset / 4] = (uint32_t)self.code.steps.count + 1;
        bool decoded = amd_decode(decoder, code->bytes + (start - code->address) + offset,
                                  size - offset, &insn);
        if (decoded)
            add_insn(&self, &insn, offset, size);
        else
            annotate_add(&self.code, NULL)->forgets = true;
        offset += decoded ? insn.size : 4;
    }

    annotate_step *steps = self.code.steps.items;
    for (size_t i = 0; i < self.code.steps.count; i++) {
        if (!steps[i].target)
            continue;
        steps[i].target = step_at[steps[i].target - 1];
        steps[i].escapes |= !steps[i].target;
    }
    annotate_steps(&self.code);

    for (size_t word = word_count, next = self.code.steps.count; steps && word-- > 0;) {
        if (!step_at[word])
            continue;
        size_t first = step_at[word] - 1;
        words[word] = next - first == 1 ? arena_string(memory, steps[first].words)
                                        : arena_printf(memory, "%s; and at once %s",
                                                       steps[first].words, steps[first + 1].words);
        next = first;
    }

    phrase_book_close(&self.book);
    amd_entry_close(&entry);
    arena_free(&scratch);
    return words;
}
