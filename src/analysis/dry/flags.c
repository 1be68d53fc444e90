/*
 * Flags in global memory. An ordinary trial makes their values up, so a poll ends by chance, and it
 * judges no global access after one. A trial of flags lets them start at zero and keeps what is
 * written to them, so that polls, locks and tickets work, also between two groups.
 *
 * The real flags may start at other values, and the real grid may have one group. Two accesses that
 * nothing orders then prove nothing. So a race stands only if a flag did pass between the two, and
 * the finding names the fence, the scope or the barrier that it lacked.
 */
#include "analysis/dry/guesses.h"

#include "diag/causes.h"
#include "emu/memory/races.h"

bool dry_is_flag_access(const run_operation *operation)
{
    if (operation->kind == RUN_LOAD)
        return run_reads_flag(operation);
    return run_is_strong_ordering(operation->ordering) && !operation->is_collective;
}

static void *key_of_word(uint64_t address, unsigned word)
{
    return GSIZE_TO_POINTER(address / 4 + word);
}

static void read_flag(run_wave *wave, run_access *access, unsigned lane, uint64_t address,
                      const uint8_t *bytes)
{
    run_set_lane_result(wave, access, lane, bytes);
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        if (g_hash_table_contains(dry_of(wave)->guessed_flags, key_of_word(address, word))) {
            run_taints_of(access)[word].guessed |= BIT(lane);
            access->taints[word].inputs |= RUN_LOADED_DATA;
        }
    }
}

/* guessed has the lanes whose data is made up, for each word. */
static void note_written_guesses(run_wave *wave, const run_access *access, const uint64_t *guessed,
                                 unsigned lane, uint64_t address)
{
    GHashTable *words = dry_of(wave)->guessed_flags;
    for (unsigned word = 0; word < run_words_in(access->operation); word++) {
        if (guessed[word] >> lane & 1)
            g_hash_table_add(words, key_of_word(address, word));
        else if (access->operation->kind == RUN_STORE)
            g_hash_table_remove(words, key_of_word(address, word));
    }
}

void dry_access_flags(run_wave *wave, run_access *access, uint32_t high, const uint32_t *low)
{
    const run_operation *operation = access->operation;
    uint64_t guessed[RUN_MOST_ROWS] = {0};
    for (unsigned word = 0; access->is_tainted && word < run_words_in(operation); word++)
        guessed[word] = access->taints[word].guessed;
    access->is_tainted = false;

    /* The check has already made a store. */
    bool changed = operation->kind == RUN_STORE;
    EACH_LANE (lane, access->lanes) {
        uint64_t address = (uint64_t)high << 32 | (low[lane] & ~(operation->bytes - 1U));
        uint8_t *bytes =
            dry_memory.line_at(wave, address - address % RUN_LINE) + address % RUN_LINE;
        uint8_t updated[4 * RUN_MOST_ROWS];
        if (operation->kind == RUN_ATOMIC)
            run_lane_update(wave, access, lane, bytes, updated);
        if (access->result)
            read_flag(wave, access, lane, address, bytes);
        if (operation->kind == RUN_ATOMIC)
            changed |= run_replace_bytes(bytes, updated, operation->bytes);
        if (operation->kind != RUN_LOAD)
            note_written_guesses(wave, access, guessed, lane, address);
    }

    const run_flow_node *node = dry_site_of(dry_of(wave), access->insn)->node;
    if (run_reads_flag(operation) && node && node->loop != RUN_NO_LOOP)
        dry_of(wave)->loops[node->loop].reads_flag = true;
    run_note_global_progress(wave, access, access->shape.span.least, changed);
}

bool dry_names_missing_order(const diagnostic *diag)
{
    static const rule_id rules[] = {RULE_RELEASE_FENCE, RULE_ACQUIRE_FENCE, RULE_NARROW_SCOPE,
                                    RULE_READ_ONLY, RULE_PROXY_FENCE};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (diag->rule == rule_name(rules[i]))
            return true;
    /* A barrier helps between groups only where it would carry a flag's order to other waves. */
    if (diag->rule == rule_name(RULE_GROUP_RACE))
        return diag->edit.kind == EDIT_BARRIER && diag->edit.scope == EDIT_SCOPE_GROUP;
    return diag->cause == cause_name(CAUSE_LANE_SIGNALS) ||
           diag->cause == cause_name(CAUSE_LANE_WAITS);
}
