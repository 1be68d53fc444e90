/*
 * A symbol is matched with a definition by its name, and among overloads by its parameters. Where
 * the definitions that remain disagree, nothing is learned: a wrong name would swap two arguments.
 */
#include "runtime/source.h"

#include "base/demangle.h"
#include "base/guest.h"
#include "runtime/types.h"

static const char *last_part(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* As a cxx_export has it: with no result, template arguments, parameters or unnamed namespaces. */
static char *qualified_name(const char *symbol)
{
    arena scratch = {0};
    g_autoptr(GString) name = g_string_new(demangle(&scratch, symbol));
    arena_free(&scratch);
    g_string_replace(name, "(anonymous namespace)::", "", 0);

    size_t end = name->len;
    if (g_str_has_suffix(name->str, ")"))
        g_strfreev(demangle_split_parameters(name->str, &end));
    for (int angles = 0; end && (angles || name->str[end - 1] == '>'); end--)
        angles += (name->str[end - 1] == '>') - (name->str[end - 1] == '<');
    const char *space = strrchr(g_string_truncate(name, end)->str, ' ');
    return g_strdup(space ? space + 1 : name->str);
}

/* Those of the symbol's full name; or else, as for extern "C", of its name in any namespace. */
static GPtrArray *definitions_of(const cxx_interface *source, const char *symbol, bool is_kernel)
{
    g_autofree char *name = qualified_name(symbol);
    GPtrArray *found = g_ptr_array_new();
    for (int pass = 0; pass < 2 && !found->len; pass++) {
        for (size_t i = 0; i < source->count; i++) {
            cxx_export *next = &source->items[i];
            bool is_named = pass ? g_str_equal(last_part(next->declared.name), last_part(name))
                                 : g_str_equal(next->declared.name, name);
            if (is_named && next->is_kernel == is_kernel)
                g_ptr_array_add(found, next);
        }
    }
    return found;
}

/* types are those of the mangled name, if it has any. */
static bool may_define(const cxx_export *kernel, size_t count, char **types, bool has_rivals)
{
    size_t own = kernel->parameters.count;
    if (kernel->has_pack ? own > count : own != count)
        return false;
    for (size_t i = 0; has_rivals && i < own && types[i]; i++)
        if (run_types_differ(kernel->parameters.items[i].type, types[i]))
            return false;
    return true;
}

static const ifl_argument *name_parameters(const kernel_launch *launch, arena *memory)
{
    const executable_kernel *kernel = launch->kernel;
    const char *symbol = kernel->variant.entry->symbol;
    size_t count = kernel->signature.count;
    const cxx_interface *source = module_interface(launch->module, launch->job, kernel->source);
    g_autoptr(GPtrArray) definitions = definitions_of(source, symbol, true);
    g_auto(GStrv) types = demangle_split_parameters(demangle(memory, symbol), NULL);

    ifl_argument *named = arena_copy(memory, kernel->signature.arguments, count * sizeof *named);
    bool is_first = true;
    for (guint i = 0; i < definitions->len; i++) {
        const cxx_export *next = definitions->pdata[i];
        if (!may_define(next, count, types, definitions->len > 1))
            continue;
        for (size_t n = 0; n < count; n++) {
            const char *name = n < next->parameters.count ? next->parameters.items[n].name : NULL;
            named[n].name = is_first || g_strcmp0(name, named[n].name) == 0 ? name : NULL;
        }
        is_first = false;
    }
    return named;
}

const ifl_argument *source_parameters(const kernel_launch *launch)
{
    const executable_kernel *kernel = launch->kernel;
    if (!kernel->source || !kernel->signature.count)
        return kernel->signature.arguments;
    cached_kernel *cached = launch->cached;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cached->lock);
    if (cached->named_parameters)
        return cached->named_parameters;

    const ifl_argument *named = name_parameters(launch, &cached->memory);
    if (!guest_must_stop())
        cached->named_parameters = named;
    return named;
}

const char *source_variable_type(const kernel_launch *launch, const executable_variable *variable)
{
    if (!variable->source)
        return variable->type;
    const cxx_interface *source = module_interface(launch->module, launch->job, variable->source);
    g_autoptr(GPtrArray) definitions = definitions_of(source, variable->symbol, false);
    const char *type = NULL;
    for (guint i = 0; i < definitions->len; i++) {
        const cxx_export *next = definitions->pdata[i];
        if (type && !g_str_equal(type, next->declared.type))
            return variable->type;
        type = next->declared.type;
    }
    /* Compiled code may know what a typedef stands for. */
    return type && (run_type_named(type) || !variable->type) ? type : variable->type;
}
