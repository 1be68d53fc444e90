#include "inline/statement.h"

#include "base/limits.h"

typedef struct {
    asm_statement *statement;
    cxx_expander *expander;
    arena *memory;
    cxx_token token;
} reader;

static void advance(reader *self, cxx_mode mode)
{
    self->statement->last = self->token;
    self->token = cxx_next(self->expander, mode);
}

static bool is_at(const reader *self, char mark)
{
    return cxx_is_mark(&self->token, mark);
}

static bool give_up(reader *self, const char *expected)
{
    const cxx_token *token = &self->token;
    int shown = (int)MIN(token->length, 60);
    if (self->statement->trouble && !self->expander->limit)
        return false;
    if (self->expander->limit)
        self->statement->trouble = self->expander->limit;
    else if (token->kind == CXX_END)
        self->statement->trouble = "it has no closing parenthesis";
    else if (token->kind == CXX_WORD)
        self->statement->trouble = arena_printf(
            self->memory, "%.*s is not a macro whose definition was found", shown, token->text);
    else
        self->statement->trouble =
            arena_printf(self->memory, "expected %s, not %.*s", expected, shown, token->text);
    return false;
}

static bool read_expression(reader *self, asm_operand *operand)
{
    cxx_tokens *scratch = &self->expander->scratch;
    scratch->count = 0;
    for (int depth = 0;;) {
        advance(self, CXX_AS_WRITTEN);
        depth += cxx_nesting(&self->token);
        if (depth < 0 && is_at(self, ')'))
            break;
        if (depth < 0 || self->token.kind == CXX_END || (!depth && is_at(self, ';')))
            return give_up(self, "a closing parenthesis");
        *LIST_ADD(self->memory, *scratch) = self->token;
    }
    operand->expression =
        arena_copy(self->memory, scratch->items, scratch->count * sizeof *scratch->items);
    operand->expression_length = (uint32_t)scratch->count;
    advance(self, CXX_IN_ASM);
    return true;
}

static asm_class class_of(const char *letters)
{
    if (*letters == 'm' || *letters == 'o')
        return ASM_MEMORY;
    if (*letters == 'C')
        return ASM_TEXT;
    if (*letters != 'n' && *letters != 'i' && !g_ascii_isupper(*letters))
        return ASM_REGISTER;
    /* A constraint may offer a constant or a register, as "Ir" does. */
    for (; *letters; letters++)
        if (g_ascii_islower(*letters) && !strchr("nimo", *letters))
            return ASM_REGISTER;
    return ASM_IMMEDIATE;
}

static void read_constraint(reader *self, asm_operand *operand)
{
    enum { LONGEST = 64 };
    char text[LONGEST + 1];
    size_t length = 0;
    for (operand->literal = self->token; self->token.kind == CXX_STRING; advance(self, CXX_IN_ASM))
        if (length + self->token.length <= LONGEST)
            length += cxx_string_value(&self->token, text + length, NULL);
    const char *at = operand->constraint = arena_slice(self->memory, text, length);
    for (; *at == '=' || *at == '+' || *at == '&' || *at == '%' || *at == ' '; at++) {
        operand->is_output |= *at == '=' || *at == '+';
        operand->is_read |= *at == '+';
        operand->is_early |= *at == '&';
    }
    operand->is_read |= !operand->is_output;
    operand->letter = *at;
    operand->class = class_of(at);
}

static void find_tie(const asm_statement *statement, asm_operand *input)
{
    const char *tied = input->constraint + strcspn(input->constraint, "[0123456789");
    for (uint32_t i = 0; i < statement->output_count && *tied == input->letter; i++) {
        asm_operand *output = &statement->operands.items[i];
        bool by_name = *tied == '[' && output->name && g_str_has_prefix(tied + 1, output->name) &&
                       tied[1 + strlen(output->name)] == ']';
        if (by_name || (g_ascii_isdigit(*tied) && strtoul(tied, NULL, 10) == i)) {
            input->tie = (int16_t)i;
            output->is_read = true;
        }
    }
}

static bool read_item(reader *self, asm_section section, const cxx_token *comma)
{
    asm_statement *statement = self->statement;
    asm_operand item = {.section = section, .comma = comma, .tie = -1};
    if (section == ASM_LABELS && self->token.kind == CXX_WORD) {
        statement->label_count++;
        advance(self, CXX_IN_ASM);
        return true;
    }

    if (is_at(self, '[')) {
        advance(self, CXX_IN_ARGUMENT);
        item.name = arena_slice(self->memory, self->token.text, self->token.length);
        advance(self, CXX_AS_WRITTEN);
        if (!is_at(self, ']'))
            return give_up(self, "]");
        advance(self, CXX_IN_ASM);
    }

    if (self->token.kind != CXX_STRING)
        return give_up(self, "a constraint");
    read_constraint(self, &item);
    if (!is_at(self, '(')) {
        statement->has_memory |= strcmp(item.constraint, "memory") == 0;
        *LIST_ADD(self->memory, statement->clobbers) = item;
        return true;
    }

    if (!read_expression(self, &item))
        return false;
    if (statement->operands.count == LIMIT_ASM_OPERANDS) {
        statement->trouble = "it has too many operands";
        return false;
    }
    if (!item.is_output && !g_ascii_isalpha(item.letter))
        find_tie(statement, &item);
    statement->output_count += section == ASM_OUTPUTS;
    *LIST_ADD(self->memory, statement->operands) = item;
    return true;
}

