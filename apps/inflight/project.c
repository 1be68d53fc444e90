/* The project file: what a team would otherwise repeat on each command line. */
#include "team.h"

#include <fnmatch.h>

struct cli_project {
    char *path, *folder;
    json_t *root;
    GStrv include_dirs;
    bool excludes, sets_targets;
};

/* These are in the order of ifl_severity. */
static const char *const levels[] = {"note", "warning", "error", "off", NULL};

static char *find_file(void)
{
    g_autofree char *folder = team_folder_of(".");
    for (;;) {
        g_autofree char *path = g_build_filename(folder, ".inflight.json", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
        char *slash = strrchr(folder, '/');
        if (!slash[1])
            return NULL;
        slash[slash == folder] = '\0';
    }
}

static bool is_text(const json_t *value)
{
    return json_string_length(value) > 0;
}

static bool holds_texts(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_text(json_array_get(value, i)))
            return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_text(json_object_iter_value(at)))
            return false;
    return true;
}

static const char *fault_of_member(const char *key, json_t *value)
{
    if (g_str_equal(key, "target") || g_str_equal(key, "baseline"))
        return is_text(value) ? NULL : "takes a string";
    if (g_str_equal(key, "include") || g_str_equal(key, "exclude"))
        return json_is_array(value) && holds_texts(value) ? NULL : "takes a list of strings";
    if (g_str_equal(key, "targets") || g_str_equal(key, "rules"))
        return json_is_object(value) && holds_texts(value) ? NULL : "takes an object of strings";
    return g_str_equal(key, "version")
               ? NULL
               : "is not one of version, target, targets, include, exclude, rules and baseline";
}

static const char *fault_of_rule(const char *name, json_t *level)
{
    if (!g_strv_contains(levels, json_string_value(level)))
        return "takes error, warning, note or off";
    if (ifl_rule_matches(name, "unchecked"))
        return "has no severity; --strict decides whether it fails";
    for (size_t i = 0; ifl_rule_at(i); i++)
        if (ifl_rule_matches(ifl_rule_at(i)->name, name))
            return NULL;
    for (size_t i = 0; ifl_cause_at(i); i++)
        if (g_str_equal(ifl_cause_at(i)->name, name))
            return NULL;
    return "is no cause, rule or family; `inflight rules` lists them";
}

static bool check_members(const char *path, json_t *object,
                          const char *(*fault_of)(const char *, json_t *))
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at),
                   *fault = fault_of(key, json_object_iter_value(at));
        if (fault) {
            cli_complain("%s: \"%s\" %s", path, key, fault);
            return false;
        }
    }
    return true;
}

/* A pattern that matches a folder matches all that is in it. */
static bool matches(const char *pattern, const char *relative)
{
    g_autofree char *plain = g_canonicalize_filename(pattern, "/");
    return !g_str_has_prefix(relative, "../") &&
           (!plain[1] || fnmatch(plain + 1, relative, FNM_LEADING_DIR) == 0);
}

static bool admit(void *context, const char *path, const char **target)
{
    const cli_project *self = context;
    json_t *excluded = json_object_get(self->root, "exclude"),
           *targets = json_object_get(self->root, "targets");
    if (!excluded && !targets)
        return true;
    g_autofree char *relative = team_relative_path(self->folder, path);
    for (void *at = json_object_iter(targets); at; at = json_object_iter_next(targets, at))
        if (self->sets_targets && matches(json_object_iter_key(at), relative))
            *target = json_string_value(json_object_iter_value(at));
    for (size_t i = 0; self->excludes && i < json_array_size(excluded); i++)
        if (matches(json_string_value(json_array_get(excluded, i)), relative))
            return false;
    return true;
}

static void add_includes(cli_project *self, ifl_options *options)
{
    const json_t *folders = json_object_get(self->root, "include");
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(folders); i++) {
        g_autofree char *folder =
            g_canonicalize_filename(json_string_value(json_array_get(folders, i)), self->folder);
        g_strv_builder_add(all, folder);
    }
    self->include_dirs = g_strv_builder_end(all);
    options->project_folder = self->folder;
    options->project_include_dirs = (const char *const *)self->include_dirs;
}

/* Only the command line may name a pipe or a device, which can keep us waiting. Complains. */
static bool is_plain_file(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    cli_complain("%s: this is a pipe, a device or a folder, and not a regular file", path);
    return false;
}

/* A project file that was found comes with the code, and as a link may lead anywhere. Complains. */
static bool stays_in_project(const cli_request *request, const char *path)
{
    g_autofree char *folder = team_folder_of(path);
    ifl_options options = request->options;
    options.project_folder = folder;
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        ifl_is_in_project(path, request->inputs, request->input_count, &options))
        return true;
    cli_complain("%s: this link leads outside the project, so it is not read; to have it read, "
                 "name it with --project, or else pass --no-project",
                 path);
    return false;
}

bool project_apply(cli_request *request, bool excludes)
{
    if (request->no_project)
        return true;
    g_autofree char *path = request->project_path ? g_strdup(request->project_path) : find_file();
    if (!path)
        return true;
    if (!request->project_path && (!is_plain_file(path) || !stays_in_project(request, path)))
        return false;

    cli_project *self = request->project = g_new(cli_project, 1);
    *self = (cli_project){.path = g_strdup(path),
                          .folder = team_folder_of(path),
                          .root = team_file_read(path),
                          .excludes = excludes,
                          .sets_targets = !request->target};
    if (!self->root || !check_members(path, self->root, fault_of_member) ||
        !check_members(path, json_object_get(self->root, "rules"), fault_of_rule))
        return false;

    ifl_options *options = &request->options;
    const char *baseline = json_string_value(json_object_get(self->root, "baseline")), *unused;
    if (baseline && !request->baseline) {
        request->baseline = g_canonicalize_filename(baseline, self->folder);
        if (!request->no_baseline && !is_plain_file(request->baseline))
            return false;
    }

    add_includes(self, options);
    options->admit = admit;
    options->admit_context = self;
    request->is_all_excluded = true;
    for (char **given = request->paths; *given; given++)
        if (g_str_equal(*given, "-") || admit(self, *given, &unused))
            request->is_all_excluded = false;

    options->target_is_default = !options->target;
    if (!options->target)
        options->target = json_string_value(json_object_get(self->root, "target"));
    return true;
}

static bool keep(void *context, const ifl_finding *finding, ifl_severity *severity)
{
    cli_project *self = context;
    if (ifl_rule_matches(finding->rule, "unchecked"))
        return true;
    g_autofree char *family = g_strndup(finding->rule, strcspn(finding->rule, "/"));
    const char *finest_first[] = {finding->cause, finding->rule, family};
    const json_t *rules = json_object_get(self->root, "rules");
    const char *level = NULL;
    for (size_t i = 0; !level && i < G_N_ELEMENTS(finest_first); i++)
        level = json_string_value(json_object_get(rules, finest_first[i]));
    for (ifl_severity each = IFL_NOTE; each <= IFL_ERROR; each++)
        if (g_strcmp0(level, levels[each]) == 0)
            *severity = each;
    return g_strcmp0(level, "off") != 0;
}

void project_revise(cli_project *self, ifl_report *report)
{
    if (self)
        ifl_report_revise(report, keep, self);
}

const char *project_path(const cli_project *self)
{
    return self ? self->path : NULL;
}

void project_free(cli_project *self)
{
    if (!self)
        return;
    json_decref(self->root);
    g_strfreev(self->include_dirs);
    g_free(self->path);
    g_free(self->folder);
    g_free(self);
}
