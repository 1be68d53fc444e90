/*
 * Buffers of the host that overlap, such as an array and a slice of it, become one allocation, so
 * that accesses through the one are compared with those through the other.
 */
#include "base/error.h"
#include "runtime/launch.h"

#include <inttypes.h>

run_region *launch_allocate(kernel_launch *self, run_region pattern, GError **error)
{
    run_region *region = run_space_add(self->run.space, pattern);
    if (region)
        *LIST_ADD(&self->run.memory, self->own_regions) = region;
    else
        (void)fail_with(error, IFL_STATUS_NO_MEMORY,
                        "there is not enough memory to check the %" PRIu64 " bytes of %s",
                        pattern.size, pattern.name);
    return region;
}

static uintptr_t start_of(const launch_pointer *pointer)
{
    return (uintptr_t)pointer->buffer->data;
}

/* By where they start, the longest first, and then in the order of the arguments. */
static int compare_pointers(const void *left, const void *right)
{
    const launch_pointer *a = *(launch_pointer *const *)left, *b = *(launch_pointer *const *)right;
    if (start_of(a) != start_of(b))
        return start_of(a) < start_of(b) ? -1 : 1;
    if (a->buffer->size != b->buffer->size)
        return a->buffer->size > b->buffer->size ? -1 : 1;
    return (a > b) - (a < b);
}

/* Maps the first buffer and those that overlap it. Gives how many that is, or 0 on failure. */
static size_t map_overlapping(kernel_launch *self, launch_pointer *const *sorted, size_t count,
                              GError **error)
{
    uintptr_t start = start_of(sorted[0]), end = start + sorted[0]->buffer->size;
    size_t taken = 1;
    for (; taken < count && start_of(sorted[taken]) < end; taken++)
        end = MAX(end, start_of(sorted[taken]) + sorted[taken]->buffer->size);

    run_region pattern = {
        .name = sorted[0]->name, .bytes = sorted[0]->buffer->data, .size = end - start};
    const run_region *region = launch_allocate(self, pattern, error);
    for (size_t i = 0; region && i < taken; i++) {
        sorted[i]->region = region;
        sorted[i]->address = region->base + (start_of(sorted[i]) - start);
    }
    return region ? taken : 0;
}

bool launch_map_buffers(kernel_launch *self, GError **error)
{
    launch_pointer *first = self->pointers.items;
    launch_pointer **of_host =
        ARENA_ARRAY(&self->run.memory, launch_pointer *, self->pointers.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < self->pointers.count; i++) {
        const ifl_value *buffer = first[i].buffer;
        if (first[i].region) {
            first[i].address = first[i].region->base;
            continue;
        }
        if (!buffer->data && !buffer->address && buffer->size)
            return fail(error, "%s has a size and no data", first[i].name);
        if (buffer->size > UINTPTR_MAX - start_of(&first[i]))
            return fail(error, "%s is larger than any memory", first[i].name);
        if (buffer->address) {
            first[i].address = buffer->address;
            first[i].region = run_space_find(self->run.space, buffer->address);
        } else {
            of_host[count++] = &first[i];
        }
    }

    qsort(of_host, count, sizeof *of_host, compare_pointers);
    for (size_t done = 0, taken; done < count; done += taken)
        if (!(taken = map_overlapping(self, of_host + done, count - done, error)))
            return false;
    for (size_t i = 0; i < self->pointers.count; i++)
        first[i].address += (uint64_t)first[i].buffer->offset;
    return true;
}
