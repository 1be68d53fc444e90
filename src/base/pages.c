#include "base/pages.h"

#include "base/guest.h"

#include <glib.h>
#include <sys/mman.h>

/* Below this, clearing a block costs less than the two system calls and the page faults. */
enum { LEAST_MAPPED = 1 << 18 };

void *pages_new(size_t size)
{
    if (size < LEAST_MAPPED)
        return g_try_malloc0(MAX(size, 1));
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED)
        return NULL;

    /* A block that only just fits would leave nothing for the allocations that cannot fail. */
    if (guest_has_room(0))
        return block;
    munmap(block, size);
    return NULL;
}

void pages_free(void *block, size_t size)
{
    if (size < LEAST_MAPPED)
        g_free(block);
    else if (block)
        munmap(block, size);
}
