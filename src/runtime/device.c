#include "runtime/device.h"

#include "base/cancellation.h"
#include "base/error.h"
#include "emu/memory/variables.h"
#include "runtime/variables.h"

#include <inttypes.h>

typedef struct {
    executable_instance instance;
    ifl_module *module; /* a reference, which keeps the executable */
} loaded_executable;

static void unload(void *data)
{
    loaded_executable *self = data;
    executable_instance *instance = &self->instance;
    module_remove_instance(self->module, instance);
    g_clear_pointer(&instance->symbols, g_hash_table_unref);
    g_clear_pointer(&instance->cxx_names, g_hash_table_unref);
    for (size_t i = 0; i < instance->regions.count; i++)
        run_space_release(instance->space, instance->regions.items[i]);
    arena_free(&instance->memory);
    module_unref(self->module);
    g_free(self);
}

ifl_device *device_new(unsigned threads)
{
    ifl_device *self = g_new0(ifl_device, 1);
    g_mutex_init(&self->mutex);
    g_cond_init(&self->is_free);
    self->space = run_space_new();
    self->pool = thread_pool_new(threads);
    self->instances = g_hash_table_new_full(NULL, NULL, NULL, unload);
    return self;
}

void device_free(ifl_device *self)
{
    g_hash_table_unref(self->instances);
    thread_pool_free(self->pool);
    run_space_free(self->space);
    g_cond_clear(&self->is_free);
    g_mutex_clear(&self->mutex);
    g_free(self);
}

taken_device *device_take(ifl_device *self, const ifl_cancellation *cancellation)
{
    /* A signal handler may cancel, and cannot wake anyone. */
    const int64_t poll_interval = 10 * G_TIME_SPAN_MILLISECOND;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    self->waiting++;
    while (self->is_taken && !is_cancelled(cancellation)) {
        if (cancellation)
            g_cond_wait_until(&self->is_free, &self->mutex, g_get_monotonic_time() + poll_interval);
        else
            g_cond_wait(&self->is_free, &self->mutex);
    }
    self->waiting--;

    if (self->is_taken)
        return NULL;
    self->is_taken = true;
    return self;
}

void device_give_back(taken_device *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    self->is_taken = false;
    if (self->waiting)
        g_cond_signal(&self->is_free);
}

run_region *instance_allocate(executable_instance *self, run_region pattern, bool is_image,
                              GError **error)
{
    run_region *region =
        is_image ? run_space_add_image(self->space, pattern) : run_space_add(self->space, pattern);
    if (!region) {
        (void)fail_with(error, IFL_STATUS_NO_MEMORY,
                        "there is not enough memory for the %" PRIu64 " bytes of %s", pattern.size,
                        pattern.name);
        return NULL;
    }
    *LIST_ADD(&self->memory, self->regions) = region;
    if (is_image)
        self->image = region;
    return region;
}

const executable_instance *device_instance(ifl_device *self, const ifl_module *module,
                                           const executable *code, GError **error)
{
    loaded_executable *loaded = g_hash_table_lookup(self->instances, code);
    if (loaded)
        return &loaded->instance;

    loaded = g_new(loaded_executable, 1);
    *loaded = (loaded_executable){.instance = {.space = self->space}, .module = module_ref(module)};
    if (!code->ops->instantiate(code, &loaded->instance, error)) {
        unload(loaded);
        return NULL;
    }
    module_add_instance(loaded->module, code, &loaded->instance);
    g_hash_table_insert(self->instances, (void *)code, loaded);
    return &loaded->instance;
}

void device_unload(ifl_device *self, const ifl_module *module)
{
    const GPtrArray *executables = module_executables(module);
    for (guint i = 0; i < executables->len; i++)
        g_hash_table_remove(self->instances, executables->pdata[i]);
}

bool device_find_variable(ifl_device *self, const ifl_module *module, const char *name,
                          device_range *found, GError **error)
{
    const GPtrArray *executables = module_executables(module);
    g_autoptr(GError) ambiguity = NULL;
    const code_unit *first = NULL; /* that has the variable; within its file, the first wins */
    for (guint i = 0; i < executables->len; i++) {
        const executable *code = executables->pdata[i];
        if (first && first->order.file == code->unit->order.file)
            continue;
        bool was_loaded = g_hash_table_contains(self->instances, code);
        const executable_instance *instance = device_instance(self, module, code, error);
        if (!instance)
            return false;

        g_autoptr(GError) reason = NULL;
        const executable_variable *variable = variables_find(instance, name, &reason);
        if (variable && first)
            return fail(error, "%s and %s both have a variable %s", first->path, code->unit->path,
                        name);
        if (variable) {
            *found = (device_range){.address = variable->address, .size = variable->size};
            first = code->unit;
            continue;
        }
        if (!ambiguity && status_of(reason) != IFL_STATUS_NOT_FOUND)
            ambiguity = g_steal_pointer(&reason);
        if (!was_loaded)
            g_hash_table_remove(self->instances, code);
    }

    if (first)
        return true;
    if (ambiguity)
        return fail(error, "%s", ambiguity->message);
    return fail_with(error, IFL_STATUS_NOT_FOUND, "no variable is named %s", name);
}

uint8_t *device_bytes(const ifl_device *self, device_range range)
{
    const run_region *region = run_space_find(self->space, range.address);
    uint64_t offset = region ? range.address - region->base : 0;
    bool is_inside =
        region && offset >= region->first_valid && range_fits(offset, range.size, region->size);
    if (is_inside && region->variable_count)
        is_inside = run_variable_holding(region, offset, range.size);
    return is_inside ? region->bytes + offset : NULL;
}
