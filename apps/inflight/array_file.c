#include "cli.h"

#include "array_file.h"
#include "contents.h"

static const char magic[] = "\x93NUMPY";

enum { MAGIC_SIZE = 6, HEADER_ALIGNMENT = 64, LONGEST_HEADER = 1 << 16 };

#define TEXT_ENDINGS "csv|tsv|txt|json|yaml|yml|mtx"
#define CONTAINER_ENDINGS                                                                          \
    "npz|zip|gz|bz2|xz|zst|tar|pt|pth|pkl|pickle|safetensors|h5|hdf5|mat|parquet|xlsx|png|jpg|"    \
    "jpeg"

static char *header_value(const char *header, const char *key, const char *pattern)
{
    g_autofree char *entry_pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_auto(GStrv) parts = g_regex_split_simple(entry_pattern, header, G_REGEX_RAW, 0);
    return parts[0] ? g_strdup(parts[1]) : NULL;
}

static bool read_shape(array *self, const char *shape)
{
    self->has_shape = true;
    for (char *digits = strpbrk(shape, "0123456789"); digits;
         digits = strpbrk(digits, "0123456789")) {
        if (self->rank == ARRAY_MOST_AXES)
            return false;
        self->shape[self->rank++] = g_ascii_strtoull(digits, &digits, 10);
    }
    return true;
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

/* dtype lacks its byte order, and is NULL for a list of fields. Returns what is wrong, or NULL. */
static const char *read_dtype(array *self, const char *dtype)
{
    if (!dtype)
        return "the array is structured; to pass its records as they lie in memory, save "
               "array.view(numpy.uint8)";
    self->is_complex = g_str_equal(dtype, "c8") || g_str_equal(dtype, "c16");
    if (self->is_complex)
        self->type = element_named(dtype[1] == '8' ? "f32" : "f64");
    else
        self->type = element_of_numpy(dtype);
    if (self->type)
        return NULL;
    if (*dtype == 'O')
        return "the array holds Python objects; convert it with astype";
    if (strchr("SU", *dtype))
        return "the array holds strings; convert it with astype, or save array.view(numpy.uint8)";
    return "the array is not of booleans, or of integers, floats or complex numbers whose parts "
           "have up to 64 bits; convert it with astype";
}

/* Returns what is wrong, or NULL. */
static const char *strip_header(array *self)
{
    if (self->size < MAGIC_SIZE + 6)
        return "the NumPy header is cut short";
    if (self->data[MAGIC_SIZE] < 1 || self->data[MAGIC_SIZE] > 3)
        return "the NumPy format's version is not 1, 2 or 3";
    uint32_t length = 0;
    size_t length_size = self->data[MAGIC_SIZE] == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size;
    memcpy(&length, self->data + MAGIC_SIZE + 2, length_size);
    if (length > self->size - start || length > LONGEST_HEADER)
        return "the NumPy header is cut short";

    g_autofree char *header = g_strndup((char *)self->data + start, length);
    g_autofree char *dtype = header_value(header, "descr", "['\"]([<>|=][^'\"]+)['\"]");
    g_autofree char *fields = header_value(header, "descr", "(\\[)");
    g_autofree char *order = header_value(header, "fortran_order", "(True|False)");
    g_autofree char *shape = header_value(header, "shape", "(\\([\\d\\s,L]*\\))");
    if ((!dtype && !fields) || !order || !shape || !read_shape(self, shape))
        return "the NumPy header is damaged";
    const char *trouble = read_dtype(self, dtype ? dtype + 1 : NULL);
    if (trouble)
        return trouble;

    self->is_column_major = g_str_equal(order, "True");
    self->size -= start + length;
    memmove(self->data, self->data + start + length, self->size);
    double bytes = (double)array_item_size(self);
    for (unsigned axis = 0; axis < self->rank; axis++)
        bytes *= (double)self->shape[axis];
    if (bytes != (double)self->size)
        return "the file's size does not match the array's shape";
    if (dtype && *dtype == '>')
        swap_bytes(self);
    return NULL;
}

static bool starts_with(const array *self, const char *mark)
{
    return self->size >= strlen(mark) && memcmp(self->data, mark, strlen(mark)) == 0;
}

/* Its mark is only three bytes, which random numbers may have, so two more fields are tested. */
static bool is_gzip(const array *self)
{
    enum { FLAGS = 3, RESERVED_FLAGS = 0xe0, LEVEL = 8, FASTEST = 4 };
    return self->size > LEVEL && starts_with(self, "\x1f\x8b\x08") &&
           !(self->data[FLAGS] & RESERVED_FLAGS) && self->data[LEVEL] <= FASTEST;
}

/* Tells what a file is if its bytes are plainly not the numbers themselves; or gives NULL. */
static const char *other_format(const array *self, const char *path)
{
    if (starts_with(self, "PK\3\4") || starts_with(self, "PK\5\6"))
        return "a zip archive, as .npz and PyTorch's files are";
    if (cli_has_ending(path, "npy"))
        return "not a NumPy file";
    if (cli_has_ending(path, CONTAINER_ENDINGS) || starts_with(self, "\x89HDF\r\n") ||
        is_gzip(self))
        return "a container or a compressed file";
    if (cli_has_ending(path, TEXT_ENDINGS) ||
        (!cli_has_ending(path, "bin|raw") && cli_is_text((const char *)self->data, self->size)))
        return "text, such as CSV";
    return NULL;
}

bool array_load(array *self, const char *path, bool is_raw)
{
    *self = (array){0};
    self->data = (uint8_t *)cli_read(path, &self->size);
    if (!self->data)
        return false;
    if (starts_with(self, magic)) {
        const char *trouble = strip_header(self);
        if (trouble)
            cli_complain("%s: %s", path, trouble);
        return !trouble;
    }
    const char *format = is_raw ? NULL : other_format(self, path);
    if (format)
        cli_complain("%s: this is %s; save the array with numpy.save. If its raw bytes are meant, "
                     "write raw: before it, as in --arg raw:@FILE or --expect 0=raw:FILE",
                     path, format);
    return !format;
}

bool array_can_save_as(const char *path)
{
    bool is_other = cli_has_ending(path, TEXT_ENDINGS "|" CONTAINER_ENDINGS);
    if (is_other)
        cli_complain("%s: --save does not write this format; end the name in .npy, or in .bin for "
                     "raw bytes",
                     path);
    return !is_other;
}

bool array_save(const array *self, const char *path)
{
    if (!cli_has_ending(path, "npy"))
        return cli_save(path, (const char *)self->data, self->size);
    const element_type *type = array_type(self);
    g_autofree char *shape = array_shape_text(self);
    g_autofree char *dtype =
        self->is_complex ? g_strdup_printf("c%d", 2 * type->size) : g_strdup(type->numpy);
    char byte_order = type->size == 1 ? '|' : '<';
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\0\0", MAGIC_SIZE + 4);
    g_string_append_printf(file, "{'descr': '%c%s', 'fortran_order': %s, 'shape': %s, }",
                           byte_order, dtype, self->is_column_major ? "True" : "False", shape);
    g_string_append_printf(file, "%*s\n",
                           (int)(HEADER_ALIGNMENT - 1 - file->len % HEADER_ALIGNMENT), "");
    uint16_t length = GUINT16_TO_LE(file->len - MAGIC_SIZE - 4);
    memcpy(file->str + MAGIC_SIZE + 2, &length, sizeof length);
    g_string_append_len(file, (const char *)self->data, (gssize)self->size);
    return cli_save(path, file->str, file->len);
}
