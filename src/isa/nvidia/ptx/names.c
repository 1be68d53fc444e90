/* Scopes, and what each name in an operand stands for. */
#include "isa/nvidia/ptx/link.h"

#include <string.h>

struct ptx_binding {
    const char *name;
    const ptx_variable *variable;
    const ptx_statement *label;
    uint32_t offset, number, depth;
    ptx_binding *hidden;
};

void ptx_open_scope(ptx_linker *self)
{
    g_ptr_array_add(self->scope, NULL);
}

void ptx_close_scope(ptx_linker *self)
{
    for (const ptx_binding *last;
         (last = g_ptr_array_steal_index(self->scope, self->scope->len - 1));)
        g_hash_table_insert(self->bindings, (void *)last->name, last->hidden);
}

static void bind(ptx_linker *self, ptx_binding made, ptx_span span)
{
    const ptx_binding *last = self->scope->pdata[self->scope->len - 1];
    made.depth = last ? last->depth : self->scope->len;
    made.number = self->routine->base + ptx_address_of_byte(span.start);
    made.hidden = g_hash_table_lookup(self->bindings, made.name);
    bool is_range = made.variable && made.variable->range;
    if (made.hidden && made.hidden->depth == made.depth &&
        is_range == (made.hidden->variable && made.hidden->variable->range))
        ptx_link_fail(self, span, "%s is declared twice", made.name);
    ptx_binding *kept = arena_copy(&self->code->memory, &made, sizeof made);
    g_ptr_array_add(self->scope, kept);
    g_hash_table_insert(self->bindings, (void *)made.name, kept);
}

void ptx_bind_label(ptx_linker *self, const ptx_statement *label)
{
    bind(self, (ptx_binding){.name = label->name, .label = label}, label->span);
}

const ptx_statement *ptx_labelled(const ptx_linker *self, const ptx_operand *label)
{
    const ptx_binding *found =
        label->kind == PTX_NAME ? g_hash_table_lookup(self->bindings, label->name) : NULL;
    return found && found->label ? found->label + 1 : NULL;
}

void ptx_bind_variable(ptx_linker *self, const ptx_variable *variable, uint32_t offset)
{
    if (offset == UINT32_MAX && (variable->space == PTX_LOCAL || variable->space == PTX_PARAM))
        offset = ptx_place_parameter(&self->frame_end, ptx_size_of(variable),
                                     ptx_alignment_of(variable));
    if (variable->space == PTX_REG && !variable->type->bits)
        ptx_link_fail(self, variable->span, "no register can be of this type");
    bind(self, (ptx_binding){.name = variable->name, .variable = variable, .offset = offset},
         variable->span);
}

/* The name may be one of a range, as %r7 is of %r<8>. All its last digits are the index. */
static const ptx_binding *find(const ptx_linker *self, const char *name, uint32_t *index)
{
    const ptx_binding *best = g_hash_table_lookup(self->bindings, name);
    g_autofree char *stem = g_strdup(name);
    while (best && best->variable && best->variable->range)
        best = best->hidden;
    *index = 0;
    size_t end = strlen(stem);
    while (end > 1 && g_ascii_isdigit(stem[end - 1]))
        stem[--end] = '\0';
    if (!name[end])
        return best;
    uint64_t number = g_ascii_strtoull(name + end, NULL, 10);
    for (const ptx_binding *range = g_hash_table_lookup(self->bindings, stem); range;
         range = range->hidden) {
        if (range->variable && number < range->variable->range &&
            (!best || range->depth > best->depth)) {
            best = range;
            *index = (uint32_t)number;
        }
    }
    return best;
}

static uint32_t register_for(ptx_linker *self, const ptx_binding *binding, uint32_t index,
                             const char *name)
{
    ptx_code *code = self->code;
    uint64_t key = (uint64_t)binding->number << 32 | (index + binding->number * 0x9e3779b1);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(self->registers, GSIZE_TO_POINTER(key)));
    if (known)
        return (uint32_t)known - 1;
    g_hash_table_insert(self->registers, GSIZE_TO_POINTER(key),
                        GSIZE_TO_POINTER(code->registers.count + 1));
    for (unsigned i = 0; i < binding->variable->vector; i++)
        *LIST_ADD(&code->memory, code->registers) =
            (ptx_register){.name = name,
                           .bits = binding->variable->type->bits,
                           .is_kept = self->mode == PTX_LINK_TO_WATCH};
    return (uint32_t)code->registers.count - binding->variable->vector;
}

/* Gives 0 for .x or .r, and so on, or -1. */
static int element_named(const char *selector)
{
    static const char letters[] = "xyzwrgba";
    const char *letter = *selector && !selector[1] ? strchr(letters, *selector) : NULL;
    return letter ? (int)(letter - letters) % 4 : -1;
}

