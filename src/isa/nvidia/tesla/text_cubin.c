#include "isa/nvidia/tesla/text_cubin.h"

#include "base/error.h"
#include "base/text.h"

enum { LOOKED_AT = 4096, DEEPEST = 8 };

typedef struct {
    cubin *module;
    arena *memory;
    const text_file *file;
    uint32_t line;
    const char *at, *token; /* the token is "" at the end of the file */
} reader;

/* The settings of a block. Every kind of block uses some of these keys. */
typedef struct {
    const char *name;
    uint32_t local_bytes, shared_bytes, registers, bank, offset, size;
    LIST(uint32_t) words;
} block;

bool is_text_cubin(const char *bytes, size_t size)
{
    g_autoptr(GRegex) sign =
        g_regex_new("\\barchitecture\\s*\\{\\s*sm_1[0-3]\\b", G_REGEX_RAW, 0, NULL);
    return size && g_regex_match_full(sign, bytes, (gssize)MIN(size, LOOKED_AT), 0, 0, NULL, NULL);
}

static void advance(reader *self)
{
    while (!*(self->at += strspn(self->at, " \t")) && self->line < self->file->line_count)
        self->at = self->file->lines[self->line++];
    size_t length = *self->at ? MAX(strcspn(self->at, " \t{}="), 1) : 0;
    self->token = arena_slice(self->memory, self->at, length);
    self->at += length;
}

static bool read_number(const reader *self, const char *text, uint32_t *value, GError **error)
{
    bool is_hex = g_str_has_prefix(text, "0x");
    guint64 number;
    if (!g_ascii_string_to_unsigned(text + 2 * is_hex, is_hex ? 16 : 10, 0, UINT32_MAX, &number,
                                    NULL))
        return fail(error, "line %u: a number of 32 bits is wanted, not `%.20s`", self->line, text);
    *value = (uint32_t)number;
    return true;
}

static bool read_setting(reader *self, block *own, const char *key, GError **error)
{
    const struct {
        const char *key;
        uint32_t *value;
    } numbers[] = {{"lmem", &own->local_bytes}, {"smem", &own->shared_bytes},
                   {"reg", &own->registers},    {"segnum", &own->bank},
                   {"offset", &own->offset},    {"bytes", &own->size}};
    advance(self);
    if (g_str_equal(key, "name"))
        own->name = self->token;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (g_str_equal(key, numbers[i].key))
            return read_number(self, self->token, numbers[i].value, error);
    return true;
}

static bool read_words(reader *self, block *own, GError **error)
{
    for (advance(self); *self->token && *self->token != '}'; advance(self)) {
        uint32_t word;
        if (!read_number(self, self->token, &word, error))
            return false;
        *LIST_ADD(self->memory, own->words) = GUINT32_TO_LE(word);
    }
    return *self->token || fail(error, "the cubin is cut short");
}

static void keep_block(reader *self, const char *kind, const block *own, size_t first_segment)
{
    cubin *module = self->module;
    const uint8_t *bytes = (const uint8_t *)own->words.items;
    uint32_t size = (uint32_t)own->words.count * 4;
    const char *name = own->name ? own->name : arena_string(self->memory, "kernel");
    if (g_str_equal(kind, "code")) {
        *LIST_ADD(self->memory, module->functions) = (cubin_function){name,
                                                                      0,
                                                                      size,
                                                                      own->registers,
                                                                      own->shared_bytes,
                                                                      .is_kernel = true,
                                                                      bytes,
                                                                      own->local_bytes};
        for (size_t i = first_segment; i < module->segments.count; i++)
            module->segments.items[i].owner = name;
    } else if (g_str_equal(kind, "const") || g_str_equal(kind, "consts")) {
        *LIST_ADD(self->memory, module->segments) =
            (cubin_segment){NULL, own->bank, own->offset, bytes ? size : own->size, bytes};
    } else if (g_str_equal(kind, "reloc")) {
        *LIST_ADD(self->memory, module->segments) =
            (cubin_segment){NULL, own->bank, own->offset, 4, NULL, name, own->size};
    }
}

static bool read_target(reader *self, GError **error)
{
    unsigned target = (unsigned)strtoul(self->token + strlen("sm_"), NULL, 10);
    if (self->module->target && self->module->target != target)
        return fail(error, "line %u: the cubin is for sm_%u, and cannot be for sm_%u too",
                    self->line, self->module->target, target);
    self->module->target = target;
    return true;
}

/* Starts at the opening brace, and stops at the closing one. */
static bool read_block(reader *self, const char *kind, unsigned depth, GError **error)
{
    block own = {0};
    size_t first_segment = self->module->segments.count;
    if (depth > DEEPEST)
        return fail(error, "line %u: the blocks nest too deeply", self->line);
    for (const char *key = ""; advance(self), *self->token && *self->token != '}';
         key = self->token) {
        bool has_words = g_str_equal(key, "bincode") || g_str_equal(key, "mem"), is_well = true;
        if (*self->token == '{' && g_str_equal(key, "bincode") && !g_str_equal(kind, "code"))
            return fail(error, "line %u: bincode belongs directly in a code block", self->line);
        if (*self->token == '=')
            is_well = read_setting(self, &own, key, error);
        else if (*self->token == '{')
            is_well =
                has_words ? read_words(self, &own, error) : read_block(self, key, depth + 1, error);
        else if (g_str_equal(kind, "architecture") && g_str_has_prefix(self->token, "sm_"))
            is_well = read_target(self, error);
        if (!is_well)
            return false;
    }
    if (!depth)
        return !*self->token || fail(error, "line %u: this brace closes nothing", self->line);
    keep_block(self, kind, &own, first_segment);
    return *self->token || fail(error, "the cubin is cut short");
}

bool text_cubin_read(cubin *self, const char *bytes, size_t size, arena *memory, GError **error)
{
    reader state = {self, memory, text_split(memory, "", bytes, size, error), .at = ""};
    *self = (cubin){0};
    return state.file && read_block(&state, "", 0, error) &&
           (self->functions.count || fail(error, "the cubin holds no code"));
}
