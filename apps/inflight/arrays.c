#include "arrays.h"

#include <inttypes.h>
#include <math.h>

void array_free(array *self)
{
    g_free(self->data);
}

const element_type *array_type(const array *self)
{
    return self->type ? self->type : element_named("u8");
}

size_t array_item_size(const array *self)
{
    return (size_t)array_type(self)->size * (self->is_complex ? 2 : 1);
}

char *array_shape_text(const array *self)
{
    if (!self->has_shape)
        return g_strdup_printf("(%zu,)", self->size / array_item_size(self));
    GString *text = g_string_new("(");
    for (unsigned axis = 0; axis < self->rank; axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? ", " : "", self->shape[axis]);
    return g_string_free(g_string_append(text, self->rank == 1 ? ",)" : ")"), FALSE);
}

/* Items count as NumPy's ravel counts them, with the last axis running fastest. */
static const uint8_t *item_at(const array *self, size_t index)
{
    size_t position = self->is_column_major ? 0 : index;
    for (unsigned axis = self->is_column_major ? self->rank : 0; axis-- > 0;) {
        position = position * self->shape[axis] + index % self->shape[axis];
        index /= self->shape[axis];
    }
    return self->data + position * array_item_size(self);
}

static void print_item(GString *out, const array *self, const uint8_t *item)
{
    const element_type *type = array_type(self);
    element_print(out, type, item);
    if (self->is_complex) {
        g_string_append(out, signbit(element_get(type, item + type->size)) ? "" : "+");
        element_print(out, type, item + type->size);
        g_string_append_c(out, 'j');
    }
}

void array_print(const array *self, FILE *stream)
{
    enum { IN_LINE = 16 };
    size_t count = self->size / array_item_size(self);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        print_item(g_string_truncate(text, 0), self, item_at(self, i));
        fprintf(stream, "%s%c", text->str, i + 1 == count || (i + 1) % IN_LINE == 0 ? '\n' : ' ');
    }
}

/* As numpy.isclose with equal_nan decides, but integers are not rounded to doubles first. */
static bool agree(const array *form, const uint8_t *found, const uint8_t *expected,
                  tolerance allowed)
{
    const element_type *type = array_type(form);
    if (memcmp(found, expected, array_item_size(form)) == 0)
        return true;
    double a = element_get(type, found), b = element_get(type, expected);
    double a_imaginary = form->is_complex ? element_get(type, found + type->size) : 0;
    double b_imaginary = form->is_complex ? element_get(type, expected + type->size) : 0;
    double limit = allowed.absolute + allowed.relative * hypot(b, b_imaginary);
    if (type->kind != 'f')
        return limit >= 0x1p64 ||
               (limit >= 1 && element_distance(type, found, expected) <= (uint64_t)limit);

    /* Which NaN an operation gives differs between processors. */
    bool a_is_nan = isnan(a) || isnan(a_imaginary), b_is_nan = isnan(b) || isnan(b_imaginary);
    if (a_is_nan || b_is_nan)
        return a_is_nan && b_is_nan;
    if (a == b && a_imaginary == b_imaginary)
        return true;
    return !isinf(a) && !isinf(b) && !isinf(a_imaginary) && !isinf(b_imaginary) &&
           hypot(a - b, a_imaginary - b_imaginary) <= limit;
}

static char *type_text(const array *self)
{
    return g_strconcat(self->is_complex ? "complex " : "", self->type->name, NULL);
}

/* NumPy has no bf16, so its files have u16 in that place. */
static ifl_type stored_type(const array *self)
{
    return self->type->number == IFL_TYPE_BF16 ? IFL_TYPE_U16 : self->type->number;
}

static char *contradiction(const array *found, const array *expected)
{
    if (found->type && expected->type) {
        /* A spec gives complex numbers as pairs of floats. */
        bool is_alike = stored_type(found) == stored_type(expected);
        g_autofree char *held = type_text(found), *wanted = type_text(expected);
        if (!is_alike || (found->has_shape && found->is_complex != expected->is_complex))
            return g_strdup_printf("it holds %s, and the file holds %s", held, wanted);
    }
    g_autofree char *own = array_shape_text(found), *other = array_shape_text(expected);
    if (found->has_shape && expected->has_shape && !g_str_equal(own, other))
        return g_strdup_printf("it has the shape %s, and the file has %s", own, other);
    if (found->size != expected->size)
        return g_strdup_printf("it has %zu bytes, and the file has %zu", found->size,
                               expected->size);
    return NULL;
}

static void print_index(GString *out, const array *form, size_t index)
{
    size_t start = out->len;
    for (unsigned axis = form->rank; axis > 1; axis--) {
        g_autofree char *part = g_strdup_printf(", %zu", (size_t)(index % form->shape[axis - 1]));
        g_string_insert(out, (gssize)start, part);
        index /= form->shape[axis - 1];
    }
    g_autofree char *first = g_strdup_printf("%zu", index);
    g_string_insert(out, (gssize)start, first);
}

char *array_compare(const array *found, const array *expected, tolerance allowed)
{
    char *difference = contradiction(found, expected);
    if (difference)
        return difference;

    /* Each side takes from the other what it lacks. A raw file is an image of the buffer. */
    array own = *found, other = expected->type ? *expected : *found;
    other.data = expected->data;
    if (own.type && own.type->number != IFL_TYPE_U16)
        other.type = own.type;
    own.type = other.type;
    own.is_complex = other.is_complex;

    size_t count = own.size / array_item_size(&own), wrong = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        if (!agree(&own, item_at(&own, i), item_at(&other, i), allowed) && !wrong++)
            first = i;
    if (!wrong)
        return NULL;

    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu of %zu elements differ; the first is [", wrong, count);
    print_index(text, &other, first);
    print_item(g_string_append(text, "], which is "), &own, item_at(&own, first));
    print_item(g_string_append(text, " and not "), &own, item_at(&other, first));
    return g_string_free(text, FALSE);
}
