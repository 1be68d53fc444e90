#include "emu/memory/banks.h"

#include "base/banks.h"
#include "emu/faults.h"

enum { PATTERNS = 4, LONGEST_PADDING = 64 };

/* Moving all addresses by whole words only rotates the banks, so a few patterns cover a site. */
typedef struct {
    struct {
        uint32_t offsets[MOST_LANES];
        uint64_t lanes;
        unsigned ways;
    } patterns[PATTERNS];
    unsigned next;
} memo;

static bank_conflict worst_conflict(const run_bank_rule *rule, const uint32_t *offsets,
                                    uint64_t lanes, unsigned words)
{
    bank_conflict worst = {.ways = 1};
    if (rule->whole_wave)
        banks_find_worst(rule->banks, offsets, lanes, words, &worst);
    for (unsigned i = 0; i < 2 * G_N_ELEMENTS(rule->groups); i++) {
        uint64_t together = lanes & (uint64_t)rule->groups[i / 2] << i % 2 * 32;
        if (together)
            banks_find_worst(rule->banks, offsets, together, words, &worst);
    }
    return worst;
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Takes the memory as rows of some length, and tries more bytes at the end of each. */
static const char *padding_text(run_wave *wave, const run_bank_rule *rule, const uint32_t *offsets,
                                uint64_t lanes, unsigned words, bank_conflict found)
{
    uint32_t least = wave->simd->span(offsets, lanes, wave->lanes).least, apart = 0,
             padded[MOST_LANES];
    uint32_t first = offsets[first_lane(found.lanes)] / 4, unit = words == 3 ? 16 : 4 * words;
    EACH_LANE (lane, found.lanes)
        apart = common_divisor(apart, 4 * (uint32_t)ABS((int32_t)(offsets[lane] / 4 - first)));
    /* The shortest step between lanes is the likeliest row; the banks' own cycle is the next. */
    uint32_t step = apart;
    EACH_LANE (lane, lanes)
        step =
            offsets[lane] - least >= 16 * unit ? common_divisor(step, offsets[lane] - least) : step;
    const uint32_t rows[] = {step >= 16 * unit ? step : apart, apart, 4U * rule->banks};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        for (uint32_t padding = unit; rows[i] && padding <= LONGEST_PADDING; padding += unit) {
            EACH_LANE (lane, lanes)
                padded[lane] = offsets[lane] + (offsets[lane] - least) / rows[i] * padding;
            if (worst_conflict(rule, padded, lanes, words).ways == 1)
                return run_text(wave, "add %u bytes of padding after every %u bytes", padding,
                                rows[i]);
        }
    }
    return NULL;
}

static const char *lanes_text(run_wave *wave, uint64_t lanes)
{
    enum { MOST_LISTED = 6 };
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned listed = 0;
    EACH_LANE (lane, lanes) {
        bool is_last = lanes >> lane == 1;
        const char *separator = is_last ? " and " : ", ";
        if (++listed < MOST_LISTED || is_last)
            g_string_append_printf(text, "%s%u", listed == 1 ? "" : separator, (unsigned)lane);
        else if (listed == MOST_LISTED)
            g_string_append(text, ", ...");
    }
    return run_text(wave, "%s", text->str);
}

static memo *memo_of(run_worker *worker, uint32_t site)
{
    if (site >= worker->bank_memos->len)
        g_ptr_array_set_size(worker->bank_memos, (int)site + 1);
    if (!worker->bank_memos->pdata[site])
        worker->bank_memos->pdata[site] = ARENA_ZEROED(&worker->memory, memo, 1);
    return worker->bank_memos->pdata[site];
}

static unsigned ways_of(run_wave *wave, const run_access *access, const run_bank_rule *rule,
                        const uint32_t *offsets, uint64_t lanes)
{
    memo *known = memo_of(wave->group->worker, access->insn->site);
    unsigned first = first_lane(lanes);
    for (unsigned i = 0; i < PATTERNS; i++) {
        const uint32_t *pattern = known->patterns[i].offsets;
        uint32_t shift = offsets[first] - pattern[first];
        if (known->patterns[i].lanes == lanes && shift % 4 == 0 &&
            !(lanes & ~wave->simd->follows(offsets, pattern, shift, wave->lanes)))
            return known->patterns[i].ways;
    }
    unsigned slot = known->next++ % PATTERNS;
    memcpy(known->patterns[slot].offsets, offsets, wave->lanes * sizeof *offsets);
    known->patterns[slot].lanes = lanes;
    return known->patterns[slot].ways =
               worst_conflict(rule, offsets, lanes, run_words_in(access->operation)).ways;
}

void run_check_banks(run_wave *wave, const run_access *access, const uint32_t *offsets,
                     uint64_t lanes)
{
    unsigned words = run_words_in(access->operation);
    const run_bank_rule *rule =
        &run_machine_of(wave)
             ->banks[access->operation->kind != RUN_LOAD][MIN(words, RUN_BANK_WIDTHS) - 1];
    unsigned ways = rule->banks && lanes ? ways_of(wave, access, rule, offsets, lanes) : 1;
    run_fault *fault =
        ways > 1 ? run_count_fault(wave, RULE_BANK_CONFLICT, access->insn, NULL, ways) : NULL;
    if (!fault)
        return;
    bank_conflict found = worst_conflict(rule, offsets, lanes, words);
    diagnostic *diag =
        run_describe(wave, fault, IFL_NOTE, RUN_NO_LANE, run_text(wave, "%u-way conflict", ways),
                     run_text(wave, "%u-way bank conflict: lanes %s %s different words of bank %u",
                              ways, lanes_text(wave, found.lanes),
                              access->operation->kind == RUN_LOAD ? "read" : "write", found.bank));
    diag->for_everyone = true;
    diag->fix = padding_text(wave, rule, offsets, lanes, words, found);
}
