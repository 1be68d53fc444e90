#include "spec.h"

#include "array_file.h"
#include "cli.h"

enum { DEEPEST = 200 };

/* How a spec starts. After a comma or NAME=, anything else is a number. */
#define SPEC_START "\\s*([{@&(*]|raw:|[a-zA-Z]\\w*\\s*[=[{])"

/* What a spec has from those round it. */
typedef struct {
    unsigned depth;
    bool is_raw;
    bool is_for_variable;
} context;

static bool parse_into(spec *self, char *text, context outer);

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static spec *spec_new(char *label)
{
    spec *self = g_new0(spec, 1);
    self->label = label;
    self->members = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);
    return self;
}

void spec_free(spec *self)
{
    if (!self)
        return;
    array_free(&self->numbers);
    g_ptr_array_unref(self->members);
    g_free(self->label);
    g_free(self->text);
    g_free(self->values);
    g_free(self);
}

/* Floats lie in [0, 1). */
void spec_fill_randomly(spec *self, const char *seed)
{
    array *buffer = &self->numbers;
    g_autoptr(GRand) generator = g_rand_new_with_seed(g_str_hash(seed));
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
    const char *pattern = type->kind == 'f' ? "^[-+]?[\\d.]+([eE][-+]?\\d+)?$" : "^-?\\d+$";
    return g_regex_match_simple(pattern, number, G_REGEX_RAW, 0) ? ": it is out of range" : "";
}

/* A list that is shorter than the buffer is repeated. */
static bool fill(spec *self, const char *contents)
{
    array *buffer = &self->numbers;
    const element_type *type = buffer->type;
    g_auto(GStrv) numbers = g_strsplit(contents, ",", -1);
    size_t count = buffer->size / type->size, given = g_strv_length(numbers);
    self->is_random = g_ascii_strcasecmp(contents, "random") == 0;
    if (self->is_random || g_str_equal(contents, "0"))
        return true;
    if (g_ascii_strcasecmp(contents, "iota") == 0) {
        for (size_t i = 0; i < count; i++)
            element_set(type, (double)(type->number == IFL_TYPE_BOOL ? i != 0 : i),
                        buffer->data + i * type->size);
        return true;
    }
    if (!given || given > count) {
        cli_complain("%s has %zu values for %zu elements", self->label, given, count);
        return false;
    }

    for (size_t i = 0; i < given; i++) {
        if (!element_parse(type, g_strstrip(numbers[i]), buffer->data + i * type->size)) {
            cli_complain("%s: %s is not a number of type %s%s", self->label, numbers[i], type->name,
                         advice_for(type, numbers[i]));
            return false;
        }
    }
    for (size_t done = given * type->size; done < buffer->size; done *= 2)
        memcpy(buffer->data + done, buffer->data, MIN(done, buffer->size - done));
    return true;
}

/* brackets is such as "[64]" or "[]", and assignment such as "=1,2". Either may be empty. */
static bool parse_numbers(spec *self, const char *type, const char *brackets,
                          const char *assignment)
{
    array *made = &self->numbers;
    const char *contents = *assignment ? assignment + 1 : "0";
    self->is_pointer = *brackets;
    made->type = element_named(type);
    if (!made->type || (!*brackets && (!*assignment || strchr(contents, ',')))) {
        cli_complain("%s: a scalar is given as in i32=5, or by name as in n=i32=5, with a type "
                     "of " ELEMENT_NAMES,
                     self->label);
        return false;
    }

    g_auto(GStrv) numbers = g_strsplit(contents, ",", -1);
    double count = 1;
    if (*brackets)
        count = brackets[1] == ']' ? g_strv_length(numbers) : g_ascii_strtod(brackets + 1, NULL);
    made->size =
        count * made->type->size < (double)PTRDIFF_MAX ? (size_t)count * made->type->size : 0;
    made->data = made->size || count == 0 ? g_try_malloc0(made->size + 1) : NULL;
    if (!made->data) {
        cli_complain("%s is too large: a buffer has to fit in memory", self->label);
        return false;
    }
    /* Cleared memory suits every type, and hex gives bits. Signed integers are meant as numbers. */
    self->is_bits =
        made->type->kind == 'u' && (g_str_equal(contents, "0") || g_str_has_prefix(contents, "0x"));
    return fill(self, contents);
}

/* Ends the first member, and returns the rest. A comma before a number continues a list. */
static char *cut_member(char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (!depth && (*text == ';' || (*text == ',' && matches("^" SPEC_START, text + 1)))) {
            *text = '\0';
            return text + 1;
        }
    }
    return text;
}

static bool add_member(spec *self, char *text, char *label, context outer)
{
    spec *member = spec_new(label);
    g_ptr_array_add(self->members, member);
    outer.is_for_variable = false;
    return parse_into(member, text, outer);
}

static bool parse_struct(spec *self, char *members, context outer)
{
    self->kind = SPEC_STRUCT;
    while (*g_strchug(members)) {
        char *rest = cut_member(members);
        if (!add_member(self, members, g_strdup_printf("%s.%u", self->label, self->members->len),
                        outer))
            return false;
        members = rest;
    }
    self->values = g_new0(ifl_value, self->members->len);
    return true;
}

