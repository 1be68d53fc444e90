/*
 * Arguments with names take their parameters first, and the others take those that are left, in
 * order. A launch with no names and the right number of arguments does no work here.
 */
#include "runtime/parameters.h"

#include "base/error.h"
#include "runtime/source.h"

#include <inttypes.h>

/* A single entry named pad may be a real parameter, as of a convolution. */
static bool may_leave_out_padding(const kernel_launch *launch, bool has_names)
{
    const run_signature *signature = &launch->signature;
    const ifl_argument *padding = NULL;
    for (size_t i = 0; i < signature->count; i++) {
        if (!run_is_padding(&signature->arguments[i]))
            continue;
        if (padding)
            return true;
        padding = &signature->arguments[i];
    }
    for (size_t i = 0; padding && i < launch->asked->argument_count; i++)
        if (g_strcmp0(launch->asked->arguments[i].name, padding->name) == 0)
            return false;
    return padding && has_names && !padding->type && !launch->kernel->source;
}

static void leave_out_padding(run_signature *signature, arena *memory)
{
    ifl_argument *arguments = ARENA_ARRAY(memory, ifl_argument, signature->count);
    run_parameter *parameters = ARENA_ZEROED(memory, run_parameter, signature->count);
    size_t count = 0;
    for (size_t i = 0; i < signature->count; i++) {
        if (run_is_padding(&signature->arguments[i]))
            continue;
        if (signature->parameters)
            parameters[count] = signature->parameters[i];
        arguments[count++] = signature->arguments[i];
    }
    signature->arguments = arguments;
    signature->parameters = signature->parameters ? parameters : NULL;
    signature->count = count;
}

/* Code that was compiled from source has no padding, so the two lists are in step. */
static void learn_names(kernel_launch *launch)
{
    if (launch->kernel->source && launch->signature.count == launch->kernel->signature.count)
        launch->signature.arguments = source_parameters(launch);
}

/* Where the file does not list the parameters, there is one for each argument. */
static size_t parameter_count(const kernel_launch *launch)
{
    return launch->signature.arguments ? launch->signature.count : launch->asked->argument_count;
}

static void append_label(GString *text, const run_signature *signature, size_t index)
{
    const char *name = signature->arguments ? signature->arguments[index].name : NULL;
    g_string_append(text, text->len ? ", " : "");
    if (name)
        g_string_append(text, name);
    else
        g_string_append_printf(text, "%zu", index);
}

const char *parameters_text(kernel_launch *launch)
{
    learn_names(launch);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < launch->signature.count; i++) {
        const ifl_argument *argument = &launch->signature.arguments[i];
        g_string_append(text, i ? ", " : "");
        if (argument->name)
            g_string_append_printf(text, "%s: ", argument->name);
        if (run_is_of_kind(argument, "global_buffer"))
            g_string_append(text, "buffer");
        else if (run_is_of_kind(argument, "dynamic_shared_pointer"))
            g_string_append(text, "shared=BYTES");
        else
            g_string_append_printf(text, "%" PRIu64 " bytes", argument->size);
        if (argument->type)
            g_string_append_printf(text, " of %s", argument->type);
    }
    return arena_string(&launch->run.memory, text->str);
}

const char *parameters_label(kernel_launch *launch, size_t position)
{
    const char *name = launch->asked->arguments[position].name;
    if (name && !g_ascii_isdigit(*name))
        return arena_printf(&launch->run.memory, "argument %zu (%s)", position, name);
    return arena_printf(&launch->run.memory, "argument %zu", position);
}

static bool refuse_name(kernel_launch *launch, const char *name, ifl_status status, GError **error)
{
    learn_names(launch);
    const run_signature *signature = &launch->signature;
    g_autoptr(GString) known = g_string_new(NULL);
    bool has_names = false;
    for (size_t i = 0; i < parameter_count(launch); i++) {
        append_label(known, signature, i);
        has_names |= signature->arguments && signature->arguments[i].name;
    }
    if (!known->len)
        return fail_with(error, status, "%s has no parameter %s, nor any other", signature->name,
                         name);
    return fail_with(error, status, "%s has no parameter %s; its parameters %s %s", signature->name,
                     name, has_names ? "are" : "have no known names, and go by the numbers",
                     known->str);
}