static void resolve_register(ptx_linker *self, const ptx_binding *binding, uint32_t index,
                             ptx_value *value)
{
    const ptx_variable *variable = binding->variable;
    const char *selector = value->written->selector;
    value->kind = PTX_IS_REGISTER;
    value->bits = variable->type->bits;
    value->type = variable->type;
    value->reg = register_for(self, binding, index, value->written->name);
    if (variable->vector == 1)
        return;

    if (selector) {
        int element = element_named(selector);
        value->written_parts &= (uint8_t)~PTX_PART_SELECTOR;
        if (element < 0 || element >= variable->vector)
            ptx_link_fail(self, value->written->span, "%s has no element %s", variable->name,
                          selector);
        else
            value->reg += (uint32_t)element;
        return;
    }

    ptx_value *parts = ARENA_ARRAY(&self->code->memory, ptx_value, variable->vector);
    for (unsigned i = 0; i < variable->vector; i++) {
        parts[i] = *value;
        parts[i].reg += i;
    }
    *value = (ptx_value){.kind = PTX_IS_VECTOR,
                         .count = variable->vector,
                         .parts = parts,
                         .written = value->written,
                         .written_parts = value->written_parts};
}

static void resolve_variable(ptx_linker *self, const ptx_variable *variable, uint32_t offset,
                             ptx_value *value)
{
    const ptx_statement *head = self->routine->function->head;
    const ptx_variable *own = head->variables.items;
    bool is_own =
        head->variables.count && variable >= own && variable < own + head->variables.count;
    bool is_argument = is_own && head->is_kernel;
    if (is_own && !is_argument)
        value->role = variable < own + head->result_count ? PTX_OWN_RESULT : PTX_OWN_INPUT;
    else if (!is_own && variable->space == PTX_PARAM)
        value->role = PTX_FOR_CALLEE;
    value->kind = PTX_IS_SYMBOL;
    value->type = variable->type;
    value->written_parts &= (uint8_t)~PTX_PART_OFFSET;
    value->count = ptx_size_of(variable);
    value->space = variable->space == PTX_PARAM && !is_argument ? PTX_LOCAL : variable->space;
    if (offset == UINT32_MAX) {
        value->placed = ptx_place_variable(self, self->routine->function->module, variable,
                                           value->written->span);
        value->count = ptx_size_of(value->placed->variable);
        offset = value->placed->offset;
        if (variable->space == PTX_SHARED && !value->count)
            *LIST_ADD(&self->code->memory, self->unfinished) = value;
    }
    value->variable = variable;
    value->start_in_frame = value->space == PTX_LOCAL ? offset : 0;
    value->value += offset;
}

static void resolve_parts(ptx_linker *self, const ptx_operand *parts, size_t count,
                          ptx_value *value)
{
    value->count = (uint32_t)count;
    value->parts = ARENA_ARRAY(&self->code->memory, ptx_value, count);
    for (size_t i = 0; i < count; i++)
        ptx_resolve(self, &parts[i], &value->parts[i]);
}

static void resolve_label(ptx_linker *self, const ptx_statement *label, ptx_value *value)
{
    const ptx_statement *list = label + 1;
    LIST(ptx_value) targets = {0};
    value->kind = PTX_IS_LABEL;
    value->value = ptx_address_in(self->routine, label);
    if (!ptx_is_directive(list, "branchtargets"))
        return;

    if (list->span.start > value->written->span.start)
        ptx_link_fail(self, value->written->span, "a .branchtargets list comes before its use");
    for (size_t i = 0; i < list->operands.count; i++) {
        const ptx_operand *target = &list->operands.items[i];
        for (uint64_t n = 0; n < MAX(target->value, 1) && !self->error.message; n++) {
            g_autofree char *name = target->value
                                        ? g_strdup_printf("%s%" G_GUINT64_FORMAT, target->name, n)
                                        : g_strdup(target->name);
            const ptx_binding *found = g_hash_table_lookup(self->bindings, name);
            if (found && found->label)
                *LIST_ADD(&self->code->memory, targets) =
                    (ptx_value){.kind = PTX_IS_LABEL,
                                .value = ptx_address_in(self->routine, found->label),
                                .written = target};
            else
                ptx_link_fail(self, target->span, "%s is no label of the function", name);
        }
    }
    value->count = (uint32_t)targets.count;
    value->parts = targets.items;
}

