#include "inline/diagnostic.h"

static const char *format_text(arena *memory, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return arena_string(memory, text);
}

asm_diagnostic *asm_report(asm_checker *self, const asm_statement *statement, rule_id rule,
                           asm_level level, const char *format, ...)
{
    asm_diagnostic *diag = ARENA_ZEROED(self->memory, asm_diagnostic, 1);
    va_list arguments;
    va_start(arguments, format);
    *diag = (asm_diagnostic){.statement = statement,
                             .rule = rule,
                             .level = level,
                             .range = cxx_source_range_of(&statement->anchor, statement->file),
                             .message = format_text(self->memory, format, arguments)};
    va_end(arguments);
    diag->end = asm_statement_end(statement);
    for (const cxx_expansion *from = statement->anchor.expansion; from && from->call.kind;
         from = from->call.expansion)
        *LIST_ADD(self->memory, diag->calls) = cxx_source_range_of(&from->call, statement->file);
    return *LIST_ADD(self->memory, *self->diagnostics) = diag;
}

void asm_move_to_call(asm_diagnostic *diag, cxx_source_range call)
{
    diag->range = call;
    diag->end = call.offset + call.length;
    diag->calls.count = 0;
}

void asm_note_at(asm_checker *self, asm_diagnostic *diag, cxx_source_range range, const char *label,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *LIST_ADD(self->memory, diag->notes) = (asm_note){
        range, format_text(self->memory, format, arguments), arena_string(self->memory, label)};
    va_end(arguments);
}

void asm_note_operand(asm_checker *self, asm_diagnostic *diag, const asm_code *code, size_t number,
                      asm_span span, const char *action)
{
    asm_note_at(self, diag, asm_span_range(code, span),
                arena_printf(self->scratch, "%s here", action), "%s is %s here",
                asm_operand_label(code->statement, number, self->scratch), action);
}

cxx_source_range asm_span_range(const asm_code *code, asm_span span)
{
    return asm_template_range(code->statement, span.start, span.end);
}

cxx_source_range asm_operand_range(const asm_statement *statement, const asm_operand *operand)
{
    return cxx_source_range_of(&operand->literal, statement->file);
}

const char *asm_operand_label(const asm_statement *statement, size_t number, arena *memory)
{
    enum { LONGEST = 40 };
    const asm_operand *operand = &statement->operands.items[number];
    g_autofree char *text =
        g_utf8_make_valid(cxx_spell(operand->expression, operand->expression_length, memory), -1);
    if (g_utf8_strlen(text, -1) > LONGEST)
        g_strlcpy(g_utf8_offset_to_pointer(text, LONGEST - 3), "...", sizeof "...");
    return operand->name ? arena_printf(memory, "%%[%s] (%s)", operand->name, text)
                         : arena_printf(memory, "%%%zu (%s)", number, text);
}
