#include "isa/nvidia/ptx/program.h"

#include "base/demangle.h"
#include "base/error.h"

/* A function or a variable, as one unit declares or defines it. */
typedef struct {
    const char *name;
    const ptx_unit *unit;
    ptx_linkage linkage;
    const ptx_function *function;
    const ptx_variable *variable;
} symbol;

/* Spells a name for a message, as in "twice(int) (_Z5twicei)". */
static const char *spell(const char *name, arena *memory)
{
    const char *plain = demangle(memory, name);
    return strcmp(plain, name) == 0 ? name : arena_printf(memory, "%s (%s)", plain, name);
}

/* Of two definitions, the stronger is taken. */
static int strength_of(const symbol *defined)
{
    static const int strengths[] = {[PTX_WEAK] = 1, [PTX_COMMON] = 2, [PTX_VISIBLE] = 3};
    return strengths[defined->linkage];
}

static bool define(ptx_program *self, const symbol *next, GError **error)
{
    const symbol *known = g_hash_table_lookup(self->symbols, next->name);
    if (next->linkage == PTX_EXTERN)
        return true;
    if (known && known->linkage == PTX_VISIBLE && next->linkage == PTX_VISIBLE &&
        known->unit != next->unit) {
        const char *name = spell(next->name, &self->memory);
        if (g_str_equal(known->unit->name, next->unit->name))
            return fail(error, "%s is defined in two modules of %s", name, next->unit->name);
        return fail(error, "%s is defined in both %s and %s", name, known->unit->name,
                    next->unit->name);
    }

    bool is_larger_common = known && known->variable && next->variable &&
                            known->linkage == PTX_COMMON && next->linkage == PTX_COMMON &&
                            ptx_size_of(next->variable) > ptx_size_of(known->variable);
    if (!known || strength_of(next) > strength_of(known) || is_larger_common)
        g_hash_table_insert(self->symbols, (void *)next->name,
                            arena_copy(&self->memory, next, sizeof *next));
    return true;
}

static const char *kind_of(const symbol *named)
{
    if (named->function)
        return named->function->is_kernel ? "a kernel" : "a function";
    if (named->variable->space == PTX_SHARED)
        return "a .shared variable";
    return named->variable->space == PTX_CONST ? "a .const variable" : "a .global variable";
}

static bool is_same_parameter(const ptx_variable *left, const ptx_variable *right)
{
    return ptx_size_of(left) == ptx_size_of(right) && left->is_array == right->is_array &&
           (left->type->class == PTX_FLOAT) == (right->type->class == PTX_FLOAT);
}

/* A malformed head is reported when a kernel needs it. */
static bool have_same_prototype(const ptx_function *one, const ptx_function *other)
{
    arena scratch = {0};
    const ptx_statement *left = ptx_parse_head(one, &scratch),
                        *right = ptx_parse_head(other, &scratch);
    bool is_same = !left || !right ||
                   (left->variables.count == right->variables.count &&
                    left->result_count == right->result_count);
    for (size_t i = 0; left && right && is_same && i < left->variables.count; i++)
        is_same = is_same_parameter(&left->variables.items[i], &right->variables.items[i]);
    arena_free(&scratch);
    return is_same;
}

static bool agree(ptx_program *self, const symbol *own, GError **error)
{
    const symbol *taken = g_hash_table_lookup(self->symbols, own->name);
    if (!taken || (own->function && own->function == taken->function))
        return true;
    if (strcmp(kind_of(own), kind_of(taken)) != 0)
        return fail(error, "%s is %s in %s, and %s in %s", spell(own->name, &self->memory),
                    kind_of(own), own->unit->name, kind_of(taken), taken->unit->name);
    if (own->function)
        return have_same_prototype(own->function, taken->function) ||
               fail(error, "%s has one prototype in %s, and another in %s",
                    spell(own->name, &self->memory), own->unit->name, taken->unit->name);

    uint32_t size = ptx_size_of(own->variable), taken_size = ptx_size_of(taken->variable);
    bool may_be_smaller = !size || (own->linkage == PTX_COMMON && taken->linkage == PTX_COMMON);
    return size == taken_size || (size < taken_size && may_be_smaller) ||
           fail(error, "%s has %u bytes in %s, and %u in %s", spell(own->name, &self->memory), size,
                own->unit->name, taken_size, taken->unit->name);
}

typedef bool symbol_visitor(ptx_program *self, const symbol *next, GError **error);

/* Goes through the symbols that a unit shares, until one fails. */
static bool visit_symbols(ptx_program *self, const ptx_unit *unit, symbol_visitor *visit,
                          GError **error)
{
    const ptx_module *module = unit->module;
    bool is_well = true;
    for (size_t i = 0; i < module->heads.count && is_well; i++) {
        const ptx_function *head = module->heads.items[i];
        /* An alias leads to a function of another name. */
        const ptx_function *function = g_hash_table_lookup(module->functions_by_name, head->name);
        bool is_alias = strcmp(function->name, head->name) != 0;
        ptx_linkage linkage = function->has_body ? head->linkage : PTX_EXTERN;
        symbol shared = {
            .name = head->name, .unit = unit, .linkage = linkage, .function = function};
        if ((head == function || is_alias) && linkage != PTX_INTERNAL)
            is_well = visit(self, &shared, error);
    }

    for (const ptx_statement *at = module->outline; at < module->outline + module->outline_count;
         at++) {
        for (size_t i = 0; at->kind == PTX_DECLARATION && i < at->variables.count && is_well; i++) {
            const ptx_variable *own = &at->variables.items[i];
            symbol shared = {
                .name = own->name, .unit = unit, .linkage = own->linkage, .variable = own};
            if (own->linkage != PTX_INTERNAL)
                is_well = visit(self, &shared, error);
        }
    }
    return is_well;
}

