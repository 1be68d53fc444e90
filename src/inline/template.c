/* Joins a template's strings, resolves each % in it, and remembers where everything was written. */
#include "inline/statement.h"

int asm_operand_number(const char *text)
{
    enum { TOO_LARGE = 1000000 };
    int number = 0;
    if (text[0] != '%' || !g_ascii_isdigit(text[1]))
        return -1;
    for (text++; g_ascii_isdigit(*text) && number < TOO_LARGE; text++)
        number = number * 10 + *text - '0';
    return number;
}

const char *asm_find_word(const char *text, const char *at, const char *word)
{
    for (; (at = strstr(at, word)); at++)
        if ((at == text || !(cxx_in_word(at[-1]) || at[-1] == '.')) &&
            !cxx_in_word(at[strlen(word)]))
            break;
    return at;
}

static void join(asm_statement *self, arena *memory)
{
    size_t size = 1, length = 0;
    for (size_t i = 0; i < self->pieces.count; i++)
        size += self->pieces.items[i].literal.length;
    char *joined = arena_take(memory, size);
    for (size_t i = 0; i < self->pieces.count; i++) {
        self->pieces.items[i].start = (uint32_t)length;
        length += cxx_string_value(&self->pieces.items[i].literal, joined + length, NULL);
    }
    joined[length] = '\0';
    self->joined = joined;
}

static int number_of_name(const asm_statement *self, const char *name, size_t length)
{
    for (size_t i = 0; i < self->operands.count; i++) {
        const char *own = self->operands.items[i].name;
        if (own && strncmp(own, name, length) == 0 && !own[length])
            return (int)i;
    }
    return -1;
}

/* Appends what one % sequence stands for, and returns the text that follows it. */
static const char *resolve_percent(asm_statement *self, const char *at, GString *text,
                                   arena *memory)
{
    if (at[1] == '=') {
        g_string_append(text, ASM_UNIQUE);
        return at + 2;
    }
    if (at[1] && strchr("%{|}", at[1])) {
        g_string_append_c(text, at[1]);
        return at + 2;
    }

    /* A letter may say how to print the operand. Other letters start registers such as %r1. */
    bool has_letter = at[1] && strchr("cnl", at[1]) && (g_ascii_isdigit(at[2]) || at[2] == '[');
    bool is_label = has_letter && at[1] == 'l' && self->is_goto;
    const char *start = at + 1 + has_letter, *end = start;
    int number = -1;
    if (*start == '[' && start[strcspn(start, "]%")] == ']') {
        end = strchr(start, ']') + 1;
        number = number_of_name(self, start + 1, (size_t)(end - start - 2));
    } else if (g_ascii_isdigit(*start)) {
        for (number = 0; g_ascii_isdigit(*end); end++)
            number = MIN(number * 10 + *end - '0', INT16_MAX);
    }

    if (is_label) {
        g_string_append(text, "goto_label");
    } else if (number >= 0 && (size_t)number < self->operands.count) {
        self->operands.items[number].is_mentioned = true;
        uint32_t offset = (uint32_t)text->len;
        bool is_plain = start == at + 1 && *start != '[';
        if (is_plain)
            g_string_append_len(text, at, end - at);
        else
            g_string_append_printf(text, "%%%d", number);
        if (!is_plain && !self->gnu_only.length)
            self->gnu_only = (asm_stray){
                .start = offset, .length = (uint32_t)text->len - offset, .is_operand = true};
    } else {
        bool is_operand = end > start && !has_letter;
        end = is_operand ? end : at + 1;
        if (is_operand || cxx_in_word(at[1]))
            *LIST_ADD(memory, self->strays) = (asm_stray){.start = (uint32_t)text->len,
                                                          .length = (uint32_t)(end - at),
                                                          .is_operand = is_operand};
        g_string_append_len(text, at, end - at);
    }
    return end;
}

void asm_template_resolve(asm_statement *self, arena *memory)
{
    join(self, memory);
    self->text = self->joined;
    if (!self->colons || !strchr(self->joined, '%'))
        return;
    g_autoptr(GString) text = g_string_sized_new(strlen(self->joined) + 1);
    const char *at = self->joined;
    ptrdiff_t apart = 0;
    for (const char *percent; (percent = strchr(at, '%'));) {
        g_string_append_len(text, at, percent - at);
        at = resolve_percent(self, percent, text, memory);
        if (at - self->joined - (ptrdiff_t)text->len != apart)
            *LIST_ADD(memory, self->shifts) =
                (asm_shift){(uint32_t)text->len, (uint32_t)(at - self->joined)};
        apart = at - self->joined - (ptrdiff_t)text->len;
    }
    g_string_append(text, at);
    self->text = arena_slice(memory, text->str, text->len);
}

const cxx_token *asm_template_origin(const asm_statement *self, uint32_t offset, uint32_t *within)
{
    size_t shifts = self->shifts.count, pieces = self->pieces.count;
    while (shifts && self->shifts.items[shifts - 1].in_text > offset)
        shifts--;
    if (shifts)
        offset += self->shifts.items[shifts - 1].in_joined - self->shifts.items[shifts - 1].in_text;
    while (pieces > 1 && self->pieces.items[pieces - 1].start > offset)
        pieces--;
    const asm_piece *piece = &self->pieces.items[pieces - 1];
    g_autofree char *value = g_malloc(piece->literal.length);
    g_autofree uint32_t *offsets = g_new(uint32_t, piece->literal.length + 1);
    size_t count = cxx_string_value(&piece->literal, value, offsets);
    *within = offsets[MIN(offset - piece->start, count)];
    return &piece->literal;
}

cxx_source_range asm_template_range(const asm_statement *self, uint32_t start, uint32_t end)
{
    uint32_t first, last, after;
    const cxx_token *literal = asm_template_origin(self, start, &first);
    cxx_source_range range = cxx_source_range_of(literal, self->file);
    if (literal->is_made)
        return range;
    if (asm_template_origin(self, MAX(end, start + 1) - 1, &last) != literal)
        last = literal->length - 2;
    else if (asm_template_origin(self, end, &after) == literal && after > last)
        last = after - 1;
    return (cxx_source_range){range.source, range.offset + first, MAX(last, first) - first + 1};
}