static bool read_sections(reader *self)
{
    asm_statement *statement = self->statement;
    while (is_at(self, ':')) {
        asm_section section = statement->colons++;
        statement->last_colon = self->token;
        statement->clobber_colon = section == ASM_CLOBBERS ? self->token : statement->clobber_colon;
        if (section == ASM_TOO_MANY)
            return give_up(self, "a closing parenthesis");
        advance(self, CXX_IN_ASM);

        bool lacks_comma = false;
        for (const cxx_token *comma = NULL; !is_at(self, ':') && !is_at(self, ')');) {
            size_t before = statement->operands.count;
            if (!read_item(self, section, comma))
                return false;
            if (lacks_comma && statement->operands.count > before)
                statement->operands.items[before].lacks_comma = true;

            comma = NULL;
            lacks_comma = self->token.kind == CXX_STRING;
            if (lacks_comma) /* nvcc accepts operands with no comma between them */
                continue;
            if (!is_at(self, ','))
                break;
            /* The comma is kept only before what may be a clobber, which a repair may move. */
            cxx_token mark = self->token;
            advance(self, CXX_IN_ASM);
            comma = self->token.length > strlen("\"+r\"")
                        ? arena_copy(self->memory, &mark, sizeof mark)
                        : NULL;
        }
    }
    return is_at(self, ')') || give_up(self, "a colon, a comma or a closing parenthesis");
}

/* What follows a macro that was not found still shows whose assembly this is. */
static void read_template(reader *self)
{
    asm_statement *statement = self->statement;
    for (advance(self, CXX_IN_ASM);; advance(self, CXX_IN_ASM)) {
        if (self->token.kind == CXX_STRING)
            *LIST_ADD(self->memory, statement->pieces) = (asm_piece){self->token};
        else if (self->token.kind == CXX_WORD)
            statement->has_gaps = !give_up(self, "a string");
        else
            return;
    }
}

static bool has_string_from(const asm_statement *self, const cxx_expansion *expansion)
{
    for (size_t i = 0; i < self->pieces.count; i++)
        if (cxx_expansion_is_within(self->pieces.items[i].literal.expansion, expansion))
            return true;
    for (size_t i = 0; i < self->operands.count; i++)
        if (cxx_expansion_is_within(self->operands.items[i].literal.expansion, expansion))
            return true;
    return false;
}

static cxx_token find_anchor(const asm_statement *self)
{
    cxx_token anchor = self->keyword;
    while (anchor.expansion && anchor.expansion->call.kind != CXX_END &&
           !has_string_from(self, anchor.expansion))
        anchor = anchor.expansion->call;
    return anchor;
}

bool asm_statement_read(asm_statement *self, const cxx_token *keyword, cxx_expander *expander,
                        asm_operands *scratch)
{
    reader state = {self, expander, expander->memory, *keyword};
    self->keyword = *keyword;
    for (advance(&state, CXX_IN_ASM); state.token.kind == CXX_WORD; advance(&state, CXX_IN_ASM)) {
        bool is_volatile = cxx_is_among(&state.token, " volatile __volatile__ __volatile ");
        self->is_volatile |= is_volatile;
        self->is_goto |= cxx_is(&state.token, "goto");
        if (is_volatile || cxx_is_among(&state.token, " goto inline __inline__ __inline "))
            continue;
        if (self->trouble)
            return false;
        give_up(&state, "volatile");
    }
    if (!is_at(&state, '(') && !expander->limit)
        return false;

    self->open = state.token;
    read_template(&state);
    self->operands = (asm_operands){scratch->items, 0, scratch->room};
    if (read_sections(&state))
        self->close = state.token;
    *scratch = self->operands;
    self->operands = (asm_operands){
        arena_copy(state.memory, scratch->items, scratch->count * sizeof *scratch->items),
        scratch->count, scratch->count};

    self->is_partial = expander->crossed_if;
    self->anchor = find_anchor(self);
    asm_template_resolve(self, state.memory);
    return true;
}

uint32_t asm_statement_end(const asm_statement *self)
{
    cxx_source_range anchor = cxx_source_range_of(&self->anchor, self->file);
    const cxx_token *last =
        self->close.expansion == self->anchor.expansion ? &self->close : &self->last;
    return last->kind != CXX_END && last->expansion == self->anchor.expansion && !last->is_made
               ? MAX(cxx_source_range_of(last, self->file).offset, anchor.offset)
               : anchor.offset + anchor.length;
}
