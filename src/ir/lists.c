#include "ir/lists.h"

#include <glib.h>

static ir_list *take(ir_lists *self, unsigned size_class)
{
    size_t bytes = self->item_size << size_class;
    ir_list *list = self->spare[size_class];
    self->held += bytes;
    self->most_room = MAX(self->most_room, (size_t)1 << size_class);
    if (list) {
        self->spare[size_class] = list->next_spare;
        return list;
    }
    list = ARENA_ARRAY(&self->memory, ir_list, 1);
    *list = (ir_list){.items = arena_take(&self->memory, bytes), .size_class = size_class};
    return list;
}

ir_list *ir_list_new(ir_lists *self, const void *items, size_t count)
{
    unsigned size_class = 0;
    while ((size_t)1 << size_class < count)
        size_class++;
    ir_list *list = take(self, size_class);
    list->count = count;
    if (count)
        memcpy(list->items, items, count * self->item_size);
    return list;
}

void *ir_list_add(ir_lists *self, ir_list *list)
{
    if (list->count == (size_t)1 << list->size_class) {
        /* The list keeps its address, so it changes places with a larger one. */
        ir_list *other = take(self, list->size_class + 1), larger = *other;
        memcpy(larger.items, list->items, list->count * self->item_size);
        larger.count = list->count;
        *other = *list;
        *list = larger;
        ir_list_release(self, other);
    }
    return (char *)list->items + list->count++ * self->item_size;
}

void ir_list_release(ir_lists *self, ir_list *list)
{
    self->held -= self->item_size << list->size_class;
    list->next_spare = self->spare[list->size_class];
    self->spare[list->size_class] = list;
}
