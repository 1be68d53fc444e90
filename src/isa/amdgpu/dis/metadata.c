/* Prints the MessagePack note as the YAML that the assembler makes it from. */
#include "isa/amdgpu/dis/dis.h"
#include "isa/amdgpu/note.h"

#include <inttypes.h>

typedef struct {
    GString *out;
    GHashTable *wanted; /* the descriptors of the kernels to print, or NULL for all */
} writer;

/* The assembler would take some words for booleans, and a semicolon for a comment. */
static void print_text(GString *out, msgpack_object_str text)
{
    g_autofree char *copy = g_ascii_strdown(text.ptr ? text.ptr : "", text.size);
    const char *const special[] = {"y",    "n",   "yes", "no",       "true", "false", "on", "off",
                                   "null", "inf", "nan", "infinity", ".inf", ".nan",  NULL};
    bool is_word =
        (g_ascii_isalpha(*copy) || *copy == '_' || (*copy == '.' && g_ascii_isalpha(copy[1]))) &&
        !g_strv_contains(special, copy);
    if (is_word && strspn(copy, G_CSET_a_2_z G_CSET_DIGITS "_.") == text.size) {
        g_string_append_len(out, text.ptr, text.size);
        return;
    }

    g_string_append(out, is_word ? "\"" : "!str \"");
    for (const char *at = text.ptr; at && at < text.ptr + text.size; at++) {
        gunichar letter = g_utf8_get_char_validated(at, text.ptr + text.size - at);
        if (g_ascii_isprint(*at) && !strchr("\"\\;", *at)) {
            g_string_append_c(out, *at);
        } else if (letter > 0x7f && g_unichar_validate(letter)) {
            g_string_append_printf(out, "\\U%08x", letter);
            at = g_utf8_next_char(at) - 1;
        } else {
            g_string_append_printf(out, "\\x%02x", (uint8_t)*at);
        }
    }
    g_string_append_c(out, '"');
}

static bool is_wanted(const writer *self, const msgpack_object *item)
{
    const msgpack_object *name = self->wanted ? note_member(item, ".symbol") : NULL;
    if (!name || name->type != MSGPACK_OBJECT_STR)
        return true;
    g_autofree char *symbol = g_strndup(name->via.str.ptr, name->via.str.size);
    return g_hash_table_contains(self->wanted, symbol);
}

static void print_value(const writer *self, const msgpack_object *value, int indent, bool has_line);

static void print_items(const writer *self, const msgpack_object *value, int indent, bool has_line)
{
    bool is_map = value->type == MSGPACK_OBJECT_MAP, is_empty = true;
    for (uint32_t i = 0; i < (is_map ? value->via.map.size : value->via.array.size); i++) {
        const msgpack_object *item = is_map ? &value->via.map.ptr[i].val : &value->via.array.ptr[i];
        if (!is_map && !is_wanted(self, item))
            continue;
        g_string_append_printf(self->out, has_line && is_empty ? " " : "\n%*s", indent, "");
        if (is_map && value->via.map.ptr[i].key.type == MSGPACK_OBJECT_STR)
            print_text(self->out, value->via.map.ptr[i].key.via.str);
        else if (is_map)
            g_string_append_printf(self->out, "%" PRIu64,
                                   value->via.map.ptr[i].key.type == MSGPACK_OBJECT_POSITIVE_INTEGER
                                       ? value->via.map.ptr[i].key.via.u64
                                       : 0);
        g_string_append_c(self->out, is_map ? ':' : '-');
        print_value(self, item, indent + 2, !is_map);
        is_empty = false;
    }
    if (is_empty)
        g_string_append(self->out, is_map ? " {}" : " []");
}

/* has_line tells whether a map or a list can start on the line at hand. */
static void print_value(const writer *self, const msgpack_object *value, int indent, bool has_line)
{
    if (value->type == MSGPACK_OBJECT_MAP || value->type == MSGPACK_OBJECT_ARRAY)
        print_items(self, value, indent, has_line);
    else if (value->type == MSGPACK_OBJECT_STR)
        print_text(g_string_append_c(self->out, ' '), value->via.str);
    else if (value->type == MSGPACK_OBJECT_BOOLEAN)
        g_string_append(self->out, value->via.boolean ? " true" : " false");
    else if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        g_string_append_printf(self->out, " %" PRIu64, value->via.u64);
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        g_string_append_printf(self->out, " %" PRId64, value->via.i64);
    else
        g_string_append(self->out, " ~");
}

void dis_print_metadata(dis_context *self, const GPtrArray *kernels, bool is_whole)
{
    const image *from = self->program->image;
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < kernels->len; i++)
        g_hash_table_add(wanted, arena_printf(self->memory, "%s.kd",
                                              ((const amd_routine *)kernels->pdata[i])->name));
    for (size_t i = 0; i < from->notes.count; i++) {
        const image_note *note = &from->notes.items[i];
        msgpack_unpacked unpacked;
        msgpack_unpacked_init(&unpacked);
        if (note->type == NOTE_METADATA && g_str_equal(note->owner, "AMDGPU") &&
            msgpack_unpack_next(&unpacked, (const char *)note->bytes, note->size, NULL) > 0) {
            g_string_append(self->out, "\n.amdgpu_metadata\n---");
            print_value(&(writer){.out = self->out, .wanted = is_whole ? NULL : wanted},
                        &unpacked.data, 0, false);
            g_string_append(self->out, "\n...\n.end_amdgpu_metadata\n");
        }
        msgpack_unpacked_destroy(&unpacked);
    }
}
