/* Keeps every access to each byte, and compares each new one with all that it conflicts with. */
#include "threads.h"

/* An access, as one of its bytes has it. The numbers are those of the byte's writes, from 1. */
typedef struct {
    ref_access *access;
    uint32_t hider; /* the first plain store that followed it, or 0 */
    /*
     * Consecutive stores of one value go by the number of the first, and those at their end that
     * have no order among them by that of theirs. A read has the first if it follows one of the
     * latter, and otherwise 0.
     */
    uint32_t value, rivals;
    bool agrees; /* it is such a read, or one of those stores other than the first */
} entry;

typedef struct {
    LIST(entry) writes, reads;
} history;

enum { PAGE_BYTES = 256 };

/* Each group has a shared memory to itself, and space 0 is global memory. */
static uint64_t space_of(const ref_detector *self, const ref_access *access)
{
    return access->is_shared ? 1 + access->threads->block / (self->launch->extra_blocks + 1) : 0;
}

static history *history_at(ref_detector *self, const ref_access *access, uint64_t address)
{
    history *page = ref_find(self, self->pages, space_of(self, access), address / PAGE_BYTES,
                             PAGE_BYTES * sizeof *page);
    return &page[address % PAGE_BYTES];
}

static bool is_strong(const ref_access *access)
{
    return run_is_strong_ordering(access->operation.ordering);
}

/* [8.7] Departure: it is enough that they overlap in part. */
static bool are_morally_strong(const ref_detector *self, const ref_access *a, const ref_access *b)
{
    return is_strong(a) && is_strong(b) &&
           ref_are_in_scope(self, a->threads->block, a->operation.ordering.scope, b->threads->block,
                            b->operation.ordering.scope);
}

/* Departure: neither a result that is unused, nor a volatile load of data, tells a thread anything.
 */
static bool observes(const ref_access *access)
{
    const run_operation *operation = &access->operation;
    if (operation->kind == RUN_ATOMIC)
        return operation->returns && operation->purpose != RUN_ONLY_UPDATES;
    return operation->kind == RUN_LOAD && is_strong(access) && operation->purpose != RUN_MOVES_DATA;
}

/* Causality order */

typedef enum { ORDER_ALONE, WITH_PROXIES } demand;

/*
 * [8.9.5] The end of an asynchronous operation implies a proxy fence, so only an ordinary access
 * can lack one. Departure: cp.async needs none either.
 */
static bool precedes(const ref_access *earlier, const ref_access *later, demand wanted)
{
    const run_operation *operation = &later->operation;
    if (!ref_precedes(earlier, earlier->kind, later))
        return false;
    if (wanted == ORDER_ALONE || earlier->stream)
        return true;
    if (operation->is_tensor_map)
        return ref_precedes(earlier, REF_MAP_ACQUIRED, later);

    /* The manual puts bulk copies and wgmma in the async proxy, and not st.async. */
    bool is_async_proxy = operation->proxy == IR_ASYNC_PROXY && operation->is_collective;
    return !is_async_proxy || ref_precedes(earlier, REF_PAST_PROXY + earlier->kind, later);
}

/* [8.9.2, 8.9.5] Whatever follows a read follows the writes that it observed through atomics. */
static bool follows_observer(const ref_detector *self, const history *byte, const entry *write,
                             const ref_access *later, demand wanted)
{
    for (const entry *end = byte->writes.items + byte->writes.count;; write++) {
        const GPtrArray *observers = write->access->observers;
        for (guint i = 0; observers && i < observers->len; i++)
            if (precedes(observers->pdata[i], later, wanted))
                return true;
        if (write + 1 == end || write[1].access->operation.kind != RUN_ATOMIC ||
            !are_morally_strong(self, write->access, write[1].access))
            return false;
    }
}

/* Departure: a plain store hides what it follows, from whatever follows that store. */
static bool follows(const ref_detector *self, const history *byte, const entry *earlier,
                    const ref_access *later, demand wanted)
{
    while (!precedes(earlier->access, later, wanted)) {
        if (earlier->access->operation.kind != RUN_LOAD &&
            follows_observer(self, byte, earlier, later, wanted))
            return true;
        if (!earlier->hider)
            return false;
        earlier = &byte->writes.items[earlier->hider - 1];
    }
    return true;
}

/* Equal values */