/* Gives the type of a special register, or NULL. */
static const ptx_type *special_type(const char *name, bool *has_axes)
{
    static const char pattern[] =
        "^%(?:(?<axes>n?(?:tid|ctaid|clusterid)|cluster_n?ctaid)|(?<pred>is_explicit_cluster)|"
        "(?<u64>gridid|clock64|pm[0-7]_64|globaltimer|current_graph_exec)|"
        "n?(?:warpid|smid)|laneid|cluster_n?ctarank|lanemask_(?:eq|[lg][et])|clock(?:_hi)?|pm[0-7]|"
        "envreg(?:[12]?\\d|3[01])|globaltimer_(?:lo|hi)|(?:total|dynamic|aggr)_smem_size|"
        "reserved_smem_offset_(?:begin|end|cap|[01])|perctamemory(?:offset|size))$";
    enum { AXES = 1, PREDICATE, WIDE };
    static GRegex *compiled;
    g_autoptr(GMatchInfo) match = NULL;
    if (g_once_init_enter(&compiled))
        g_once_init_leave(&compiled, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    if (!g_regex_match(compiled, name, 0, &match))
        return NULL;
    int group = g_match_info_get_match_count(match) - 1;
    *has_axes = group == AXES;
    if (group == PREDICATE)
        return ptx_type_named("pred");
    return ptx_type_named(group == WIDE ? "b64" : "b32");
}

/* If a special register has axes, as %tid does, reg is the axis. With no selector it is a vector.
 */
static void resolve_special(ptx_linker *self, ptx_value *value)
{
    enum { AXES = 4 };
    const ptx_operand *written = value->written;
    bool has_axes = false;
    value->type = special_type(written->name, &has_axes);
    if (!value->type) {
        ptx_link_fail(self, written->span, "%s is not declared", written->name);
        return;
    }

    value->kind = PTX_IS_SPECIAL;
    value->bits = value->type->bits;
    if (has_axes && written->selector && element_named(written->selector) >= 0) {
        value->reg = (uint32_t)element_named(written->selector);
        value->written_parts &= (uint8_t)~PTX_PART_SELECTOR;
    } else if (has_axes && !written->selector) {
        ptx_value *parts = ARENA_ARRAY(&self->code->memory, ptx_value, AXES);
        for (unsigned i = 0; i < AXES; i++) {
            parts[i] = *value;
            parts[i].reg = i;
        }
        *value = (ptx_value){.kind = PTX_IS_VECTOR,
                             .count = AXES,
                             .parts = parts,
                             .written = written,
                             .written_parts = value->written_parts};
    }
}

static void resolve_name(ptx_linker *self, ptx_value *value)
{
    const ptx_module *module = self->routine->function->module;
    const char *name = value->written->name;
    uint32_t index;
    const ptx_binding *binding = find(self, name, &index);
    const ptx_variable *variable =
        binding ? binding->variable : g_hash_table_lookup(module->variables_by_name, name);
    const ptx_function *function =
        variable ? NULL : g_hash_table_lookup(module->functions_by_name, name);
    uint32_t declared_at = function ? function->declared_at : 0;
    if (variable)
        declared_at = variable->declared_at;
    if (declared_at > value->written->span.start)
        ptx_link_fail(self, value->written->span, "%s is used before it is declared", name);
    if (binding && binding->label) {
        resolve_label(self, binding->label, value);
    } else if (binding && variable && variable->space == PTX_REG) {
        resolve_register(self, binding, index, value);
    } else if (variable) {
        resolve_variable(self, variable, binding ? binding->offset : UINT32_MAX, value);
    } else if (function) {
        value->kind = PTX_IS_FUNCTION;
    } else {
        resolve_special(self, value);
    }
}

/* An element of an array, as in table[2] or table[%r1+2]. */
static void resolve_formula(ptx_linker *self, const ptx_operand *written, ptx_value *value)
{
    uint32_t index;
    const ptx_binding *binding = written->name ? find(self, written->name, &index) : NULL;
    const ptx_variable *array = binding ? binding->variable : NULL;
    if (!binding && written->name)
        array =
            g_hash_table_lookup(self->routine->function->module->variables_by_name, written->name);
    if (!array || !array->is_array || written->count != 1 ||
        (written->parts->kind != PTX_INTEGER && written->parts->kind != PTX_NAME)) {
        ptx_link_fail(self, written->span,
                      "an operand is a name, a number, or a name plus a number");
        return;
    }
    /* Even in an array of vectors, ptxas counts scalars. */
    value->stride = (uint8_t)(array->type->bits / 8U);
    if (written->parts->kind == PTX_INTEGER) {
        value->value = written->parts->value * value->stride;
    } else {
        value->index = ARENA_ARRAY(&self->code->memory, ptx_value, 1);
        ptx_resolve(self, written->parts, value->index);
    }
    resolve_name(self, value);
}

static uint8_t parts_of(const ptx_operand *written)
{
    uint8_t parts = PTX_PART_VALUE;
    if (written->has_offset)
        parts |= PTX_PART_OFFSET;
    if (written->inverted)
        parts |= PTX_PART_INVERSION;
    if (written->negated)
        parts |= PTX_PART_NEGATION;
    if (written->selector)
        parts |= PTX_PART_SELECTOR;
    return parts;
}

void ptx_resolve(ptx_linker *self, const ptx_operand *written, ptx_value *value)
{
    *value = (ptx_value){.kind = PTX_IS_SINK, .value = written->value, .written = written};
    value->written_parts = parts_of(written);
    switch (written->kind) {
    case PTX_NAME:
        resolve_name(self, value);
        break;
    case PTX_FORMULA:
        resolve_formula(self, written, value);
        break;
    case PTX_VECTOR:
    case PTX_PAIR:
    case PTX_LIST:
    case PTX_ADDRESS:
        value->kind = written->kind == PTX_ADDRESS ? PTX_IS_ADDRESS : PTX_IS_VECTOR;
        resolve_parts(self, written->parts, written->count, value);
        break;
    case PTX_SINK:
        break;
    default:
        value->kind = PTX_IS_NUMBER;
    }
}
