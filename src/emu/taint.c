#include "emu/taint.h"

#include "emu/faults.h"
#include "emu/guide.h"
#include "emu/undefined_bits.h"

static uint64_t all_if(bool condition)
{
    return condition ? UINT64_MAX : 0;
}

run_taint run_taint_everywhere(run_taint taint)
{
    taint.undefined[0] = taint.undefined[1] = all_if(run_undefined(taint));
    taint.defined_bits = 0;
    taint.guessed = all_if(taint.guessed);
    return taint;
}

run_taint run_taint_by_lane(const run_wave *wave, uint32_t reg, unsigned count)
{
    run_taint all = {0};
    for (unsigned i = 0; i < count; i++)
        if (wave->busy[reg + i] & RUN_TAINTED)
            all = run_taint_union(all, wave->taints[reg + i]);
    return count && run_is_tainted(all) && run_is_uniform(wave->program, reg)
               ? run_taint_everywhere(all)
               : all;
}

/* Gives the taint of a uniform register or pair as one set of bits. */
static run_taint taint_of_bits(const run_wave *wave, uint32_t reg, bool pair)
{
    run_taint high = pair ? run_taint_mixed(run_taint_of(wave, reg + 1)) : (run_taint){0};
    high.undefined[0] = high.undefined[1] <<= 32;
    high.guessed <<= 32;
    return run_taint_union(run_taint_within(run_taint_mixed(run_taint_of(wave, reg)), UINT32_MAX),
                           high);
}

run_taint run_taint_of_mask(const run_wave *wave, const run_step *step)
{
    uint32_t first_row = run_machine_of(wave)->first_row;
    uint32_t reg =
        step->mask < first_row ? step->mask : step->mask - first_row + wave->program->every_lane;
    return taint_of_bits(wave, reg, wave->lanes > 32);
}

static uint32_t halves_with(uint32_t bits)
{
    return (bits & 0xffff ? 0xffffU : 0) | (bits >> 16 ? 0xffff0000U : 0);
}

/* Where lanes disagree about a half, the bits that they have in common give no false alarm. */
void run_taint_add_lane(run_taint *taint, unsigned lane, uint32_t bits)
{
    uint32_t before = run_undefined_bits(*taint, UINT64_MAX), common = before & bits;
    uint32_t after = common | ((before | bits) & ~halves_with(common));
    taint->undefined[0] |= (uint64_t)((bits & 0xffff) != 0) << lane;
    taint->undefined[1] |= (uint64_t)(bits >> 16 != 0) << lane;
    taint->defined_bits = halves_with(after) & ~after;
}

void run_taint_set(run_wave *wave, uint32_t reg, run_taint taint, uint64_t lanes)
{
    if (lanes != UINT64_MAX) {
        run_taint written = run_taint_within(taint, lanes);
        taint = run_taint_union(
            written, run_taint_within(run_taint_of(wave, reg), ~lanes & wave->all_lanes));
        /* The other lanes often hold a dead value, which must not blur the mask of the new one. */
        taint.defined_bits |=
            written.defined_bits & halves_with(run_undefined_bits(written, lanes));
    }
    taint.term = 0;
    wave->taints[reg] = taint;
    wave->busy[reg] = (wave->busy[reg] & RUN_IN_FLIGHT) | (run_is_tainted(taint) ? RUN_TAINTED : 0);
}

static bool is_pair(run_operand operand)
{
    return operand.span == UINT32_MAX;
}

/* Of one word of an operand; one that has a single word gives that for both. */
static run_taint taint_of_word(const run_wave *wave, run_operand operand, unsigned word)
{
    if (!operand.span)
        return (run_taint){0};
    return run_taint_of(wave, operand.reg + (is_pair(operand) ? word : 0));
}

static run_taint taint_of_all(const run_wave *wave, run_operand operand)
{
    return run_taint_union(taint_of_word(wave, operand, 0), taint_of_word(wave, operand, 1));
}