/* In the word of one address: a store puts there only what an earlier store did. */
static bool stores_the_same(const ref_access *earlier, const ref_access *later, uint64_t address)
{
    if (earlier->operation.kind != RUN_STORE || later->operation.kind != RUN_STORE ||
        !earlier->stream != !later->stream)
        return false;
    for (uint64_t at = address / 4 * 4; at < address / 4 * 4 + 4; at++) {
        uint64_t own = at - later->address, other = at - earlier->address;
        if (own < later->operation.bytes &&
            (other >= earlier->operation.bytes || later->value[own] != earlier->value[other]))
            return false;
    }
    return true;
}

static entry entry_for(const ref_detector *self, const history *byte, ref_access *access,
                       uint64_t address)
{
    uint32_t count = (uint32_t)byte->writes.count;
    const entry *last = count ? &byte->writes.items[count - 1] : NULL;
    bool is_read = access->operation.kind == RUN_LOAD;
    entry own = {.access = access, .value = is_read ? 0 : count + 1, .rivals = count + 1};
    if (!last || (!is_read && !stores_the_same(last->access, access, address)))
        return own;

    for (const entry *rival = &byte->writes.items[last->rivals - 1]; rival <= last; rival++)
        own.agrees |= follows(self, byte, rival, access, ORDER_ALONE) == is_read;
    if (own.agrees || !is_read)
        own.value = last->value;
    if (own.agrees)
        own.rivals = last->rivals;
    return own;
}

/* Races */

/* [8.7.1] */
static void compare(const ref_detector *self, const history *byte, entry *earlier,
                    const entry *later)
{
    const ref_access *a = earlier->access, *b = later->access;
    if (b->operation.ordering.semantics == RUN_READ_ONLY) {
        self->report(a, b, "coherent load");
    } else if (follows(self, byte, earlier, b, WITH_PROXIES)) {
        bool hides = b->operation.kind == RUN_STORE && !is_strong(b);
        if (hides && !earlier->hider)
            earlier->hider = (uint32_t)byte->writes.count + 1;

        /* That departure is not certain to apply to a load that a cp.async has followed. */
        if (a->kind == REF_SHARED_LOAD && precedes(a, b, ORDER_ALONE) &&
            !precedes(a, b, WITH_PROXIES))
            self->report(a, b, "proxy fence, but for a store between them");
    } else if (follows(self, byte, earlier, b, ORDER_ALONE)) {
        self->report(a, b, "proxy fence");
    } else if (!are_morally_strong(self, a, b) &&
               !(later->agrees && earlier->value == later->value)) {
        bool repeats = b->operation.kind == RUN_STORE && later->agrees;
        self->report(a, b, repeats ? "order before a repeated value" : "order");
    }
}

static void check_byte(ref_detector *self, ref_access *access, uint64_t address)
{
    history *byte = history_at(self, access, address);
    entry own = entry_for(self, byte, access, address);
    for (size_t i = 0; i < byte->writes.count; i++)
        compare(self, byte, &byte->writes.items[i], &own);
    if (access->operation.kind == RUN_LOAD) {
        *LIST_ADD(&self->memory, byte->reads) = own;
        return;
    }

    for (size_t i = 0; i < byte->reads.count; i++)
        compare(self, byte, &byte->reads.items[i], &own);
    *LIST_ADD(&self->memory, byte->writes) = own;
}

/* Release and acquire patterns [8.8] */

/* What a thread's earlier operations on one address add to its later ones there. */
typedef struct {
    ref_releases released, observed;
} pattern;

static pattern *pattern_of(ref_detector *self, const ref_access *access)
{
    uint64_t owner = (uint64_t)access->threads->index * 2 + access->is_shared;
    return ref_find(self, self->patterns, owner, access->address, sizeof(pattern));
}

/* The write whose value an access has read at one byte, or NULL. */
static ref_access *source_of(ref_detector *self, const ref_access *access, uint64_t address)
{
    const history *byte = history_at(self, access, address);
    size_t before = byte->writes.count - (access->operation.kind == RUN_ATOMIC);
    return before ? byte->writes.items[before - 1].access : NULL;
}

static void read_from(ref_detector *self, ref_access *read, ref_access *write)
{
    if (read->operation.kind == RUN_ATOMIC)
        ref_join_releases(&read->carried, &write->carried);
    if (!observes(read))
        return;

    if (!write->observers)
        write->observers = g_ptr_array_new();
    g_ptr_array_add(write->observers, read);
    ref_observe(self, read->threads, &write->carried, read->operation.ordering);
    if (!run_acquires(read->operation.ordering))
        ref_join_releases(&pattern_of(self, read)->observed, &write->carried);
}

