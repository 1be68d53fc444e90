#include "runtime/variables.h"

#include "base/demangle.h"
#include "base/error.h"
#include "runtime/source.h"
#include "runtime/types.h"

#include <inttypes.h>

enum { MOST_LISTED = 20, MOST_STRUCT_BYTES = 1 << 26 };

/* How well a name fits a variable. The best fit is taken. */
typedef enum { FITS_NOT, FITS_LAST_PART, FITS_CXX_NAME, FITS_SYMBOL, FITS_EXPORTED_SYMBOL } fit;

static fit fit_of(const executable_variable *variable, const char *name, bool by_symbol,
                  arena *scratch)
{
    if (g_str_equal(variable->symbol, name))
        return variable->is_exported ? FITS_EXPORTED_SYMBOL : FITS_SYMBOL;
    if (by_symbol)
        return FITS_NOT;

    const char *full = demangle(scratch, variable->symbol);
    if (g_str_equal(full, g_str_has_prefix(name, "::") ? name + strlen("::") : name))
        return FITS_CXX_NAME;
    bool is_last_part =
        g_str_has_suffix(full, name) && full[strlen(full) - strlen(name) - 1] == ':';
    return is_last_part ? FITS_LAST_PART : FITS_NOT;
}

/* Lists those that the name fits so well, or with FITS_NOT all. */
static char *list_variables(const executable_instance *instance, const char *name, fit wanted)
{
    GString *text = g_string_new(NULL);
    arena scratch = {0};
    size_t count = 0;
    for (size_t i = 0; i < instance->variables.count; i++) {
        const executable_variable *next = &instance->variables.items[i];
        if ((wanted && fit_of(next, name, false, &scratch) != wanted) || count++ >= MOST_LISTED)
            continue;
        /* Static variables of several files may differ in nothing but their symbols. */
        const char *shown =
            wanted == FITS_CXX_NAME ? next->symbol : demangle(&scratch, next->symbol);
        g_string_append_printf(text, "%s%s (%" PRIu64 " bytes)", text->len ? ", " : "", shown,
                               next->size);
    }
    if (count > MOST_LISTED)
        g_string_append_printf(text, ", and %zu more", count - MOST_LISTED);
    arena_free(&scratch);
    return g_string_free(text, FALSE);
}

const executable_variable *variables_find(const executable_instance *instance, const char *name,
                                          GError **error)
{
    const executable_variable *found = NULL;
    bool has_rival = false;
    fit best = FITS_NOT;
    arena scratch = {0};
    /* Demangling is slow, so it is tried only if no symbol fits. */
    for (int pass = 0; pass < 2 && !found; pass++) {
        for (size_t i = 0; i < instance->variables.count; i++) {
            fit next = fit_of(&instance->variables.items[i], name, pass == 0, &scratch);
            if (!next || next < best)
                continue;
            has_rival = next == best;
            found = &instance->variables.items[i];
            best = next;
        }
    }
    arena_free(&scratch);
    if (found && !has_rival)
        return found;
    if (!error)
        return NULL;

    g_autofree char *listed = list_variables(instance, name, best);
    if (found)
        (void)fail(error, "several variables are named %s; choose one of %s", name, listed);
    else
        (void)fail_with(error, IFL_STATUS_NOT_FOUND, "no variable is named %s; the code has %s",
                        name, *listed ? listed : "none");
    return NULL;
}

/* An array may fill only the start, as with cudaMemcpyToSymbol. Anything else has to fill all. */
static bool fits(const ifl_value *value, uint64_t size, uint64_t room)
{
    uint64_t element = run_size_of_type(value->type);
    bool is_array = value->kind == IFL_SCALAR && size > (element ? element : sizeof(uint64_t));
    if (is_array || value->kind == IFL_READBACK)
        return size <= room;
    return size == room ||
           (value->kind == IFL_STRUCT && value_aligned(size, VALUE_VECTOR_ALIGNMENT) == room);
}