run_taint run_taint_of_test(const run_wave *wave, run_operand operand)
{
    if (!operand.span)
        return (run_taint){0};
    const uint32_t *words = run_locate(wave, operand);
    uint64_t value = is_pair(operand) ? run_pair(words) : *words;
    run_taint taint = taint_of_bits(wave, operand.reg, is_pair(operand));
    taint.undefined[0] = taint.undefined[1] =
        value & ~run_undefined(taint) ? 0 : run_undefined(taint);
    taint.guessed = value & ~taint.guessed ? 0 : taint.guessed;
    return run_taint_within(run_taint_everywhere(taint), UINT64_MAX);
}

/* The lanes or bits in which a word, or one half of it, is all the same as pattern. */
static uint64_t where_it_is(const run_wave *wave, const run_step *step, const uint32_t *row,
                            uint32_t pattern, uint32_t part)
{
    uint32_t differences[MOST_LANES];
    if (run_is_uniform(wave->program, step->result.reg))
        return (uint32_t) ~(*row ^ pattern);
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        differences[lane] = (row[lane] ^ pattern) & part;
    return ~wave->simd->nonzero(differences, wave->lanes);
}

/* A source that is surely all zeros decides an AND, and one that is all ones an OR. */
static run_taint taint_past(const run_wave *wave, const run_step *step, unsigned word,
                            unsigned source, uint32_t deciding)
{
    size_t stride = run_is_uniform(wave->program, step->result.reg) ? 1 : wave->lanes;
    run_taint taint = taint_of_word(wave, step->sources[source], word);
    run_taint other = taint_of_word(wave, step->sources[!source], word);
    const uint32_t *row = run_locate(wave, step->sources[!source]) + word * stride;
    for (unsigned half = 0; half < 2 && run_undefined(taint); half++)
        taint.undefined[half] &=
            ~where_it_is(wave, step, row, deciding, 0xffffU << 16 * half) | other.undefined[half];
    if (taint.guessed)
        taint.guessed &= ~where_it_is(wave, step, row, deciding, UINT32_MAX) | other.guessed;
    return run_taint_within(taint, UINT64_MAX);
}

static run_taint taint_of_selection(run_wave *wave, const run_step *step, unsigned word)
{
    const uint32_t *condition = run_locate(wave, step->sources[0]);
    bool uniform = run_is_uniform(wave->program, step->result.reg);
    uint64_t first = uniform ? all_if(*condition) : wave->simd->nonzero(condition, wave->lanes);
    run_taint choice = run_taint_mixed(taint_of_word(wave, step->sources[0], 0));
    if (choice.guessed && wave->launch->guide->trusts_choice(wave, step, choice))
        choice.guessed = choice.inputs = 0;
    return run_taint_union(
        uniform ? run_taint_everywhere(choice) : choice,
        run_taint_union(run_taint_within(taint_of_word(wave, step->sources[1], word), first),
                        run_taint_within(taint_of_word(wave, step->sources[2], word), ~first)));
}

static bool is_minimum(const run_step *step)
{
    return step->number == LANE_min_i32 || step->number == LANE_min_u32;
}

static bool is_clamp(const run_step *step)
{
    return is_minimum(step) || step->number == LANE_max_i32 || step->number == LANE_max_u32;
}

/* The lanes in which a minimum or a maximum takes a source that is no guess. */
static uint64_t lanes_within_bound(const run_wave *wave, const run_step *step, bool uniform)
{
    bool is_signed = step->number == LANE_min_i32 || step->number == LANE_max_i32;
    uint32_t bias = is_signed ? (uint32_t)BIT(31) : 0;
    const uint32_t *a = run_locate(wave, step->sources[0]), *b = run_locate(wave, step->sources[1]);
    uint64_t takes_first = 0;
    for (unsigned lane = 0; lane < (uniform ? 1 : wave->lanes); lane++)
        takes_first |= (uint64_t)(((a[lane] ^ bias) < (b[lane] ^ bias)) == is_minimum(step))
                       << lane;
    takes_first = uniform ? all_if(takes_first) : takes_first;
    return (takes_first & ~taint_of_word(wave, step->sources[0], 0).guessed) |
           (~takes_first & ~taint_of_word(wave, step->sources[1], 0).guessed);
}

