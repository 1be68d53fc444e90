#include "annotate/meaning.h"

annotate_meaning *meaning_new(arena *memory, const char *text)
{
    return arena_copy(memory, &(annotate_meaning){.text = text}, sizeof(annotate_meaning));
}

annotate_meaning *meaning_number(arena *memory, int64_t value)
{
    return meaning_new(memory, arena_printf(memory, "%" G_GINT64_FORMAT, value));
}

/* Longer numbers are only text, so that no arithmetic on one overflows. */
bool meaning_is_number(const annotate_meaning *self, int64_t *value)
{
    char *end = NULL;
    *value = g_ascii_strtoll(self->text, &end, 0);
    return end != self->text && !*end && *value >= INT32_MIN && *value <= UINT32_MAX;
}

annotate_meaning *meaning_high(arena *memory, const annotate_meaning *wide, const char *partner)
{
    annotate_meaning *half = meaning_new(memory, arena_printf(memory, "high(%s)", wide->text));
    half->wide = wide;
    half->partner = partner;
    return half;
}

const annotate_meaning *meaning_half(arena *memory, const annotate_meaning *wide, bool is_high)
{
    int64_t value;
    if (wide->area)
        return area_read(wide->area, wide->offset + 4 * is_high, 4, memory);
    if (meaning_is_number(wide, &value))
        return is_high ? meaning_number(memory, -(value < 0)) : wide;
    if (is_high)
        return meaning_high(memory, wide, meaning_half(memory, wide, false)->text);
    if (wide->low_word)
        return wide->low_word;
    annotate_meaning *half = meaning_new(memory, arena_printf(memory, "low(%s)", wide->text));
    half->wide = wide;
    return half;
}

const annotate_meaning *meaning_widened(arena *memory, const annotate_meaning *word, bool is_signed)
{
    int64_t value;
    if (meaning_is_number(word, &value))
        return meaning_number(memory, is_signed ? (int32_t)value : (int64_t)(uint32_t)value);
    annotate_meaning *wide =
        meaning_new(memory, arena_printf(memory, "%c64(%s)", is_signed ? 'i' : 'u', word->text));
    wide->low_word = word;
    return wide;
}

const annotate_meaning *meaning_pair(arena *memory, const annotate_meaning *low,
                                     const annotate_meaning *high)
{
    int64_t below = 0, above = 0;
    if (!low || !high)
        return NULL;
    if (!g_strcmp0(high->partner, low->text))
        return high->wide;
    if (low->area && low->area == high->area && low->offset + 4 == high->offset)
        return area_read(low->area, low->offset, 8, memory);
    bool is_number = meaning_is_number(low, &below);
    if (meaning_is_number(high, &above))
        return !above || (is_number && (int32_t)below < 0 && (int32_t)above == -1)
                   ? meaning_widened(memory, low, above != 0)
                   : NULL;
    if (!is_number || below)
        return NULL;
    annotate_meaning *raised =
        meaning_new(memory, arena_printf(memory, "u64(%s) << 32", high->text));
    raised->high_word = high;
    return raised;
}

annotate_area area_open(const char *name)
{
    return (annotate_area){
        .name = name, .fields = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
}

void area_close(annotate_area *self)
{
    g_hash_table_destroy(self->fields);
}

annotate_meaning *area_add(annotate_area *self, uint32_t offset, uint32_t size, const char *name)
{
    uint64_t key = (uint64_t)size << 32 | offset;
    annotate_meaning *field = g_memdup2(&(annotate_meaning){.text = name}, sizeof *field);
    g_hash_table_insert(self->fields, g_memdup2(&key, sizeof key), field);
    return field;
}

void area_add_axes(annotate_area *self, uint32_t offset, uint32_t size, const char *name,
                   arena *memory)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        area_add(self, offset + size * axis, size,
                 arena_printf(memory, "%s.%c", name, "xyz"[axis]));
}

const annotate_meaning *area_field(const annotate_area *self, uint32_t offset, uint32_t size)
{
    uint64_t key = (uint64_t)size << 32 | offset;
    return g_hash_table_lookup(self->fields, &key);
}

static const char *name_at(const annotate_area *self, uint32_t offset, uint32_t size)
{
    const annotate_meaning *field = area_field(self, offset, size);
    return field ? field->text : NULL;
}

const annotate_meaning *area_read(const annotate_area *self, uint32_t offset, uint32_t size,
                                  arena *memory)
{
    annotate_meaning *made = meaning_new(memory, name_at(self, offset, size));
    made->area = size < 4 ? NULL : self;
    made->offset = offset;
    made->is_wide_field = size == 8;
    if (size == 4) {
        const char *starting = name_at(self, offset, 8), *ending = name_at(self, offset - 4, 8),
                   *upper = name_at(self, offset + 2, 2);
        made->low = name_at(self, offset, 2);
        made->low_mask = "0xffff";
        made->wide = starting ? area_read(self, offset, 8, memory) : NULL;
        if (starting)
            made->text = arena_printf(memory, "low(%s)", starting);
        else if (ending)
            made->text = arena_printf(memory, "high(%s)", ending);
        else if (made->low && upper)
            made->text = arena_printf(memory, "%s | %s << 16", made->low, upper);
    }
    if (!made->text)
        made->text = arena_printf(memory, "%s[byte %u]", self->name, offset);
    return made;
}
