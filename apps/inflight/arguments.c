#include "cli.h"

#include "arguments.h"
#include "array_file.h"
#include "tensor_map.h"

enum { DEEPEST = 8 };

static bool parse_value(argument_list *self, char *spec, const char *index, ifl_value *value);

static void free_array(void *data)
{
    g_rc_box_release_full(data, (GDestroyNotify)array_free);
}

static array *add_array(argument_list *self, const char *index)
{
    array *added = g_rc_box_new0(array);
    g_hash_table_insert(self->by_index, g_strdup(index), added);
    return added;
}

/* The same on every run and machine, and different for each argument. Floats lie in [0, 1). */
static void fill_randomly(array *buffer, const char *index)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(g_str_hash(index));
    const element_type *type = buffer->type;
    for (uint8_t *element = buffer->data; element < buffer->data + buffer->size;
         element += type->size) {
        uint64_t bits = (uint64_t)g_rand_int(generator) << 32;
        bits |= g_rand_int(generator);
        if (type->kind == 'f')
            element_set(type,
                        (double)(bits >> (64 - type->fraction_bits)) /
                            (double)(UINT64_C(1) << type->fraction_bits),
                        element);
        else if (type->number == IFL_TYPE_BOOL)
            *element = bits & 1;
        else
            memcpy(element, &bits, type->size);
    }
}

static const char *advice_for(const element_type *type, const char *number)
{
    if (type->kind == 'f' && strpbrk(number, "xX"))
        return "; give the bits of a float as an unsigned integer, as in u32=0x3f800000";
    return g_regex_match_simple(type->kind == 'f' ? "^[-+]?[\\d.]+([eE][-+]?\\d+)?$" : "^-?\\d+$",
                                number, G_REGEX_RAW, 0)
               ? ": it is out of range"
               : "";
}

static ifl_value value_of(const argument_list *self, ifl_value_kind kind, const array *held)
{
    return (ifl_value){kind, held->data, held->size,
                       .type = held->type && !self->is_raw ? held->type->number : IFL_TYPE_RAW};
}

/* A list that is shorter than the buffer is repeated. */
static bool fill(array *buffer, const char *contents, const char *index)
{
    const element_type *type = buffer->type;
    g_auto(GStrv) numbers = g_strsplit(contents, ",", -1);
    size_t count = buffer->size / type->size, given = g_strv_length(numbers);
    if (g_ascii_strcasecmp(contents, "random") == 0) {
        fill_randomly(buffer, index);
    } else if (g_ascii_strcasecmp(contents, "iota") == 0) {
        for (size_t i = 0; i < count; i++)
            element_set(type, (double)(type->number == IFL_TYPE_BOOL ? i != 0 : i),
                        buffer->data + i * type->size);
    } else if (!given || (given > count && strcmp(contents, "0") != 0)) {
        cli_complain("argument %s has %zu values for %zu elements", index, given, count);
        return false;
    } else if (strcmp(contents, "0") != 0) {
        for (size_t i = 0; i < given; i++) {
            if (!element_parse(type, g_strstrip(numbers[i]), buffer->data + i * type->size)) {
                cli_complain("argument %s: %s is not a number of type %s%s", index, numbers[i],
                             type->name, advice_for(type, numbers[i]));
                return false;
            }
        }
        for (size_t done = given * type->size; done < buffer->size; done *= 2)
            memcpy(buffer->data + done, buffer->data, MIN(done, buffer->size - done));
    }
    return true;
}

static bool parse_typed(argument_list *self, char *const *parts, const char *index,
                        ifl_value *value)
{
    array *made = add_array(self, index);
    const char *brackets = parts[2], *contents = parts[3] && *parts[3] ? parts[3] + 1 : "0";
    bool is_buffer = *brackets;
    made->type = element_named(parts[1]);
    if (!made->type || (!is_buffer && (!parts[3] || !*parts[3] || strchr(contents, ',')))) {
        cli_complain("argument %s: a scalar is given as in i32=5, with a type of " ELEMENT_NAMES,
                     index);
        return false;
    }
    g_auto(GStrv) numbers = g_strsplit(contents, ",", -1);
    double count = !is_buffer           ? 1
                   : brackets[1] == ']' ? g_strv_length(numbers)
                                        : g_ascii_strtod(brackets + 1, NULL);
    made->size = count * made->type->size < UINT32_MAX ? (size_t)count * made->type->size : 0;
    made->data = made->size || count == 0 ? g_try_malloc0(made->size + 1) : NULL;
    if (!made->data) {
        cli_complain("argument %s is too large: a buffer has to fit in memory, and in 4 GiB",
                     index);
        return false;
    }
    *value = value_of(self, is_buffer ? IFL_BUFFER : IFL_SCALAR, made);
    /* Cleared memory suits every type, and hex gives bits. Signed integers are meant as numbers. */
    if (made->type->kind == 'u' && (g_str_equal(contents, "0") || g_str_has_prefix(contents, "0x")))
        value->type = IFL_TYPE_RAW;
    return fill(made, contents, index);
}

/* A comma parts members unless a number follows it, which continues a buffer's list. */
static char *end_of_member(char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (!depth &&
            (*text == ';' ||
             (*text == ',' && g_regex_match_simple("^\\s*([{@&]|raw:|[a-zA-Z]\\w*\\s*[=[{])",
                                                   text + 1, G_REGEX_RAW, 0))))
            break;
    }
    return text;
}

