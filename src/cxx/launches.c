#include "cxx/launches.h"

#include "cxx/tree.h"

enum { MOST_LAUNCHES = 16 }; /* that differ, of one kernel */

/* All that is known of the kernels with one plain name. */
typedef struct {
    GArray *places; /* token indices */
    size_t kernel_count;
} uses;

/* `void ns::scan<float, 256>(float*)` has the plain name scan, and two template arguments. */
typedef struct {
    cxx_unit unit;
    uint32_t plain;
    cxx_range template_arguments;
} kernel_name;

static const cxx_token *token_at(const cxx_unit *unit, uint32_t index)
{
    return &unit->tokens.items[index];
}

static bool has_three(const cxx_unit *unit, uint32_t at, char mark)
{
    return cxx_is_mark(token_at(unit, at), mark) && cxx_is_mark(token_at(unit, at + 1), mark) &&
           cxx_is_mark(token_at(unit, at + 2), mark);
}

static bool ends_statement(const cxx_unit *unit, uint32_t at)
{
    return token_at(unit, at)->kind == CXX_END || cxx_is_mark(token_at(unit, at), ';') ||
           cxx_nesting(token_at(unit, at)) < 0;
}

/* What follows a name. If it is no list of template arguments, the range is empty. */
static cxx_range template_arguments_after(cxx_unit *unit, uint32_t name, uint32_t *next)
{
    *next = name + 1;
    if (!cxx_is_mark(token_at(unit, *next), '<') || has_three(unit, *next, '<'))
        return (cxx_range){0};
    int depth = 0;
    for (uint32_t at = name + 1; !ends_statement(unit, at) && --unit->fuel > 0;
         at = MAX(at, unit->partners[at]) + 1) {
        depth += cxx_is_mark(token_at(unit, at), '<') - cxx_is_mark(token_at(unit, at), '>');
        if (!depth) {
            *next = at + 1;
            return (cxx_range){name + 2, at};
        }
    }
    return (cxx_range){0};
}

static void read_name(kernel_name *self, const char *demangled)
{
    cxx_unit_init(&self->unit, demangled);
    self->plain = 0;
    self->template_arguments = (cxx_range){0};
    for (uint32_t at = 1; token_at(&self->unit, at)->kind != CXX_END;) {
        if (token_at(&self->unit, at)->kind == CXX_WORD) {
            self->plain = at;
            self->template_arguments = template_arguments_after(&self->unit, at, &at);
        } else {
            at = MAX(at, self->unit.partners[at]) + 1;
        }
    }
}

static void free_uses(void *data)
{
    g_array_unref(((uses *)data)->places);
    g_free(data);
}

static void add_kernel(cxx_launch_finder *self, const char *demangled)
{
    kernel_name name;
    read_name(&name, arena_string(&self->unit.memory, demangled));
    const cxx_token *plain = token_at(&name.unit, name.plain);
    uses *known = g_hash_table_lookup(self->uses, plain);
    if (!known) {
        known = g_new0(uses, 1);
        known->places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_hash_table_insert(self->uses, arena_copy(&self->unit.memory, plain, sizeof *plain),
                            known);
    }
    known->kernel_count++;
    cxx_unit_free(&name.unit);
}

void cxx_launch_finder_init(cxx_launch_finder *self, char *text, const char *const *names,
                            size_t count)
{
    self->text = text;
    cxx_unit_init(&self->unit, text);
    self->uses = cxx_table_by_name(free_uses);
    for (size_t i = 0; i < count; i++)
        add_kernel(self, names[i]);
    for (uint32_t at = 1; at < self->unit.tokens.count; at++) {
        const cxx_token *token = token_at(&self->unit, at);
        uses *known = token->kind == CXX_WORD ? g_hash_table_lookup(self->uses, token) : NULL;
        if (known)
            g_array_append_val(known->places, at);
    }
}

void cxx_launch_finder_free(cxx_launch_finder *self)
{
    g_hash_table_unref(self->uses);
    cxx_unit_free(&self->unit);
    g_free(self->text);
}

static bool are_spelt_alike(const cxx_unit *unit, cxx_range own, const cxx_unit *other_unit,
                            cxx_range other)
{
    if (own.end - own.first != other.end - other.first)
        return false;
    for (uint32_t i = 0; i < own.end - own.first; i++)
        if (!cxx_same(token_at(unit, own.first + i), token_at(other_unit, other.first + i)))
            return false;
    return true;
}

static bool is_basic_type(const cxx_unit *unit, cxx_range range)
{
    return range.end == range.first + 1 &&
           cxx_is_among(token_at(unit, range.first), " float double int char short true false ");
}

typedef enum { DIFFERS, MAY_MATCH, MATCHES } likeness;

/* A template parameter of the code round the launch takes the value that the kernel has. */
static likeness match_argument(cxx_unit *unit, cxx_range written, kernel_name *name, cxx_range own)
{
    cxx_number wanted = cxx_evaluate(&name->unit, own);
    cxx_number given = wanted.is_known ? cxx_evaluate(unit, written) : wanted;
    if (given.is_known)
        return given.value == wanted.value ? MATCHES : DIFFERS;
    if (are_spelt_alike(unit, written, &name->unit, own))
        return MATCHES;
    if (is_basic_type(unit, written) && is_basic_type(&name->unit, own))
        return DIFFERS;
    if (wanted.is_known && written.end == written.first + 1)
        *LIST_ADD(&unit->memory, unit->bindings) =
            (cxx_binding){.name = token_at(unit, written.first), .value = wanted.value};
    return MAY_MATCH;
}

