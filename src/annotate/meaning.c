#include "annotate/meaning.h"

annotate_meaning *meaning_new(arena *memory, const char *text)
{
    return arena_copy(memory, &(annotate_meaning){text}, sizeof(annotate_meaning));
}

const annotate_meaning *meaning_half(arena *memory, const annotate_meaning *whole, bool is_high)
{
    if (whole->area)
        return area_read(whole->area, whole->offset + 4 * is_high, 4, memory);
    bool is_zero = g_str_equal(whole->text, "0");
    annotate_meaning *half = meaning_new(
        memory,
        is_zero ? "0" : arena_printf(memory, "%s(%s)", is_high ? "high" : "low", whole->text));
    half->whole = whole;
    half->is_high = is_high;
    return half;
}

const annotate_meaning *meaning_pair(arena *memory, const annotate_meaning *low,
                                     const annotate_meaning *high)
{
    if (!low || !high)
        return NULL;
    if (low->whole && low->whole == high->whole && !low->is_high && high->is_high)
        return low->whole;
    if (low->area && low->area == high->area && low->offset + 4 == high->offset)
        return area_read(low->area, low->offset, 8, memory);
    return g_str_equal(high->text, "0")
               ? meaning_new(memory, arena_printf(memory, "u64(%s)", low->text))
               : NULL;
}

annotate_area area_open(const char *name)
{
    return (annotate_area){name, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

void area_close(annotate_area *self)
{
    g_hash_table_destroy(self->fields);
}

void area_add(annotate_area *self, uint32_t offset, uint32_t size, const char *name)
{
    uint64_t key = (uint64_t)size << 32 | offset;
    g_hash_table_insert(self->fields, g_memdup2(&key, sizeof key), (void *)name);
}

const char *area_field(const annotate_area *self, uint32_t offset, uint32_t size)
{
    uint64_t key = (uint64_t)size << 32 | offset;
    return g_hash_table_lookup(self->fields, &key);
}

const annotate_meaning *area_read(const annotate_area *self, uint32_t offset, uint32_t size,
                                  arena *memory)
{
    annotate_meaning *made = meaning_new(memory, area_field(self, offset, size));
    made->area = size < 4 ? NULL : self;
    made->offset = offset;
    if (size == 4) {
        const char *starting = area_field(self, offset, 8),
                   *ending = area_field(self, offset - 4, 8),
                   *upper = area_field(self, offset + 2, 2);
        made->low = area_field(self, offset, 2);
        made->low_mask = "0xffff";
        if (starting || ending)
            made->text = arena_printf(memory, "%s(%s)", starting ? "low" : "high",
                                      starting ? starting : ending);
        else if (made->low && upper)
            made->text = arena_printf(memory, "%s | %s << 16", made->low, upper);
    }
    if (!made->text)
        made->text = arena_printf(memory, "%s[byte %u]", self->name, offset);
    return made;
}