static bool parse_struct(argument_list *self, char *members, const char *index, ifl_value *value)
{
    GArray *values = g_array_new(FALSE, TRUE, sizeof(ifl_value));
    g_ptr_array_add(self->structs, values);
    if (strlen(index) > DEEPEST * strlen(".99")) {
        cli_complain("argument %s: structs are nested too deeply", index);
        return false;
    }
    for (char *next = members; *g_strchug(next);) {
        char *member = next, *end = end_of_member(member);
        g_autofree char *inner = g_strdup_printf("%s.%u", index, values->len);
        ifl_value parsed;
        next = end + (*end != '\0');
        *end = '\0';
        if (!parse_value(self, member, inner, &parsed))
            return false;
        g_array_append_val(values, parsed);
    }
    *value = (ifl_value){IFL_STRUCT, .members = (ifl_value *)(void *)values->data,
                         .member_count = values->len};
    return true;
}

static bool parse_tensor_map(argument_list *self, char *members, const char *index,
                             ifl_value *value)
{
    GArray *buffer = g_array_new(FALSE, TRUE, sizeof(ifl_value)),
           *map = g_array_new(FALSE, TRUE, sizeof(ifl_tensor_map));
    g_ptr_array_add(self->structs, g_array_set_size(buffer, 1));
    g_ptr_array_add(self->structs, g_array_set_size(map, 1));
    *value = (ifl_value){IFL_TENSOR_MAP, map->data, sizeof(ifl_tensor_map),
                         (ifl_value *)(void *)buffer->data, 1};
    char *end = end_of_member(members), *settings = end + (*end != '\0');
    *end = '\0';
    if (strchr(members, '{')) {
        cli_complain("argument %s: a tensor map starts with its buffer", index);
        return false;
    }
    return parse_value(self, members, index, (ifl_value *)(void *)buffer->data) &&
           tensor_map_parse(value->data, settings, g_hash_table_lookup(self->by_index, index),
                            index);
}

/* The same buffer as an earlier argument. */
static bool parse_alias(argument_list *self, const char *other, const char *index, ifl_value *value)
{
    array *shared = g_hash_table_lookup(self->by_index, other);
    if (!shared) {
        cli_complain("argument %s: no earlier argument %s is a buffer", index, other);
        return false;
    }
    g_hash_table_insert(self->by_index, g_strdup(index), g_rc_box_acquire(shared));
    *value = value_of(self, IFL_BUFFER, shared);
    return true;
}

static bool parse_value(argument_list *self, char *spec, const char *index, ifl_value *value)
{
    guint64 bytes;
    g_strstrip(spec);
    if (g_str_has_prefix(spec, "raw:") && !self->is_raw) {
        self->is_raw = true;
        bool is_parsed = parse_value(self, spec + strlen("raw:"), index, value);
        self->is_raw = false;
        return is_parsed;
    }
    if (*spec == '&')
        return parse_alias(self, spec + 1, index, value);
    if (g_str_has_prefix(spec, "tensormap{") && g_str_has_suffix(spec, "}")) {
        spec[strlen(spec) - 1] = '\0';
        return parse_tensor_map(self, strchr(spec, '{') + 1, index, value);
    }
    if (*spec == '{' && g_str_has_suffix(spec, "}")) {
        spec[strlen(spec) - 1] = '\0';
        return parse_struct(self, spec + 1, index, value);
    }
    if (*spec == '@') {
        array *loaded = add_array(self, index);
        bool done = array_load(loaded, spec + 1, self->is_raw);
        g_ptr_array_add(self->paths, g_strdup(spec + 1));
        *value = value_of(self, IFL_BUFFER, loaded);
        return done;
    }
    if (g_str_has_prefix(spec, "shared=") &&
        g_ascii_string_to_unsigned(spec + strlen("shared="), 10, 0, UINT32_MAX, &bytes, NULL)) {
        *value = (ifl_value){IFL_SHARED, .size = bytes};
        return true;
    }
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\w+)\\s*((?:\\[\\d*\\])?)\\s*((?:=.*)?)$", spec, G_REGEX_RAW, 0);
    if (g_strv_length(parts) > 2)
        return parse_typed(self, parts, index, value);
    cli_complain("argument %s is not like i32=5, f32[64]=iota, @file.npy, shared=256 or "
                 "{i32=1,@file.npy}: %s",
                 index, spec);
    return false;
}

bool arguments_parse(argument_list *self, char *const *specs)
{
    *self = (argument_list){g_array_new(FALSE, TRUE, sizeof(ifl_value)),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_array),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                            g_ptr_array_new_with_free_func(g_free)};
    for (; specs && *specs; specs++) {
        g_autofree char *index = g_strdup_printf("%u", self->values->len), *spec = g_strdup(*specs);
        ifl_value value;
        if (!parse_value(self, spec, index, &value))
            return false;
        g_array_append_val(self->values, value);
    }
    return true;
}

void arguments_free(argument_list *self)
{
    g_clear_pointer(&self->values, g_array_unref);
    g_clear_pointer(&self->by_index, g_hash_table_unref);
    g_clear_pointer(&self->structs, g_ptr_array_unref);
    g_clear_pointer(&self->paths, g_ptr_array_unref);
}
