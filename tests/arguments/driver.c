/*
 * Stands in for libcuda.so.1, with two kernels of memory.hip written for the host. Its addresses
 * have a tag, so it aborts on a pointer that it has not given out.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NOT_FOUND = 500, TAG = 0x5a, TAG_SHIFT = 56 };

static float scale, table[4] = {1, 1, 1, 1};
static int counter = -5;
static uint64_t target;

static uint64_t on_gpu(void *pointer)
{
    return (uint64_t)TAG << TAG_SHIFT | (uintptr_t)pointer;
}

static void *on_host(uint64_t address)
{
    if (address >> TAG_SHIFT != TAG)
        abort();
    return (void *)(uintptr_t)(address ^ on_gpu(NULL));
}

static void batched(void **arguments)
{
    uint64_t *in = on_host(*(uint64_t *)arguments[0]), *out = on_host(*(uint64_t *)arguments[1]);
    for (int b = 0; b < *(int *)arguments[2]; b++)
        for (int i = 0; i < *(int *)arguments[3]; i++)
            ((float *)on_host(out[b]))[i] = 2 * ((float *)on_host(in[b]))[i];
}

static void variables(void **arguments)
{
    float *out = on_host(*(uint64_t *)arguments[0]);
    int n = *(int *)arguments[1];
    for (int i = 0; i < 4; i++)
        out[i] = scale * table[i];
    counter += n + 2;
    if (target)
        ((float *)on_host(target))[n] = 7;
}

int cuModuleGetFunction(void (**function)(void **), void *module, const char *symbol)
{
    (void)module;
    *function = strstr(symbol, "batched") ? batched : variables;
    return 0;
}

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *symbol)
{
    (void)module;
#define VARIABLE(name)                                                                             \
    if (strcmp(symbol, #name) == 0) {                                                              \
        *address = on_gpu(&(name));                                                                \
        *size = sizeof(name);                                                                      \
        return 0;                                                                                  \
    }
    VARIABLE(scale)
    VARIABLE(table)
    VARIABLE(counter)
    VARIABLE(target)
    return NOT_FOUND;
}

int cuLaunchKernelEx(const void *config, void (*function)(void **), void **arguments, void **extra)
{
    (void)config;
    (void)extra;
    function(arguments);
    return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    *address = on_gpu(malloc(size));
    return 0;
}

int cuMemFree_v2(uint64_t address)
{
    free(address ? on_host(address) : NULL);
    return 0;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size)
{
    memcpy(on_host(to), from, size);
    return 0;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size)
{
    memcpy(to, on_host(from), size);
    return 0;
}

int cuGetErrorString(int status, const char **text)
{
    (void)status;
    *text = "named symbol not found";
    return 0;
}

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }
SUCCEEDS(cuInit)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuModuleLoadDataEx)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuTensorMapEncodeTiled)
