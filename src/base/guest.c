#include "base/guest.h"

#include "base/cancellation.h"
#include "base/error.h"
#include "base/limits.h"

#include <sys/mman.h>

/* The spare room is for what is taken between two questions, and for returning after a no. */
enum { ASKED_EVERY_MIB = 8, SPARE_MIB = 32 };

static _Thread_local struct {
    guest_call *call;
    uint64_t promised; /* this thread's share of the call's */
    uint64_t unasked;  /* bytes taken since the system was last asked */
} current;

host_state guest_enter(guest_call *call)
{
    static locale_t plain;
    if (g_once_init_enter(&plain))
        g_once_init_leave(&plain, newlocale(LC_ALL_MASK, "C", NULL));

    host_state host = {
        .locale = uselocale(plain), .call = current.call, .promised = current.promised};
    fegetenv(&host.float_mode);
    fesetenv(FE_DFL_ENV);
    current.call = call;
    current.promised = 0;
    return host;
}

void guest_leave(const host_state *host)
{
    if (current.promised)
        current.call->promised -= current.promised;
    current.call = host->call;
    current.promised = host->promised;
    fesetenv(&host->float_mode);
    uselocale(host->locale);
}

guest_call *guest_current_call(void)
{
    return current.call;
}

ifl_status guest_stop_reason(void)
{
    const guest_call *call = current.call;
    if (call && is_cancelled(call->cancellation))
        return IFL_STATUS_CANCELLED;
    return call && call->is_short_of_memory ? IFL_STATUS_NO_MEMORY : IFL_STATUS_OK;
}

/* The pages are never touched, but they count against the limits on addresses and on data. */
bool guest_has_room(uint64_t bytes)
{
    size_t size = bytes + MIB(SPARE_MIB);
    void *probe = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* A thread's promise stands until its next one, so that two threads do not count on one room. */
static void promise(guest_call *call, uint64_t bytes)
{
    uint64_t change = bytes - current.promised;
    current.promised = bytes;
    current.unasked = 0;
    if (!guest_has_room(atomic_fetch_add(&call->promised, change) + change))
        call->is_short_of_memory = true;
}

bool guest_fail_for_memory(GError **error)
{
    if (current.call)
        current.call->is_short_of_memory = true;
    return fail_with(error, IFL_STATUS_NO_MEMORY,
                     "out of memory; try a smaller input, --kernel or --threads 1");
}

bool guest_can_take(uint64_t bytes, GError **error)
{
    current.unasked += bytes;
    if (current.call && current.unasked >= MIB(ASKED_EVERY_MIB) && !guest_must_stop())
        promise(current.call, bytes);

    ifl_status reason = guest_stop_reason();
    if (reason == IFL_STATUS_NO_MEMORY)
        return guest_fail_for_memory(error);
    return reason == IFL_STATUS_OK || fail_with(error, reason, "the job was cancelled");
}

void *guest_allocate(uint64_t bytes, GError **error)
{
    if (!guest_can_take(bytes, error))
        return NULL;
    void *block = g_try_malloc(bytes);
    if (!block)
        guest_fail_for_memory(error);
    return block;
}
