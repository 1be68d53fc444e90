/* Only the assembler knows what it makes of a text, so each different instruction is put to it. */
#include "base/tool.h"
#include "isa/amdgpu/dis/dis.h"
#include "isa/amdgpu/print.h"

enum { LINES_AT_ONCE = 4000 }; /* so that its complaints cannot flood */

void spelling_init(spelling *self)
{
    *self = (spelling){.known = g_hash_table_new(g_bytes_hash, g_bytes_equal),
                       .bytes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .source = g_string_new(NULL)};
}

void spelling_add(spelling *self, const amd_insn *insn, const uint8_t *bytes)
{
    g_autoptr(GBytes) key = g_bytes_new_static(bytes, insn->size);
    if (g_hash_table_contains(self->known, key))
        return;
    g_string_append_printf(self->source, "i%u: ", self->bytes->len);
    amd_print(self->source, insn, NULL);
    g_string_append_c(self->source, '\n');
    g_ptr_array_add(self->bytes, g_bytes_ref(key));
    g_hash_table_insert(self->known, key, GUINT_TO_POINTER(self->bytes->len));
}

static bool gives(const char *encoding, GBytes *expected)
{
    gsize size;
    const uint8_t *bytes = g_bytes_get_data(expected, &size);
    char *at = (char *)encoding;
    for (gsize i = 0; i < size; i++)
        if (*at == ']' || strtoul(at + 1, &at, 16) != bytes[i])
            return false;
    return *at == ']';
}

/* A line that it refuses leaves its label with no encoding. */
static void read_answer(spelling *self, char *answer)
{
    unsigned long index = ULONG_MAX;
    for (char *rest, *line = strtok_r(answer, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *encoding = strstr(line, "encoding: [");
        if (*line == 'i')
            index = strtoul(line + 1, NULL, 10);
        else if (encoding && index < self->bytes->len)
            self->is_unspelled[index] = !gives(strchr(encoding, '['), self->bytes->pdata[index]);
    }
}

static bool ask_about(spelling *self, const char *const *words, const char *text, size_t size)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_auto(tool_result) answer = {0};
    while (*words)
        g_ptr_array_add(command, (void *)*words++);
    if (!tool_run(command, LIMIT_LLVM_SECONDS, text, size, &answer, NULL) ||
        !strstr(answer.output, "encoding: ["))
        return false;
    read_answer(self, answer.output);
    return true;
}

void spelling_ask(spelling *self, amd_mode mode)
{
    const amd_processor *processor = mode.target.processor;
    bool names_halves =
        amd_processor_has(processor, FEATURE_TRUE16) &&
        g_regex_match_simple("\\bv\\d+\\.[lh]\\b", self->source->str, G_REGEX_RAW, 0);
    const char *name = processor->assembled_as ? processor->assembled_as : processor->name;
    g_autofree char *program = tool_find_llvm("llvm-mc");
    g_autofree char *cpu = g_strconcat("-mcpu=", name, NULL);
    g_autofree char *features = g_strdup_printf("-mattr=+wavefrontsize%u%s", mode.wave_size,
                                                names_halves ? ",+real-true16" : "");
    const char *const words[] = {
        program, "-triple=amdgcn-amd-amdhsa", cpu, features, "-show-encoding", "-no-warn", NULL};
    if (!program || !self->bytes->len)
        return;
    self->is_unspelled = memset(g_malloc(self->bytes->len), true, self->bytes->len);
    for (const char *start = self->source->str, *end = start; *start && self->is_unspelled;
         start = end) {
        for (unsigned lines = 0; lines < LINES_AT_ONCE && *end; lines++)
            end = strchr(end, '\n') + 1;
        if (!ask_about(self, words, start, (size_t)(end - start)) && start == self->source->str)
            g_clear_pointer(&self->is_unspelled, g_free);
    }
}

bool spelling_is_exact(const spelling *self, const uint8_t *bytes, size_t size)
{
    if (!self->is_unspelled)
        return true;
    g_autoptr(GBytes) key = g_bytes_new_static(bytes, size);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(self->known, key));
    return !number || !self->is_unspelled[number - 1];
}

void spelling_free(spelling *self)
{
    g_hash_table_unref(self->known);
    g_ptr_array_unref(self->bytes);
    g_string_free(self->source, TRUE);
    g_free(self->is_unspelled);
}
