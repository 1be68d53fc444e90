#include "isa/nvidia/ptx/jobs/modules.h"

typedef struct {
    bool is_reading, in_comment;
    int64_t depth; /* of braces */
} scanner;

static bool starts_with_any(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (*text == **words && g_str_has_prefix(text, *words))
            return true;
    return false;
}

static bool is_fence(const char *text)
{
    return starts_with_any(text, (const char *const[]){"```", "~~~", NULL});
}

/* What cuobjdump prints before each entry, and before each member of an archive. */
static bool is_dump_heading(const char *text)
{
    return g_str_has_prefix(text, "Fatbin ") ||
           (g_str_has_prefix(text, "member ") && g_str_has_suffix(text, ":"));
}

/* After a block has closed, the module goes on in a later one that plainly holds PTX. */
static bool resumes(const char *text)
{
    return starts_with_any(text, (const char *const[]){".visible", ".entry", ".func", ".extern",
                                                       ".weak", ".common", ".global .", ".const .",
                                                       ".shared .", ".file", NULL});
}

static void pass_code(scanner *self, const char *at)
{
    while (*at) {
        if (self->in_comment) {
            const char *end = strstr(at, "*/");
            self->in_comment = !end;
            at = end ? end + 2 : "";
        } else if (g_str_has_prefix(at, "/*")) {
            self->in_comment = true;
            at += 2;
        } else if (g_str_has_prefix(at, "//")) {
            return;
        } else if (*at == '"') {
            const char *end = strchr(at + 1, '"');
            at = end ? end + 1 : "";
        } else {
            self->depth += (*at == '{') - (*at == '}');
            at += 1 + strcspn(at + 1, "/\"{}");
        }
    }
}

ptx_layout ptx_find_modules(const text_file *file, arena *memory)
{
    ptx_layout layout = {.is_code = ARENA_ZEROED(memory, bool, file->line_count + 1)};
    scanner state = {0};
    bool has_version = false, is_in_dump = false;
    ptx_line_range *module = LIST_ADD(memory, layout.modules);
    module->first = 0;
    for (uint32_t i = 0; i < file->line_count; i++) {
        const char *text = file->lines[i] + strspn(file->lines[i], " \t");
        if (state.in_comment) {
            /* Nothing in a comment starts or ends anything. */
        } else if (g_str_has_prefix(text, ".version")) {
            if (has_version) {
                module->end = i;
                module = LIST_ADD(memory, layout.modules);
                module->first = i;
            }
            state = (scanner){.is_reading = true};
            has_version = true;
            is_in_dump = false;
        } else if (is_fence(text)) {
            bool is_marked = g_ascii_strncasecmp(text + strspn(text, "`~ "), "ptx", 3) == 0;
            state.is_reading = has_version && !state.is_reading && (state.depth > 0 || is_marked);
            continue;
        } else if (is_dump_heading(text)) {
            state.is_reading = false;
            is_in_dump = true;
        } else if (text_is_prompt(file->lines[i])) {
            continue;
        } else if (!state.is_reading) {
            state.is_reading = has_version && !is_in_dump && resumes(text);
        }
        layout.is_code[i] = state.is_reading;
        if (state.is_reading || state.in_comment || g_str_has_prefix(text, "/*"))
            pass_code(&state, text);
    }
    module->end = file->line_count;

    /* The parser then says what is missing. */
    for (uint32_t i = 0; !has_version && i < file->line_count; i++)
        layout.is_code[i] = !text_is_prompt(file->lines[i]) &&
                            !is_fence(file->lines[i] + strspn(file->lines[i], " \t"));
    return layout;
}
