/*
 * No condition is evaluated here. The preprocessor is run as it was for the compilation, and then
 * for other targets, and a branch was taken if one of its lines has left any text. So a branch for
 * the host, or for a GPU that this compiler does not know, is taken by none and not reported.
 */
#include "job/skipped_branches.h"

#include "base/tool.h"

typedef struct {
    const job *job;
    const kernel_source *unit;
    const char *path;
    GPtrArray *left; /* the uses that no target so far has taken */
} branch_search;

static bool is_the_file(const branch_search *self, const char *marked)
{
    g_autofree char *name = g_strcompress(marked);
    if (g_str_equal(name, TOOL_INPUT))
        return g_str_equal(self->path, self->unit->path);
    g_autofree char *resolved = realpath(name, NULL), *own = realpath(self->path, NULL);
    return resolved && g_strcmp0(resolved, own) == 0;
}

/* The set of the file's lines that leave some text; NULL if the preprocessor fails. */
static GHashTable *lines_kept(const branch_search *self, const char *target)
{
    kernel_source source = *self->unit;
    source.target = target;
    g_autofree char *text = compiler_preprocess(self->job, &source);
    if (!text)
        return NULL;
    GHashTable *kept = g_hash_table_new(NULL, NULL);
    g_autoptr(GRegex) marker = g_regex_new("^# (\\d+) \"(.*)\"[ \\d]*$", G_REGEX_RAW, 0, NULL);
    bool is_inside = false;
    unsigned number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (*line == '#' && g_regex_match(marker, line, 0, &match)) {
            g_auto(GStrv) parts = g_match_info_fetch_all(match);
            number = (unsigned)g_ascii_strtoull(parts[1], NULL, 10);
            is_inside = is_the_file(self, parts[2]);
            continue;
        }
        if (is_inside && *line != '#' && line[strspn(line, " \t\r")])
            g_hash_table_add(kept, GUINT_TO_POINTER(number));
        number++;
    }
    return kept;
}

static bool is_kept(GHashTable *kept, const cxx_shared_use *use)
{
    for (uint32_t line = use->first_line; line <= use->last_line; line++)
        if (g_hash_table_contains(kept, GUINT_TO_POINTER(line)))
            return true;
    return false;
}

/* Drops the uses whose branches are kept, and returns the line of the first, or 0. */
static uint32_t drop_kept(branch_search *self, GHashTable *kept)
{
    uint32_t first = 0;
    guint count = 0;
    for (guint i = 0; i < self->left->len; i++) {
        const cxx_shared_use *use = self->left->pdata[i];
        if (!is_kept(kept, use))
            self->left->pdata[count++] = (void *)use;
        else if (!first)
            first = use->line;
    }
    g_ptr_array_set_size(self->left, (int)count);
    return first;
}

typedef struct {
    GString *text;
    uint32_t first_line;
} remedy_list;

static void add_remedy(remedy_list *self, const char *option, const char *value, uint32_t line)
{
    g_string_append_printf(self->text, "%s%s %s for line %u", self->text->len ? ", and " : "",
                           option, value, line);
    self->first_line = self->first_line ? MIN(self->first_line, line) : line;
}

static void try_other_targets(branch_search *self, remedy_list *remedies)
{
    for (const char *const *target = compiler_for(self->job, self->unit)->other_targets;
         *target && self->left->len; target++) {
        g_autoptr(GHashTable) kept = lines_kept(self, *target);
        uint32_t line = kept ? drop_kept(self, kept) : 0;
        if (line)
            add_remedy(remedies, "--target", *target, line);
    }
}

void skipped_branches_report(job *owner, const kernel_source *unit, const char *path,
                             findings_order order, const cxx_shared_use *uses, size_t count)
{
    bool guesses_target = compiler_for(owner, unit)->guesses_target(owner, unit);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (const cxx_shared_use *use = uses; use < uses + count; use++)
        if (use->conditions.build_macro || (guesses_target && use->conditions.asks_target))
            g_ptr_array_add(left, (void *)use);
    branch_search self = {.job = owner, .unit = unit, .path = path, .left = left};
    g_autoptr(GHashTable) compiled = left->len ? lines_kept(&self, NULL) : NULL;
    /* A header of which nothing is left was not included at all. */
    if (!compiled || !g_hash_table_size(compiled))
        return;
    drop_kept(&self, compiled);

    g_autoptr(GString) text = g_string_new(NULL);
    remedy_list remedies = {.text = text};
    if (guesses_target)
        try_other_targets(&self, &remedies);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < left->len; i++) {
        const cxx_shared_use *use = left->pdata[i];
        const char *macro = use->conditions.build_macro;
        if (macro && g_hash_table_add(named, (void *)macro))
            add_remedy(&remedies, "the build's -D", macro, use->line);
    }
    if (!text->len)
        return;
    g_autofree char *message = g_strconcat(
        "code that uses shared memory or barriers is not analysed, since an #if keeps it for other "
        "targets; check the file again with ",
        text->str, NULL);
    job_note_unchecked_at(
        owner, (ifl_place){.file = path, .line = remedies.first_line, .column = 1}, order, message);
}