static bool refuse_size(const kernel_launch *launch, const ifl_value *value, uint64_t size,
                        const executable_variable *variable, GError **error)
{
    g_autofree char *listed = list_variables(launch->instance, value->name, FITS_NOT);
    bool may_be_pointer =
        value->kind == IFL_SCALAR && variable->size == sizeof(uint64_t) && size > variable->size;
    return fail(error,
                "the value for %s has %" PRIu64 " bytes, which does not fit its size of %" PRIu64
                " bytes%s; the code has %s",
                value->name, size, variable->size,
                may_be_pointer ? " (a pointer to a buffer is given as in --symbol 'p=&f32[64]=0')"
                               : "",
                listed);
}

static bool check_value(const kernel_launch *launch, const ifl_value *value, uint64_t size,
                        const executable_variable *variable, GError **error)
{
    if (!fits(value, size, variable->size))
        return refuse_size(launch, value, size, variable, error);
    bool is_plain = value->kind == IFL_SCALAR || value->kind == IFL_READBACK;
    if (is_plain && size && !value->data)
        return fail(error, "the value for %s has a size and no data", value->name);
    if (!is_plain && size > MOST_STRUCT_BYTES)
        return fail(error, "the struct for %s is larger than 64 MiB", value->name);
    if (value->kind == IFL_READBACK)
        return true;

    for (size_t i = 0; i < launch->variables.count; i++)
        if (launch->variables.items[i].variable == variable && launch->variables.items[i].is_set)
            return fail(error, "the variable %s is set twice", value->name);
    bool is_raw = value->kind == IFL_SCALAR && value->type == IFL_TYPE_RAW;
    return is_raw || run_check_variable_type(value, source_variable_type(launch, variable), error);
}

static bool place_variable(kernel_launch *launch, const ifl_value *value, value_layout plain,
                           GError **error)
{
    const executable_variable *variable = variables_find(launch->instance, value->name, error);
    if (!variable)
        return false;
    value_owner owner = {.launch = launch,
                         .rules =
                             value_layout_for(value, plain, (value_shape){.size = variable->size}),
                         .name = value->name,
                         .is_variable = true};
    uint64_t size = value_shape_of(value, owner.rules).size;
    if (!check_value(launch, value, size, variable, error))
        return false;

    bool is_plain = value->kind == IFL_SCALAR || value->kind == IFL_READBACK;
    uint8_t *bytes = is_plain ? value->data : arena_zeroed(&launch->run.memory, size);
    if (size)
        *LIST_ADD(&launch->run.memory, launch->variables) =
            (launch_variable){.variable = variable,
                              .bytes = bytes,
                              .size = size,
                              .is_set = value->kind != IFL_READBACK};
    return is_plain || value_place(&owner, value, bytes, error);
}

bool variables_place(kernel_launch *launch, value_layout plain, GError **error)
{
    for (size_t i = 0; i < launch->asked->symbol_count; i++) {
        const ifl_value *value = &launch->asked->symbols[i];
        if (!value->name)
            return fail(error, "symbol %zu of the launch has no name", i);
        if (!place_variable(launch, value, plain, error))
            return false;
    }
    return true;
}

void variables_store(const kernel_launch *launch)
{
    for (size_t i = 0; i < launch->variables.count; i++) {
        const launch_variable *next = &launch->variables.items[i];
        if (next->is_set)
            memcpy(next->variable->bytes, next->bytes, next->size);
    }
}

void variables_take(const launch_variable *variable, const uint8_t *bytes)
{
    /* A value that the kernel leaves alone may be in memory that cannot be written. */
    if (!variable->is_set || memcmp(variable->bytes, bytes, variable->size) != 0)
        memcpy(variable->bytes, bytes, variable->size);
}

void variables_load(const kernel_launch *launch)
{
    for (size_t i = 0; i < launch->variables.count; i++)
        variables_take(&launch->variables.items[i], launch->variables.items[i].variable->bytes);
}