static likeness match_arguments(cxx_unit *unit, cxx_range written, kernel_name *name)
{
    cxx_range rest = name->template_arguments, own, given;
    likeness all = rest.first < rest.end ? MATCHES : MAY_MATCH;
    while (cxx_take_item(&name->unit, &rest, true, &own)) {
        likeness one = cxx_take_item(unit, &written, true, &given)
                           ? match_argument(unit, given, name, own)
                           : MAY_MATCH;
        all = MIN(all, one);
    }
    return all;
}

static bool is_known(cxx_extent extent)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (!extent.axes[axis].is_known || extent.axes[axis].value < 1 ||
            extent.axes[axis].value > INT32_MAX)
            return false;
    return true;
}

/* at is the first of the three opening marks. Tells whether the block is known. */
static bool read_launch(cxx_unit *unit, uint32_t at, cxx_launch *launch)
{
    cxx_range rest = {at + 3, at + 3}, item;
    while (!has_three(unit, rest.end, '>') || !cxx_is_mark(token_at(unit, rest.end + 3), '(')) {
        if (ends_statement(unit, rest.end) || --unit->fuel <= 0)
            return false;
        rest.end = MAX(rest.end, unit->partners[rest.end]) + 1;
    }
    cxx_range arguments = {rest.end + 4, unit->partners[rest.end + 3]};
    *launch = (cxx_launch){.shared_bytes = {.is_known = true}};
    if (cxx_take_item(unit, &rest, false, &item))
        launch->grid = cxx_evaluate_extent(unit, item);
    if (cxx_take_item(unit, &rest, false, &item))
        launch->block = cxx_evaluate_extent(unit, item);
    if (cxx_take_item(unit, &rest, false, &item))
        launch->shared_bytes = cxx_evaluate(unit, item);
    while (is_known(launch->block) && cxx_take_item(unit, &arguments, false, &item)) {
        cxx_number argument = cxx_evaluate(unit, item);
        *LIST_ADD(&unit->memory, launch->arguments) = argument;
    }
    return is_known(launch->block);
}

static bool are_equal(cxx_number a, cxx_number b)
{
    return a.is_known == b.is_known && (!a.is_known || a.value == b.value);
}

static bool have_one_shape(const cxx_launch *a, const cxx_launch *b)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (!are_equal(a->block.axes[axis], b->block.axes[axis]))
            return false;
    return are_equal(a->shared_bytes, b->shared_bytes);
}

static bool is_listed(const cxx_launches *launches, const cxx_launch *launch)
{
    for (const cxx_launch *other = launches->known.items;
         other < launches->known.items + launches->known.count; other++) {
        bool is_same =
            have_one_shape(other, launch) && other->arguments.count == launch->arguments.count;
        for (size_t i = 0; is_same && i < launch->arguments.count; i++)
            is_same = are_equal(other->arguments.items[i], launch->arguments.items[i]);
        if (is_same)
            return true;
    }
    return false;
}

/* A declaration, or a question about the kernel, and not an address that may be launched. */
static bool is_harmless_use(const cxx_unit *unit, uint32_t name, uint32_t next)
{
    if (cxx_is_mark(token_at(unit, next), '('))
        return true;
    for (uint32_t at = name - 1; at > 0 && at + 16 > name && !cxx_is_mark(token_at(unit, at), ';');
         at--)
        if (cxx_is_among(token_at(unit, at), " cudaFuncSetAttribute cudaFuncSetCacheConfig "
                                             "cudaFuncGetAttributes "))
            return true;
    return false;
}

cxx_launches cxx_launches_of(cxx_launch_finder *self, const char *demangled)
{
    cxx_unit *unit = &self->unit;
    cxx_launches found = {0};
    kernel_name name;
    bool is_in_doubt = false;
    read_name(&name, demangled);
    const uses *known = g_hash_table_lookup(self->uses, token_at(&name.unit, name.plain));

    for (guint i = 0; known && i < known->places->len; i++) {
        uint32_t at = g_array_index(known->places, uint32_t, i), next;
        cxx_range written = template_arguments_after(unit, at, &next);
        cxx_launch launch;
        unit->bindings.count = 0;
        likeness like = --unit->fuel > 0 ? match_arguments(unit, written, &name) : MAY_MATCH;
        if (like == DIFFERS || is_harmless_use(unit, at, next))
            continue;
        is_in_doubt |= like == MAY_MATCH && known->kernel_count > 1;
        if (!has_three(unit, next, '<') || found.known.count == MOST_LAUNCHES ||
            !read_launch(unit, next, &launch))
            found.has_others = true;
        else if (!is_listed(&found, &launch))
            *LIST_ADD(&unit->memory, found.known) = launch;
        if (unit->fuel <= 0) {
            found.has_others = true;
            break;
        }
    }
    cxx_unit_free(&name.unit);

    /* Where a launch may be that of another kernel of this name, all have to agree. */
    for (size_t i = 0; is_in_doubt && i < found.known.count; i++)
        if (found.has_others || !have_one_shape(found.known.items, &found.known.items[i]))
            return (cxx_launches){.has_others = true};
    return found;
}
