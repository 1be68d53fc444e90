/* Devices, their memory and their streams. */
#include "runtime/device.h"
#include "base/guest.h"

#include "base/cancellation.h"
#include "base/error.h"

const char *ifl_status_text(ifl_status status)
{
    static const char *const texts[] = {
        [IFL_STATUS_OK] = "no error",
        [IFL_STATUS_INVALID] = "an input, an address or a size is not valid",
        [IFL_STATUS_NOT_FOUND] = "nothing has that name",
        [IFL_STATUS_UNSUPPORTED] = "the emulator cannot run this code",
        [IFL_STATUS_NO_MEMORY] = "there is not enough memory",
        [IFL_STATUS_CANCELLED] = "the work was cancelled",
    };
    return (size_t)status < G_N_ELEMENTS(texts) ? texts[status] : "an unknown status";
}

ifl_cancellation *ifl_cancellation_new(void)
{
    return g_new0(ifl_cancellation, 1);
}

void ifl_cancel(ifl_cancellation *cancellation)
{
    cancellation->is_requested = true;
}

void ifl_cancellation_free(ifl_cancellation *cancellation)
{
    g_free(cancellation);
}

ifl_device *ifl_device_new(unsigned threads)
{
    return device_new(threads);
}

void ifl_device_free(ifl_device *device)
{
    if (device)
        device_free(device);
}

static ifl_status add(ifl_device *device, void *data, uint64_t size, const char *name,
                      uint64_t *address)
{
    g_autoptr(taken_device) taken = device_take(device, NULL);
    run_region pattern = {
        .name = name ? name : "an allocation", .bytes = data, .size = size, .owner = RUN_OF_HOST};
    const run_region *region = run_space_add(device->space, pattern);
    *address = region ? region->base : 0;
    return region ? IFL_STATUS_OK : IFL_STATUS_NO_MEMORY;
}

ifl_status ifl_device_allocate(ifl_device *device, uint64_t size, const char *name,
                               uint64_t *address)
{
    return add(device, NULL, size, name, address);
}

ifl_status ifl_device_map(ifl_device *device, void *data, size_t size, const char *name,
                          uint64_t *address)
{
    *address = 0;
    return data ? add(device, data, size, name, address) : IFL_STATUS_INVALID;
}

ifl_status ifl_device_release(ifl_device *device, uint64_t address)
{
    g_autoptr(taken_device) taken = device_take(device, NULL);
    run_region *region = run_space_find(device->space, address);
    if (!region || region->base != address || region->owner != RUN_OF_HOST)
        return IFL_STATUS_INVALID;
    run_space_release(device->space, region);
    return IFL_STATUS_OK;
}

ifl_status ifl_device_find_symbol(ifl_device *device, const ifl_module *module, const char *name,
                                  uint64_t *address, uint64_t *size)
{
    GUEST_CALL(NULL);
    g_autoptr(taken_device) taken = device_take(device, NULL);
    g_autoptr(GError) error = NULL;
    device_range found = {0};
    device_find_variable(device, module, name, &found, &error);
    *address = error ? 0 : found.address;
    *size = error ? 0 : found.size;
    return error ? status_of(error) : IFL_STATUS_OK;
}

void ifl_device_unload(ifl_device *device, const ifl_module *module)
{
    g_autoptr(taken_device) taken = device_take(device, NULL);
    device_unload(device, module);
}

ifl_stream *ifl_stream_new(ifl_device *device)
{
    ifl_stream *stream = g_new0(ifl_stream, 1);
    stream->device = device;
    return stream;
}

void ifl_stream_free(ifl_stream *stream)
{
    g_free(stream);
}

ifl_status ifl_stream_write(ifl_stream *stream, uint64_t address, const void *data, size_t size)
{
    g_autoptr(taken_device) taken = device_take(stream->device, NULL);
    uint8_t *bytes = device_bytes(stream->device, (device_range){.address = address, .size = size});
    if (bytes && size)
        memmove(bytes, data, size);
    return bytes || !size ? IFL_STATUS_OK : IFL_STATUS_INVALID;
}

ifl_status ifl_stream_read(ifl_stream *stream, uint64_t address, void *data, size_t size)
{
    g_autoptr(taken_device) taken = device_take(stream->device, NULL);
    const uint8_t *bytes =
        device_bytes(stream->device, (device_range){.address = address, .size = size});
    if (bytes && size)
        memmove(data, bytes, size);
    return bytes || !size ? IFL_STATUS_OK : IFL_STATUS_INVALID;
}
