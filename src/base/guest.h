/*
 * The library is a guest in a program that has its own floating-point mode, locale and limits.
 *
 * Each public function opens a guest_call. It holds for the calling thread and for the threads that
 * help it, so that code at any depth can ask whether to go on. Once a call is cancelled or short of
 * memory, all such questions get a no. The code then skips its work and returns as it normally
 * would, and the public function replaces what was found with one failure. Only the emulator can
 * stop between two steps, so a launch that is cancelled there keeps its findings.
 */
#pragma once

#include <fenv.h>
#include <glib.h>
#include <inflight/inflight.h>
#include <locale.h>
#include <stdatomic.h>

typedef struct {
    const ifl_cancellation *cancellation; /* or NULL */
    atomic_bool is_short_of_memory;
    atomic_uint_fast64_t promised; /* bytes that its threads may still be about to allocate */
} guest_call;

/* What a thread had before it entered a call. */
typedef struct {
    fenv_t float_mode;
    locale_t locale;
    guest_call *call;
    uint64_t promised;
} host_state;

host_state guest_enter(guest_call *call);
void guest_leave(const host_state *host);

/*
 * Until the end of the block, the thread rounds to nearest, keeps denormals, has no traps, is in
 * the C locale, and belongs to the call, which may be NULL.
 */
#define GUEST_JOIN(call)                                                                           \
    __attribute__((cleanup(guest_leave), unused)) const host_state host = guest_enter(call)

/* Likewise for a new call. */
#define GUEST_CALL(its_cancellation) GUEST_JOIN(&(guest_call){.cancellation = (its_cancellation)})

/* Likewise for a job, whose options may be NULL. */
#define GUEST_JOB(options) GUEST_CALL((options) ? (options)->cancellation : NULL)

/* The thread's call, or NULL. */
guest_call *guest_current_call(void);

/* IFL_STATUS_CANCELLED, IFL_STATUS_NO_MEMORY, or IFL_STATUS_OK while the call may go on. */
ifl_status guest_stop_reason(void);

static inline bool guest_must_stop(void)
{
    return guest_stop_reason() != IFL_STATUS_OK;
}

/*
 * GLib aborts if an allocation fails, so a step first states about how many bytes it will take.
 * Gives false, and sets the error, if the call must stop, as it must if there is no room for them.
 * Small amounts are added up before the system is asked.
 */
bool guest_can_take(uint64_t bytes, GError **error);

/* Likewise, and takes them at once. They are for g_free. */
void *guest_allocate(uint64_t bytes, GError **error);

/* Stops the call, for a step that has found by itself that memory is short. Gives false. */
bool guest_fail_for_memory(GError **error);

/* Asks the system now whether the bytes fit, with some room to spare. It stops nothing. */
bool guest_has_room(uint64_t bytes);
