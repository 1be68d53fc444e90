#include "inline/arms.h"

#include "cxx/variants.h"

static cxx_cursor cursor_at(const cxx_source *source, uint32_t offset)
{
    size_t low = 0, high = source->directives.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (source->directives.items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }

    bool has_next = low < source->directives.count;
    size_t end = has_next ? source->directives.items[low].start : source->size;
    return (cxx_cursor){.source = source,
                        .at = source->text + offset,
                        .end = source->text + end,
                        .directive = low,
                        .branch = low ? source->directives.items[low - 1].branch : NULL};
}

/* Reads the text of every arm in turn. Gives CXX_END at the end of the file. */
static cxx_token next_token(cxx_cursor *cursor)
{
    cxx_token token;
    do
        cursor->at = cxx_lex(cursor->at, cursor->end, &token);
    while (token.kind == CXX_END && cxx_cursor_cross(cursor));
    return token;
}

/* The token of the file itself that gave this one. */
static const cxx_token *outermost(const cxx_token *token)
{
    while (token->expansion && token->expansion->call.kind)
        token = &token->expansion->call;
    return token;
}

static const cxx_directive *find_final_endif(const cxx_source *file, const cxx_token *token,
                                             uint32_t close)
{
    cxx_cursor cursor = cursor_at(file, (uint32_t)(token->text + token->length - file->text));
    const cxx_directive *first = file->directives.items + cursor.directive;
    cxx_token next;
    cxx_lex(cursor.at, cursor.end, &next);
    if (next.kind != CXX_END || cursor_at(file, close).directive != cursor.directive + 2 ||
        first[0].kind != CXX_IF || first[1].kind != CXX_ENDIF)
        return NULL;
    cxx_lex(file->text + first[1].end, file->text + close, &next);
    return next.kind == CXX_END ? &first[1] : NULL;
}

asm_arms asm_arms_round(const asm_statement *statement, const cxx_token *token, arena *memory)
{
    const cxx_source *file = statement->file;
    if (!statement->is_partial)
        return (asm_arms){0};
    token = outermost(token);
    if (statement->open.expansion || statement->close.expansion || !statement->close.kind ||
        token->expansion || token->is_made)
        return (asm_arms){.changes_sections = true, .changes_template = true, .has_tie = true};

    cxx_variants known = {.memory = memory};
    cxx_assume(&known, cursor_at(file, (uint32_t)(token->text - file->text)).branch);
    cxx_cursor cursor = cursor_at(file, (uint32_t)(statement->open.text - file->text));
    asm_arms found = {.final_endif = find_final_endif(
                          file, token, (uint32_t)(statement->close.text - file->text))};
    bool is_in_template = true;
    int depth = 0;
    for (cxx_token next = next_token(&cursor);
         next.kind != CXX_END && next.text <= statement->close.text; next = next_token(&cursor)) {
        cxx_chance chance = cxx_chance_of(&known, cursor.branch);
        bool is_outermost = depth <= 1, is_colon = is_outermost && cxx_is_mark(&next, ':');
        depth += chance == CXX_NEVER ? 0 : cxx_nesting(&next);
        is_in_template &= !(is_colon && chance == CXX_ALWAYS);
        if (chance != CXX_MAYBE)
            continue;

        bool is_macro = is_outermost && next.kind == CXX_WORD, is_text = next.kind == CXX_STRING;
        found.adds_after |= next.text > token->text;
        found.changes_sections |=
            next.text < token->text && (is_colon || is_macro || next.text == statement->open.text);
        found.changes_template |= is_in_template && (is_text || is_macro);
        found.has_percent |= is_text && memchr(next.text, '%', next.length);
        found.has_tie |= !is_in_template && is_outermost &&
                         (is_macro || (is_text && strchr("[0123456789", next.text[1])));
    }
    return found;
}

bool asm_may_have_qualifier(cxx_source_range keyword)
{
    cxx_cursor cursor = cursor_at(keyword.source, keyword.offset + keyword.length);
    const cxx_branch *own = cursor.branch;
    /* In the body of a macro there are no directives to cross. */
    if (cursor.end < cursor.at)
        return false;
    for (cxx_token next = next_token(&cursor); next.kind != CXX_END; next = next_token(&cursor)) {
        if (cxx_is_mark(&next, '(') && cxx_branch_is_within(own, cursor.branch))
            return false;
        if (cxx_is_mark(&next, ';'))
            return false;
        if (cxx_is_among(&next, " volatile __volatile__ __volatile "))
            return true;
        if (next.kind == CXX_WORD && !cxx_is_among(&next, " inline __inline__ goto "))
            return true;
    }
    return false;
}

bool asm_ends_in_empty_macro(const asm_statement *statement)
{
    const cxx_token *last = &statement->last, *close = &statement->close;
    if (last->expansion != close->expansion || last->is_made || close->is_made ||
        statement->is_partial || last->text > close->text)
        return false;
    cxx_token next;
    cxx_lex(last->text + last->length, close->text, &next);
    return next.kind == CXX_WORD;
}