static bool visit_units(ptx_program *self, symbol_visitor *visit, GError **error)
{
    for (const ptx_unit *unit = self->units; unit < self->units + self->unit_count; unit++)
        if (!visit_symbols(self, unit, visit, error))
            return false;
    return true;
}

bool ptx_program_link(ptx_program *self, const ptx_unit *units, size_t count, GError **error)
{
    *self = (ptx_program){.unit_count = count,
                          .units_by_module = g_hash_table_new(NULL, NULL),
                          .symbols = g_hash_table_new(g_str_hash, g_str_equal)};
    self->units = arena_copy(&self->memory, units, count * sizeof *units);
    uint64_t end = 0;
    for (ptx_unit *unit = self->units; unit < self->units + count; unit++) {
        unit->base = (uint32_t)end;
        end += ptx_address_of_byte(unit->module->size);
        g_hash_table_insert(self->units_by_module, (void *)unit->module, unit);
    }
    if (end > UINT32_MAX)
        return fail(error, "the PTX of one program is limited to 2 GiB");

    if (count > 1 && !(visit_units(self, define, error) && visit_units(self, agree, error)))
        return false;
    ptx_image_lay_out(self);
    return true;
}

void ptx_program_free(ptx_program *self)
{
    ptx_image_free(&self->image);
    g_clear_pointer(&self->units_by_module, g_hash_table_unref);
    g_clear_pointer(&self->symbols, g_hash_table_unref);
    g_clear_pointer(&self->pointed_functions, g_ptr_array_unref);
    arena_free(&self->memory);
}

const ptx_unit *ptx_unit_of(const ptx_program *self, const ptx_module *module)
{
    return g_hash_table_lookup(self->units_by_module, module);
}

const ptx_unit *ptx_unit_at(const ptx_program *self, uint32_t address)
{
    size_t low = 0, high = self->unit_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(self->units[middle].base <= address ? &low : &high) = middle;
    }
    return &self->units[low];
}

const ptx_function *ptx_function_definition(const ptx_program *self, const ptx_function *declared)
{
    if (declared->has_body && declared->linkage != PTX_WEAK)
        return declared;
    const symbol *found = g_hash_table_lookup(self->symbols, declared->name);
    return found && found->function ? found->function : declared;
}

const ptx_variable *ptx_variable_definition(const ptx_program *self, const ptx_module *module,
                                            const ptx_variable *declared)
{
    /* The module's table has its own definition if there is one, or else the first declaration. */
    const ptx_variable *own = declared->linkage == PTX_EXTERN
                                  ? g_hash_table_lookup(module->variables_by_name, declared->name)
                                  : NULL;
    declared = own && own->space == declared->space ? own : declared;
    if (declared->linkage == PTX_INTERNAL)
        return declared;
    const symbol *found = g_hash_table_lookup(self->symbols, declared->name);
    bool fits = found && found->variable && found->variable->space == declared->space;
    return fits ? found->variable : declared;
}

uint32_t ptx_entry_of(const ptx_program *self, const ptx_function *function)
{
    if (!function->has_body || function->is_kernel)
        return 0;
    return ptx_unit_of(self, function->module)->base + ptx_address_of_byte(function->span.start);
}

static bool is_supplied_by_driver(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda");
}

/* The device runtime's names start with "cuda", and so may a user's own. */
bool ptx_is_system_call(const char *name)
{
    return is_supplied_by_driver(name) || g_str_has_prefix(name, "cuda");
}

bool ptx_has_imports(const ptx_module *module)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, module->functions_by_name);
    for (void *name, *function; g_hash_table_iter_next(&next, &name, &function);)
        if (!((const ptx_function *)function)->has_body && !is_supplied_by_driver(name))
            return true;
    g_hash_table_iter_init(&next, module->variables_by_name);
    for (void *variable; g_hash_table_iter_next(&next, NULL, &variable);)
        if (ptx_is_import(variable))
            return true;
    return false;
}

const char *ptx_describe_undefined(const ptx_program *self, const ptx_module *user,
                                   const char *name, arena *memory)
{
    enum { MOST_NAMED = 4 };
    const char *user_name = ptx_unit_of(self, user)->name;
    if (self->unit_count == 1)
        return arena_printf(memory, "%s does not define %s; link it with the file that does",
                            user_name, spell(name, memory));

    g_autoptr(GString) others = g_string_new(NULL);
    size_t count = 0;
    for (const ptx_unit *unit = self->units; unit < self->units + self->unit_count; unit++)
        if (unit->module != user && count++ < MOST_NAMED)
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", unit->name);
    if (count > MOST_NAMED)
        g_string_append_printf(others, " and %zu more", count - MOST_NAMED);
    return arena_printf(memory, "%s uses %s, which is undefined; it is linked with %s", user_name,
                        spell(name, memory), others->str);
}
