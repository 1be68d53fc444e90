#include "runtime/variables.h"

#include "base/demangle.h"
#include "base/error.h"
#include "runtime/source.h"
#include "runtime/types.h"

#include <inttypes.h>

enum { MOST_LISTED = 20, MOST_STRUCT_BYTES = 1 << 26 };

/* How well a name fits a variable. The best fit is taken. */
typedef enum { FITS_NOT, FITS_LAST_PART, FITS_CXX_NAME, FITS_SYMBOL, FITS_EXPORTED_SYMBOL } fit;

/* The variables that a name fits best. */
typedef struct {
    fit best;
    LIST(const executable_variable *) variables;
} candidates;

static void add_name(GHashTable *index, const char *name, const executable_variable *variable,
                     fit how, arena *memory)
{
    candidates *known = g_hash_table_lookup(index, name);
    if (!known) {
        known = ARENA_ZEROED(memory, candidates, 1);
        g_hash_table_insert(index, (void *)name, known);
    }
    if (how > known->best)
        *known = (candidates){.best = how};
    if (how == known->best)
        *LIST_ADD(memory, known->variables) = variable;
}

static GHashTable *index_symbols(executable_instance *instance)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < instance->variables.count; i++) {
        const executable_variable *next = &instance->variables.items[i];
        add_name(index, next->symbol, next, next->is_exported ? FITS_EXPORTED_SYMBOL : FITS_SYMBOL,
                 &instance->memory);
    }
    return index;
}

/* a::b::x is found as that, and as ::a::b::x, b::x and x. */
static GHashTable *index_cxx_names(executable_instance *instance)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    arena *memory = &instance->memory;
    for (size_t i = 0; i < instance->variables.count; i++) {
        const executable_variable *next = &instance->variables.items[i];
        const char *rooted = arena_printf(memory, "::%s", demangle(memory, next->symbol));
        const char *full = rooted + strlen("::");
        add_name(index, rooted, next, FITS_CXX_NAME, memory);
        add_name(index, full, next, FITS_CXX_NAME, memory);
        for (const char *part = full; (part = strstr(part, "::"));) {
            part += strlen("::");
            add_name(index, part, next, FITS_LAST_PART, memory);
        }
    }
    return index;
}

/* Demangling is slow, so it is tried only if no symbol fits. The caller has taken the device. */
static const candidates *candidates_for(const executable_instance *instance, const char *name)
{
    executable_instance *self = (executable_instance *)instance;
    if (!self->symbols)
        self->symbols = index_symbols(self);
    const candidates *found = g_hash_table_lookup(self->symbols, name);
    if (found)
        return found;

    if (!self->cxx_names)
        self->cxx_names = index_cxx_names(self);
    return g_hash_table_lookup(self->cxx_names, name);
}

/* Lists the rivals for a name, or all variables if that is NULL. */
static char *list_variables(const executable_instance *instance, const candidates *rivals)
{
    GString *text = g_string_new(NULL);
    arena scratch = {0};
    size_t count = rivals ? rivals->variables.count : instance->variables.count;
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++) {
        const executable_variable *next =
            rivals ? rivals->variables.items[i] : &instance->variables.items[i];
        /* Static variables of several files may differ in nothing but their symbols. */
        bool needs_symbol = rivals && rivals->best == FITS_CXX_NAME;
        const char *shown = needs_symbol ? next->symbol : demangle(&scratch, next->symbol);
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
    const candidates *found = candidates_for(instance, name);
    if (found && found->variables.count == 1)
        return found->variables.items[0];
    if (!error)
        return NULL;

    g_autofree char *listed = list_variables(instance, found);
    if (found && g_str_equal(found->variables.items[0]->symbol, found->variables.items[1]->symbol))
        (void)fail(error, "several files have a static variable named %s; rename one of them",
                   name);
    else if (found)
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
           (value->kind == IFL_STRUCT && round_up(size, VALUE_VECTOR_ALIGNMENT) == room);
}

static bool refuse_size(const kernel_launch *launch, const ifl_value *value, uint64_t size,
                        const executable_variable *variable, GError **error)
{
    g_autofree char *listed = list_variables(launch->instance, NULL);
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
