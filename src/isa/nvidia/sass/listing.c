#include "isa/nvidia/sass/listing.h"

#include "base/bits.h"
#include "base/error.h"
#include "isa/nvidia/common/architectures.h"

enum { MOST_OPERANDS = 12, CONTROL_SHIFT = 41, LONGEST_INSN = 60000 };

#define HEX_DIGITS "0123456789abcdefABCDEF"

#define GUARD "(@!?U?P\\w[ \\t]+)?"

static const char numbered_insn[] = "/\\*[0-9a-fA-F]{4,8}\\*/[ \\t]+" GUARD "[A-Z][A-Z0-9]+\\b";
/*
 * An instruction with no address, as Compiler Explorer and Nsight show it. It must have an
 * operand, which tells it from prose.
 */
static const char bare_insn[] =
    "^" GUARD
    "[A-Z][A-Z0-9_]+(\\.\\w+)*([\\s;]*$|\\s+[!~|-]*(U?[RPB][0-9ZT]|[\\[`]|0x|\\.L|desc|SB|gsb))";

static bool has_match(const char *pattern, const char *bytes, size_t size)
{
    g_autoptr(GRegex) sign =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    return size && g_regex_match_full(sign, bytes, (gssize)size, 0, 0, NULL, NULL);
}

bool sass_looks_like(const char *bytes, size_t size)
{
    return has_match(numbered_insn, bytes, size) ||
           has_match("^[ \\t]*[A-Z][A-Z0-9.]+[ \\t]+U?R\\d+, "
                     ".{0,80}(c\\[0x0\\]\\[|SR_[A-Z]|\\bRZ\\b|\\[R\\d+\\.64)",
                     bytes, size);
}

bool sass_is_in_dump(const char *bytes, size_t size)
{
    /* The search for the plain words is far quicker, and PTX alone never has them. */
    return memmem(bytes, size, "/* 0x", strlen("/* 0x")) &&
           has_match("^[ \\t]*/\\*[0-9a-fA-F]{4,8}\\*/[ \\t]+" GUARD "[A-Z].*/\\* 0x", bytes, size);
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Returns what follows the word, or NULL. */
static const char *after(const char *text, const char *word)
{
    return strncmp(text, word, strlen(word)) == 0 ? skip_blanks(text + strlen(word)) : NULL;
}

static bool read_encoding(const char *text, uint64_t *word)
{
    const char *digits = text ? strstr(text, "/* 0x") : NULL;
    digits = digits ? digits + strlen("/* 0x") : "";
    *word = g_ascii_strtoull(digits, NULL, 16);
    return strspn(digits, HEX_DIGITS) == 16;
}

static sass_control control_of(uint64_t second_word)
{
    uint32_t bits = (uint32_t)(second_word >> CONTROL_SHIFT);
    return (sass_control){bit_field(bits, 0, 4), !bit_field(bits, 4, 1), bit_field(bits, 5, 3),
                          bit_field(bits, 8, 3), bit_field(bits, 11, 6)};
}

/* A label may follow a register with no comma. */
static size_t operand_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(", \t", text[length])); length++)
        depth += (strchr("[({", text[length]) != NULL) - (strchr("])}", text[length]) != NULL);
    return length;
}

static void read_text(sass_insn *insn, const char *text, arena *memory)
{
    sass_operand operands[MOST_OPERANDS];
    insn->text = text;
    if (*text == '@') {
        sass_read_operand(&insn->guard, text + 1, operand_length(text + 1));
        text = skip_blanks(text + operand_length(text));
    }
    insn->opcode = arena_slice(memory, text, operand_length(text));
    text += strlen(insn->opcode);
    while (*(text += strspn(text, ", \t")) && insn->operand_count < MOST_OPERANDS) {
        sass_read_operand(&operands[insn->operand_count], text, operand_length(text));
        text += operands[insn->operand_count++].length;
    }
    insn->operands = arena_copy(memory, operands, insn->operand_count * sizeof *operands);
}

