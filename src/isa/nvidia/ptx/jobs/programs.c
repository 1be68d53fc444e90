/*
 * Modules that were compiled without -rdc stand alone. The others are linked, but one file may hold
 * alternatives: the same unit for several targets, or two versions of a kernel in one document.
 * Those show themselves by defining the same symbol, and go into separate programs.
 */
#include "isa/nvidia/ptx/jobs/programs.h"

typedef struct {
    GPtrArray *members;
    GHashTable *definers; /* from a name that cannot be defined twice to its ptx_input */
    bool has_imports;     /* some module needs another, so they are meant to be linked */
} gathering;

typedef LIST(const char *) name_list;

static name_list unique_definitions(const ptx_module *module, arena *memory)
{
    name_list names = {0};
    for (size_t i = 0; i < module->functions.count; i++) {
        const ptx_function *function = module->functions.items[i];
        if (function->linkage == PTX_VISIBLE ||
            (function->is_kernel && function->linkage != PTX_WEAK))
            *LIST_ADD(memory, names) = function->name;
    }
    GHashTableIter next;
    g_hash_table_iter_init(&next, module->variables_by_name);
    for (void *variable; g_hash_table_iter_next(&next, NULL, &variable);)
        if (((const ptx_variable *)variable)->linkage == PTX_VISIBLE)
            *LIST_ADD(memory, names) = ((const ptx_variable *)variable)->name;
    return names;
}

static bool has_same_target(const ptx_input *left, const ptx_input *right)
{
    return strcmp(left->module.target, right->module.target) == 0;
}

/* Otherwise the link refuses the two. */
static bool are_alternatives(const gathering *self, const ptx_input *left, const ptx_input *right)
{
    bool is_in_one_file = left->unit.order.file == right->unit.order.file;
    return is_in_one_file && (!has_same_target(left, right) || !self->has_imports);
}

static bool try_to_add(gathering *self, ptx_input *input)
{
    arena scratch = {0};
    name_list names = unique_definitions(&input->module, &scratch);
    bool fits = true;
    for (size_t i = 0; i < names.count && fits; i++) {
        const ptx_input *other = g_hash_table_lookup(self->definers, names.items[i]);
        fits = !other || !are_alternatives(self, other, input);
    }
    for (size_t i = 0; i < names.count && fits; i++)
        g_hash_table_insert(self->definers, (void *)names.items[i], input);
    if (fits)
        g_ptr_array_add(self->members, input);
    arena_free(&scratch);
    return fits;
}

/* Takes the first of those that are left, and all that go with it: first those of its target. */
static GPtrArray *gather(ptx_input **left, size_t count, bool has_imports)
{
    g_autoptr(GHashTable) definers = g_hash_table_new(g_str_hash, g_str_equal);
    gathering self = {
        .members = g_ptr_array_new(), .definers = definers, .has_imports = has_imports};
    const ptx_input *first = *left;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++) {
            bool is_due = left[i] && left[i]->is_relocatable &&
                          has_same_target(left[i], first) == (pass == 0);
            if (is_due && try_to_add(&self, left[i]))
                left[i] = NULL;
        }
    }
    return self.members;
}

GPtrArray *ptx_group_inputs(ptx_input *const *inputs, size_t count)
{
    /* Each gathering looks at all that are left, so a heap of alternatives must not go on for long.
     */
    enum { MOST_GATHERINGS = 32 };
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autofree ptx_input **left = g_memdup2(inputs, count * sizeof *inputs);
    bool has_imports = false;
    for (size_t i = 0; i < count && count > 1; i++)
        has_imports |= inputs[i]->is_relocatable && ptx_has_imports(&inputs[i]->module);

    for (size_t i = 0, gatherings = 0; i < count; i++) {
        if (!left[i])
            continue;
        if (count > 1 && left[i]->is_relocatable && gatherings++ < MOST_GATHERINGS) {
            g_ptr_array_add(groups, gather(left + i, count - i, has_imports));
        } else {
            GPtrArray *alone = g_ptr_array_new();
            g_ptr_array_add(alone, left[i]);
            g_ptr_array_add(groups, alone);
        }
    }
    return groups;
}

bool ptx_link_inputs(ptx_program *program, const GPtrArray *group, GError **error)
{
    g_autofree ptx_unit *units = g_new(ptx_unit, group->len);
    for (guint i = 0; i < group->len; i++)
        units[i] = ptx_unit_for(group->pdata[i]);
    return ptx_program_link(program, units, group->len, error);
}
