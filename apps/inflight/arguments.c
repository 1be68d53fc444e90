/*
 * Only the library knows the kernel's names, so specs are parsed first, and references are resolved
 * once the code is loaded. They may thus lead to a later argument, or back to their own struct.
 */
#include "arguments.h"

#include "guard.h"
#include "tensor_map.h"

enum { MOST_REFERENCES_IN_A_ROW = 1000 };

static named_spec *named_at(const GArray *list, size_t index)
{
    return &g_array_index(list, named_spec, index);
}

static void clear_named(void *data)
{
    named_spec *self = data;
    g_free(self->name);
    spec_free(self->spec);
}

static bool add_spec(GArray *list, const char *text, size_t name_length, bool is_for_variable)
{
    named_spec added = {.name = name_length ? g_strstrip(g_strndup(text, name_length)) : NULL};
    const char *noun = is_for_variable ? "symbol " : "argument ";
    g_autofree char *label = added.name ? g_strconcat(noun, added.name, NULL)
                                        : g_strdup_printf("argument %u", list->len);
    added.spec = spec_parse(name_length ? text + name_length + 1 : text, label, is_for_variable);
    g_array_append_val(list, added);
    return added.spec;
}

bool arguments_parse(argument_list *self, char *const *arguments, char *const *symbols)
{
    *self = (argument_list){.arguments = g_array_new(FALSE, TRUE, sizeof(named_spec)),
                            .symbols = g_array_new(FALSE, TRUE, sizeof(named_spec)),
                            .argument_values = g_array_new(FALSE, TRUE, sizeof(ifl_value)),
                            .symbol_values = g_array_new(FALSE, TRUE, sizeof(ifl_value)),
                            .by_position = g_ptr_array_new(),
                            .names = g_string_chunk_new(64)};
    g_array_set_clear_func(self->arguments, clear_named);
    g_array_set_clear_func(self->symbols, clear_named);

    for (; arguments && *arguments; arguments++)
        if (!add_spec(self->arguments, *arguments, spec_name_length(*arguments), false))
            return false;
    for (; symbols && *symbols; symbols++) {
        size_t length = strcspn(*symbols, "=");
        if (!length || !(*symbols)[length]) {
            cli_complain("--symbol takes NAME=SPEC, as in scale=f32=0.5; not %s", *symbols);
            return false;
        }
        if (!add_spec(self->symbols, *symbols, length, true))
            return false;
    }
    return true;
}

static bool look_up(argument_list *self, ifl_names among, const char *name, ifl_referent *found)
{
    g_clear_pointer(&self->failure, ifl_report_free);
    ifl_report *report =
        ifl_stream_look_up(self->stream, self->module, NULL, self->launch, among, name, found);
    if (report->failure_count)
        self->failure = report;
    else
        ifl_report_free(report);
    return !self->failure;
}

static spec *spec_of_argument(const argument_list *self, const ifl_value *argument)
{
    return named_at(self->arguments, (size_t)(argument - self->launch->arguments))->spec;
}

/* Where a name or a reference leads. */
typedef struct {
    spec *spec;            /* NULL for a variable that is not set */
    ifl_referent variable; /* if it is a variable's own memory */
    const char *variable_name;
    bool is_on_device; /* the spec lies within a variable, or a struct that is pointed to */
    int64_t elements, bytes;
    unsigned references;
} target;

static bool find_root(argument_list *self, const char *name, const char *asker, target *found)
{
    guint64 position;
    if (g_ascii_isdigit(*name) || !*name) {
        if (!g_ascii_string_to_unsigned(name, 10, 0, UINT32_MAX, &position, NULL) ||
            position >= self->by_position->len) {
            cli_complain("%s: there is no buffer %s among the %u arguments, which count from 0",
                         asker, name, self->by_position->len);
            return false;
        }
        found->spec = self->by_position->pdata[position];
        return true;
    }

    if (!look_up(self, IFL_ALL_NAMES, name, &found->variable))
        return false;
    found->variable_name = g_string_chunk_insert_const(self->names, name);
    if (found->variable.argument)
        found->spec = spec_of_argument(self, found->variable.argument);
    for (guint i = 0; !found->spec && i < self->symbols->len; i++)
        if (named_at(self->symbols, i)->address == found->variable.address)
            found->spec = named_at(self->symbols, i)->spec;
    return true;
}

static bool find_path(argument_list *self, const char *path, const char *asker, target *found);

/* Goes from a reference or a tensor map to the spec that has the memory, and sums the offsets. */
static bool follow(argument_list *self, target *found)
{
    const spec *at = found->spec;
    if (!at)
        return true;
    if (at->is_pointer || at->kind == SPEC_TENSOR_MAP) {
        found->variable = (ifl_referent){0};
        found->is_on_device = false;
    }
    found->elements += at->elements;
    found->bytes += at->bytes;
    if (at->kind == SPEC_TENSOR_MAP) {
        found->spec = at->members->pdata[0];
        return follow(self, found);
    }
    if (at->kind != SPEC_REFERENCE)
        return true;

    if (found->references++ == MOST_REFERENCES_IN_A_ROW) {
        cli_complain("%s: &%s leads back to itself, and to no buffer", at->label, at->text);
        return false;
    }
    return find_path(self, at->text, at->label, found);
}

