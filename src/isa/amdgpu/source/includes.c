/*
 * The assembler is not allowed to open a file, since a macro can make it ask for any. So .include
 * and .incbin are resolved here, and what they name is put in their place.
 */
#include "isa/amdgpu/source/includes.h"

#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/source/statement.h"

#include <glib/gstdio.h>

static char *look_in(const char *folder, const char *name)
{
    g_autofree char *path =
        g_str_equal(folder, ".") ? g_strdup(name) : g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&path)
               : NULL;
}

static char *look_beside(const text_file *file, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    return look_in(folder, name);
}

char *includes_find(const listing *source, const text_file *from, const char *name)
{
    char *path = look_in(".", name);
    if (g_path_is_absolute(name))
        return path;
    for (const char *const *folder = source->options->include_dirs; !path && folder && *folder;
         folder++)
        path = look_in(*folder, name);
    /* The assembler would give up here, so the build must run it in another folder. */
    path = path ? path : look_beside(source->files.items[0], name);
    return path ? path : look_beside(from, name);
}

bool includes_may_read(const listing *source, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "not a file that can be read");
    if (scope_allows(source->options->scope, path))
        return true;
    g_autofree char *refusal = scope_refusal(path);
    return fail(error, "%s", refusal);
}

/* Up to the first comma that is not in a string. */
static size_t operand_length(const char *operands)
{
    bool in_string = false;
    const char *at = operands;
    for (; *at && (in_string || *at != ','); at++) {
        in_string ^= *at == '"';
        at += in_string && at[0] == '\\' && at[1];
    }
    return (size_t)(at - operands);
}

include_operands includes_read_operands(const char *code, arena *memory)
{
    const char *rest = statement_rest(code);
    size_t length = operand_length(rest);
    include_operands found = {.spelling = g_strchomp(arena_slice(memory, rest, length)),
                              .range = rest[length] ? rest + length + 1 : NULL};
    length = strlen(found.spelling);
    if (length >= 2 && *found.spelling == '"' &&
        1 + strcspn(found.spelling + 1, "\"\\") == length - 1 && found.spelling[length - 1] == '"')
        found.name = arena_slice(memory, found.spelling + 1, length - 2);
    return found;
}

static char *key_of(const listing_line *line)
{
    return g_strdup_printf("%u:%s", line->number, line->file->path);
}

GHashTable *includes_new_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_tree_unref);
}

GTree *includes_names_at(GHashTable *names, const listing_line *line)
{
    g_autofree char *key = key_of(line);
    return g_hash_table_lookup(names, key);
}

static int compare_spellings(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

bool includes_learn_name(GHashTable *names, const listing_line *line, const char *expanded,
                         const char *name)
{
    arena memory = {0};
    const char *spelling = includes_read_operands(expanded, &memory).spelling;
    GTree *known = includes_names_at(names, line);
    if (!known) {
        known = g_tree_new_full(compare_spellings, NULL, g_free, g_free);
        g_hash_table_insert(names, key_of(line), known);
    }
    bool is_new = !g_tree_lookup(known, spelling);
    if (is_new)
        g_tree_insert(known, g_strdup(spelling), g_strdup(name));
    arena_free(&memory);
    return is_new;
}

/* Is false for a symbol or an expression. A blank leaves the value as it is. */
static bool read_number(const char *text, guint64 *value)
{
    char *end = NULL;
    if (g_ascii_isdigit(*text))
        *value = g_ascii_strtoull(text, &end, 0);
    return !*text || (end && !*end);
}

static void append_bytes(GString *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(out, i ? ",%u" : "%u", bytes[i]);
}

/* Only the assembler can tell which bytes a symbol selects, so it is made to test each one. */
static void append_selection(GString *out, const uint8_t *bytes, size_t size, const char *skip,
                             const char *count)
{
    g_string_append_printf(out, ".set .Lincbin_at, -(%s)\n.irp incbin_byte,", *skip ? skip : "0");
    append_bytes(out, bytes, size);
    g_string_append(out, "\n.if .Lincbin_at >= 0");
    if (*count)
        g_string_append_printf(out, " && .Lincbin_at < (%s)", count);
    g_string_append(out, "\n.byte \\incbin_byte\n.endif\n.set .Lincbin_at, .Lincbin_at + 1\n.endr");
}

char *includes_spell_binary(listing *source, const char *path, const char *range, GError **error)
{
    GStatBuf status;
    g_autofree char *contents = NULL;
    size_t size = 0;
    if (!includes_may_read(source, path, error))
        return NULL;
    if (g_stat(path, &status) == 0 && (uint64_t)status.st_size > MIB(LIMIT_INCBIN_MIB)) {
        (void)fail(error, ".incbin is limited to %d MiB", LIMIT_INCBIN_MIB);
        return NULL;
    }
    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;

    g_auto(GStrv) parts = g_strsplit(range ? range : "", ",", 2);
    const char *skip = parts[0] ? g_strstrip(parts[0]) : "";
    const char *count = parts[0] && parts[1] ? g_strstrip(parts[1]) : "";
    g_autoptr(GString) out = g_string_new(NULL);
    guint64 first = 0, most = size;
    if (read_number(skip, &first) && read_number(count, &most)) {
        first = MIN(first, size);
        g_string_append(out, ".byte ");
        append_bytes(out, (const uint8_t *)contents + first, MIN(most, size - first));
    } else if (size) {
        append_selection(out, (const uint8_t *)contents, size, skip, count);
    }
    return arena_string(&source->memory, out->str);
}
