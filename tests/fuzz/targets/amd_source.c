/* AMD source, and after a form feed what the assembler or the preprocessor says to it. */
#include "../fuzz.h"

#include "isa/amdgpu/fix/distances.h"
#include "isa/amdgpu/source/statement.h"
#include "isa/amdgpu/text.h"

/* What only a finding in assembled code, or a repair, would ask about a line. */
static void read_statement(const char *line)
{
    arena memory = {0};
    bool in_comment = false;
    const char *code = statement_strip(&memory, line, &in_comment);
    for (unsigned position = 0; position < 4; position++) {
        statement_span span = statement_operand(code, position);
        g_assert_cmpuint(span.start + span.length, <=, strlen(code));
    }
    statement_is_plain(code);
    amd_text_read(statement_start(code), UINT32_MAX, &memory);
    arena_free(&memory);
}

/* What fix reads of the conditionals. No assembler runs here, so every other line counts as code.
 */
static void read_builds(char **lines)
{
    static const char *const defines[] = {"N=1", NULL};
    arena memory = {0};
    text_file file = {.path = "in.s", .lines = lines, .line_count = g_strv_length(lines)};
    listing source = {.options = &(ifl_options){.defines = defines}};
    trace assembled = {0};
    *LIST_ADD(&memory, source.files) = &file;
    for (uint32_t i = 0; i < file.line_count; i++) {
        *LIST_ADD(&memory, source.lines) =
            (listing_line){.file = &file, .number = i + 1, .code = lines[i]};
        if (i % 2)
            *LIST_ADD(&memory, assembled.rows) = (line_row){.address = 4 * i, .line = i + 1};
    }
    amd_builds builds = builds_read(&source, &assembled, &memory);
    distances_read(&builds, &memory);
    g_assert_cmpuint(builds.seams.count, <=, assembled.rows.count);
    builds_free(&builds);
    arena_free(&memory);
}

static void run(const uint8_t *bytes, size_t size)
{
    g_autofree char *answer = fuzz_split(bytes, &size),
                    *text = g_strndup((const char *)bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    /* On disk, it can include itself. */
    ifl_input input = {fuzz_file("in.s", bytes, size), bytes, size};
    fuzz_tool_answer = answer ? answer : "";
    fuzz_check(&input, &(ifl_options){size % 2 ? "gfx1201" : NULL, .threads = 1});
    for (char **line = lines; *line; line++)
        read_statement(*line);
    read_builds(lines);
}

const fuzz_target fuzz_amd_source = {"amd_source", run, .is_text = true};
