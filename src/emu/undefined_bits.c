/*
 * Compilers compute with undefined values freely, as long as the outcome does not depend on them:
 * "first || x > best" becomes an OR of a true predicate and an undefined one. So a result is
 * undefined only in the bits that other contents of its sources could change.
 *
 * For most operations it is enough to try the corners, at which the undefined bits of each word
 * are as low or as high as they can be. That is exact if a bit of the result depends on one bit of
 * each word, and also if the operation is monotonic.
 */
#include "emu/undefined_bits.h"

#include "emu/taint.h"

typedef enum {
    BY_HALVES,
    MOVES_BITS,
    ORDERS, /* a monotonic test */
    CLAMPS,
    ADDS,
    SUBTRACTS,  /* the last rule that tries the corners */
    MULTIPLIES, /* and adds a third source, if there is one */
    EQUATES,
    GIVES_FLAG,
} bit_rule;

enum { SOURCES = 3, SECOND = 1 << 1, THIRD = 1 << 2 };

typedef struct {
    uint8_t rule;
    uint8_t controls; /* the sources that say where bits go, of which the corners prove nothing */
} bit_behavior;

#define OF_WIDTH(n)                                                                                \
    [LANE_and_##n] = {MOVES_BITS}, [LANE_or_##n] = {MOVES_BITS}, [LANE_select_##n] = {MOVES_BITS}, \
    [LANE_reverse_##n] = {MOVES_BITS}, [LANE_shl_##n] = {MOVES_BITS, SECOND},                      \
    [LANE_is_zero_##n] = {ORDERS}, [LANE_nonzero_##n] = {ORDERS}, [LANE_add_##n] = {ADDS},         \
    [LANE_sub_##n] = {SUBTRACTS}, [LANE_mul_##n] = {MULTIPLIES}, [LANE_mad_##n] = {MULTIPLIES},    \
    [LANE_carry_##n] = {GIVES_FLAG}, [LANE_borrow_##n] = {GIVES_FLAG}

#define OF_INTEGER(t)                                                                              \
    [LANE_shr_##t] = {MOVES_BITS, SECOND}, [LANE_field_##t] = {MOVES_BITS, SECOND | THIRD},        \
    [LANE_lt_##t] = {ORDERS}, [LANE_le_##t] = {ORDERS}, [LANE_min_##t] = {CLAMPS},                 \
    [LANE_max_##t] = {CLAMPS}, [LANE_eq_##t] = {EQUATES}, [LANE_ne_##t] = {EQUATES}

#define OF_FLOAT(t)                                                                                \
    [LANE_eq_##t] = {GIVES_FLAG}, [LANE_ne_##t] = {GIVES_FLAG}, [LANE_lt_##t] = {GIVES_FLAG},      \
    [LANE_le_##t] = {GIVES_FLAG}, [LANE_lg_##t] = {GIVES_FLAG},                                    \
    [LANE_unordered_##t] = {GIVES_FLAG}, [LANE_class_##t] = {GIVES_FLAG}

static const bit_behavior behaviors[LANE_OP_COUNT] = {
    OF_WIDTH(32),
    OF_WIDTH(64),
    OF_INTEGER(u32),
    OF_INTEGER(i32),
    OF_INTEGER(u64),
    OF_INTEGER(i64),
    OF_FLOAT(f32),
    OF_FLOAT(f64),
    [LANE_class_f16] = {GIVES_FLAG},
    [LANE_low_u16] = {MOVES_BITS},
    [LANE_low_i16] = {MOVES_BITS},
    [LANE_high_u16] = {MOVES_BITS},
    [LANE_high_i16] = {MOVES_BITS},
    [LANE_pack] = {MOVES_BITS},
    [LANE_keep_high] = {MOVES_BITS},
    [LANE_join] = {MOVES_BITS},
    [LANE_low] = {MOVES_BITS},
    [LANE_high] = {MOVES_BITS},
    [LANE_i64_of_i32] = {MOVES_BITS},
    [LANE_insert] = {MOVES_BITS},
    [LANE_signed_bits] = {MOVES_BITS, SECOND},
    [LANE_extract_u32] = {MOVES_BITS, SECOND | THIRD},
    [LANE_extract_i32] = {MOVES_BITS, SECOND | THIRD},
    [LANE_funnel] = {MOVES_BITS, THIRD},
    [LANE_pick_bytes] = {MOVES_BITS, THIRD},
    [LANE_pick_by_nibbles] = {MOVES_BITS, THIRD},
    [LANE_truth_table] = {MOVES_BITS, THIRD},
    [LANE_wide_u32] = {MULTIPLIES},
    [LANE_wide_i32] = {MULTIPLIES},
};

typedef struct {
    const run_wave *wave;
    const run_step *step;
    const lane_signature *signature;
    bit_behavior behavior;
    run_taint taints[SOURCES][2];
    uint64_t lanes; /* in which some source is undefined */
} operation;

static uint64_t value_in(const uint32_t *rows, unsigned type, unsigned lane, unsigned width)
{
    if (!type)
        return 0;
    return rows[lane] | (lane_words(type) == 2 ? (uint64_t)rows[width + lane] << 32 : 0);
}

static uint64_t source_value(const operation *self, unsigned source, unsigned lane)
{
    return value_in(run_locate(self->wave, self->step->sources[source]),
                    self->signature->sources[source], lane, self->wave->lanes);
}

static uint64_t source_bits(const operation *self, unsigned source, unsigned lane)
{
    return run_undefined_bits(self->taints[source][0], BIT(lane)) |
           (uint64_t)run_undefined_bits(self->taints[source][1], BIT(lane)) << 32;
}

/* Copies a word of a source, with its undefined bits at their least or their greatest value. */
static void move_to_corner(const operation *self, unsigned source, unsigned word, bool is_high,
                           uint32_t *row)
{
    unsigned type = self->signature->sources[source], width = self->wave->lanes;
    bool has_sign = (type == AS_i32 && word == 0) || (type == AS_i64 && word == 1);
    uint32_t corner = (is_high ? UINT32_MAX : 0) ^ (has_sign ? (uint32_t)BIT(31) : 0);
    const uint32_t *given = run_locate(self->wave, self->step->sources[source]) + word * width;
    memcpy(row, given, width * sizeof *row);
    EACH_LANE (lane, run_undefined(self->taints[source][word]) & self->lanes)
        row[lane] ^=
            (row[lane] ^ corner) & run_undefined_bits(self->taints[source][word], BIT(lane));
}

/* Adds to each lane the bits of the result that are not the same at all corners. */
static void try_corners(const operation *self, uint64_t *changed)
{
    _Alignas(64) uint32_t rows[SOURCES][2 * MOST_LANES], results[2][2 * MOST_LANES];
    unsigned width = self->wave->lanes, type = self->signature->result;
    unsigned open = 0; /* two bits for each source: its words that are undefined */
    for (unsigned at = 0; at < 2 * SOURCES; at++)
        if (run_undefined(self->taints[at / 2][at % 2]) & self->lanes)
            open |= 1U << at;

    for (unsigned corner = 0; corner <= open; corner++) {
        if (corner & ~open)
            continue;
        for (unsigned at = 0; at < 2 * SOURCES; at++)
            if (at % 2 < lane_words(self->signature->sources[at / 2]))
                move_to_corner(self, at / 2, at % 2, corner >> at & 1,
                               rows[at / 2] + at % 2 * width);
        self->wave->simd->unmasked[self->step->number](results[corner != 0], rows[0], rows[1],
                                                       rows[2], width);
        EACH_LANE (lane, corner ? self->lanes : 0)
            changed[lane] |=
                value_in(results[0], type, lane, width) ^ value_in(results[1], type, lane, width);
    }
}

static uint64_t from_lowest_up(uint64_t bits)
{
    return bits | -bits;
}

/* The other factor moves these bits up by as many places as it surely has zeros at its end. */
static uint64_t bits_of_product(uint64_t bits, uint64_t possible_in_other)
{
    return from_lowest_up((bits & -bits) * (possible_in_other & -possible_in_other));
}

/* changed is what the corners have shown, for the rules that try them. */
static uint64_t result_bits(const operation *self, unsigned lane, uint64_t changed)
{
    uint64_t a = source_bits(self, 0, lane), b = source_bits(self, 1, lane),
             c = source_bits(self, 2, lane);
    if ((b && self->behavior.controls & SECOND) || (c && self->behavior.controls & THIRD))
        return UINT64_MAX;

    switch (self->behavior.rule) {
    case CLAMPS:
        return changed ? UINT64_MAX >> __builtin_clzll(changed) : 0;
    case ADDS:
    case SUBTRACTS:
        return changed | a | b;
    case MULTIPLIES:
        return bits_of_product(a, source_value(self, 1, lane) | b) |
               bits_of_product(b, source_value(self, 0, lane) | a) | from_lowest_up(c);
    case EQUATES:
        return !((source_value(self, 0, lane) ^ source_value(self, 1, lane)) & ~(a | b));
    default:
        return changed;
    }
}

/*
 * The lanes in which two values from unwritten registers may cancel. An exclusive scan is often
 * the inclusive one less the lane's own item, and so is right in the first lane past the input.
 * Taint does not say whether they do cancel, so they are taken to, and the launch says so.
 */
static uint64_t cancelling_lanes(const operation *self)
{
    run_taint a = run_taint_union(self->taints[0][0], self->taints[0][1]);
    run_taint b = run_taint_union(self->taints[1][0], self->taints[1][1]);
    if (self->behavior.rule != SUBTRACTS || MIN(a.origin, b.origin) < RUN_SOME_REGISTER)
        return 0;
    return run_undefined(a) & run_undefined(b) & self->lanes;
}

/* A selection is blamed on its condition, or else on a source that some lane takes. */
static uint32_t origin_of_selection(const operation *self)
{
    uint64_t first = self->wave->simd->nonzero(run_locate(self->wave, self->step->sources[0]),
                                               self->wave->lanes);
    const uint64_t heeded[SOURCES] = {UINT64_MAX, first, ~first};
    run_taint all = {0};
    for (unsigned at = 0; at < 2 * SOURCES; at++)
        all = run_taint_union(
            all, run_taint_within(self->taints[at / 2][at % 2], heeded[at / 2] & self->lanes));
    return all.origin;
}

static uint64_t wholly_undefined_lanes(const operation *self, unsigned source)
{
    uint64_t lanes = self->signature->sources[source] ? UINT64_MAX : 0;
    for (unsigned word = 0; word < lane_words(self->signature->sources[source]); word++) {
        const run_taint *taint = &self->taints[source][word];
        lanes &= taint->defined_bits ? 0 : taint->undefined[0] & taint->undefined[1];
    }
    return lanes;
}

/* The usual cases, in which the result is plain with no look at any lane's value. */
static bool is_all_undefined(const operation *self)
{
    switch (self->behavior.rule) {
    case ADDS:
    case SUBTRACTS:
        return !(self->lanes & ~wholly_undefined_lanes(self, 0) & ~wholly_undefined_lanes(self, 1));
    case MULTIPLIES:
        return !(self->lanes & ~wholly_undefined_lanes(self, 2));
    default:
        return self->behavior.rule == GIVES_FLAG;
    }
}

bool run_follow_undefined_bits(run_wave *wave, const run_step *step, uint64_t lanes,
                               run_taint taints[2])
{
    if (behaviors[step->number].rule == BY_HALVES)
        return false;
    operation self = {.wave = wave,
                      .step = step,
                      .signature = &lane_signatures[step->number],
                      .behavior = behaviors[step->number]};
    run_taint all = {0};
    for (unsigned i = 0; i < SOURCES; i++) {
        for (unsigned word = 0;
             step->sources[i].span && word < lane_words(self.signature->sources[i]); word++) {
            self.taints[i][word] = run_taint_of(wave, step->sources[i].reg + word);
            all = run_taint_union(all, run_taint_within(self.taints[i][word], lanes));
        }
    }
    /* A guessed value is no evidence of what an operation drops. */
    if (all.guessed)
        return false;

    self.lanes = run_undefined(all);
    uint64_t cancelling = cancelling_lanes(&self), changed[MOST_LANES] = {0};
    if (cancelling)
        wave->launch->has_assumed_cancellation = true;
    self.lanes &= ~cancelling;
    if (is_all_undefined(&self)) {
        bool is_flag = self.behavior.rule == GIVES_FLAG;
        taints[0] = taints[1] = (run_taint){.undefined = {self.lanes, is_flag ? 0 : self.lanes},
                                            .origin = all.origin,
                                            .defined_bits = is_flag ? UINT16_MAX - 1 : 0};
        return true;
    }

    if (self.lanes && self.behavior.rule <= SUBTRACTS)
        try_corners(&self, changed);

    taints[0] = taints[1] = (run_taint){.origin = all.origin};
    if (self.signature->dependence == LANE_SELECTS)
        taints[0].origin = taints[1].origin = origin_of_selection(&self);
    EACH_LANE (lane, self.lanes) {
        uint64_t bits = result_bits(&self, lane, changed[lane]);
        run_taint_add_lane(&taints[0], lane, (uint32_t)bits);
        run_taint_add_lane(&taints[1], lane, (uint32_t)(bits >> 32));
    }
    return true;
}
