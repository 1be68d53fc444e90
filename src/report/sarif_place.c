#include "report/sarif_place.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint64_t hash;
    uint32_t count; /* of the lines up to this one that have the same hash */
} line_hash;

typedef struct {
    char *path; /* with links resolved; NULL if there is no such file */
    char *uri;
    bool is_part;  /* the name is like lib.a(k.o) */
    GArray *lines; /* of line_hash, once they are asked for */
} known_file;

struct sarif_files {
    char *here;
    GHashTable *by_name;
    GHashTable *counts; /* of the fingerprints that are not a line's */
};

static void free_file(void *data)
{
    known_file *file = data;
    g_clear_pointer(&file->lines, g_array_unref);
    free(file->path);
    g_free(file->uri);
    g_free(file);
}

sarif_files *sarif_files_new(void)
{
    sarif_files *self = g_new(sarif_files, 1);
    *self =
        (sarif_files){.here = realpath(".", NULL),
                      .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
                      .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return self;
}

void sarif_files_free(sarif_files *self)
{
    g_hash_table_unref(self->by_name);
    g_hash_table_unref(self->counts);
    free(self->here);
    g_free(self);
}

/* Review systems match relative names against the checkout. */
static char *uri_of(const sarif_files *self, const char *path)
{
    g_autofree char *full_path = g_canonicalize_filename(path, self->here ? self->here : "/");
    size_t length = self->here && self->here[1] ? strlen(self->here) : 0;
    bool is_below = length && g_str_has_prefix(full_path, self->here) && full_path[length] == '/';
    g_autofree char *escaped =
        g_uri_escape_string(full_path + (is_below ? length + 1 : 0), "/", FALSE);
    return g_strconcat(is_below ? "" : "file://", escaped, NULL);
}

/* GitHub shows no result under the name of a link. */
static char *real_file(const char *name)
{
    const char *path = g_str_equal(name, "<stdin>") ? "/dev/stdin" : name;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

static known_file *file_named(sarif_files *self, const char *name)
{
    name = name ? name : "";
    known_file *file = g_hash_table_lookup(self->by_name, name);
    if (file)
        return file;
    file = g_new0(known_file, 1);
    g_hash_table_insert(self->by_name, g_strdup(name), file);

    g_autofree char *outer = g_strdup(name);
    file->path = real_file(outer);
    for (char *part; !file->path && g_str_has_suffix(name, ")") && (part = strrchr(outer, '('));) {
        *part = '\0';
        file->is_part = true;
        file->path = real_file(outer);
    }
    const char *unread = g_str_equal(outer, "<stdin>") ? "/dev/stdin" : outer;
    file->uri = uri_of(self, file->path ? file->path : unread);
    return file;
}

bool sarif_has_file(sarif_files *self, const char *name)
{
    return file_named(self, name)->path;
}

bool sarif_shows_line(sarif_files *self, const ifl_place *place)
{
    return place->line && !place->symbol && !file_named(self, place->file)->is_part;
}

json_t *sarif_artifact(sarif_files *self, const char *name)
{
    return report_json_pack("{ss}", "uri", file_named(self, name)->uri);
}

/* Our columns count bytes, and SARIF's count characters. */
static json_int_t column_at(const char *text, size_t offset)
{
    json_int_t column = 1;
    for (size_t i = 0; text && i < offset && text[i]; i++)
        column += (text[i] & 0xc0) != 0x80;
    return column;
}

/* GitHub requires all four numbers. What has no line of its own is put at the file's start. */
static json_t *region_of(sarif_files *self, const ifl_place *place)
{
    bool has_line = sarif_shows_line(self, place);
    const char *text = has_line ? place->text : NULL;
    size_t start = place->column ? place->column - 1 : 0;
    size_t end = place->column && place->length ? start + place->length : SIZE_MAX;
    json_int_t line = has_line ? place->line : 1;
    return report_json_pack("{sIsIsIsI}", "startLine", line, "startColumn", column_at(text, start),
                            "endLine", line, "endColumn", column_at(text, end));
}

json_t *sarif_location(sarif_files *self, const ifl_place *place)
{
    json_t *location =
        report_json_pack("{s{soso}}", "physicalLocation", "artifactLocation",
                         sarif_artifact(self, place->file), "region", region_of(self, place));
    if (place->symbol) {
        const char *name = place->demangled ? place->demangled : place->symbol;
        report_json_set(location, "logicalLocations",
                        report_json_pack("[{sososs}]", "decoratedName",
                                         report_json_text(place->symbol), "fullyQualifiedName",
                                         report_json_text(name), "kind", "function"));
        report_json_set(location, "properties",
                        report_json_pack("{sIsoso}", "offset", (json_int_t)place->offset, "target",
                                         report_json_text(place->target), "instruction",
                                         report_json_text(place->text)));
    }
    return location;
}

/* The text in UTF-16, with no blanks, LF for each line end, and U+FFFF after it. */
static GArray *hashed_units(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree gunichar2 *all = g_utf8_to_utf16(valid, -1, NULL, NULL, NULL);
    GArray *units = g_array_new(FALSE, FALSE, sizeof(gunichar2));
    for (const gunichar2 *at = all; at && *at; at++) {
        gunichar2 unit = *at == '\r' ? '\n' : *at;
        if (unit != ' ' && unit != '\t' && !(*at == '\r' && at[1] == '\n'))
            g_array_append_val(units, unit);
    }
    return g_array_append_vals(units, &(gunichar2){0xffff}, 1);
}

/*
 * The hash that GitHub's upload action computes, and warns of any other: a polynomial in 37 of the
 * 100 units from the start of the line on.
 */
static GArray *hash_lines(const char *path)
{
    enum { WINDOW = 100, BASE = 37 };
    size_t size;
    g_autofree char *text = text_load(path, &size, NULL);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(line_hash));
    if (!text)
        return lines;

    g_autoptr(GArray) units = hashed_units(text);
    const gunichar2 *unit = (const gunichar2 *)(void *)units->data;
    for (size_t start = 0; start < units->len; start++) {
        if (start && unit[start - 1] != '\n')
            continue;
        line_hash line = {0};
        for (size_t at = start; at < start + WINDOW; at++)
            line.hash = line.hash * BASE + (at < units->len ? unit[at] : 0);
        g_array_append_val(lines, line);
    }

    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < lines->len; i++) {
        line_hash *line = &g_array_index(lines, line_hash, i);
        line->count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &line->hash)) + 1;
        g_hash_table_insert(counts, &line->hash, GUINT_TO_POINTER(line->count));
    }
    return lines;
}

char *sarif_fingerprint(sarif_files *self, const char *rule, const ifl_place *place)
{
    known_file *file = file_named(self, place->file);
    if (file->path && sarif_shows_line(self, place)) {
        file->lines = file->lines ? file->lines : hash_lines(file->path);
        if (place->line <= file->lines->len) {
            const line_hash *line = &g_array_index(file->lines, line_hash, place->line - 1);
            return g_strdup_printf("%" PRIx64 ":%u", line->hash, line->count);
        }
    }

    /* As in a baseline, the rest is known by its symbol and its instruction. */
    const char *symbol = place->symbol ? place->symbol : "";
    const char *target = place->target ? place->target : "";
    const char *text = place->text ? place->text : "";
    g_autofree char *identity = g_strjoin("\n", file->uri, rule, symbol, target, text, NULL);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(self->counts, digest)) + 1;
    char *fingerprint = g_strdup_printf("%.16s:%u", digest, count);
    g_hash_table_insert(self->counts, digest, GUINT_TO_POINTER(count));
    return fingerprint;
}
