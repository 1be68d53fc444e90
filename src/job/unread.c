/*
 * Only the definition of a kernel counts, and never a word alone: programs that merely launch,
 * parse or document kernels use the same words. The strings of one statement are read as one text,
 * since a kernel's head is often put together from several.
 */
#include "job/unread.h"

#include "base/limits.h"
#include "cxx/token.h"

/* A kernel's head, which may have the gaps of a format or a template in it, up to its brace. */
#define UP_TO_BODY "[^;(]{1,300}+\\([^;]{0,2000}?\\)\\s*+\\{"
#define ATTRIBUTES "(?:(?:static|inline|__\\w+\\s*+(?:\\([^;\\n]{0,100}?\\))?)\\s++){0,4}"
#define CUDA_KERNEL                                                                                \
    "(?:\\b__global__\\s++" ATTRIBUTES "void\\b|\\bvoid\\s++__global__\\b)" UP_TO_BODY
/* Metal has kernel void too, and no global pointers. */
#define OPENCL_KERNEL                                                                              \
    "(?:\\b__kernel|\\bkernel(?=[^;]{1,400}?\\b(?:__)?global\\s))\\s++" ATTRIBUTES                 \
    "void\\b" UP_TO_BODY

typedef enum { SIGN_NONE, SIGN_OF_SOURCE, SIGN_OF_OTHER_CODE } sign;

typedef struct {
    const code_reader *const *readers;
    GRegex *pattern;
    sign found;
    const char *start; /* of the text that has the sign */
} search;

unread_form unread_form_by_name(const char *path)
{
    static const struct {
        const char *endings;
        unread_form form;
    } forms[] = {
        {" .ll .llir ", UNREAD_LLVM_IR},
        {" .in .j2 .jinja .jinja2 .mako .tmpl .tpl .template ", UNREAD_TEMPLATE},
        {" .py .pyx .pyw ", UNREAD_IN_PYTHON},
    };
    const char *ending = strrchr(path, '.');
    g_autofree char *lower = g_ascii_strdown(ending ? ending : "", -1);
    cxx_token word = {.text = lower, .length = (uint32_t)strlen(lower)};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (cxx_is_among(&word, forms[i].endings))
            return forms[i].form;
    return UNREAD_NONE;
}

static bool has(const char *bytes, size_t size, const char *word)
{
    return memmem(bytes, size, word, strlen(word));
}

/* Most files are passed over by this alone. */
static bool may_have_kernel(const code_reader *const *readers, const char *bytes, size_t size)
{
    for (; *readers; readers++)
        if ((*readers)->signs && has(bytes, size, (*readers)->signs->keyword))
            return true;
    return has(bytes, size, "__global__") || has(bytes, size, "kernel void") ||
           has(bytes, size, "__kernel") || has(bytes, size, "target triple");
}

static void append_signs_of_ir(GString *pattern, const char *triple, const char *convention)
{
    g_string_append_printf(pattern,
                           "|\\btarget triple = \"%s|\\bdefine [^\\n(]{0,100}\\b%s void\\b", triple,
                           convention);
}

/* Only a kernel in source is captured. */
static GRegex *pattern_of_kernels(const code_reader *const *readers)
{
    g_autoptr(GString) pattern = g_string_new("(" CUDA_KERNEL "|" OPENCL_KERNEL ")");
    append_signs_of_ir(pattern, "spir", "spir_kernel");
    for (; *readers; readers++) {
        const code_signs *signs = (*readers)->signs;
        if (!signs)
            continue;
        g_string_append_printf(pattern, "|%s", signs->kernel);
        append_signs_of_ir(pattern, signs->triple, signs->convention);
    }
    return g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
}

static bool matches(const char *pattern, const char *bytes, size_t size, GMatchInfo **match)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(regex, bytes, (gssize)size, 0, 0, match, NULL);
}

/* Returns the offset of the first sign, if there is one. */
static size_t look_in(search *self, const char *bytes, size_t size)
{
    if (!may_have_kernel(self->readers, bytes, size))
        return 0;
    if (!self->pattern)
        self->pattern = pattern_of_kernels(self->readers);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match_full(self->pattern, bytes, (gssize)size, 0, 0, &match, NULL))
        return 0;
    self->found = g_match_info_get_match_count(match) > 1 ? SIGN_OF_SOURCE : SIGN_OF_OTHER_CODE;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    return (size_t)start;
}

/* The strings of the statement that is being read. */
typedef struct {
    GString *text;
    const char *start;
    bool counts;
} statement;

/* Escapes are read roughly: all that matters is that \n parts two words. */
static void add_string(statement *self, const char *start, const char *end)
{
    self->start = self->text->len ? self->start : start;
    for (const char *at = start; at < end; at++) {
        bool is_escape = *at == '\\' && at + 1 < end;
        at += is_escape;
        g_string_append_c(self->text, is_escape && strchr("nrt", *at) ? ' ' : *at);
    }
}

static void end_statement(search *self, statement *read)
{
    if (read->counts && read->text->len) {
        look_in(self, read->text->str, read->text->len);
        self->start = read->start;
    }
    g_string_truncate(read->text, 0);
}

