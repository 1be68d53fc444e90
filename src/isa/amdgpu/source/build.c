/*
 * The macros of a source depend on its target, which the source itself may name; and only the
 * assembler can tell which directives are reached. So a try that learns something is followed by
 * another. Most sources need one.
 */
#include "isa/amdgpu/source/build.h"

#include "base/error.h"
#include "base/limits.h"
#include "isa/amdgpu/elf.h"
#include "isa/amdgpu/source/includes.h"
#include "isa/amdgpu/source/newer.h"
#include "isa/amdgpu/source/targets.h"

typedef enum { TRY_FAILED, TRY_AGAIN, TRY_DONE } outcome;

typedef struct {
    source_build *build;
    listing_request reading;
    target_request asked;
    bool is_named;
    unsigned retargetings;
    char *reached; /* the target of a conditional directive that the assembler has come to */
} builder;

/* A file that could not be read is ours unless it shows that it is not. */
static bool is_for_host(const listing *source, const listing_request *request)
{
    if (source->targets.count || assembly_looks_like_amd(source))
        return false;
    if (!source->failure)
        return true;
    g_autoptr(GRegex) x86 =
        g_regex_new("%[er]([a-d]x|[sd]i|[sb]p)\\b|\\.intel_syntax", G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(x86, request->bytes, (gssize)request->size, 0, 0, NULL, NULL);
}

static outcome read_source(builder *self, GError **error)
{
    /* Once for the target that the file names, and once for the one that is reached. */
    enum { MOST_RETARGETINGS = 3 };
    listing *source = &self->build->source;
    amd_target *chosen = &self->build->assembled.target;
    bool is_read = listing_read(source, &self->reading, error);
    if (!is_read && !source->failure)
        return TRY_FAILED;
    if (!self->is_named && is_for_host(source, &self->reading))
        return TRY_FAILED;

    bool is_chosen = targets_choose(source, &self->asked, self->reached, chosen,
                                    is_read || source->targets.count ? error : NULL);
    if (is_chosen && source->is_preprocessed && !targets_are_equal(*chosen, self->reading.target)) {
        self->reading.target = *chosen;
        if (++self->retargetings <= MOST_RETARGETINGS)
            return TRY_AGAIN;
        (void)fail(error, "with the macros of each target, the file names another one");
        return TRY_FAILED;
    }
    if (source->failure)
        errors_of_preprocessor(source, &self->build->errors, &source->memory);
    return is_read && is_chosen ? TRY_DONE : TRY_FAILED;
}

static outcome assemble(builder *self, GError **error)
{
    listing *source = &self->build->source;
    assembly *result = &self->build->assembled;
    targets_mark_others(source, result->target);
    newer_adapt(source, result->target);
    if (!assembly_run(result, source, error))
        return TRY_FAILED;
    if (result->object)
        return TRY_DONE;

    const char *reached = self->reached ? NULL : targets_find_reached(source, result->messages);
    if (reached)
        self->reached = g_strdup(reached);
    if (reached || errors_learn_includes(source, result->messages, self->reading.include_names))
        return TRY_AGAIN;

    errors_of_assembler(source, result->messages, &self->build->errors, &source->memory);
    if (!self->build->errors.count)
        (void)fail(error, "llvm-mc failed: %.*s", (int)strcspn(result->messages, "\n"),
                   result->messages);
    else if (result->llvm_version && result->llvm_version < ASSEMBLER_KNOWN_VERSION)
        (void)fail(error,
                   "the source does not assemble with llvm-mc-%u, which may be too old for it",
                   result->llvm_version);
    return TRY_FAILED;
}

static bool open_object(source_build *self, image_relocation relocation, image *object,
                        GError **error)
{
    listing *source = &self->source;
    GBytes *bytes = self->assembled.object;
    if (!image_open(object, &amd_image_abi, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                    relocation, error))
        return false;
    self->trace = trace_read(source, object, &source->memory);
    newer_restore(&self->trace, object);
    errors_of_symbols(source, object, &self->trace, &self->errors, &source->memory);
    return !self->errors.count;
}

static target_request request_of(const build_request *request)
{
    const ifl_options *options = request->options;
    /* A folder may hold files for several targets, so there the option is only a default. */
    target_request asked = {.name = options->target,
                            .is_binding = options->target && !options->target_is_default &&
                                          scope_names(options->scope, request->path)};
    if (asked.name && !amd_target_parse(asked.name, &asked.target, NULL))
        asked.target = (amd_target){0};
    return asked;
}

bool build_source(source_build *self, const build_request *request, image *object, GError **error)
{
    g_autoptr(GHashTable) include_names = includes_new_names();
    builder state = {.build = self, .asked = request_of(request), .is_named = request->is_named};
    state.reading =
        (listing_request){.path = request->path,
                          .bytes = request->bytes,
                          .size = request->size,
                          .options = request->options,
                          .target = targets_guess(&state.asked, request->bytes, request->size),
                          .include_names = include_names,
                          .rewrites = request->rewrites};
    *self = (source_build){0};
    /* The job has checked its own option, but a project file can give each file another. */
    const char *name = state.asked.name;
    if (name && !g_str_has_prefix(name, "sm_") && !g_str_has_prefix(name, "compute_") &&
        !amd_target_parse(name, &state.asked.target, error))
        return false;

    if (!text_can_parse_lines(request->bytes, request->size, error))
        return false;

    outcome last = TRY_AGAIN;
    for (unsigned tries = 0; last == TRY_AGAIN && tries < LIMIT_INCLUDE_DEPTH; tries++) {
        build_free(self);
        last = read_source(&state, error);
        if (last == TRY_DONE)
            last = assemble(&state, error);
    }
    g_free(state.reached);
    if (last == TRY_AGAIN)
        return fail(error, "includes with computed names nest deeper than %d", LIMIT_INCLUDE_DEPTH);
    return last == TRY_DONE && open_object(self, request->relocation, object, error);
}

void build_free(source_build *self)
{
    assembly_free(&self->assembled);
    listing_free(&self->source);
    *self = (source_build){0};
}