static void finish_strong_read(ref_detector *self, ref_access *read)
{
    const ref_access *last = NULL;
    for (unsigned i = 0; i < read->operation.bytes; i++) {
        ref_access *write = source_of(self, read, read->address + i);
        if (write && write != last && are_morally_strong(self, write, read))
            read_from(self, read, write);
        last = write;
    }
    if (observes(read) && run_acquires(read->operation.ordering))
        ref_acquire(self, read->threads, &pattern_of(self, read)->observed,
                    read->operation.ordering.scope, REF_EVERYTHING);
}

static void finish_strong_write(ref_detector *self, ref_access *write)
{
    const ref_thread *thread = write->threads;
    run_ordering ordering = write->operation.ordering;
    /* Departure: a floating-point atomic whose result is unused releases only from one lane. */
    if (write->stream || (write->operation.is_float && !observes(write) && !write->is_alone))
        return;

    ref_releases *released = &pattern_of(self, write)->released;
    if (run_releases(ordering))
        ref_join(&ref_release_in(released, thread->block, ordering.scope)->known, &thread->known,
                 REF_EVERYTHING);
    ref_join_releases(&write->carried, released);
    ref_join_releases(&write->carried, &thread->fenced);
}

/* Departure: an acquire does not order the access that makes it, so the check comes first. */
static void perform(ref_detector *self, ref_access *access, uint32_t signal)
{
    const run_operation *operation = &access->operation;
    unsigned track = access->is_shared ? operation->shared_track : operation->global_track;
    ref_kind load = access->is_shared ? REF_SHARED_LOAD : REF_GLOBAL_LOAD;
    ref_kind store = access->is_shared ? REF_SHARED_STORE : REF_GLOBAL_STORE;
    if (track == RUN_AT_ISSUE)
        ref_issue(self, access, operation->kind == RUN_LOAD ? load : store);
    else
        ref_issue_async(self, access, track, signal);
    access->threads->last = access;

    const history *first = history_at(self, access, access->address);
    ref_access *replaced =
        first->writes.count ? first->writes.items[first->writes.count - 1].access : NULL;
    for (unsigned i = 0; i < operation->bytes; i++)
        check_byte(self, access, access->address + i);
    if (is_strong(access) && operation->kind != RUN_STORE)
        finish_strong_read(self, access);
    if (is_strong(access) && operation->kind != RUN_LOAD)
        finish_strong_write(self, access);

    /* No read can observe that write any more. */
    if (operation->kind != RUN_LOAD && replaced && replaced->address == access->address &&
        replaced->operation.bytes <= operation->bytes)
        ref_clear_releases(&replaced->carried);
}

/* A load that follows its twin at once, with no write between them, adds nothing. Polls do that. */
static bool repeats_last(ref_detector *self, const ref_access *access)
{
    const ref_access *last = access->threads->last;
    if (!last || last->insn != access->insn || last->address != access->address ||
        access->operation.kind != RUN_LOAD || !is_strong(access))
        return false;
    for (unsigned i = 0; i < access->operation.bytes; i++) {
        const ref_access *write = source_of(self, access, access->address + i);
        if (write && (write->stream || write->time > last->time))
            return false;
    }
    return true;
}

/* The emulator lets the lanes of an instruction take effect in the order of their numbers. */
void ref_accesses(void *context, run_wave *wave, const run_access *access, run_addresses at)
{
    ref_detector *self = context;
    const run_operation *operation = access->operation;
    if (at.memory != RUN_IN_GLOBAL && at.memory != RUN_IN_SHARED)
        return;

    EACH_LANE (lane, access->lanes) {
        ref_access made = {.insn = access->insn,
                           .operation = *operation,
                           .threads = ref_thread_of(self, wave, lane),
                           .thread_count = 1,
                           .is_shared = at.memory == RUN_IN_SHARED,
                           .compares = operation->exchanges && access->data[1],
                           .address = (uint64_t)at.high << 32 | at.low[lane]};
        if (operation->is_collective) {
            made.threads = ref_thread_of(self, wave, access->issuer ? access->issuer - 1 : 0);
            made.thread_count = access->issuer ? 1 : NV_LANES;
        }
        made.is_alone = access->lanes == BIT(lane);
        if (operation->kind == RUN_STORE)
            run_lane_data(wave, access, lane, made.value);
        if (!repeats_last(self, &made))
            perform(self, arena_copy(&self->memory, &made, sizeof made), access->signal);
    }
}