static bool enter_member(argument_list *self, const char *number, const char *asker, target *found)
{
    const spec *outer = found->spec;
    guint64 index;
    if (!outer || outer->kind != SPEC_STRUCT ||
        !g_ascii_string_to_unsigned(number, 10, 0, UINT32_MAX, &index, NULL) ||
        index >= outer->members->len) {
        cli_complain("%s: there is no buffer there, since %s has no member %s", asker,
                     outer ? outer->label : "a variable that is not set", number);
        return false;
    }
    *found = (target){.spec = outer->members->pdata[index],
                      .is_on_device =
                          found->is_on_device || outer->is_pointer || found->variable.address,
                      .references = found->references};
    return follow(self, found);
}

/* Adds to the offsets that found has. */
static bool find_path(argument_list *self, const char *path, const char *asker, target *found)
{
    /* A symbol may have dots too, but no digit after one. */
    g_auto(GStrv) parts = g_regex_split_simple("\\.(?=\\d)", path, G_REGEX_RAW, 0);
    target next = {.references = found->references};
    if (!find_root(self, *parts ? *parts : "", asker, &next) || !follow(self, &next))
        return false;
    for (char **member = parts + 1; *member; member++)
        if (!enter_member(self, *member, asker, &next))
            return false;
    next.elements += found->elements;
    next.bytes += found->bytes;
    *found = next;
    return true;
}

static ifl_type type_of(const array *numbers)
{
    return numbers->type ? numbers->type->number : IFL_TYPE_RAW;
}

/* Gives the size in bytes, or 0 if it is not known. */
static size_t element_size_of(const target *found)
{
    if (found->spec && found->spec->kind == SPEC_NUMBERS)
        return array_item_size(&found->spec->numbers);
    const element_type *declared = element_of_type(found->variable.type);
    return declared ? declared->size : 0;
}

static bool make_pointer(argument_list *self, spec *pointer, ifl_value *value)
{
    target found = {.spec = pointer};
    if (!follow(self, &found))
        return false;
    const spec *to = found.spec;
    *value = (ifl_value){.kind = IFL_BUFFER};
    if (found.variable.address) {
        value->address = found.variable.address;
    } else if (to->kind == SPEC_NUMBERS && !found.is_on_device) {
        value->data = to->numbers.data;
        value->size = to->numbers.size;
        value->type = pointer->is_raw || pointer->is_bits ? IFL_TYPE_RAW : type_of(&to->numbers);
    } else if (to->kind == SPEC_STRUCT && to->is_pointer) {
        value->members = to->values;
        value->member_count = to->members->len;
    } else {
        cli_complain("%s: %s is no buffer%s", pointer->label, to->label,
                     found.is_on_device ? "; point into its struct by bytes, as in &0+8B" : "");
        return false;
    }

    int64_t element_size = (int64_t)element_size_of(&found);
    if (found.elements && !element_size) {
        cli_complain("%s: what it points to has no type of elements; give bytes, as in +64B",
                     pointer->label);
        return false;
    }
    value->offset = found.elements * element_size + found.bytes;
    return true;
}

static bool make_value(argument_list *self, spec *given, const char *seed, bool is_member,
                       ifl_value *value);

static bool make_tensor_map(argument_list *self, spec *given, const char *seed, ifl_value *value)
{
    target buffer = {.spec = given};
    *value = (ifl_value){.kind = IFL_TENSOR_MAP,
                         .data = &given->map,
                         .size = sizeof given->map,
                         .members = given->values,
                         .member_count = 1};
    if (!make_value(self, given->members->pdata[0], seed, true, given->values) ||
        !follow(self, &buffer))
        return false;
    bool has_numbers = buffer.spec && buffer.spec->kind == SPEC_NUMBERS;
    return tensor_map_parse(&given->map, given->text, has_numbers ? &buffer.spec->numbers : NULL,
                            given->label);
}

/* seed is such as "1.0", by the parameter's position, so a name changes no random numbers. */
static bool make_value(argument_list *self, spec *given, const char *seed, bool is_member,
                       ifl_value *value)
{
    if (given->kind == SPEC_TENSOR_MAP)
        return make_tensor_map(self, given, seed, value);
    if (given->is_random)
        spec_fill_randomly(given, seed);
    for (guint i = 0; i < given->members->len; i++) {
        g_autofree char *inner = g_strdup_printf("%s.%u", seed, i);
        if (!make_value(self, given->members->pdata[i], inner, true, &given->values[i]))
            return false;
    }

    if (given->is_pointer)
        return make_pointer(self, given, value);
    if (given->kind == SPEC_STRUCT) {
        *value = (ifl_value){
            .kind = IFL_STRUCT, .members = given->values, .member_count = given->members->len};
        return true;
    }
    const array *numbers = &given->numbers;
    /* An array in a struct keeps its type, which gives its alignment. */
    bool keeps_type = is_member && numbers->type && numbers->size > numbers->type->size;
    bool is_raw = (given->is_raw || given->is_bits) && !keeps_type;
    *value = (ifl_value){.kind = given->kind == SPEC_SHARED ? IFL_SHARED : IFL_SCALAR,
                         .data = numbers->data,
                         .size = numbers->size,
                         .type = is_raw ? IFL_TYPE_RAW : type_of(numbers)};
    return true;
}

