#include "isa/nvidia/ptx/inline/merge.h"

enum { MOST_STATEMENTS = 16, MOST_VALUES = 64 };

/* A C++ expression that one or more of the statements name. */
typedef struct {
    const char *text;
    const asm_function *function;
    char letter;
    bool is_written, is_read_first;
    unsigned number;
} value;

typedef struct {
    value values[MOST_VALUES];
    unsigned count;
    arena scratch;
} merger;

static value *value_of(merger *self, const asm_statement *statement, size_t number)
{
    const asm_operand *operand = &statement->operands.items[number];
    const char *text = cxx_spell(operand->expression, operand->expression_length, &self->scratch);
    for (value *known = self->values; known < self->values + self->count; known++)
        if (known->function == statement->function && strcmp(known->text, text) == 0)
            return known;
    self->values[self->count] = (value){text, statement->function, operand->letter};
    return &self->values[self->count++];
}

static bool gather(merger *self, const asm_code *code)
{
    if (code->names.count || code->braces ||
        code->effects & ~(EFFECT_CARRY_IN | EFFECT_CARRY_OUT) || code->statement->is_repeat ||
        self->count + code->statement->operands.count > MOST_VALUES)
        return false;
    ASM_EACH_STEP (step, code) {
        ASM_EACH_USE (use, code, step) {
            value *used = value_of(self, code->statement, use->operand);
            used->is_read_first |= (use->access & ASM_READS || step->guard) && !used->is_written;
        }
        ASM_EACH_USE (use, code, step)
            value_of(self, code->statement, use->operand)->is_written |=
                (use->access & ASM_WRITES) != 0;
    }
    return true;
}

static void append_step(merger *self, GString *out, const asm_code *code, const asm_step *step)
{
    const char *text = code->statement->text;
    uint32_t at = step->span.start;
    g_string_append(out, out->len ? "\\n\\t\"\n    \"" : "asm(\"");
    for (const asm_use *use = code->uses.items + step->first_use; at < step->span.end; at++) {
        if (step->use_count && use < code->uses.items + step->first_use + step->use_count &&
            use->span.start == at) {
            g_string_append_printf(out, "%%%u",
                                   value_of(self, code->statement, use->operand)->number);
            at = use++->span.end - 1;
        } else if (text[at] == '%') {
            g_string_append(out, "%%");
        } else {
            g_string_append_c(out, g_ascii_isspace(text[at]) ? ' ' : text[at]);
        }
    }
}

/* Helpers often have the same names for their parameters, so each gets its helper's number. */
static void append_operands(const merger *self, GString *out, bool outputs, bool are_helpers)
{
    const char *before = "\n    : ";
    unsigned helper = 0;
    for (const value *next = self->values; next < self->values + self->count; next++) {
        helper += next > self->values && next->function != next[-1].function;
        if (next->is_written != outputs)
            continue;
        const char *modifier = "";
        if (outputs)
            modifier = next->is_read_first ? "+&" : "=&";
        g_string_append_printf(out, "%s\"%s%c\"(%s", before, modifier, next->letter, next->text);
        if (are_helpers && cxx_in_word(next->text[strlen(next->text) - (*next->text != '\0')]))
            g_string_append_printf(out, "%u", helper);
        g_string_append_c(out, ')');
        before = ", ";
    }
}

const char *ptx_asm_merge(const asm_code *const *codes, size_t count, arena *memory)
{
    merger self = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    bool is_possible = count > 1 && count <= MOST_STATEMENTS;
    for (size_t i = 0; i < count && is_possible; i++)
        is_possible = gather(&self, codes[i]);
    if (is_possible) {
        unsigned number = 0;
        for (int outputs = 1; outputs >= 0; outputs--)
            for (unsigned i = 0; i < self.count; i++)
                self.values[i].number =
                    self.values[i].is_written == outputs ? number++ : self.values[i].number;
        for (size_t i = 0; i < count; i++)
            ASM_EACH_STEP (step, codes[i])
                append_step(&self, out, codes[i], step);
        bool are_helpers = codes[0]->statement->function != codes[count - 1]->statement->function;
        g_string_append_c(out, '"');
        append_operands(&self, out, true, are_helpers);
        append_operands(&self, out, false, are_helpers);
        g_string_append(out, ");");
    }
    arena_free(&self.scratch);
    return is_possible ? arena_string(memory, out->str) : NULL;
}
