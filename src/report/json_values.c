#include "report/json.h"

#include <glib.h>
#include <math.h>

static void require(bool is_done)
{
    if (!is_done)
        g_error("failed to allocate a JSON value");
}

json_t *report_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_t *made = valid ? json_string(valid) : json_null();
    require(made);
    return made;
}

json_t *report_json_rounded(double number)
{
    return fabs(number) < 0x1p63 ? report_json_pack("I", (json_int_t)llround(number)) : json_null();
}

json_t *report_json_pack(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *made = json_vpack_ex(NULL, 0, format, values);
    va_end(values);
    require(made);
    return made;
}

void report_json_set(json_t *object, const char *key, json_t *value)
{
    require(json_object_set_new(object, key, value) == 0);
}

void report_json_merge(json_t *object, json_t *more)
{
    require(json_object_update_new(object, more) == 0);
}

void report_json_append(json_t *array, json_t *value)
{
    require(json_array_append_new(array, value) == 0);
}

static int collect(const char *text, size_t size, void *out)
{
    g_string_append_len(out, text, (gssize)size);
    return 0;
}

char *report_json_dump(json_t *value, size_t flags)
{
    GString *out = g_string_new(NULL);
    require(json_dump_callback(value, collect, out, flags) == 0);
    json_decref(value);
    return g_string_free(out, FALSE);
}

void report_json_write(json_t *value, ifl_writer writer)
{
    g_autofree char *text = report_json_dump(value, JSON_ENSURE_ASCII);
    writer.write(writer.context, text, strlen(text));
    writer.write(writer.context, "\n", 1);
}
