#include "inline/repair.h"

#include "inline/arms.h"

static const char varies[] = "#if gives the statement other forms, which the edit could break";

static void edit(asm_repair self, const cxx_token *token, uint32_t within, uint32_t length,
                 const char *text)
{
    cxx_source_range range = cxx_source_range_of(token, self.statement->file);
    asm_decline(self.diag, token->is_made, "a macro makes the text to be edited with # or ##");
    *LIST_ADD(self.memory, self.diag->edits) =
        (asm_edit){{range.source, range.offset + within, length}, arena_string(self.memory, text)};
}

void asm_add_volatile(asm_repair self)
{
    const asm_statement *statement = self.statement;
    const cxx_token *word = &statement->keyword;
    while (word->expansion && word->expansion->call.kind &&
           !cxx_expansion_is_within(statement->open.expansion, word->expansion))
        word = &word->expansion->call;
    /* A macro after the keyword may give volatile in another build, and it cannot be repeated. */
    cxx_token next;
    cxx_source_range range = cxx_source_range_of(word, statement->file);
    cxx_lex(range.source->text + range.offset + range.length,
            range.source->text + range.source->size, &next);
    asm_decline(self.diag,
                !cxx_is_among(&next, " ( # inline __inline__ ") ||
                    statement->open.expansion != word->expansion,
                "a macro stands between asm and its parenthesis, and may give volatile itself");
    asm_decline(self.diag, asm_may_have_qualifier(range), varies);
    edit(self, word, word->length, 0, cxx_is(word, "__asm__") ? " __volatile__" : " volatile");
}

/* Where an arm ends the statement, what the other builds lack goes in an arm of their own. */
static void add_else(asm_repair self, const cxx_directive *endif, const char *text)
{
    const cxx_source *file = self.statement->file;
    uint32_t start = endif->start;
    while (start && strchr(" \t", file->text[start - 1]))
        start--;
    const char *line_end = start > 1 && file->text[start - 2] == '\r' ? "\r\n" : "\n";
    const char *above = file->text + start - 1;
    while (above > file->text && above[-1] != '\n')
        above--;
    *LIST_ADD(self.memory, self.diag->edits) = (asm_edit){
        .range = {.source = file, .offset = start},
        .text = arena_printf(self.memory, "%.*s#else%s%.*s%s%s", (int)(endif->start - start),
                             file->text + start, line_end, (int)strspn(above, " \t"), above,
                             text + strspn(text, " "), line_end)};
}

void asm_add_clobbers(asm_repair self, const char *names)
{
    static const char *const colons[] = {" ::: ", " :: ", " : ", " "};
    const asm_statement *statement = self.statement;
    const cxx_token *last = &statement->last;
    bool follows_colon = cxx_is_mark(last, ':');

    /* The first colon changes what % means, and nvcc and clang then disagree on how to write it. */
    asm_decline(self.diag, !statement->colons && strchr(statement->joined, '%'),
                "the statement has no colon yet, and the first changes what % means in it");
    asm_arms arms = asm_arms_round(
        statement, statement->colons > ASM_LABELS ? &statement->clobber_colon : last, self.memory);
    asm_decline(self.diag,
                arms.changes_sections || (arms.has_percent && !statement->colons) ||
                    (arms.adds_after && !arms.final_endif),
                varies);

    if (statement->colons > ASM_LABELS) {
        edit(self, &statement->clobber_colon, 1, 0,
             arena_printf(self.memory, " %s%s", names, statement->clobbers.count ? "," : ""));
        return;
    }
    const char *before = statement->colons == ASM_LABELS && !follows_colon
                             ? ", "
                             : colons[statement->colons] + (follows_colon && !last->after_space &&
                                                            statement->colons < ASM_LABELS);
    const char *text = arena_printf(self.memory, "%s%s", before, names);
    if (arms.adds_after && arms.final_endif) {
        add_else(self, arms.final_endif, text);
        return;
    }

    asm_decline(
        self.diag, asm_ends_in_empty_macro(statement),
        "the statement ends in a macro that is empty in this build, and may not be in others");
    /* A macro that gives the last token may be used in other ways too. */
    while (last->expansion && !cxx_expansion_is_within(statement->close.expansion, last->expansion))
        last = &last->expansion->call;
    bool is_argument = last->expansion != statement->close.expansion;
    if (last->kind == CXX_WORD || last->is_made ||
        (is_argument && statement->anchor.expansion == statement->close.expansion))
        edit(self, &statement->close, 0, 0, text);
    else
        edit(self, last, last->length, 0, text);
}

