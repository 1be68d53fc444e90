/*
 * In .debug_info, the entry of a variable in a depot has its location and then its name:
 *
 *     .b64 __local_depot1
 *     .b8 35        DW_OP_plus_uconst
 *     .b8 32        the offset, in LEB128
 *     .b8 113, 0    the name
 *
 * In an inlined function a .b32 stands in place of the name: the offset of an entry that has a code
 * of one byte, and then the name.
 */
#include "isa/nvidia/ptx/debug_names.h"

#include "base/bits.h"

enum { DW_OP_PLUS_UCONST = 35, LEB128_GOES_ON = 0x80 };

typedef struct {
    char *depot;
    uint32_t end;       /* of the depot's address in the section */
    uint32_t next_word; /* the place of the first .b32 after it, or 0 */
} depot_use;

/* The section's bytes, with zeros for the addresses of symbols. */
typedef struct {
    GByteArray *bytes;
    GArray *uses; /* of depot_use */
} section;

static const char *read_values(section *self, const char *at, unsigned size)
{
    depot_use *last =
        self->uses->len ? &g_array_index(self->uses, depot_use, self->uses->len - 1) : NULL;
    if (last && !last->next_word && size == sizeof(uint32_t))
        last->next_word = self->bytes->len;

    do {
        at += strspn(at, ", \t");
        size_t length = strcspn(at, ", \t\r\n}");
        uint64_t value = GUINT64_TO_LE(strtoull(at, NULL, 0));
        g_byte_array_append(self->bytes, (const guint8 *)&value, size);
        if (strncmp(at, "__local_depot", strlen("__local_depot")) == 0)
            g_array_append_vals(
                self->uses, &(depot_use){.depot = g_strndup(at, length), .end = self->bytes->len},
                1);
        at += length;
    } while (*at == ',');
    return at;
}

static void read_section(section *self, const ptx_module *module)
{
    const ptx_function *last = module->functions.items[module->functions.count - 1];
    const char *at = strstr(module->text + last->span.end, ".debug_info");
    for (at = at ? strchr(at, '{') : NULL; at && *at && *at != '}';) {
        char *end = (char *)at + 1;
        unsigned long bits = at[0] == '.' && at[1] == 'b' ? strtoul(at + 2, &end, 10) : 0;
        if (bits == 8 || bits == 16 || bits == 32 || bits == 64)
            at = read_values(self, end, (unsigned)bits / 8);
        else
            at += at[0] == '/' ? strcspn(at, "\n") : 1;
    }
}

/* Gives NULL unless an identifier stands there. */
static const char *name_at(const section *self, uint64_t start)
{
    const char *text = (const char *)self->bytes->data;
    uint64_t end = start;
    while (end < self->bytes->len && (g_ascii_isalnum(text[end]) || text[end] == '_'))
        end++;
    return end > start && end < self->bytes->len && !text[end] ? text + start : NULL;
}

static bool read_variable(const section *self, const depot_use *use, ptx_local_name *found)
{
    const uint8_t *bytes = self->bytes->data;
    uint32_t at = use->end, size = self->bytes->len;
    if (at >= size || bytes[at++] != DW_OP_PLUS_UCONST)
        return false;

    *found = (ptx_local_name){0};
    for (unsigned shift = 0; at < size && shift < 32; shift += 7) {
        found->offset |= (uint32_t)(bytes[at] & ~LEB128_GOES_ON) << shift;
        if (bytes[at++] & LEB128_GOES_ON)
            continue;
        found->name = name_at(self, at == use->next_word ? read_u32(bytes + at) + UINT64_C(1) : at);
        return true;
    }
    return false;
}

static void free_name(void *name)
{
    g_free((char *)((ptx_local_name *)name)->name);
}

static GHashTable *read_depots(const ptx_module *module)
{
    GHashTable *depots =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(depot_use));
    section info = {.bytes = bytes, .uses = uses};
    read_section(&info, module);

    for (guint i = 0; i < uses->len; i++) {
        const depot_use *use = &g_array_index(uses, depot_use, i);
        g_autofree char *depot = use->depot;
        ptx_local_name found;
        if (!read_variable(&info, use, &found))
            continue;
        GArray *names = g_hash_table_lookup(depots, depot);
        if (!names) {
            names = g_array_new(FALSE, FALSE, sizeof found);
            g_array_set_clear_func(names, free_name);
            g_hash_table_insert(depots, g_steal_pointer(&depot), names);
        }
        found.name = g_strdup(found.name);
        g_array_append_val(names, found);
    }
    return depots;
}

const GArray *ptx_names_in_depot(const ptx_module *module, const char *depot)
{
    GHashTable **known = (GHashTable **)&module->local_names;
    if (g_once_init_enter(known))
        g_once_init_leave(known, read_depots(module));
    return g_hash_table_lookup(*known, depot);
}
