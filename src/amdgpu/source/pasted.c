/* People paste code with a Markdown fence round it, a prompt, or the headings of llvm-objdump. */
#include "amdgpu/source/listing.h"
#include "amdgpu/source/statement.h"

#include <string.h>

static bool is_fence(const char *line)
{
    return g_str_has_prefix(line + strspn(line, " \t"), "```");
}

/* "0000000000001000 <name>:" heads each function. */
static bool is_objdump_heading(const char *code)
{
    code += strspn(code, " \t");
    if (g_str_has_prefix(code, "Disassembly ") || g_str_equal(code, "..."))
        return true;
    size_t digits = strspn(code, "0123456789abcdef");
    return digits >= 8 && code[digits + strspn(code + digits, " \t")] == '<'
               ? g_str_has_suffix(code, ">:")
               : strstr(code, " format ") && strstr(code, " elf") && !strchr(code, '"');
}

listing_lines listing_clean(listing *self, const text_file *file)
{
    listing_lines lines = {0};
    bool fenced = false, inside = false, in_comment = false, in_metadata = false;
    for (uint32_t i = 0; i < file->line_count; i++)
        fenced |= is_fence(file->lines[i]);
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *text = file->lines[i], *code = "";
        inside ^= is_fence(text);
        if ((!fenced || (inside && !is_fence(text))) && !text_is_prompt(text))
            code = statement_strip(&self->memory, text, &in_comment);
        in_metadata = !statement_is(code, ".end_amdgpu_metadata .end_amdgpu_pal_metadata") &&
                      (in_metadata || statement_is(code, ".amdgpu_metadata .amdgpu_pal_metadata"));
        *LIST_ADD(&self->memory, lines) =
            (listing_line){.file = file,
                           .number = i + 1,
                           .code = !in_metadata && is_objdump_heading(code) ? "" : code};
    }
    return lines;
}