/* Reads past the line of the second word. */
static bool read_control(sass_reader *self, sass_insn *insn, const char *comment, GError **error)
{
    const text_file *file = self->file;
    uint32_t next = self->next + 1;
    uint64_t word;
    if (!read_encoding(comment, &word))
        return fail(error,
                    "line %u: the listing lacks the encodings, which hold the waits; make it with "
                    "`nvdisasm -hex` or `cuobjdump -sass`",
                    insn->line);
    while (next < file->line_count && !*skip_blanks(file->lines[next]))
        next++;
    const char *second = next < file->line_count ? skip_blanks(file->lines[next]) : "";
    if (!g_str_has_prefix(second, "/* 0x") || !read_encoding(second, &word))
        return fail(error, "line %u: the second word of the encoding is missing from the next line",
                    insn->line);
    self->next = next;
    insn->control = control_of(word);
    insn->has_control = true;
    return true;
}

static bool read_insn(sass_reader *self, const char *line, const char *text,
                      const source_frame *source, GError **error)
{
    sass_function *function = &self->function;
    sass_insn insn = {.address = text == skip_blanks(line)
                                     ? (uint32_t)function->insns.count * SASS_INSN_BYTES
                                     : (uint32_t)g_ascii_strtoull(skip_blanks(line) + 2, NULL, 16),
                      .line = self->next + 1,
                      .column = (uint32_t)(text - line) + 1,
                      .control = {.result_scoreboard = SASS_NO_SCOREBOARD,
                                  .source_scoreboard = SASS_NO_SCOREBOARD},
                      .source = source};

    const char *comment = strstr(text, "/* 0x");
    if (self->target && !nvidia_has(self->target, NVIDIA_128_BIT_ENCODING))
        return fail(error, "line %u: this is sm_%u code, and SASS is read from sm_%u on", insn.line,
                    self->target, nvidia_oldest_with(NVIDIA_128_BIT_ENCODING));
    if (!read_control(self, &insn, comment, self->text_suffices ? NULL : error) &&
        !self->text_suffices)
        return false;
    comment = comment ? comment : text + strcspn(text, ";");
    if (comment - text > LONGEST_INSN)
        return fail(error, "line %u: the instruction is longer than %d bytes", insn.line,
                    LONGEST_INSN);
    if (function->insns.count &&
        insn.address <= function->insns.items[function->insns.count - 1].address)
        return fail(error,
                    "line %u: the address does not rise, and no heading starts a new function",
                    insn.line);

    while (comment > text && strchr("; \t", comment[-1]))
        comment--;
    read_text(&insn, arena_slice(&self->memory, text, (size_t)(comment - text)), &self->memory);
    if (!function->insns.count) {
        function->target = self->target;
        function->is_specific = self->is_specific;
        function->virtual_target = self->virtual_target;
    }
    *LIST_ADD(&self->memory, function->insns) = insn;
    return true;
}

/* Each caller has a line of its own after that of what it calls. */
static source_frame *read_frame(sass_reader *self, const char *text, source_frame *callee)
{
    const char *end = strstr(text, "\", line ");
    source_frame *frame = end ? ARENA_ZEROED(&self->memory, source_frame, 1) : NULL;
    if (frame)
        *frame = (source_frame){arena_slice(&self->memory, text, (size_t)(end - text)),
                                (uint32_t)strtoul(end + strlen("\", line "), NULL, 10)};
    if (callee)
        callee->caller = frame;
    return frame;
}

static void read_target(sass_reader *self, const char *text)
{
    const char *named = NULL;
    if (after(text, ".target") || after(text, "code for"))
        named = strstr(text, "sm_");
    else if (after(text, ".headerflags"))
        named = strstr(text, "_SM");

    char *suffix;
    if (!named || !g_ascii_isdigit(named[3]))
        return;
    self->target = (unsigned)strtoul(named + 3, &suffix, 10);
    self->is_specific = *suffix == 'a' || strstr(text, "EF_CUDA_ACCELERATORS");
    const char *source = strstr(text, "EF_CUDA_VIRTUAL_SM(");
    self->virtual_target = source ? text_first_number(source) : 0;
}

static const char *name_in_heading(const char *text)
{
    const char *section = after(text, ".section");
    return section ? after(section, ".text.") : after(text, "Function :");
}

/* In a listing that has addresses, any other line is text round it. */
static void choose_style(sass_reader *self)
{
    g_autoptr(GRegex) numbered = g_regex_new(numbered_insn, G_REGEX_RAW, 0, NULL);
    for (uint32_t i = 0; i < self->file->line_count; i++)
        if (g_regex_match(numbered, self->file->lines[i], 0, NULL))
            return;
    self->bare_insn = g_regex_new(bare_insn, G_REGEX_RAW, 0, NULL);
}

