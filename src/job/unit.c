#include "job/unit.h"

#include "base/error.h"
#include "base/guest.h"
#include "job/job.h"

void *code_unit_new(const code_unit_type *type, const char *path, findings_order order,
                    const kernel_source *compiled_from)
{
    code_unit *self = g_malloc0(type->size);
    self->frontend = type->frontend;
    self->path = arena_string(&self->memory, path);
    self->order = order;
    self->type = type;
    g_atomic_ref_count_init(&self->references);

    if (compiled_from) {
        kernel_source copy = {.path = arena_string(&self->memory, compiled_from->path),
                              .text = arena_string(&self->memory, compiled_from->text),
                              .is_on_disk = compiled_from->is_on_disk};
        self->compiled_from = arena_copy(&self->memory, &copy, sizeof copy);
    }
    return self;
}

void code_unit_defer(code_unit *self, job *owner)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&owner->lock);
    owner->deferred = owner->deferred ? owner->deferred : g_ptr_array_new();
    g_ptr_array_add(owner->deferred, code_unit_ref(self));
}

static int compare_orders(const void *left, const void *right)
{
    findings_order a = (*(code_unit *const *)left)->order, b = (*(code_unit *const *)right)->order;
    return findings_compare_orders(a, b);
}

typedef struct {
    job *job;
    code_unit **units;
    GArray *starts; /* of each file's units, and then the end */
} deferred_files;

static void visit_file(void *context, size_t index)
{
    const deferred_files *self = context;
    const guint *start = &g_array_index(self->starts, guint, index);
    code_unit **units = self->units + *start;
    (*units)->type->visit_together(self->job, units, start[1] - start[0]);
}

void code_units_visit_deferred(job *owner)
{
    g_autoptr(GPtrArray) all = g_steal_pointer(&owner->deferred);
    if (!all)
        return;
    /* The sort is stable, and the units of one part have come from one thread. */
    g_ptr_array_sort(all, compare_orders);
    code_unit **units = (code_unit **)all->pdata;

    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < all->len; i++)
        if (!i || units[i]->order.file != units[i - 1]->order.file ||
            units[i]->type != units[i - 1]->type)
            g_array_append_val(starts, i);
    g_array_append_val(starts, all->len);
    deferred_files files = {.job = owner, .units = units, .starts = starts};
    parallel_for(&owner->threads, starts->len - 1, visit_file, &files);
}

code_unit *code_unit_ref(code_unit *self)
{
    g_atomic_ref_count_inc(&self->references);
    return self;
}

void code_unit_unref(code_unit *self)
{
    if (!g_atomic_ref_count_dec(&self->references))
        return;
    if (self->type->clear)
        self->type->clear(self);
    arena_free(&self->memory);
    g_free(self->held_bytes);
    g_free(self);
}

const uint8_t *code_unit_hold(code_unit *self, const job *owner, const uint8_t *bytes, size_t size,
                              GError **error)
{
    if (!owner->needs.keeps_units)
        return bytes;
    self->held_bytes = guest_allocate(size + 1, error);
    return self->held_bytes ? memcpy(self->held_bytes, bytes, size) : NULL;
}

shared_text *shared_text_new(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autoptr(shared_text) self = g_atomic_rc_box_new0(shared_text);
    self->file = text_split(&self->memory, path, bytes, size, error);
    return self->file ? g_steal_pointer(&self) : NULL;
}

shared_text *shared_text_ref(shared_text *self)
{
    return self ? g_atomic_rc_box_acquire(self) : NULL;
}

static void clear_text(void *data)
{
    arena_free(&((shared_text *)data)->memory);
}

void shared_text_unref(shared_text *self)
{
    if (self)
        g_atomic_rc_box_release_full(self, clear_text);
}
