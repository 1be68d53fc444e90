/* An emulated GPU: its memory, the modules whose variables are in it, and its threads. */
#pragma once

#include "runtime/module.h"

struct ifl_device {
    /* A launch or a copy takes the whole device. The mutex is only for handing it over. */
    GMutex mutex;
    GCond is_free;
    bool is_taken;
    unsigned waiting;

    run_address_space *space;
    thread_pool *pool;
    GHashTable *instances; /* by executable */
    /* A test may set this, to add observers to each launch before it runs. */
    void (*attend)(run_launch *launch, const executable_kernel *kernel);
};

/* Each operation is over when its call returns, so a stream has no queue to keep. */
struct ifl_stream {
    ifl_device *device;
};

ifl_device *device_new(unsigned threads);
void device_free(ifl_device *self);

/* Waits for its turn. Gives NULL if it is cancelled first; cancellation may be NULL. */
typedef ifl_device taken_device;
taken_device *device_take(ifl_device *self, const ifl_cancellation *cancellation);
void device_give_back(taken_device *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(taken_device, device_give_back)

/* The rest are called by whoever has taken the device. */

/* Loads the executable's variables when they are first needed. */
const executable_instance *device_instance(ifl_device *self, const ifl_module *module,
                                           const executable *code, GError **error);
void device_unload(ifl_device *self, const ifl_module *module);

bool device_find_variable(ifl_device *self, const ifl_module *module, const char *name,
                          device_range *found, GError **error);

/* The host's view of a range, or NULL unless it lies within one allocation or variable. */
uint8_t *device_bytes(const ifl_device *self, device_range range);
