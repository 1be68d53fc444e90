#include "isa/nvidia/ptx/jobs/modules.h"

#include "isa/nvidia/common/fatbin.h"

ptx_file *ptx_file_new(const char *path, const char *bytes, size_t size, GError **error)
{
    size_t mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *copy = text_copy(bytes + mark, size - mark, error);
    if (!copy)
        return NULL;
    for (char *at = copy; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n')
            *at = '\n';
    ptx_file *self = g_atomic_rc_box_new(ptx_file);
    *self = (ptx_file){.path = g_strdup(path), .bytes = copy, .size = (uint32_t)(size - mark)};
    return self;
}

ptx_file *ptx_file_ref(ptx_file *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_file(void *file)
{
    ptx_file *self = file;
    g_free(self->path);
    g_free(self->bytes);
    shared_text_unref(self->lines);
}

void ptx_file_unref(ptx_file *self)
{
    g_atomic_rc_box_release_full(self, clear_file);
}

shared_text *ptx_file_lines(const ptx_file *self)
{
    shared_text **lines = (shared_text **)&self->lines;
    if (g_once_init_enter(lines))
        g_once_init_leave(lines, shared_text_new(self->path, self->bytes, self->size, NULL));
    return *lines;
}

typedef struct {
    bool is_reading, in_comment, is_in_dump;
    bool is_whole_program;    /* as the last heading of a dump says */
    int64_t depth;            /* of braces */
    bool has_version;         /* so far */
    bool has_fences;          /* anywhere; without them the depth does not matter */
    const char *next_comment; /* the next slash and star, or the end of the text */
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

/* Nearly every line is indented code or a directive, which needs no closer look. */
static bool is_plain_code(scanner *self, const char *line, const char *end)
{
    if (!self->is_reading || self->in_comment || self->has_fences ||
        (*line != '\t' && *line != ' ' && *line != '\n' && *line != '.'))
        return false;
    if (self->next_comment < line) {
        const char *found = strstr(line, "/*");
        self->next_comment = found ? found : line + strlen(line);
    }
    while (*line == '\t' || *line == ' ')
        line++;
    bool may_be_heading = *line == 'F' || (line[0] == 'm' && line[1] == 'e');
    bool may_be_version = line[0] == '.' && line[1] == 'v';
    return end <= self->next_comment && !may_be_heading && !may_be_version;
}

typedef enum { LINE_OF_PROSE, LINE_OF_CODE, LINE_OF_NEXT_MODULE } line_kind;

static line_kind read_line(scanner *self, const char *line)
{
    const char *text = line + strspn(line, " \t");
    bool starts_next = false;
    if (self->in_comment) {
        /* Nothing in a comment starts or ends anything. */
    } else if (g_str_has_prefix(text, ".version")) {
        starts_next = self->has_version;
        self->is_reading = self->has_version = true;
        self->is_in_dump = false;
        self->depth = 0;
    } else if (is_fence(text)) {
        bool is_marked = g_ascii_strncasecmp(text + strspn(text, "`~ "), "ptx", 3) == 0;
        self->is_reading = self->has_version && !self->is_reading && (self->depth > 0 || is_marked);
        return LINE_OF_PROSE;
    } else if (is_dump_heading(text)) {
        self->is_reading = false;
        self->is_in_dump = self->is_whole_program = true;
    } else if (self->is_in_dump && strstr(text, FATBIN_RELOCATABLE_OPTION)) {
        self->is_whole_program = false;
    } else if (text_is_prompt(line)) {
        return LINE_OF_PROSE;
    } else if (!self->is_reading) {
        self->is_reading = self->has_version && !self->is_in_dump && resumes(text);
    }

    if (self->is_reading || self->in_comment || g_str_has_prefix(text, "/*"))
        pass_code(self, text);
    if (starts_next)
        return LINE_OF_NEXT_MODULE;
    bool is_harmless = !*text || g_str_has_prefix(text, "//");
    return self->is_reading || is_harmless ? LINE_OF_CODE : LINE_OF_PROSE;
}

/* For a text with no .version, so that the parser can say what is missing. */
static line_kind read_fragment_line(scanner *self, const char *line)
{
    (void)self;
    bool is_prose = text_is_prompt(line) || is_fence(line + strspn(line, " \t"));
    return is_prose ? LINE_OF_PROSE : LINE_OF_CODE;
}

static ptx_found_modules read_lines(scanner *self, const ptx_file *file,
                                    line_kind (*read)(scanner *, const char *), arena *memory)
{
    g_autoptr(GString) copy = g_string_new(NULL);
    ptx_found_modules found = {0};
    ptx_found_module *module = LIST_ADD(memory, found);
    *module = (ptx_found_module){0};
    uint32_t number = 0;
    for (const char *line = file->bytes, *end; *line; line = end + (*end != '\0'), number++) {
        end = strchrnul(line, '\n');
        if (is_plain_code(self, line, end))
            continue;
        size_t length = (size_t)(end - line) - (end > line && end[-1] == '\r');
        uint32_t start = (uint32_t)(line - file->bytes);
        g_string_append_len(g_string_truncate(copy, 0), line, (gssize)length);

        line_kind kind = read(self, copy->str);
        if (kind == LINE_OF_PROSE) {
            *LIST_ADD(memory, module->prose) = (ptx_span){start, start + (uint32_t)length};
        } else if (kind == LINE_OF_NEXT_MODULE) {
            module->extent.bytes.end = start;
            module->extent.end_line = number;
            module = LIST_ADD(memory, found);
            *module = (ptx_found_module){.extent = {.bytes.start = start, .first_line = number}};
        }
        if (self->is_reading)
            module->is_whole_program = self->is_whole_program;
    }
    module->extent.bytes.end = file->size;
    module->extent.end_line = number;
    return found;
}

ptx_found_modules ptx_find_modules(const ptx_file *file, arena *memory)
{
    const char *text = file->bytes;
    const scanner start = {.has_fences = strstr(text, "```") || strstr(text, "~~~"),
                           .next_comment = text};
    scanner state = start;
    ptx_found_modules found = read_lines(&state, file, read_line, memory);
    if (state.has_version)
        return found;
    state = start;
    return read_lines(&state, file, read_fragment_line, memory);
}

const char *ptx_module_text(const ptx_file *file, const ptx_found_module *found, arena *memory)
{
    ptx_span own = found->extent.bytes;
    if (!found->prose.count && own.end == file->size)
        return file->bytes + own.start;
    char *text = arena_slice(memory, file->bytes + own.start, own.end - own.start);
    for (size_t i = 0; i < found->prose.count; i++) {
        ptx_span line = found->prose.items[i];
        memset(text + (line.start - own.start), ' ', line.end - line.start);
    }
    return text;
}