void asm_move_clobber(asm_repair self, const asm_operand *clobber)
{
    const asm_statement *statement = self.statement;
    const char *colons = clobber->section == ASM_OUTPUTS ? "::" : ":";
    const asm_operand *last = statement->operands.count
                                  ? &statement->operands.items[statement->operands.count - 1]
                                  : NULL;
    /* The clobber can be moved only if nothing but clobbers follows it. */
    static const char is_among_operands[] = "operands follow the clobber, or stand beside it";
    asm_decline(self.diag,
                statement->colons != clobber->section + 1 || statement->last.kind != CXX_STRING ||
                    (last && (last->literal.expansion != clobber->literal.expansion ||
                              last->literal.text > clobber->literal.text)),
                is_among_operands);
    asm_arms arms = asm_arms_round(
        statement, clobber->comma ? clobber->comma : &statement->last_colon, self.memory);
    asm_decline(self.diag, arms.changes_sections || arms.adds_after, varies);
    if (clobber->comma)
        edit(self, clobber->comma, 0, 1, arena_printf(self.memory, " %s", colons));
    else if (last && last->section == clobber->section)
        asm_decline(self.diag, true, is_among_operands);
    else
        edit(self, &statement->last_colon, 1, 0, colons);
}

static void set_modifier(asm_repair self, const asm_operand *output, const char *modifier)
{
    const cxx_token *literal = &output->literal;
    uint32_t at = 0;
    while (at < literal->length && !strchr("=+", literal->text[at]))
        at++;
    asm_decline(self.diag, at == literal->length, "the constraint is written in several pieces");
    /* An output that an input is tied to cannot be read through "+" as well. */
    asm_decline(self.diag,
                *modifier == '+' && asm_arms_round(self.statement, literal, self.memory).has_tie,
                varies);
    edit(self, literal, at, 1, modifier);
}

void asm_advise_modifier(asm_repair self, size_t output, const char *modifier)
{
    const asm_operand *operand = &self.statement->operands.items[output];
    const char *letters = operand->constraint + strspn(operand->constraint, "=+");
    set_modifier(self, operand, modifier);
    if (!self.diag->fix)
        self.diag->fix =
            arena_printf(self.memory, "declare %s as \"%s%s\"",
                         asm_operand_label(self.statement, output, self.memory), modifier, letters);
    else if (self.diag->edits.count == 2)
        self.diag->fix = arena_printf(
            self.memory, "%s, and the outputs that share the fault likewise", self.diag->fix);
}

void asm_set_letter(asm_repair self, const asm_operand *operand, char letter)
{
    const cxx_token *literal = &operand->literal;
    const char *old = memchr(literal->text, operand->letter, literal->length);
    asm_decline(self.diag, !old, "the constraint is written in several pieces");
    asm_decline(self.diag,
                literal->expansion != self.statement->keyword.expansion &&
                    literal->expansion != self.statement->anchor.expansion,
                "the constraint comes from a macro, which other statements may use");
    if (old)
        edit(self, literal, (uint32_t)(old - literal->text), 1, (char[]){letter, '\0'});
}

void asm_add_comma(asm_repair self, const asm_operand *operand)
{
    const cxx_token *literal = &operand->literal;
    cxx_source_range range = cxx_source_range_of(literal, self.statement->file);
    uint32_t end = range.offset; /* of the operand before it */
    while (end && g_ascii_isspace(range.source->text[end - 1]))
        end--;
    asm_decline(self.diag,
                literal->is_made || literal->expansion != operand[-1].literal.expansion ||
                    self.statement->is_partial,
                "a macro or an #if stands between the two operands");
    /* At the end of the line before, the comma could land in a comment. */
    bool is_on_one_line = !memchr(range.source->text + end, '\n', range.offset - end);
    uint32_t offset = is_on_one_line ? end : range.offset;
    *LIST_ADD(self.memory, self.diag->edits) = (asm_edit){
        .range = {.source = range.source, .offset = offset}, .text = is_on_one_line ? "," : ", "};
}

void asm_insert_in_template(asm_repair self, uint32_t offset, bool after, const char *text)
{
    uint32_t within;
    const cxx_token *literal = asm_template_origin(self.statement, offset - after, &within);
    /* A piece from another macro may be part of other templates. */
    asm_decline(self.diag,
                literal->expansion &&
                    !cxx_expansion_is_within(self.statement->anchor.expansion, literal->expansion),
                "that part of the template comes from a macro, which other statements may use");
    /* Braces and labels must match in every form of the template. A doubled % stands alone. */
    if (self.diag->rule != RULE_SINGLE_PERCENT)
        asm_decline(self.diag,
                    asm_arms_round(self.statement, literal, self.memory).changes_template, varies);
    edit(self, literal, within + after, 0, text);
}