static bool parse_tensor_map(spec *self, char *inside, context outer)
{
    self->kind = SPEC_TENSOR_MAP;
    self->text = g_strdup(cut_member(inside));
    self->values = g_new0(ifl_value, 1);
    if (!strchr(inside, '{'))
        return add_member(self, inside, g_strdup(self->label), outer);
    cli_complain("%s: a tensor map starts with its buffer", self->label);
    return false;
}

/* Reads "", "+16" or "-64B". */
static bool parse_offset(spec *self, const char *text)
{
    const int64_t most = INT64_C(1) << 40;
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*(?:([-+])\\s*(\\d+)\\s*(B?))?$", text, G_REGEX_RAW, 0);
    guint64 distance = 0;
    if (!*text)
        return true;
    if (g_strv_length(parts) < 4 ||
        !g_ascii_string_to_unsigned(parts[2], 10, 0, most, &distance, NULL)) {
        cli_complain("%s: an offset is given in elements as in +16, or in bytes as in +64B; not %s",
                     self->label, text);
        return false;
    }
    int64_t *offset = *parts[3] ? &self->bytes : &self->elements;
    *offset += *parts[1] == '-' ? -(int64_t)distance : (int64_t)distance;
    return true;
}

/* &NAME+OFFSET, or & before a spec. A pointer to an array is that array as a buffer. */
static bool parse_address(spec *self, char *text, context outer)
{
    if (!matches("^" SPEC_START, text)) {
        size_t length = strcspn(text, "+-");
        self->kind = SPEC_REFERENCE;
        self->is_pointer = true;
        self->text = g_strstrip(g_strndup(text, length));
        return parse_offset(self, text + length);
    }

    if (!parse_into(self, text, outer))
        return false;
    if (self->kind == SPEC_NUMBERS || (self->kind == SPEC_STRUCT && !self->is_pointer)) {
        self->is_pointer = true;
        return true;
    }
    cli_complain("%s: & goes before numbers or a struct; for a pointer to this, write &{SPEC}",
                 self->label);
    return false;
}

/* (SPEC)+OFFSET */
static bool parse_moved(spec *self, char *text, context outer)
{
    char *closing = strrchr(text, ')');
    *closing = '\0';
    outer.is_for_variable = false;
    if (!parse_into(self, text, outer))
        return false;
    if (!self->is_pointer)
        cli_complain("%s: only a pointer takes an offset, as in (f32[64]=iota)+1", self->label);
    return self->is_pointer && parse_offset(self, closing + 1);
}

/* *SPEC */
static bool parse_contents(spec *self, char *text, context outer)
{
    outer.is_for_variable = false;
    if (!parse_into(self, text, outer))
        return false;
    if (self->kind != SPEC_NUMBERS || !self->is_pointer || self->elements || self->bytes) {
        cli_complain("%s: * goes before an array or a file, as in *f32[4]=iota", self->label);
        return false;
    }
    self->is_pointer = false;
    return true;
}

static bool parse_data(spec *self, const char *text)
{
    if (*text == '@') {
        self->is_pointer = true;
        self->text = g_strdup(text + 1);
        return array_load(&self->numbers, self->text, self->is_raw);
    }
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\w+)\\s*((?:\\[\\d*\\])?)\\s*((?:=.*)?)$", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) > 2)
        return parse_numbers(self, parts[1], parts[2], parts[3] ? parts[3] : "");
    cli_complain("%s is not like i32=5, f32[64]=iota, @file.npy, shared=256, &0+16 or "
                 "{i32=1,@file.npy}: %s",
                 self->label, text);
    return false;
}

static bool parse_into(spec *self, char *text, context outer)
{
    size_t length = strlen(g_strstrip(text));
    if (++outer.depth > DEEPEST) {
        cli_complain("%.40s...: structs are nested too deeply", self->label);
        return false;
    }
    self->is_raw = outer.is_raw;
    if (g_str_has_prefix(text, "raw:") && !outer.is_raw) {
        outer.is_raw = true;
        return parse_into(self, text + strlen("raw:"), outer);
    }

    if (*text == '&')
        return parse_address(self, text + 1, outer);
    if (*text == '*')
        return parse_contents(self, text + 1, outer);
    if (*text == '(' && strchr(text, ')'))
        return parse_moved(self, text + 1, outer);
    bool is_map = g_str_has_prefix(text, "tensormap{");
    if ((is_map || *text == '{') && text[length - 1] == '}') {
        text[length - 1] = '\0';
        return is_map ? parse_tensor_map(self, strchr(text, '{') + 1, outer)
                      : parse_struct(self, text + 1, outer);
    }

    guint64 bytes;
    if (g_str_has_prefix(text, "shared=") &&
        g_ascii_string_to_unsigned(text + strlen("shared="), 10, 0, UINT32_MAX, &bytes, NULL)) {
        self->kind = SPEC_SHARED;
        self->numbers.size = bytes;
        return true;
    }
    bool is_parsed = parse_data(self, text);
    self->is_pointer &= !outer.is_for_variable;
    return is_parsed;
}

size_t spec_name_length(const char *text)
{
    return matches("^\\s*[\\w$%]+\\s*=" SPEC_START, text) ? strcspn(text, "=") : 0;
}

spec *spec_parse(const char *text, const char *label, bool is_for_variable)
{
    g_autofree char *copy = g_strdup(text);
    spec *self = spec_new(g_strdup(label));
    if (parse_into(self, copy, (context){.is_for_variable = is_for_variable}))
        return self;
    spec_free(self);
    return NULL;
}
