/* People paste code with a Markdown fence round it, or with the headings of llvm-objdump. */
#include "amdgpu/source/listing.h"
#include "amdgpu/source/statement.h"

#include <string.h>

static bool is_fence(const char *line)
{
    return g_str_has_prefix(line + strspn(line, " \t"), "```");
}

/* "0000000000001000 <name>:" heads each function. */
static const char *without_objdump_heading(const char *code)
{
    size_t digits = strspn(code, "0123456789abcdef");
    bool is_label =
        digits >= 8 && g_str_has_prefix(code + digits, " <") && g_str_has_suffix(code, ">:");
    if (is_label || g_str_has_prefix(code, "Disassembly of section ") ||
        strstr(code, ":\tfile format elf") || strcmp(code + strspn(code, " \t"), "...") == 0)
        return "";
    return code;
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
        if (!fenced || (inside && !is_fence(text)))
            code = statement_strip(&self->memory, text, &in_comment);
        in_metadata = !statement_is(code, ".end_amdgpu_metadata .end_amdgpu_pal_metadata") &&
                      (in_metadata || statement_is(code, ".amdgpu_metadata .amdgpu_pal_metadata"));
        *LIST_ADD(&self->memory, lines) =
            (listing_line){.file = file,
                           .number = i + 1,
                           .code = in_metadata ? code : without_objdump_heading(code)};
    }
    return lines;
}
