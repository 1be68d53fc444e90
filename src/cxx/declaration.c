#include "cxx/declaration.h"

#include <glib.h>

enum { LONGEST_DECLARATION = 200 }; /* in tokens */

const cxx_token *cxx_closing(const cxx_token *open, const cxx_token *end)
{
    for (int depth = 0; open < end && (depth += cxx_nesting(open)) > 0;)
        open++;
    return open;
}

const cxx_token *cxx_find_mark(cxx_range range, const char *marks)
{
    const cxx_token *at = range.start;
    for (int depth = 0; at < range.end; at++) {
        if (!depth && at->kind == CXX_MARK && strchr(marks, *at->text))
            break;
        if ((depth += cxx_nesting(at)) < 0)
            break;
    }
    return at;
}

/* The start of the statement or the parameter that holds name, or NULL if it is in brackets. */
static const cxx_token *start_of(const cxx_place *place, const cxx_token *name, bool is_parameter)
{
    const cxx_token *at = name;
    for (int depth = 0; at > place->first && name - at < LONGEST_DECLARATION; at--) {
        if (!depth && cxx_is_among(at - 1, is_parameter ? " , ( " : " ; { } ( "))
            return at;
        if ((depth -= cxx_nesting(at - 1)) < 0)
            return NULL;
    }
    return at == place->first ? at : NULL;
}

/* Returns the first name that is declared after a type at start, or NULL for an expression. */
static const cxx_token *first_declared(const cxx_token *start, const cxx_token *end)
{
    unsigned words = 0;
    int angles = 0;
    if (start->kind != CXX_WORD || cxx_is_among(start, " return else do case goto throw delete "))
        return NULL;
    for (const cxx_token *at = start; at < end; at++) {
        angles += cxx_is_mark(at, '<') - cxx_is_mark(at, '>');
        if (angles || cxx_is_among(at, " > * & : "))
            continue;
        if (at->kind != CXX_WORD)
            return NULL;
        if (cxx_is_among(at, " __attribute__ __align__ alignas decltype ")) {
            at = cxx_closing(at + 1, end);
            continue;
        }
        words += at == start || !cxx_is_mark(at - 1, ':');
        if (at + 1 == end || cxx_is_among(at + 1, " = , ; [ ( ) { "))
            return words > 1 ? at : NULL;
    }
    return NULL;
}

static bool read_declaration(const cxx_place *place, const cxx_token *name, cxx_declaration *found)
{
    bool is_parameter = place->parameters && name > place->parameters && name < place->body;
    const cxx_token *start = start_of(place, name, is_parameter);
    const cxx_token *first = start ? first_declared(start, name + 1) : NULL;
    if (!first || name + 1 >= place->at || !cxx_is_among(name + 1, " = , ; [ ( ) { "))
        return false;
    const cxx_token *before = name - 1;
    *found = (cxx_declaration){.name = name, .type = {start, first}, .parameter = -1};
    for (; before > start && cxx_is_among(before, " * & const __restrict__ __restrict "); before--)
        found->stars += cxx_is_mark(before, '*');
    if (first != name &&
        !(cxx_is_mark(before, ',') && !cxx_is_mark(start - (start > place->first), '(')))
        return false;
    found->is_array = cxx_is_mark(name + 1, '[');
    for (const cxx_token *word = start; word < first; word++)
        found->is_shared |= cxx_is(word, "__shared__") ||
                            (cxx_is(word, "shared") && word > start && cxx_is_mark(word - 1, '('));
    if (!is_parameter && cxx_is_among(name + 1, " = ( { "))
        found->initializer = (cxx_range){
            .start = name + 2,
            .end = cxx_find_mark((cxx_range){.start = name + 2, .end = place->at}, ",;")};
    for (const cxx_token *at = place->parameters; is_parameter && at < name; found->parameter++)
        at = MAX(at + 1, cxx_find_mark((cxx_range){.start = at + 1, .end = name}, ","));
    return true;
}

cxx_declaration cxx_find_declaration(cxx_place place, const cxx_token *name, bool or_shared)
{
    cxx_declaration found = {0}, next;
    const cxx_token *start = place.parameters ? place.parameters : place.body;
    bool is_assigned = false;
    int depth = 0; /* of blocks that have ended */
    for (const cxx_token *at = place.at; at > (or_shared && !found.name ? place.first : start);) {
        if (--*place.effort < 0)
            return (cxx_declaration){0};
        at--;
        depth = MAX(0, depth + cxx_is_mark(at, '}') - cxx_is_mark(at, '{'));
        if (!cxx_same(at, name) || (at > place.first && cxx_is_among(at - 1, " . -> ")))
            continue;
        *place.effort -= LONGEST_DECLARATION / 8;
        if (depth || !read_declaration(&place, at, &next) || (at < start && !next.is_shared)) {
            is_assigned |= !found.name && at >= start && at + 2 < place.at &&
                           cxx_is_mark(at + 1, '=') && !cxx_is_mark(at + 2, '=') &&
                           !cxx_is_mark(at - (at > place.first), '*');
        } else if (found.name) {
            return (cxx_declaration){0}; /* one for each branch of an #if, perhaps */
        } else {
            found = next;
        }
    }
    found.is_assigned = is_assigned;
    return found;
}

static const char *const qualifiers = " const volatile static register constexpr extern std : & * "
                                      "__restrict__ __restrict __shared__ signed ";

unsigned cxx_type_bits(cxx_range type)
{
    unsigned bits = 0, longs = 0;
    for (const cxx_token *word = type.start; word < type.end; word++) {
        if (cxx_is(word, "long"))
            longs++;
        else if (cxx_is_among(word, " short int16_t uint16_t "))
            bits = 16;
        else if (cxx_is_among(word, " int64_t uint64_t double "))
            bits = 64;
        else if (cxx_is_among(word, " int unsigned uint float int32_t uint32_t "))
            bits = bits ? bits : 32;
        else if (!cxx_is_among(word, qualifiers))
            return 0;
    }
    /* A single long is not the same size on all hosts. */
    if (longs)
        return longs == 2 ? 64 : 0;
    return bits;
}

bool cxx_type_is_plain(cxx_range type)
{
    for (const cxx_token *word = type.start; word < type.end; word++)
        if (!cxx_type_bits((cxx_range){.start = word, .end = word + 1}) &&
            !cxx_is_among(word, qualifiers) &&
            !cxx_is_among(word, " void char bool long int8_t uint8_t size_t half __half float2 "
                                "float4 int2 int4 uint2 uint4 double2 "))
            return false;
    return true;
}
