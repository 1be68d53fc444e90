#include "isa/nvidia/ptx/run/cuda.h"

#include "base/error.h"
#include "runtime/variables.h"

#include <dlfcn.h>

/* The part of the driver's interface that we use. Its numbers and layouts are fixed by NVIDIA's
 * ABI. */
enum {
    ERROR_LOG = 5,
    ERROR_LOG_SIZE = 6,
    MOST_DYNAMIC_SHARED = 8,
    COOPERATIVE = 2,
    CLUSTER_DIMENSION = 4
};
enum { ALLOWS_LARGE_CLUSTERS = 14, MOST_PORTABLE_CLUSTER = 8 };
enum { L2_PROMOTION = 2, LOG_SIZE = 4096 };

typedef struct {
    uint64_t id;
    uint32_t value[16];
} launch_attribute;

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    launch_attribute *attributes;
    uint32_t attribute_count;
} launch_config;

#define FUNCTIONS(F)                                                                               \
    F(cuGetErrorString, int, const char **)                                                        \
    F(cuInit, unsigned)                                                                            \
    F(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    F(cuDevicePrimaryCtxRelease_v2, int)                                                           \
    F(cuCtxSetCurrent, void *)                                                                     \
    F(cuCtxSynchronize, void)                                                                      \
    F(cuModuleLoadDataEx, void **, const void *, unsigned, int *, void **)                         \
    F(cuModuleUnload, void *)                                                                      \
    F(cuModuleGetFunction, void **, void *, const char *)                                          \
    F(cuFuncSetAttribute, void *, int, int)                                                        \
    F(cuMemAlloc_v2, uint64_t *, size_t)                                                           \
    F(cuMemFree_v2, uint64_t)                                                                      \
    F(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                             \
    F(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                   \
    F(cuLaunchKernelEx, const launch_config *, void *, void **, void **)                           \
    F(cuTensorMapEncodeTiled, void *, int, uint32_t, uint64_t, const uint64_t *, const uint64_t *, \
      const uint32_t *, const uint32_t *, int, int, int, int)

typedef struct {
#define MEMBER(name, ...) int (*name)(__VA_ARGS__);
    FUNCTIONS(MEMBER)
    void *library;
    GError **error;
    kernel_launch *launch;
    uint64_t *buffers;   /* on the GPU, for each of the launch's own regions */
    uint64_t *variables; /* likewise for each of its variables */
} driver;

static bool succeeds(driver *self, int status, const char *doing)
{
    const char *text = NULL;
    if (status)
        self->cuGetErrorString(status, &text);
    return !status ||
           fail(self->error, "CUDA could not %s: %s", doing, text ? text : "unknown error");
}

static bool load_driver(driver *self)
{
    self->library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!self->library)
        return fail(self->error,
                    "--device cuda needs NVIDIA's driver, and there is no libcuda.so.1 here");
#define LOAD(name, ...)                                                                            \
    if (!(self->name = dlsym(self->library, #name)))                                               \
        return fail(self->error, "NVIDIA's driver is too old: it lacks " #name);
    FUNCTIONS(LOAD)
    return succeeds(self, self->cuInit(0), "find a GPU and its driver");
}

static bool encode_map(driver *self, const launch_pointer *pointer, uint64_t address)
{
    /* The driver numbers three of the types otherwise. */
    static const int types[] = {
        0, 1, 2, 3, 4, 5, 6, 7, [IFL_F32_FTZ] = 10, [IFL_F64] = 8, [IFL_BF16] = 9, 11, 12};
    const ifl_tensor_map *map = pointer->map;
    _Alignas(VALUE_MAP_BYTES) uint8_t encoded[VALUE_MAP_BYTES];
    uint64_t sizes[5], strides[4];
    uint32_t steps[5];
    for (size_t axis = 0; axis < 5; axis++) {
        sizes[axis] = map->sizes[axis];
        steps[axis] = MAX(map->steps[axis], 1);
    }
    /* The emulator's own form starts with the address, and then has the strides filled in. */
    memcpy(strides, pointer->at + sizeof(uint64_t), sizeof strides);
    int status = self->cuTensorMapEncodeTiled(
        encoded, types[map->element], map->rank, address, sizes, strides, map->box, steps, 0,
        map->swizzle == 128 ? 3 : (int)map->swizzle / 32, L2_PROMOTION, map->fills_with_nan);
    memcpy(pointer->at, encoded, sizeof encoded);
    return succeeds(self, status, "make a tensor map");
}

#define EACH_BUFFER(number, launch)                                                                \
    for (size_t number = 0; number < (launch)->own_regions.count; number++)

static bool write_pointer(driver *self, const launch_pointer *pointer)
{
    EACH_BUFFER (i, self->launch) {
        if (self->launch->own_regions.items[i] != pointer->region)
            continue;
        uint64_t address = self->buffers[i] + (pointer->address - pointer->region->base);
        if (pointer->map)
            return encode_map(self, pointer, address);
        memcpy(pointer->at, &address, sizeof address);
        return true;
    }
    return fail(self->error, "%s is in the emulator's memory, which a GPU cannot reach",
                pointer->name);
}

static bool send_buffers(driver *self)
{
    const kernel_launch *launch = self->launch;
    run_region *const *regions = launch->own_regions.items;
    EACH_BUFFER (i, launch)
        if (!succeeds(self, self->cuMemAlloc_v2(&self->buffers[i], MAX(regions[i]->size, 1)),
                      "allocate a buffer"))
            return false;
    for (size_t i = 0; i < launch->pointers.count; i++)
        if (!write_pointer(self, &launch->pointers.items[i]))
            return false;
    EACH_BUFFER (i, launch)
        if (!succeeds(self,
                      self->cuMemcpyHtoD_v2(self->buffers[i], regions[i]->bytes, regions[i]->size),
                      "fill a buffer"))
            return false;
    return true;
}

/* After send_buffers, which writes the pointers among the values. */
static bool send_variables(driver *self, void *module)
{
    int (*get_global)(uint64_t *, size_t *, void *, const char *) =
        dlsym(self->library, "cuModuleGetGlobal_v2");
    for (size_t i = 0; i < self->launch->variables.count; i++) {
        const launch_variable *next = &self->launch->variables.items[i];
        const char *symbol = next->variable->symbol;
        if (!get_global)
            return fail(self->error, "NVIDIA's driver is too old: it lacks cuModuleGetGlobal_v2");
        size_t size = 0;
        g_autofree char *finding = g_strconcat("find the variable ", symbol, NULL);
        if (!succeeds(self, get_global(&self->variables[i], &size, module, symbol), finding))
            return false;
        if (size < next->size)
            return fail(self->error, "the variable %s has only %zu bytes on the GPU", symbol, size);
        if (next->is_set &&
            !succeeds(self, self->cuMemcpyHtoD_v2(self->variables[i], next->bytes, next->size),
                      "set a variable"))
            return false;
    }
    return true;
}

static bool fetch_variables(driver *self)
{
    for (size_t i = 0; i < self->launch->variables.count; i++) {
        const launch_variable *next = &self->launch->variables.items[i];
        g_autofree uint8_t *bytes = g_try_malloc(next->size);
        if (!bytes)
            return fail_with(self->error, IFL_STATUS_NO_MEMORY,
                             "there is not enough memory to read %s", next->variable->symbol);
        if (!succeeds(self, self->cuMemcpyDtoH_v2(bytes, self->variables[i], next->size),
                      "read a variable"))
            return false;
        variables_take(next, bytes);
    }
    return true;
}

static bool find_function(driver *self, void *module, void **function)
{
    const kernel_launch *launch = self->launch;
    const char *symbol = launch->kernel->variant.entry->symbol;
    return succeeds(self, self->cuModuleGetFunction(function, module, symbol), "find the kernel") &&
           succeeds(self,
                    self->cuFuncSetAttribute(*function, MOST_DYNAMIC_SHARED,
                                             (int)launch->dynamic_shared_bytes),
                    "give the kernel its shared memory") &&
           (launch->run.extra_blocks < MOST_PORTABLE_CLUSTER ||
            succeeds(self, self->cuFuncSetAttribute(*function, ALLOWS_LARGE_CLUSTERS, 1),
                     "allow so large a cluster"));
}

static bool launch_and_wait(driver *self, void *function, const uint32_t cluster[3])
{
    kernel_launch *launch = self->launch;
    launch_attribute attributes[2];
    launch_config config = {.shared_bytes = launch->dynamic_shared_bytes, .attributes = attributes};
    for (size_t axis = 0; axis < 3; axis++) {
        config.grid[axis] = launch->run.grid[axis] * cluster[axis];
        config.block[axis] = launch->run.block[axis];
    }
    if (launch->run.extra_blocks)
        attributes[config.attribute_count++] = (launch_attribute){
            .id = CLUSTER_DIMENSION, .value = {cluster[0], cluster[1], cluster[2]}};
    if (launch->run.is_cooperative)
        attributes[config.attribute_count++] = (launch_attribute){.id = COOPERATIVE, .value = {1}};

    /* One by one, since the GPU aligns them from a base of its own. */
    const run_signature *signature = &launch->kernel->signature;
    void **arguments = ARENA_ARRAY(&launch->run.memory, void *, signature->count + 1);
    for (size_t i = 0; i < signature->count; i++)
        arguments[i] = launch->arguments.bytes + signature->arguments[i].offset;
    return succeeds(self, self->cuLaunchKernelEx(&config, function, arguments, NULL),
                    "launch the kernel") &&
           succeeds(self, self->cuCtxSynchronize(), "run the kernel to its end");
}

static bool run_in_module(driver *self, void *module, const uint32_t cluster[3])
{
    void *function = NULL;
    bool is_well = find_function(self, module, &function) && send_buffers(self) &&
                   send_variables(self, module) && launch_and_wait(self, function, cluster) &&
                   fetch_variables(self);
    EACH_BUFFER (i, self->launch) {
        const run_region *region = self->launch->own_regions.items[i];
        is_well =
            is_well &&
            succeeds(self, self->cuMemcpyDtoH_v2(region->bytes, self->buffers[i], region->size),
                     "read a buffer");
        self->cuMemFree_v2(self->buffers[i]);
    }
    return is_well;
}

bool ptx_run_on_cuda(kernel_launch *launch, const char *ptx, const uint32_t cluster[3],
                     GError **error)
{
    g_autofree uint64_t *buffers = g_new0(uint64_t, launch->own_regions.count + 1);
    g_autofree uint64_t *variables = g_new0(uint64_t, launch->variables.count + 1);
    driver self = {.error = error, .launch = launch, .buffers = buffers, .variables = variables};
    char log[LOG_SIZE] = "";
    void *context = NULL, *module = NULL;
    if (!load_driver(&self) ||
        !succeeds(&self, self.cuDevicePrimaryCtxRetain(&context, 0), "open the GPU"))
        return false;
    self.cuCtxSetCurrent(context);
    int status = self.cuModuleLoadDataEx(&module, ptx, 2, (int[]){ERROR_LOG, ERROR_LOG_SIZE},
                                         (void *[]){log, (void *)(LOG_SIZE - 1)});
    bool is_well =
        status && *log
            ? fail(error, "the driver refuses the PTX: %.*s", (int)strcspn(log, "\n"), log)
            : succeeds(&self, status, "load the PTX") && run_in_module(&self, module, cluster);
    if (module)
        self.cuModuleUnload(module);
    self.cuDevicePrimaryCtxRelease_v2(0);
    return is_well;
}