/* Moves the taint of one half of a source to the result's low half, its high half, or both. */
static run_taint half_as(run_taint taint, unsigned from, bool low, bool high)
{
    uint64_t undefined = taint.undefined[from];
    taint.undefined[0] = low ? undefined : 0;
    taint.undefined[1] = high ? undefined : 0;
    taint.defined_bits = 0;
    return taint;
}

static run_taint taint_of_halves(const run_wave *wave, const run_step *step, unsigned dependence)
{
    run_taint a = taint_of_word(wave, step->sources[0], 0);
    run_taint b = taint_of_word(wave, step->sources[1], 0);
    if (dependence == LANE_PACKS || dependence == LANE_KEEPS_HIGH)
        return run_taint_union(half_as(a, 0, true, false),
                               half_as(b, dependence == LANE_KEEPS_HIGH, false, true));
    return half_as(a, dependence == LANE_TAKES_HIGH, true, dependence == LANE_FROM_LOW);
}

static run_taint taint_of_result(run_wave *wave, const run_step *step, unsigned word)
{
    const run_operand *sources = step->sources;
    unsigned dependence = lane_signatures[step->number].dependence;
    bool uniform = run_is_uniform(wave->program, step->result.reg);

    if (dependence == LANE_COPIES)
        return run_taint_union(taint_of_word(wave, sources[0], word),
                               taint_of_word(wave, sources[1], word));
    if (dependence == LANE_ANDS || dependence == LANE_ORS) {
        uint32_t deciding = dependence == LANE_ORS ? UINT32_MAX : 0;
        return run_taint_union(taint_past(wave, step, word, 0, deciding),
                               taint_past(wave, step, word, 1, deciding));
    }
    if (dependence == LANE_SELECTS)
        return taint_of_selection(wave, step, word);
    if (dependence == LANE_TESTS && uniform)
        return run_taint_of_test(wave, sources[0]);
    if (dependence >= LANE_FROM_LOW && !uniform)
        return taint_of_halves(wave, step, dependence);

    run_taint all =
        dependence == LANE_MULTIPLIES && !uniform && !is_pair(step->result)
            ? run_taint_union(taint_past(wave, step, 0, 0, 0), taint_past(wave, step, 0, 1, 0))
            : run_taint_union(
                  taint_of_all(wave, sources[0]),
                  run_taint_union(taint_of_all(wave, sources[1]), taint_of_all(wave, sources[2])));
    if (all.guessed && is_clamp(step) && wave->launch->guide->trusts_choice(wave, step, all))
        all.guessed &= ~lanes_within_bound(wave, step, uniform);
    return uniform ? run_taint_everywhere(all) : run_taint_mixed(all);
}

static void set_result(run_wave *wave, const run_step *step, const run_taint taints[2],
                       uint64_t lanes)
{
    bool uniform = run_is_uniform(wave->program, step->result.reg);
    uint64_t existing = uniform ? UINT32_MAX : wave->all_lanes;
    uint64_t written = uniform || lanes == wave->all_lanes ? UINT64_MAX : lanes;
    for (unsigned word = 0; word <= is_pair(step->result); word++)
        run_taint_set(wave, step->result.reg + word, run_taint_within(taints[word], existing),
                      written);
}

/*
 * The quick way for most steps on guesses: one word of result, for a whole wave, from sources
 * that are at most guessed. Gives false, with nothing changed, where some source is undefined.
 */
static bool pass_guesses_on(run_wave *wave, const run_step *step, bool uniform, bool spreads)
{
    uint64_t undefined = 0, guessed = 0, inputs = 0;
    for (const run_operand *source = step->sources; source < step->sources + 3; source++) {
        for (uint32_t word = 0; source->span && word <= (spreads && is_pair(*source)); word++) {
            const run_taint *taint = &wave->taints[source->reg + word];
            if (!(wave->busy[source->reg + word] & RUN_TAINTED))
                continue;
            undefined |= taint->undefined[0] | taint->undefined[1];
            guessed |= taint->guessed;
            inputs |= taint->inputs;
        }
    }
    if (undefined)
        return false;
    guessed = uniform && spreads ? all_if(guessed) : guessed;
    guessed &= uniform ? UINT32_MAX : wave->all_lanes;
    if (guessed && lane_signatures[step->number].dependence == LANE_COMPARES)
        wave->launch->guide->compares_guess(wave, step);
    uint32_t reg = step->result.reg;
    wave->taints[reg] = (run_taint){.guessed = guessed, .inputs = guessed ? inputs : 0};
    wave->busy[reg] = (wave->busy[reg] & RUN_IN_FLIGHT) | (guessed ? RUN_TAINTED : 0);
    return true;
}

static bool has_undefined_source(const run_wave *wave, const run_step *step)
{
    for (const run_operand *source = step->sources; source < step->sources + 3; source++)
        for (uint32_t word = 0; source->span && word <= is_pair(*source); word++)
            if (wave->busy[source->reg + word] & RUN_TAINTED &&
                run_undefined(wave->taints[source->reg + word]))
                return true;
    return false;
}

void run_taint_lane_step(run_wave *wave, const run_step *step, uint64_t lanes)
{
    const run_guide *guide = wave->launch->guide;
    if (guide && guide->taints_result(wave, step, lanes))
        return;
    unsigned dependence = lane_signatures[step->number].dependence;
    bool uniform = run_is_uniform(wave->program, step->result.reg);
    bool spreads = dependence == LANE_MIXES || dependence == LANE_COMPARES;
    if ((spreads || dependence == LANE_COPIES) && (uniform || lanes == wave->all_lanes) &&
        !is_pair(step->result) && !is_clamp(step) && pass_guesses_on(wave, step, uniform, spreads))
        return;

    run_taint taints[2] = {0};
    if (!uniform && has_undefined_source(wave, step) &&
        run_follow_undefined_bits(wave, step, lanes, taints)) {
        set_result(wave, step, taints, lanes);
        return;
    }

    taints[0] = taint_of_result(wave, step, 0);
    if (is_pair(step->result))
        taints[1] = dependence == LANE_MIXES ? taints[0] : taint_of_result(wave, step, 1);
    if (taints[0].guessed && (dependence == LANE_COMPARES || dependence == LANE_TESTS))
        wave->launch->guide->compares_guess(wave, step);
    set_result(wave, step, taints, lanes);
}

void run_taint_fill(run_wave *wave, uint32_t row, uint32_t uniform)
{
    run_taint_set(wave, row, run_taint_by_lane(wave, uniform, 1), wave->all_lanes);
    if (wave->launch->guide)
        wave->taints[row].term = wave->launch->guide->term_of(wave, uniform);
}

void run_taint_ballot(run_wave *wave, const run_step *step)
{
    run_taint mask = run_taint_of_mask(wave, step);
    run_taint condition = run_taint_mixed(taint_of_word(wave, step->sources[0], 0));
    uint64_t holds = wave->simd->nonzero(run_locate(wave, step->sources[0]), wave->lanes);
    run_taint both =
        run_taint_union(run_taint_within(condition, run_lanes_of(wave, step) | mask.guessed),
                        run_taint_within(mask, holds | condition.guessed));
    run_taint high = both;
    high.undefined[0] = high.undefined[1] >>= 32;
    high.guessed >>= 32;
    set_result(wave, step, (run_taint[]){both, high}, wave->all_lanes);
}

void run_taint_expand(run_wave *wave, const run_step *step)
{
    run_operand bits = step->sources[0];
    run_taint taint = bits.span ? taint_of_bits(wave, bits.reg, is_pair(bits)) : (run_taint){0};
    set_result(wave, step, (run_taint[]){taint, taint}, wave->all_lanes);
}

static uint64_t shuffled(uint64_t lanes, const uint32_t *from, unsigned count)
{
    uint64_t result = 0;
    for (unsigned lane = 0; lanes && lane < count; lane++)
        result |= (lanes >> (from[lane] & (count - 1)) & 1) << lane;
    return result;
}

