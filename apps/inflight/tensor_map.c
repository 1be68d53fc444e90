#include "cli.h"

#include "tensor_map.h"

enum { MOST_AXES = 5 };

static bool set_type(ifl_tensor_map *map, const char *name)
{
    static const char *const names[][2] = {[IFL_U8] = {"u8", "i8"},
                                           {"u16", "i16"},
                                           {"u32"},
                                           {"i32"},
                                           {"u64"},
                                           {"i64"},
                                           {"f16"},
                                           {"f32"},
                                           {"f32-ftz"},
                                           {"f64"},
                                           {"bf16"},
                                           {"tf32"},
                                           {"tf32-ftz"}};
    for (map->element = IFL_U8; map->element < G_N_ELEMENTS(names); map->element++)
        if (g_strcmp0(names[map->element][0], name) == 0 ||
            g_strcmp0(names[map->element][1], name) == 0)
            return true;
    return false;
}

/* Gives how many there are, or 0. */
static uint32_t read_numbers(const char *text, uint32_t numbers[MOST_AXES])
{
    g_auto(GStrv) parts = g_strsplit_set(text, "x,", -1);
    uint32_t count = g_strv_length(parts);
    guint64 number = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == MOST_AXES ||
            !g_ascii_string_to_unsigned(g_strstrip(parts[i]), 10, 0, UINT32_MAX, &number, NULL))
            return 0;
        numbers[i] = (uint32_t)number;
    }
    return count;
}

static bool apply(ifl_tensor_map *map, const char *key, const char *text)
{
    uint32_t numbers[MOST_AXES] = {0}, count = read_numbers(text, numbers);
    if (strcmp(key, "type") == 0)
        return set_type(map, text);
    if (strcmp(key, "fill") == 0)
        return (map->fills_with_nan = strcmp(text, "nan") == 0) || strcmp(text, "0") == 0;
    if (strcmp(key, "swizzle") == 0) {
        map->swizzle = *numbers;
        return count == 1;
    }
    if (strcmp(key, "strides") == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(map->strides); i++)
            map->strides[i] = numbers[i];
        return count;
    }

    uint32_t *field = NULL;
    if (strcmp(key, "dims") == 0)
        field = map->sizes;
    else if (strcmp(key, "box") == 0)
        field = map->box;
    else if (strcmp(key, "steps") == 0)
        field = map->steps;
    map->rank = field == map->sizes ? count : map->rank;
    return field && memcpy(field, numbers, sizeof numbers) && count;
}

bool tensor_map_parse(ifl_tensor_map *map, const char *settings, const array *buffer,
                      const char *label)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("\\s*(?:;|,(?=\\s*[a-z]))\\s*", settings, G_REGEX_RAW, 0);
    bool is_well = buffer && set_type(map, array_type(buffer)->name);
    for (char **part = parts; is_well && *part; part++) {
        g_auto(GStrv) sides = g_strsplit(g_strstrip(*part), "=", 2);
        is_well = !**part || (sides[1] && apply(map, g_strstrip(sides[0]), g_strstrip(sides[1])));
    }
    for (uint32_t axis = map->rank; is_well && axis && axis < MOST_AXES; axis++) {
        if (map->box[axis] || map->steps[axis] || map->strides[axis - 1]) {
            cli_complain("%s: box, steps or strides has more axes than dims; strides "
                         "starts with the second",
                         label);
            return false;
        }
    }
    if (!is_well || !map->rank || !map->box[0])
        cli_complain("%s: a tensor map is given as in tensormap{@a.npy; dims=512x256; "
                     "box=64x64}, with the innermost "
                     "dimension first; it may also have type, strides, steps, swizzle and fill",
                     label);
    return is_well && map->rank && map->box[0];
}