/* The strings of an asm statement are checked as its template. */
static void look_in_cxx(search *self, const char *text, size_t size)
{
    g_autoptr(GString) strings = g_string_new(NULL);
    statement read = {.text = strings, .counts = true};
    cxx_token token;
    for (const char *at = text; !self->found;) {
        at = cxx_lex(at, text + size, &token);
        if (token.kind == CXX_STRING)
            add_string(&read, (const char *)memchr(token.text, '"', token.length) + 1, at - 1);
        read.counts &= !cxx_is_asm(&token);
        if (!token.kind || cxx_is_mark(&token, ';')) {
            end_statement(self, &read);
            read.counts = true;
        }
        if (!token.kind)
            break;
    }
}

/* Returns what follows the string. One that is not closed ends with its line. */
static const char *read_python_string(statement *read, const char *quote)
{
    size_t width = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    const char *at = quote + width;
    for (; *at && strncmp(at, quote, width) != 0 && (width == 3 || !strchr("\r\n", *at)); at++) {
        if (*at == '\\' && at[1])
            at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
    }
    add_string(read, quote + width, at);
    return *at == *quote ? at + width : at;
}

/* A statement of strings alone is documentation. */
static void look_in_python(search *self, const char *text)
{
    g_autoptr(GString) strings = g_string_new(NULL);
    statement read = {.text = strings};
    int depth = 0;
    for (const char *at = text; *at && !self->found;) {
        size_t prefix = strspn(at, "rRbBuUfF");
        if (at[prefix] == '"' || at[prefix] == '\'') {
            at = read_python_string(&read, at + prefix);
        } else if (*at == '#') {
            at += strcspn(at, "\r\n");
        } else if (*at == '\\') {
            at += 1 + strspn(at + 1, "\r\n");
        } else if (!depth && (*at == '\n' || *at == '\r')) {
            end_statement(self, &read);
            read.counts = false;
            at++;
        } else {
            depth = MAX(0, depth + (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL));
            read.counts |= g_ascii_isgraph(*at);
            at += MAX(prefix, 1);
        }
    }
    if (!self->found)
        end_statement(self, &read);
}

/* A template may also be of a header with inline asm alone, or of a fragment of assembly. */
static void look_in_template(search *self, const char *text, size_t size)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    self->start = text + look_in(self, text, size);
    if (self->found)
        return;

    g_autoptr(GString) pattern = g_string_new("(?m)\\b(__)?asm(__)?\\b[\\w\\s]{0,40}\\(\\s*R?\"");
    bool is_for_gpu = strstr(text, "__device__");
    for (const code_reader *const *reader = self->readers; *reader; reader++) {
        const char *last_insn = (*reader)->signs ? (*reader)->signs->last_insn : NULL;
        if (!last_insn || !strstr(text, last_insn))
            continue;
        g_string_append_printf(pattern, "|^[ \\t]*%s\\b", last_insn);
        is_for_gpu = true;
    }
    if (!is_for_gpu || !matches(pattern->str, text, size, &match))
        return;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    self->found = SIGN_OF_OTHER_CODE;
    self->start = text + start;
}

static uint32_t line_of(const char *text, const char *place)
{
    uint32_t line = 1;
    for (const char *at = text; at < place; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}

/* The result is a constant. */
static const char *cause_for(const job *owner, unread_form form)
{
    if (form == UNREAD_LLVM_IR)
        return "LLVM IR for a GPU is not analysed; compile it with llc, and check the assembly "
               "that gives";
    if (form == UNREAD_TEMPLATE)
        return "GPU code in a template is not analysed; check the file that the build makes from "
               "it";

    g_autoptr(GString) cause = g_string_new("GPU code in a string is not analysed; save the text "
                                            "that the program compiles as a .cu");
    const char *last = ".cl";
    for (const code_reader *const *reader = owner->readers; *reader; reader++) {
        if (!(*reader)->signs)
            continue;
        g_string_append_printf(cause, ", %s", last);
        last = (*reader)->signs->ending;
    }
    g_string_append_printf(cause, " or %s file, and check that", last);
    return g_intern_string(cause->str);
}

const char *unread_report(job *owner, const char *path, findings_order order, unread_form form,
                          const char *bytes, size_t size)
{
    const ifl_options *options = &owner->options;
    size = MIN(size, MIB(LIMIT_SOURCE_MIB));
    if ((form != UNREAD_TEMPLATE && !may_have_kernel(owner->readers, bytes, size)) ||
        (options->kernel && !has(bytes, size, options->kernel)))
        return NULL;
    g_autofree char *text = g_strndup(bytes, size);
    search look = {.readers = owner->readers};
    size = strlen(text);
    if (form == UNREAD_IN_PYTHON)
        look_in_python(&look, text);
    else if (form == UNREAD_IN_CXX)
        look_in_cxx(&look, text, size);
    else if (form == UNREAD_TEMPLATE)
        look_in_template(&look, text, size);
    else
        look.start = text + look_in(&look, text, size);
    g_clear_pointer(&look.pattern, g_regex_unref);

    /* With no dry run, all that is checked of source is its inline asm. */
    if (!look.found || (look.found == SIGN_OF_SOURCE && options->no_dry_run &&
                        !matches("\\b(__)?asm(__)?\\b|\\\\[nt]asm\\b", text, size, NULL)))
        return NULL;
    ifl_place place = {.file = path, .line = line_of(text, look.start), .column = 1};
    const char *cause = cause_for(owner, form);
    job_note_unchecked_at(owner, place, order, cause);
    owner->has_kernel = true;
    return cause;
}
