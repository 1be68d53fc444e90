#include "driver/sizes.h"

enum { MOST_THREADS = 1024 };

static bool has_like(const check_draft *drafts, size_t count, const check_draft *draft)
{
    for (size_t i = 0; i < count; i++)
        if (drafts[i].rule == draft->rule &&
            (drafts[i].at.address == draft->at.address || drafts[i].partner == draft->at.address))
            return true;
    return false;
}

/* What a set of sizes agree on, as a range of the drafts. */
typedef struct {
    size_t first, count, resolved;
    bool is_started;
} agreement;

static void agree(agreement *self, check_results *results, size_t first, size_t resolved)
{
    size_t count = results->drafts.count - first, kept = 0;
    if (!self->is_started) {
        *self = (agreement){results->drafts.count, count, resolved, true};
        for (size_t i = 0; i < count; i++) {
            check_draft copy = results->drafts.items[first + i];
            *LIST_ADD(&results->memory, results->drafts) = copy;
        }
        return;
    }
    check_draft *agreed = results->drafts.items + self->first;
    for (size_t i = 0; i < self->count; i++)
        if (has_like(results->drafts.items + first, count, &agreed[i]))
            agreed[kept++] = agreed[i];
    self->count = kept;
}

static size_t try_all(const block_sizes *self, check_results *results)
{
    size_t start = results->drafts.count;
    agreement plausible = {0}, others = {0};
    for (uint32_t size = MIN(self->least, self->most);; size = MIN(2 * size, self->most)) {
        size_t first = results->drafts.count;
        run_dry_outcome outcome = self->try_block(self->context, (uint32_t[]){size, 1, 1}, results);
        agree(outcome.is_plausible ? &plausible : &others, results, first, outcome.resolved);
        if (size == self->most || (plausible.is_started && !plausible.count))
            break;
    }
    const agreement *chosen = plausible.is_started ? &plausible : &others;
    if (chosen->count)
        memmove(results->drafts.items + start, results->drafts.items + chosen->first,
                chosen->count * sizeof(check_draft));
    results->drafts.count = start + chosen->count;
    return chosen->resolved;
}

bool sizes_are_stated(const block_sizes *self)
{
    const uint32_t *stated = self->stated;
    return stated[0] && volume_of(stated) <= MOST_THREADS;
}

size_t sizes_try(const block_sizes *self, check_results *results)
{
    const uint32_t block[3] = {self->stated[0], MAX(self->stated[1], 1), MAX(self->stated[2], 1)};
    return sizes_are_stated(self) ? self->try_block(self->context, block, results).resolved
                                  : try_all(self, results);
}