/* Compiler Explorer heads a function with its demangled name and a colon. */
static bool is_bare_heading(const sass_reader *self, const char *line)
{
    return self->bare_insn && (g_ascii_isalpha(*line) || *line == '_') &&
           g_str_has_suffix(line, ":") && (strchr(line, '(') || g_str_has_prefix(line, "_Z"));
}

/* A second block of Markdown holds the rest of a function only if its addresses follow on. */
static bool continues(const sass_function *function, const char *address)
{
    return g_ascii_strtoull(address, NULL, 16) ==
           function->insns.items[function->insns.count - 1].address + SASS_INSN_BYTES;
}

const sass_function *sass_read_function(sass_reader *self, GError **error)
{
    sass_function *function = &self->function;
    source_frame *source = NULL, *inlined = NULL;
    bool follows_fence = false;
    if (!function->labels)
        choose_style(self);
    arena_reset(&self->memory);
    g_clear_pointer(&function->labels, g_hash_table_unref);
    *function = (sass_function){"code", .labels = g_hash_table_new(g_str_hash, g_str_equal)};

    for (; self->next < self->file->line_count; self->next++) {
        const char *line = self->file->lines[self->next], *text = skip_blanks(line), *rest;
        size_t digits = g_str_has_prefix(text, "/*") ? strspn(text + 2, HEX_DIGITS) : 0,
               length = strcspn(text, " \t");
        if (digits && (rest = after(text + 2 + digits, "*/"))) {
            if (!g_ascii_isupper(*rest) && *rest != '@')
                continue;
            if (follows_fence && !continues(function, text + 2))
                break;
            follows_fence = false;
            if (!read_insn(self, line, rest, source, error))
                return NULL;
        } else if (g_str_has_prefix(text, "```") || g_str_has_prefix(text, "~~~")) {
            follows_fence = function->insns.count;
            if (follows_fence && self->bare_insn)
                break;
        } else if (self->bare_insn && g_regex_match(self->bare_insn, text, 0, NULL)) {
            if (!read_insn(self, line, text, source, error))
                return NULL;
        } else if (is_bare_heading(self, line)) {
            if (function->insns.count)
                break;
            function->name = arena_slice(&self->memory, line, strlen(line) - 1);
        } else if ((rest = name_in_heading(text))) {
            if (function->insns.count)
                break;
            function->name = arena_slice(&self->memory, rest, strcspn(rest, ", \t"));
        } else if ((rest = after(text, "//## File \""))) {
            source_frame *frame = read_frame(self, rest, inlined);
            source = inlined ? source : frame;
            inlined = strstr(rest, " inlined at ") ? frame : NULL;
        } else if (length > 1 && text[length - 1] == ':') {
            g_hash_table_insert(function->labels, arena_slice(&self->memory, text, length - 1),
                                GSIZE_TO_POINTER(function->insns.count + 1));
        } else {
            read_target(self, text);
        }
    }
    return function->insns.count ? function : NULL;
}

void sass_reader_free(sass_reader *self)
{
    g_clear_pointer(&self->function.labels, g_hash_table_unref);
    g_clear_pointer(&self->bare_insn, g_regex_unref);
    arena_free(&self->memory);
}

static int compare_addresses(const void *address, const void *insn)
{
    uint64_t a = *(const uint64_t *)address, b = ((const sass_insn *)insn)->address;
    return (a > b) - (a < b);
}

ptrdiff_t sass_find_target(const sass_function *function, const char *text, size_t length)
{
    if (g_str_has_prefix(text, "0x")) {
        uint64_t address = g_ascii_strtoull(text, NULL, 16);
        const sass_insn *found = bsearch(&address, function->insns.items, function->insns.count,
                                         sizeof *found, compare_addresses);
        return found ? found - function->insns.items : -1;
    }
    bool is_quoted = length > 3 && g_str_has_prefix(text, "`(");
    g_autofree char *name = is_quoted ? g_strndup(text + 2, length - 3) : g_strndup(text, length);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(function->labels, name));
    return number > function->insns.count ? -1 : (ptrdiff_t)number - 1;
}
