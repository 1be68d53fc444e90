#include "isa/amdgpu/fix/syntax.h"

#include "fix/lines.h"
#include "isa/amdgpu/source/build.h"
#include "job/files.h"

/* With a directive that failed, such as an .include, what looks like a typo may be a name. */
static bool has_only_statements(const error_list *errors)
{
    for (size_t i = 0; i < errors->count; i++)
        if (!errors->items[i].is_statement)
            return false;
    return true;
}

static size_t apply_advice(const source_build *built, line_editor *editor)
{
    g_autoptr(GHashTable) edited = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < built->errors.count; i++) {
        const source_error *error = &built->errors.items[i];
        const ifl_place *at = &error->statement;
        line_span span = {.line = at->line, .column = at->column - 1, .length = at->length};
        if (error->correction && at->file == built->source.files.items[0]->path &&
            lines_replace(editor, span, error->correction))
            g_hash_table_add(edited, GUINT_TO_POINTER(at->line));
    }
    return g_hash_table_size(edited);
}

static size_t run_round(build_request request, GBytes **text)
{
    source_build built;
    image object = {0};
    line_editor editor;
    size_t edits = 0;
    lines_open(&editor, *text);
    request.bytes = editor.text;
    request.size = editor.size;
    if (!build_source(&built, &request, &object, NULL) && has_only_statements(&built.errors)) {
        build_advise(&built, &request);
        edits = apply_advice(&built, &editor);
    }
    GBytes *edited = lines_close(&editor);
    image_close(&object);
    build_free(&built);
    g_bytes_unref(*text);
    *text = edited;
    return edits;
}

/* Undefined symbols show only once all else assembles, and each round has a limit of errors. */
fix_version fix_syntax(fix_file *file, GBytes *text)
{
    const char *path = file->change->path;
    const ifl_options *options = &file->options;
    ifl_options own = files_options(options, path);
    build_request request = {.path = path,
                             .options = &own,
                             .relocation = IMAGE_RELOCATE_ALL,
                             .is_named = scope_names(options->scope, path)};
    size_t edits = 1;
    fix_version corrected = {.text = g_bytes_ref(text)};
    for (unsigned n = 0; edits && n < FIX_MOST_ROUNDS; n++) {
        edits = run_round(request, &corrected.text);
        corrected.repairs += edits;
    }
    return corrected;
}