static ifl_value *value_at(const GArray *values, size_t index)
{
    return &g_array_index(values, ifl_value, index);
}

static bool find_positions(argument_list *self)
{
    bool has_names = false;
    g_array_set_size(self->argument_values, self->arguments->len);
    for (guint i = 0; i < self->arguments->len; i++) {
        value_at(self->argument_values, i)->name = named_at(self->arguments, i)->name;
        has_names |= named_at(self->arguments, i)->name != NULL;
    }
    self->launch->arguments = (const ifl_value *)(void *)self->argument_values->data;
    self->launch->argument_count = self->arguments->len;

    for (guint i = 0; i < self->arguments->len; i++) {
        ifl_referent found = {.argument = &self->launch->arguments[i]};
        g_autofree char *number = g_strdup_printf("%u", i);
        if (has_names && !look_up(self, IFL_PARAMETERS, number, &found))
            return false;
        g_ptr_array_add(self->by_position, spec_of_argument(self, found.argument));
    }
    return true;
}

static bool find_variables(argument_list *self)
{
    for (guint i = 0; i < self->symbols->len; i++) {
        ifl_referent found;
        if (!look_up(self, IFL_VARIABLES, named_at(self->symbols, i)->name, &found))
            return false;
        named_at(self->symbols, i)->address = found.address;
    }
    return true;
}

static void add_symbol(argument_list *self, ifl_value value)
{
    g_array_append_val(self->symbol_values, value);
    self->launch->symbols = value_at(self->symbol_values, 0);
    self->launch->symbol_count = self->symbol_values->len;
}

bool arguments_bind(argument_list *self, ifl_stream *stream, const ifl_module *module,
                    ifl_launch *launch)
{
    self->stream = stream;
    self->module = module;
    self->launch = launch;
    if (!find_positions(self) || !find_variables(self))
        return false;

    ifl_value value;
    for (guint i = 0; i < self->arguments->len; i++) {
        const named_spec *next = named_at(self->arguments, i);
        guint position = 0;
        g_ptr_array_find(self->by_position, next->spec, &position);
        g_autofree char *seed = g_strdup_printf("%u", position);
        if (!make_value(self, next->spec, seed, false, &value))
            return false;
        value.name = next->name;
        *value_at(self->argument_values, i) = value;
    }
    for (guint i = 0; i < self->symbols->len; i++) {
        const named_spec *next = named_at(self->symbols, i);
        if (!make_value(self, next->spec, next->name, false, &value))
            return false;
        value.name = next->name;
        add_symbol(self, value);
    }
    return true;
}

bool arguments_find(argument_list *self, const char *path, const char *option,
                    argument_memory *found)
{
    target end = {0};
    if (!find_path(self, path, option, &end))
        return false;
    bool has_numbers = end.spec && end.spec->kind == SPEC_NUMBERS;
    *found = (argument_memory){.numbers = has_numbers ? &end.spec->numbers : NULL,
                               .variable = end.variable,
                               .variable_name = end.variable_name};
    if (has_numbers || end.variable.address)
        return true;
    if (end.spec->kind == SPEC_STRUCT)
        cli_complain("%s: there is no buffer %s, which is a struct; name a member, as in %s.0",
                     option, path, path);
    else
        cli_complain("%s: there is no buffer %s, which is shared memory", option, path);
    return false;
}

void arguments_read_back(argument_list *self, const char *name, const array *into)
{
    add_symbol(
        self,
        (ifl_value){.kind = IFL_READBACK, .data = into->data, .size = into->size, .name = name});
}

static bool spec_allows_output(const spec *given, const char *path)
{
    for (guint i = 0; i < given->members->len; i++)
        if (!spec_allows_output(given->members->pdata[i], path))
            return false;
    return given->kind != SPEC_NUMBERS || guard_input(path, given->text);
}

bool arguments_allow_output(const argument_list *self, const char *path)
{
    const GArray *lists[] = {self->arguments, self->symbols};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++)
            if (!spec_allows_output(named_at(lists[list], i)->spec, path))
                return false;
    return true;
}

void arguments_free(argument_list *self)
{
    g_clear_pointer(&self->arguments, g_array_unref);
    g_clear_pointer(&self->symbols, g_array_unref);
    g_clear_pointer(&self->argument_values, g_array_unref);
    g_clear_pointer(&self->symbol_values, g_array_unref);
    g_clear_pointer(&self->by_position, g_ptr_array_unref);
    g_clear_pointer(&self->failure, ifl_report_free);
    g_clear_pointer(&self->names, g_string_chunk_free);
}
