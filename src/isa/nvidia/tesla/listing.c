/* Finds the kernels in a listing. An instruction's words are decoded if given, and else its text.
 */
#include "base/error.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/tesla/text.h"

enum { LOOKED_AT = 1 << 16, MOST_ADDRESS = 1 << 24 };

typedef enum {
    NAME,
    TARGET,
    SEGMENT,
    ROW,
    OFFSET,
    WORDS,
    WORDS_FIRST,
    WORDS_LAST,
    LABEL,
    SHAPE,
    PATTERNS
} pattern;

static const char *const patterns[PATTERNS] = {
    [NAME] = "^(?:// *Disassembling|Function *:|\\.entry) +(\\S+)",
    [TARGET] = "^(?:// *)?code for sm_(\\d+)",
    [SEGMENT] = "^// *segment: *const *\\((\\d{1,2}):([0-9a-f]{1,4})\\)",
    [ROW] = "^[0-9a-f]{4}:((?: +[0-9a-f]{8})+)$",
    [OFFSET] = "^(?|/\\*([0-9a-f]{4,6})\\*/|([0-9a-f]{6}):)",
    [WORDS] = "^([0-9a-f]{8})(?: +([0-9a-f]{8}))?(?: |$)",
    [WORDS_FIRST] = "^/\\* *0x([0-9a-f]{8})([0-9a-f]{8})? *\\*/",
    [WORDS_LAST] = "; */\\* *0x([0-9a-f]{8})([0-9a-f]{8})? *\\*/",
    [LABEL] = "^([A-Za-z_]\\w*):(?: |$)",
    /* What tells an instruction with no offset from the prose around it. */
    [SHAPE] = ("^(?:@\\$p|[a-z][\\w?]*(?:\\.[\\w?]+)*(?: "
               "+(?:[-{$%]|[sgl]\\d*\\[|0x|label\\d)|(?<=\\.end|\\.join|\\.half)$)|"
               "[a-z]+[\\w.]*\\.label |(?:return|nop|break|trap)$|[A-Z][A-Z0-9_.]+(?: [^;]*)?;$)"),
};

typedef struct {
    size_t insn;
    const char *label;
} reference;

typedef struct {
    tesla_listing *listing;
    arena *memory;
    GRegex *regexes[PATTERNS];
    const char *groups[2];
    bool is_other_target, is_in_segment;
    tesla_kernel kernel;
    uint32_t next;
    GHashTable *labels;
    LIST(reference) references;
    LIST(uint32_t) words; /* of the segment */
} reader;

bool tesla_looks_like_listing(const char *bytes, size_t size)
{
    g_autoptr(GRegex) sign =
        g_regex_new("code for sm_1[0-3]\\b|// Disassembling \\S+\\s+[0-9a-f]{6}:|\\bglobal14 "
                    "?\\[R| g \\[0x\\w+\\]|"
                    "^[\\w \\t:@$.]*[a-z]\\.[busf]\\d+[ \\t]+(\\$[rp]\\d|g\\[\\$r)[^;\\n]*$",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return size && g_regex_match_full(sign, bytes, (gssize)MIN(size, LOOKED_AT), 0, 0, NULL, NULL);
}

/* Moves past what matches. */
static bool take(reader *self, pattern which, char **text)
{
    g_autoptr(GMatchInfo) found = NULL;
    int end = 0;
    if (!g_regex_match(self->regexes[which], *text, 0, &found))
        return false;
    for (int i = 0; i < 2; i++) {
        g_autofree char *group = g_match_info_fetch(found, i + 1);
        self->groups[i] = arena_string(self->memory, group ? group : "");
    }
    g_match_info_fetch_pos(found, 0, NULL, &end);
    *text += end + strspn(*text + end, " ");
    return true;
}

static uint32_t hex(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 16);
}

/* Pasted text has no-break spaces, and marks of direction even within numbers. */
static char *plain(const char *line, arena *memory)
{
    char *copy = arena_string(memory, line), *to = copy;
    for (const unsigned char *from = (const unsigned char *)line; *from; from++) {
        if (*from == '\t' || *from == 0xa0)
            *to++ = ' ';
        else if (*from < 0x80)
            *to++ = (char)*from;
    }
    *to = '\0';
    return g_strstrip(copy);
}

static bool end_kernel(reader *self, const char *next_name, GError **error)
{
    for (size_t i = 0; i < self->references.count; i++) {
        const char *label = self->references.items[i].label;
        tesla_insn *insn = &self->kernel.insns.items[self->references.items[i].insn];
        void *address = NULL;
        if (!g_str_has_prefix(label, "0x") &&
            !g_hash_table_lookup_extended(self->labels, label, NULL, &address))
            return fail(error, "line %u: there is no label %s", insn->line, label);
        insn->target = *label == '0' ? hex(label) : GPOINTER_TO_UINT(address);
    }
    if (self->kernel.insns.count)
        *LIST_ADD(self->memory, self->listing->kernels) = self->kernel;
    self->kernel =
        (tesla_kernel){{arena_string(self->memory, next_name)}, &self->listing->module, true};
    self->next = self->references.count = 0;
    g_hash_table_remove_all(self->labels);
    return true;
}

