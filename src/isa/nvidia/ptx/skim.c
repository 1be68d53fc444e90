#include "isa/nvidia/ptx/skim.h"

#include <glib.h>
#include <string.h>

/* A string that is not closed ends with its line, and a comment that is not ends with the text. */
const char *ptx_skim_to_brace(const char *text)
{
    for (;;) {
        text += strcspn(text, "{}/\"");
        if (*text == '"') {
            text += 1 + strcspn(text + 1, "\"\n");
            text += *text == '"';
        } else if (*text != '/') {
            return text;
        } else if (text[1] == '/') {
            text += strcspn(text, "\r\n");
        } else if (text[1] == '*') {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            text++;
        }
    }
}

const char *ptx_skim_block(const char *text)
{
    for (size_t depth = 1;; text++) {
        text = ptx_skim_to_brace(text);
        depth += *text == '{';
        depth -= *text == '}';
        if (!depth || !*text)
            return text;
    }
}

size_t ptx_skim_parameters(const char *text)
{
    size_t length = *text == '(' ? 1 + strcspn(text + 1, "(){};/\"") : 0;
    return length && text[length] == ')' ? length + 1 : 0;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\n' || *text == '\t')
        text++;
    return text;
}

ptx_byte_list ptx_skim_bytes(const char *text, arena *memory)
{
    size_t inside = *text == '{' ? strspn(text + 1, "0123456789, \t\n") : 0;
    if (!inside || text[1 + inside] != '}')
        return (ptx_byte_list){0};

    uint8_t *bytes = arena_take(memory, inside / 2 + 1);
    size_t count = 0;
    const char *at = text;
    do {
        const char *digits = at = skip_blanks(at + 1);
        unsigned value = 0;
        while (g_ascii_isdigit(*at))
            value = 10 * value + (unsigned)(*at++ - '0');
        bool is_octal = *digits == '0' && at > digits + 1;
        if (at == digits || is_octal)
            return (ptx_byte_list){0};
        bytes[count++] = (uint8_t)value;
        at = skip_blanks(at);
    } while (*at == ',');
    if (*at != '}')
        return (ptx_byte_list){0};
    return (ptx_byte_list){.bytes = bytes, .count = count, .length = inside + 2};
}

/* In an instruction, a state space is joined to an opcode, which starts with a letter. */
static bool has_space_outside_opcodes(const char *text, size_t size, const char *space)
{
    enum { LONGEST_OPCODE = 128 };
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), space, strlen(space))); at++) {
        const char *start = at;
        while (start > text && at - start < LONGEST_OPCODE &&
               (g_ascii_isalnum(start[-1]) || strchr("._:", start[-1])))
            start--;
        /* A label's colon is single. */
        const char *colon = memchr(start, ':', (size_t)(at - start));
        /* An entry's parameter may say where it points to. */
        const char *word_end = start;
        while (word_end > text && word_end[-1] == ' ')
            word_end--;
        bool is_pointee = word_end - text >= 4 && memcmp(word_end - 4, ".ptr", 4) == 0;
        if (!is_pointee && (!g_ascii_isalpha(*start) || (colon && colon[1] != ':')))
            return true;
    }
    return false;
}

bool ptx_may_declare_data(const char *text, size_t size)
{
    return has_space_outside_opcodes(text, size, ".global") ||
           has_space_outside_opcodes(text, size, ".const");
}