/* status is that of a name which is not known. */
static bool find_position(kernel_launch *launch, const char *name, ifl_status status,
                          size_t *position, GError **error)
{
    if (g_ascii_isdigit(*name)) {
        char *end;
        *position = g_ascii_strtoull(name, &end, 10);
        return (!*end && *position < parameter_count(launch)) ||
               refuse_name(launch, name, status, error);
    }

    learn_names(launch);
    const run_signature *signature = &launch->signature;
    bool is_found = false;
    for (size_t i = 0; i < signature->count; i++) {
        const char *symbol = signature->parameters ? signature->parameters[i].symbol : NULL;
        if (g_strcmp0(signature->arguments[i].name, name) != 0 && g_strcmp0(symbol, name) != 0)
            continue;
        if (is_found)
            return fail(error,
                        "%s has several parameters named %s; give a number, such as %zu or %zu",
                        signature->name, name, *position, i);
        *position = i;
        is_found = true;
    }
    return is_found || refuse_name(launch, name, status, error);
}

/* bound is NULL if the arguments are for the first parameters. */
static bool refuse_count(kernel_launch *launch, const ifl_value *const *bound, GError **error)
{
    const run_signature *signature = &launch->signature;
    const char *declared = parameters_text(launch);
    size_t given = launch->asked->argument_count;
    size_t needed = MAX(signature->count - signature->optional, MIN(given, signature->count));
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < needed; i++)
        if (bound ? !bound[i] : i >= given)
            append_label(missing, signature, i);
    if (missing->len)
        g_string_prepend(missing, strchr(missing->str, ',') ? "; nothing is given for parameters "
                                                            : "; nothing is given for parameter ");
    return fail(error, "%s takes %zu argument%s, not %zu: (%s)%s", signature->name,
                signature->count, signature->count == 1 ? "" : "s", given, declared, missing->str);
}

static bool has_right_count(const kernel_launch *launch)
{
    size_t given = launch->asked->argument_count, count = parameter_count(launch);
    return given <= count && given + launch->signature.optional >= count;
}

static bool bind_by_names(kernel_launch *launch, GError **error)
{
    const ifl_launch *asked = launch->asked;
    arena *memory = &launch->run.memory;
    size_t count = parameter_count(launch), given = asked->argument_count;
    const ifl_value **bound = ARENA_ZEROED(memory, const ifl_value *, MAX(count, given));
    for (const ifl_value *value = asked->arguments; value < asked->arguments + given; value++) {
        size_t position = 0;
        if (!value->name)
            continue;
        if (!find_position(launch, value->name, IFL_STATUS_INVALID, &position, error))
            return false;
        if (bound[position])
            return fail(error, "the parameter %s of %s(%s) is given twice", value->name,
                        launch->signature.name, parameters_text(launch));
        bound[position] = value;
    }

    size_t next = 0;
    for (const ifl_value *value = asked->arguments; value < asked->arguments + given; value++) {
        while (!value->name && bound[next])
            next++;
        if (!value->name)
            bound[next] = value;
    }

    ifl_value *ordered = ARENA_ARRAY(memory, ifl_value, given);
    for (size_t i = 0; i < given; i++) {
        if (!bound[i] || !has_right_count(launch))
            return refuse_count(launch, bound, error);
        ordered[i] = *bound[i];
    }
    ifl_launch *reordered = arena_copy(memory, asked, sizeof *asked);
    reordered->arguments = ordered;
    launch->asked = reordered;
    launch->bound = bound;
    return true;
}

bool parameters_bind(kernel_launch *launch, GError **error)
{
    const ifl_launch *asked = launch->asked;
    bool has_names = false;
    for (size_t i = 0; i < asked->argument_count; i++)
        has_names |= asked->arguments[i].name != NULL;

    launch->signature = launch->kernel->signature;
    if (asked->argument_count != launch->signature.count &&
        may_leave_out_padding(launch, has_names))
        leave_out_padding(&launch->signature, &launch->run.memory);
    if (has_names)
        return bind_by_names(launch, error);
    return has_right_count(launch) || refuse_count(launch, NULL, error);
}

const ifl_value *parameters_find(kernel_launch *launch, const char *name, GError **error)
{
    size_t position = 0;
    if (!find_position(launch, name, IFL_STATUS_NOT_FOUND, &position, error))
        return NULL;
    if (position >= launch->asked->argument_count) {
        (void)fail(error, "nothing is given for parameter %s of %s", name, launch->signature.name);
        return NULL;
    }
    return launch->bound ? launch->bound[position] : &launch->asked->arguments[position];
}
