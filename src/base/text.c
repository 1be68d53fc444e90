#include "base/text.h"

#include "base/budgets.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/limits.h"

#include <glib/gstdio.h>
#include <string.h>

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static bool size_allowed(uint64_t size, GError **error)
{
    return size <= MIB(LIMIT_SOURCE_MIB) ||
           fail(error, "source is limited to %d MiB", LIMIT_SOURCE_MIB);
}

static bool can_hold(uint64_t size, GError **error)
{
    return size_allowed(size, error) && guest_can_take(size * BUDGET_TEXT_BYTE, error);
}

bool text_can_parse_lines(const char *bytes, size_t size, GError **error)
{
    return can_hold(size, error) &&
           guest_can_take(size * BUDGET_TEXT_BYTE + text_count(bytes, size, '\n') * BUDGET_LINE,
                          error);
}

size_t text_count(const char *bytes, size_t size, char wanted)
{
    size_t count = 0;
    for (const char *at = bytes; size && (at = memchr(at, wanted, size - (size_t)(at - bytes)));
         at++)
        count++;
    return count;
}

bool text_is_utf16(const char *bytes, size_t size)
{
    return starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff");
}

static bool is_text(const char *bytes, size_t size, GError **error)
{
    if (text_is_utf16(bytes, size))
        return fail(error, "the file is UTF-16; save it as UTF-8");
    if (size && memchr(bytes, 0, size))
        return fail(error, "not assembly text, a code object, an offload bundle or a file that "
                           "embeds one (it has NUL bytes)");
    return true;
}

text_file *text_split(arena *memory, const char *path, const char *bytes, size_t size,
                      GError **error)
{
    if (!size_allowed(size, error) || !is_text(bytes, size, error))
        return NULL;
    size_t mark = starts_with(bytes, size, "\xef\xbb\xbf") ? 3 : 0;
    LIST(char *) lines = {0};
    for (char *at = arena_slice(memory, size ? bytes + mark : "", size - mark); *at;) {
        *LIST_ADD(memory, lines) = at;
        char *end = at + strcspn(at, "\r\n");
        at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
    text_file file = {.path = arena_string(memory, path),
                      .lines = lines.items,
                      .line_count = (uint32_t)lines.count};
    return arena_copy(memory, &file, sizeof file);
}

char *text_load(const char *path, size_t *size, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        (void)fail(error, "not a file that can be read");
        return NULL;
    }
    g_autofree char *bytes = NULL;
    return can_hold((uint64_t)status.st_size, error) &&
                   g_file_get_contents(path, &bytes, size, error) && is_text(bytes, *size, error)
               ? g_steal_pointer(&bytes)
               : NULL;
}

char *text_copy(const char *bytes, size_t size, GError **error)
{
    return can_hold(size, error) && is_text(bytes, size, error) ? g_strndup(size ? bytes : "", size)
                                                                : NULL;
}

text_file *text_read(arena *memory, const char *path, GError **error)
{
    size_t size;
    g_autofree char *bytes = text_load(path, &size, error);
    bool can_parse = bytes && text_can_parse_lines(bytes, size, error);
    return can_parse ? text_split(memory, path, bytes, size, error) : NULL;
}

const text_file *text_read_once(GHashTable *known, arena *memory, const read_scope *scope,
                                const char *path)
{
    void *file;
    if (!g_hash_table_lookup_extended(known, path, NULL, &file)) {
        file = scope_allows(scope, path) ? text_read(memory, path, NULL) : NULL;
        g_hash_table_insert(known, arena_string(memory, path), file);
    }
    return file;
}

const char *text_with_refusal(arena *memory, const read_scope *scope, const char *path,
                              const char *message)
{
    if (!scope_hides(scope, path))
        return message;
    g_autofree char *refusal = scope_refusal(path);
    return arena_printf(memory, "%s (%s)", message, refusal);
}

unsigned text_first_number(const char *name)
{
    return (unsigned)MIN(strtoul(name + strcspn(name, "0123456789"), NULL, 10), UINT_MAX);
}

const char *text_line(const text_file *file, uint32_t number)
{
    return number >= 1 && number <= file->line_count ? file->lines[number - 1] : NULL;
}

char *text_drop_clutter(char *text)
{
    char *to = text + strcspn(text, "\xc2\033");
    for (const char *from = to; *from;) {
        size_t length = text_clutter_at(from);
        if (!length || *from != '\033')
            *to++ = length ? ' ' : *from;
        from += MAX(length, 1);
    }
    *to = '\0';
    return text;
}

/* "$ ", or "user@host:folder$ ". */
bool text_is_prompt(const char *line)
{
    size_t length = strcspn(line, " \t");
    if (!length || !strchr("$#", line[length - 1]))
        return false;
    return length == 1
               ? *line == '$'
               : g_ascii_isalpha(*line) && memchr(line, '@', length) && memchr(line, ':', length);
}

void text_append_visible(GString *out, const char *text)
{
    size_t plain = 0;
    while (g_ascii_isprint(text[plain]))
        plain++;
    g_string_append_len(out, text, (gssize)plain);
    if (!text[plain])
        return;

    g_autofree char *valid = g_utf8_make_valid(text + plain, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(letter);
        bool acts = (type == G_UNICODE_CONTROL && letter != '\t') || type == G_UNICODE_FORMAT;
        g_string_append_unichar(out, acts ? 0xfffd : letter);
    }
}
