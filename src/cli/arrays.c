#include "cli/cli.h"

#include "cli/arrays.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = 6,
    HEADER_ALIGNMENT = 64,
    LONGEST_HEADER = 1 << 16,
    LONGEST_STREAM = 256 << 20
};

static bool is_numpy(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".npy");
}

static char *header_value(const char *header, const char *key, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_auto(GStrv) parts = g_regex_split_simple(whole, header, G_REGEX_RAW, 0);
    return parts[0] ? g_strdup(parts[1]) : NULL;
}

static double count_in(const char *shape)
{
    double count = 1;
    for (char *digits = strpbrk(shape, "0123456789"); digits;
         digits = strpbrk(digits, "0123456789"))
        count *= (double)g_ascii_strtoull(digits, &digits, 10);
    return count;
}

static void swap_bytes(array *self)
{
    size_t size = self->type->size;
    for (uint8_t *element = self->data; element < self->data + self->size; element += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t first = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = first;
        }
    }
}

/* Returns what is wrong, or NULL. */
static const char *strip_header(array *self)
{
    if (self->size < MAGIC_SIZE + 6 || memcmp(self->data, magic, MAGIC_SIZE) != 0)
        return "this is not a NumPy file; give raw bytes another ending";
    uint32_t length = 0;
    size_t length_size = self->data[MAGIC_SIZE] == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size;
    memcpy(&length, self->data + MAGIC_SIZE + 2, length_size);
    if (length > self->size - start || length > LONGEST_HEADER)
        return "the NumPy header is cut short";
    g_autofree char *header = g_strndup((char *)self->data + start, length);
    g_autofree char *dtype = header_value(header, "descr", "['\"]([<>|=]\\w+)['\"]");
    g_autofree char *order = header_value(header, "fortran_order", "(True)");
    self->shape = header_value(header, "shape", "(\\([\\d\\s,L]*\\))");
    self->type = dtype ? element_of_numpy(dtype + 1) : NULL;
    self->is_column_major = order;
    if (!self->type || !self->shape)
        return "the array is not of integers, floats or booleans";
    self->size -= start + length;
    memmove(self->data, self->data + start + length, self->size);
    if (count_in(self->shape) * self->type->size != (double)self->size)
        return "the file's size does not match the array's shape";
    if (*dtype == '>')
        swap_bytes(self);
    return NULL;
}

/* A pipe or a device has no size to go by, and may have no end. Returns what is wrong, or NULL. */
static const char *read_bytes(array *self, FILE *stream)
{
    struct stat status;
    bool is_file = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    size_t most = is_file ? (size_t)status.st_size : LONGEST_STREAM;
    self->data = most < UINT32_MAX ? g_try_malloc(most + 1) : NULL;
    if (!self->data)
        return "the file is too large: a buffer has to fit in memory, and in 4 GiB";
    self->size = fread(self->data, 1, most + !is_file, stream);
    if (ferror(stream))
        return g_strerror(errno);
    self->data = g_realloc(self->data, self->size + 1);
    return self->size > most ? "a pipe is limited to 256 MiB" : NULL;
}

bool array_load(array *self, const char *path)
{
    *self = (array){0};
    FILE *stream = fopen(path, "re");
    const char *trouble = stream ? read_bytes(self, stream) : g_strerror(errno);
    if (stream)
        fclose(stream);
    if (!trouble && is_numpy(path))
        trouble = strip_header(self);
    if (trouble)
        cli_complain("%s: %s", path, trouble);
    return !trouble;
}

const element_type *array_type(const array *self)
{
    return self->type ? self->type : element_named("u8");
}

bool array_save(const array *self, const char *path)
{
    if (!is_numpy(path))
        return cli_save(path, (const char *)self->data, self->size);
    const element_type *type = array_type(self);
    g_autofree char *flat = g_strdup_printf("(%zu,)", self->size / type->size);
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\0\0", MAGIC_SIZE + 4);
    g_string_append_printf(
        file, "{'descr': '%c%s', 'fortran_order': %s, 'shape': %s, }", type->size == 1 ? '|' : '<',
        type->numpy, self->is_column_major ? "True" : "False", self->shape ? self->shape : flat);
    g_string_append_printf(file, "%*s\n",
                           (int)(HEADER_ALIGNMENT - 1 - file->len % HEADER_ALIGNMENT), "");
    uint16_t length = GUINT16_TO_LE(file->len - MAGIC_SIZE - 4);
    memcpy(file->str + MAGIC_SIZE + 2, &length, sizeof length);
    g_string_append_len(file, (const char *)self->data, (gssize)self->size);
    return cli_save(path, file->str, file->len);
}

void array_free(array *self)
{
    g_free(self->data);
    g_free(self->shape);
}

void array_print(const array *self, FILE *stream)
{
    enum { IN_LINE = 16 };
    const element_type *type = array_type(self);
    size_t count = self->size / type->size;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        element_print(g_string_truncate(text, 0), type, self->data + i * type->size);
        fprintf(stream, "%s%c", text->str, i + 1 == count || (i + 1) % IN_LINE == 0 ? '\n' : ' ');
    }
}

static bool agree(const element_type *type, const uint8_t *found, const uint8_t *expected,
                  tolerance allowed)
{
    if (memcmp(found, expected, type->size) == 0)
        return true;
    double a = element_get(type, found), b = element_get(type, expected);
    /* Which NaN an operation gives differs between processors. */
    if (!isfinite(a) || !isfinite(b))
        return isnan(a) && isnan(b);
    return (allowed.absolute > 0 || allowed.relative > 0) &&
           fabs(a - b) <= allowed.absolute + allowed.relative * fabs(b);
}

char *array_compare(const array *found, const array *expected, tolerance allowed)
{
    const element_type *type = array_type(found->type ? found : expected);
    size_t count = found->size / type->size, wrong = 0, first = 0;
    if (found->size != expected->size)
        return g_strdup_printf("it has %zu bytes, and the file has %zu", found->size,
                               expected->size);
    if (expected->type &&
        (expected->type->size != type->size ||
         (type->size > 2 && (expected->type->kind == 'f') != (type->kind == 'f'))))
        return g_strdup_printf("it holds %s, and the file holds %s", type->name,
                               expected->type->name);
    for (size_t i = 0; i < count; i++)
        if (!agree(type, found->data + i * type->size, expected->data + i * type->size, allowed) &&
            !wrong++)
            first = i;
    if (!wrong)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu of %zu elements differ; the first is [%zu], which is ", wrong, count,
                    first);
    element_print(text, type, found->data + first * type->size);
    g_string_append(text, " and not ");
    element_print(text, type, expected->data + first * type->size);
    return g_string_free(text, FALSE);
}
