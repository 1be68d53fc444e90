/* People paste code with a Markdown fence round it, a prompt, or the headings of llvm-objdump. */
#include "isa/amdgpu/source/listing.h"
#include "isa/amdgpu/source/statement.h"

#include <string.h>

static bool is_fence(const char *line)
{
    line += strspn(line, " \t");
    size_t length = strspn(line, *line == '~' ? "~" : "`");
    /* With more backquotes after it, it is code within a sentence. */
    return length >= 3 && !strchr(line + length, '`');
}

/* "0000000000001000 <name>:" heads each function. */
static bool is_objdump_heading(const char *code)
{
    code += strspn(code, " \t");
    if (g_str_equal(code, "..."))
        return true;
    size_t digits = strspn(code, "0123456789abcdef");
    if (digits >= 8 && code[digits + strspn(code + digits, " \t")] == '<')
        return g_str_has_suffix(code, ">:");
    return (g_str_has_prefix(code, "Disassembly") || strstr(code, "-amdgpu")) &&
           g_regex_match_simple("^Disassembly\\s+of\\s+section\\s|:\\s+file\\s+format\\s+elf", code,
                                G_REGEX_RAW, 0);
}

/*
 * A fence that the assembler never sees, in a comment or in a branch that is left out, does not
 * make the file Markdown. Prose may seem to open a comment, as with a pattern of file names, so
 * only one that is closed counts.
 */
static bool is_markdown(const text_file *file, arena *memory)
{
    bool has_fence = false, in_comment = false, has_hidden_fence = false;
    size_t depth = 0;
    for (uint32_t i = 0; i < file->line_count; i++)
        has_fence |= is_fence(file->lines[i]);
    for (uint32_t i = 0; has_fence && i < file->line_count; i++) {
        if (is_fence(file->lines[i]) && !in_comment && !depth)
            return true;
        has_hidden_fence |= is_fence(file->lines[i]);
        const char *code = statement_start(statement_strip(memory, file->lines[i], &in_comment));
        const char *word = *code == '#' || *code == '.' ? code + 1 + strspn(code + 1, " \t") : "";
        if (g_str_has_prefix(word, "if") || statement_is(code, ".macro .amdgpu_metadata"))
            depth++;
        else if (statement_is(word, "endif") || statement_is(code, ".endm .end_amdgpu_metadata"))
            depth -= depth > 0;
        else if (statement_is(code, ".end") && !depth)
            return false;
        has_hidden_fence &= in_comment || depth;
    }
    return has_hidden_fence;
}

/* For a line outside every fence: prose may name an instruction, but is not spelled like one. */
static bool is_instruction(const char *code)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new(
                "^(s|v|ds|buffer|global|flat|scratch|image)_\\w+(\\s*$|\\s+\\w+cnt\\(\\d+\\)$|"
                "\\s+[vsa](\\d+|\\[[\\d:]+\\])(,\\s*[^\\s,]+)+(\\s+\\w+:\\S+)*$)",
                G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return g_regex_match(pattern, statement_start(code), 0, NULL);
}

/* Blanks what statement_strip has blanked as clutter, and keeps the comments. */
static const char *without_clutter(const char *text, const char *code, arena *memory)
{
    if (!strpbrk(text, "\xc2\033"))
        return text;
    char *copy = arena_string(memory, text);
    size_t code_length = strlen(code);
    for (size_t i = 0; copy[i]; i++)
        if (i >= code_length || code[i] == ' ')
            memset(copy + i, ' ', text_clutter_at(copy + i));
    return copy;
}

static void refuse(listing *self, const text_file *file, uint32_t number, const char *cause)
{
    if (self->failure)
        return;
    self->failed_line = (listing_line){.file = file, .number = number, .code = ""};
    self->failure = cause;
}

const char **listing_unpaste(listing *self, const text_file *file)
{
    arena *memory = &self->memory;
    const char **texts = ARENA_ARRAY(memory, const char *, file->line_count + 1);
    bool is_fenced = is_markdown(file, memory);
    bool inside = !is_fenced, in_comment = false, in_metadata = false;
    arena scratch = {0};
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *text = file->lines[i];
        bool is_prose = !inside, unused = false;
        texts[i] = "";
        if (is_fenced && !in_comment && is_fence(text)) {
            inside = !inside;
            continue;
        }
        if (!in_comment && text_is_prompt(text))
            continue;

        arena_reset(&scratch);
        const char *code = statement_strip(&scratch, text, is_prose ? &unused : &in_comment);
        if (is_prose) {
            if (is_instruction(code))
                refuse(self, file, i + 1,
                       "this instruction is outside the file's ``` fences, and only what is inside "
                       "them is read; move it inside, or remove the fences");
            continue;
        }

        in_metadata = !statement_is(code, ".end_amdgpu_metadata .end_amdgpu_pal_metadata") &&
                      (in_metadata || statement_is(code, ".amdgpu_metadata .amdgpu_pal_metadata"));
        if (in_metadata || !is_objdump_heading(code))
            texts[i] = without_clutter(text, code, memory);
    }
    arena_free(&scratch);
    return texts;
}

void listing_strip_comments(listing *self, listing_lines *lines)
{
    listing_line *opener = NULL; /* of the comment that is open */
    bool in_comment = false;
    for (size_t i = 0; i < lines->count; i++) {
        listing_line *line = &lines->items[i];
        line->code = statement_strip(&self->memory, line->code, &in_comment);
        /* A statement goes on after a comment, however many lines that has. */
        if (opener && *statement_start(opener->code) && *line->code) {
            opener->code = arena_printf(&self->memory, "%s %s", opener->code, line->code);
            line->code = "";
        } else if (!opener || *line->code) {
            opener = line;
        }
        opener = in_comment ? opener : NULL;
    }
    if (opener)
        refuse(self, opener->file, opener->number, "this comment is never closed");
}