void run_taint_shuffle(run_wave *wave, const run_step *step, bool uniform)
{
    const uint32_t *from = run_locate(wave, step->sources[1]);
    run_taint taints[2], index = run_taint_mixed(taint_of_word(wave, step->sources[1], 0));
    for (unsigned word = 0; word < 2; word++) {
        run_taint taint = taint_of_word(wave, step->sources[0], word);
        if (uniform) {
            taint = run_taint_within(taint, BIT(*from & (wave->lanes - 1)));
            taints[word] = run_taint_everywhere(run_taint_union(taint, index));
            continue;
        }
        taint.undefined[0] = shuffled(taint.undefined[0], from, wave->lanes);
        taint.undefined[1] = shuffled(taint.undefined[1], from, wave->lanes);
        taint.guessed = shuffled(taint.guessed, from, wave->lanes);
        taints[word] = run_taint_union(taint, index);
    }
    set_result(wave, step, taints, wave->all_lanes);
}

uint8_t run_origin_for(run_wave *wave, run_origin origin)
{
    run_group *group = wave->group;
    for (uint32_t i = 0; i < group->origin_count; i++) {
        const run_origin *known = &group->origins[i];
        if (known->insn == origin.insn && known->rule == origin.rule)
            return (uint8_t)i;
    }
    /* With too many, the last stands for the rest. */
    if (group->origin_count < RUN_ORIGINS)
        group->origins[group->origin_count++] = origin;
    return (uint8_t)(group->origin_count - 1);
}

uint32_t run_origin_for_register(run_wave *wave, uint32_t number, run_origin origin)
{
    run_group *group = wave->group;
    while (group->register_origins.count <= number)
        *LIST_ADD(&group->memory, group->register_origins) = (run_origin){0};
    group->register_origins.items[number] = origin;
    return RUN_FIRST_REGISTER + number;
}

void run_store_origin(run_store *store, size_t place, unsigned size, const run_taint *taint,
                      unsigned first_byte)
{
    enum { LAST_ORIGIN = (1 << 24) - 1 };
    if (taint->origin < RUN_SOME_REGISTER || !run_undefined(*taint))
        return;
    if (!store->origins)
        store->origins = g_try_new0(run_byte_origin, store->capacity);
    for (unsigned i = 0; store->origins && i < size; i++)
        store->origins[place + i] = (run_byte_origin){
            .origin = taint->origin <= LAST_ORIGIN ? taint->origin : RUN_SOME_REGISTER,
            .defined_bits = (uint8_t)(taint->defined_bits >> 8 * (first_byte + i))};
}

static const run_origin *origin_of(const run_group *group, uint32_t origin)
{
    /* The host had no memory in which to keep the name. */
    static const run_origin unnamed = {.rule = RULE_MAYBE_UNWRITTEN, .name = "a register"};
    if (origin < RUN_ORIGINS)
        return &group->origins[origin];
    uint32_t number = origin - RUN_FIRST_REGISTER;
    return number < group->register_origins.count ? &group->register_origins.items[number]
                                                  : &unnamed;
}

void run_taint_use(run_wave *wave, const run_insn *insn, run_taint taint, uint64_t lanes,
                   const char *use)
{
    if (run_undefined(taint) & lanes)
        run_report_undefined(wave, origin_of(wave->group, taint.origin), insn, use);
}

bool run_taint_add_bytes(run_taint *taint, unsigned lane, const uint8_t *bytes,
                         const run_byte_origin *origins, unsigned size, bool is_signed)
{
    unsigned unwritten = 0;
    uint32_t bits = 0;
    for (unsigned i = 0; i < size; i++) {
        unsigned origin = bytes[i] & RUN_BYTE_ORIGIN;
        /* Padding is read along with what is next to it, so a part that is unwritten passes. */
        unwritten += origin == RUN_UNWRITTEN;
        if (origin && origin != RUN_UNWRITTEN) {
            bool is_named = origins && origin == RUN_SOME_REGISTER + 1;
            run_byte_origin known = is_named ? origins[i] : (run_byte_origin){0};
            bits |= (0xffU ^ known.defined_bits) << 8 * i;
            taint->origin = MAX(known.origin, origin - 1);
        }
        if (bytes[i] & RUN_BYTE_GUESSED) {
            taint->guessed |= BIT(lane);
            taint->inputs |= bytes[i] & RUN_BYTE_LOADED ? RUN_LOADED_DATA : 0;
        }
    }
    if (bits)
        run_taint_add_lane(taint, lane, is_signed ? (uint32_t)sign_extend(bits, 8 * size) : bits);
    return unwritten < size;
}
