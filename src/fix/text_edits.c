#include "fix/text_edits.h"

#include <string.h>

typedef struct {
    uint32_t from, to;
} shift;

static int compare_offsets(const void *left, const void *right, void *unused)
{
    (void)unused;
    const text_edit *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

bool text_edits_admit(const text_edits *self, text_edit wanted)
{
    if (!self->by_offset)
        return true;
    GTreeNode *next = g_tree_lower_bound(self->by_offset, &wanted);
    GTreeNode *previous = next ? g_tree_node_previous(next) : g_tree_node_last(self->by_offset);
    const text_edit *after = next ? g_tree_node_key(next) : NULL;
    const text_edit *before = previous ? g_tree_node_key(previous) : NULL;
    if (after && after->offset == wanted.offset)
        return after->length == wanted.length && strcmp(after->text, wanted.text) == 0;
    return (!after || wanted.offset + wanted.length <= after->offset) &&
           (!before || before->offset + before->length <= wanted.offset);
}

void text_edits_add(text_edits *self, text_edit wanted)
{
    if (!self->by_offset)
        self->by_offset = g_tree_new_full(compare_offsets, NULL, g_free, NULL);
    g_tree_insert(self->by_offset, g_memdup2(&wanted, sizeof wanted), NULL);
}

GString *text_edits_apply(text_edits *self, const char *text, size_t size, size_t start)
{
    GString *out = g_string_sized_new(size + 1);
    size_t done = 0;
    self->shifts = g_array_new(FALSE, FALSE, sizeof(shift));
    for (GTreeNode *node = self->by_offset ? g_tree_node_first(self->by_offset) : NULL; node;
         node = g_tree_node_next(node)) {
        const text_edit *next = g_tree_node_key(node);
        g_string_append_len(out, text + done, (gssize)(start + next->offset - done));
        g_string_append(out, next->text);
        done = start + next->offset + next->length;
        shift made = {.from = (uint32_t)(done - start), .to = (uint32_t)(out->len - start)};
        g_array_append_val(self->shifts, made);
    }
    return g_string_append_len(out, text + done, (gssize)(size - done));
}

uint32_t text_edits_moved(const text_edits *self, uint32_t offset)
{
    guint low = 0, high = self->shifts ? self->shifts->len : 0;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(self->shifts, shift, middle).from <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const shift *last = low ? &g_array_index(self->shifts, shift, low - 1) : &(shift){0};
    return offset - last->from + last->to;
}

void text_edits_clear(text_edits *self)
{
    g_clear_pointer(&self->by_offset, g_tree_destroy);
    g_clear_pointer(&self->shifts, g_array_unref);
}