static void add_row(reader *self)
{
    cubin *module = &self->listing->module;
    cubin_segment *segment = &module->segments.items[module->segments.count - 1];
    for (char *at = (char *)self->groups[0]; *at;)
        *LIST_ADD(self->memory, self->words) = GUINT32_TO_LE((uint32_t)strtoul(at, &at, 16));
    segment->bytes = (const uint8_t *)self->words.items;
    segment->size = (uint32_t)self->words.count * 4;
}

static bool add_insn(reader *self, tesla_insn insn, GError **error)
{
    if (insn.address < self->next || insn.address > MOST_ADDRESS)
        return fail(error, "line %u: the offset 0x%x is out of order", insn.line, insn.address);
    self->next = insn.address + insn.size;
    *LIST_ADD(self->memory, self->kernel.insns) = insn;
    return true;
}

static bool add_words(reader *self, uint32_t address, uint32_t line, bool is_swapped,
                      GError **error)
{
    bool is_long = *self->groups[1];
    is_swapped &= is_long;
    tesla_insn insn = tesla_decode(
        hex(self->groups[is_swapped]) | (uint64_t)hex(self->groups[!is_swapped]) << 32, address);
    insn.line = line;
    if (is_long != (insn.size == 8))
        return fail(error, "line %u: this instruction has %u bytes, and the line gives %u", line,
                    insn.size, is_long ? 8 : 4);
    return add_insn(self, insn, error);
}

static bool read_insn(reader *self, char *text, uint32_t line, GError **error)
{
    bool has_offset = take(self, OFFSET, &text);
    tesla_insn insn = {has_offset ? hex(self->groups[0]) : self->next, line};
    if (!insn.address && self->next && !end_kernel(self, "kernel", error))
        return false;
    if (take(self, WORDS, &text) || take(self, WORDS_FIRST, &text))
        return add_words(self, insn.address, line, false, error);
    if (take(self, WORDS_LAST, &text))
        return add_words(self, insn.address, line, true, error);
    if (take(self, LABEL, &text))
        g_hash_table_insert(self->labels, (void *)self->groups[0], GUINT_TO_POINTER(insn.address));
    char *comment = strstr(text, "//");
    if (comment)
        *comment = '\0';
    if (!has_offset && !g_regex_match(self->regexes[SHAPE], g_strchomp(text), 0, NULL))
        return true;
    const char *label = tesla_parse(&insn, g_strchomp(text), self->memory);
    self->kernel.hides_exits |= g_ascii_isupper(*text);
    if (label)
        *LIST_ADD(self->memory, self->references) = (reference){self->kernel.insns.count, label};
    return add_insn(self, insn, error);
}

static bool read_line(reader *self, char *text, uint32_t line, GError **error)
{
    cubin *module = &self->listing->module;
    if (self->is_in_segment && take(self, ROW, &text)) {
        add_row(self);
    } else if (take(self, TARGET, &text)) {
        unsigned long target = strtoul(self->groups[0], NULL, 10);
        self->is_other_target = !nvidia_has(target, NVIDIA_TESLA_ENCODING);
        module->target = self->is_other_target ? module->target : (unsigned)target;
    } else if (take(self, NAME, &text)) {
        self->is_in_segment = false;
        return end_kernel(self, self->groups[0], error);
    } else if (take(self, SEGMENT, &text)) {
        *LIST_ADD(self->memory, module->segments) =
            (cubin_segment){self->kernel.facts.name, (uint32_t)strtoul(self->groups[0], NULL, 10),
                            hex(self->groups[1])};
        memset(&self->words, 0, sizeof self->words);
        self->is_in_segment = true;
    } else if (!self->is_other_target) {
        return read_insn(self, text, line, error);
    }
    return true;
}

bool tesla_read_listing(tesla_listing *self, const text_file *file, arena *memory, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    reader state = {self, memory, .labels = labels};
    *self = (tesla_listing){{.target = nvidia_oldest_with(NVIDIA_TESLA_ENCODING)}};
    for (size_t i = 0; i < PATTERNS; i++)
        state.regexes[i] = g_regex_new(patterns[i], G_REGEX_RAW, 0, NULL);
    bool is_well = end_kernel(&state, "kernel", error);
    for (uint32_t i = 0; is_well && i < file->line_count; i++)
        is_well = read_line(&state, plain(file->lines[i], memory), i + 1, error);
    for (size_t i = 0; i < PATTERNS; i++)
        g_regex_unref(state.regexes[i]);
    return is_well && end_kernel(&state, "", error) &&
           (self->kernels.count || fail(error, "the listing holds no Tesla instruction"));
}
