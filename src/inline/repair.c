#include "inline/repair.h"

static void edit(asm_repair self, const cxx_token *token, uint32_t within, uint32_t length,
                 const char *text)
{
    cxx_spot spot = cxx_spot_of(token, self.statement->file);
    self.draft->is_unrepairable |= token->is_made;
    *LIST_ADD(self.memory, self.draft->edits) =
        (asm_edit){{spot.source, spot.offset + within, length}, arena_string(self.memory, text)};
}

void asm_add_volatile(asm_repair self)
{
    const asm_statement *statement = self.statement;
    const cxx_token *word = &statement->keyword;
    while (word->expansion && word->expansion->call.kind &&
           !cxx_expansion_is_within(statement->open.expansion, word->expansion))
        word = &word->expansion->call;
    /* A macro after the keyword may give volatile in another build, and twice is an error. */
    cxx_token next;
    cxx_spot spot = cxx_spot_of(word, statement->file);
    cxx_lex(spot.source->text + spot.offset + spot.length, spot.source->text + spot.source->size,
            &next);
    self.draft->is_unrepairable |= !cxx_is_among(&next, " ( # inline __inline__ ") ||
                                   (statement->open.expansion != word->expansion);
    edit(self, word, word->length, 0, cxx_is(word, "__asm__") ? " __volatile__" : " volatile");
}

void asm_add_clobbers(asm_repair self, const char *names)
{
    static const char *const colons[] = {" ::: ", " :: ", " : ", " "};
    const asm_statement *statement = self.statement;
    const cxx_token *last = &statement->last;
    bool follows_colon = cxx_is_mark(last, ':');
    /* The first colon changes what % means, and nvcc and clang then disagree on how to write it. */
    self.draft->is_unrepairable |= !statement->colons && strchr(statement->joined, '%');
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
    /* Only if nothing but clobbers follows. */
    self.draft->is_unrepairable |=
        statement->colons != clobber->section + 1 || statement->last.kind != CXX_STRING ||
        (last && (last->literal.expansion != clobber->literal.expansion ||
                  last->literal.text > clobber->literal.text));
    if (clobber->comma)
        edit(self, clobber->comma, 0, 1, arena_printf(self.memory, " %s", colons));
    else if (last && last->section == clobber->section)
        self.draft->is_unrepairable = true;
    else
        edit(self, &statement->last_colon, 1, 0, colons);
}

void asm_set_modifier(asm_repair self, const asm_operand *output, const char *modifier)
{
    const cxx_token *literal = &output->literal;
    uint32_t at = 0;
    while (at < literal->length && !strchr("=+", literal->text[at]))
        at++;
    self.draft->is_unrepairable |= at == literal->length;
    edit(self, literal, at, 1, modifier);
}

void asm_insert_in_template(asm_repair self, uint32_t offset, bool after, const char *text)
{
    uint32_t within;
    const cxx_token *literal = asm_template_origin(self.statement, offset - after, &within);
    /* A piece from another macro may be part of other templates. */
    self.draft->is_unrepairable |=
        literal->expansion &&
        !cxx_expansion_is_within(self.statement->anchor.expansion, literal->expansion);
    edit(self, literal, within + after, 0, text);
}
