/* An emulated GPU: its memory, the modules whose variables are in it, and its threads. */
#pragma once

#include "runtime/module.h"

struct ifl_device {
    GMutex lock; /* held for the whole of a launch or a copy, so these take turns */
    run_address_space *space;
    thread_pool *pool;
    GHashTable *instances; /* by executable */
};

/* Each operation is over when its call returns, so a stream has no queue to keep. */
struct ifl_stream {
    ifl_device *device;
};

ifl_device *device_new(unsigned threads);
void device_free(ifl_device *self);

/* The rest are called with the lock held. */

/* Loads the executable's variables when they are first needed. */
const executable_instance *device_instance(ifl_device *self, const ifl_module *module,
                                           const executable *code, GError **error);
void device_unload(ifl_device *self, const ifl_module *module);

bool device_find_variable(ifl_device *self, const ifl_module *module, const char *name,
                          device_range *found, GError **error);

/* The host's view of a range, or NULL unless it lies within one allocation. */
uint8_t *device_bytes(const ifl_device *self, device_range range);
