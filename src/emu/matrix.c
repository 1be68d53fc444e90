/*
 * MMAs on f32 and f64 are chains of fused multiply-adds, as in hardware. Narrower inputs are
 * summed in double precision and rounded once, unless the MMA says how they are aligned.
 */
#include "emu/matrix.h"

#include "emu/flight.h"
#include "emu/guide.h"
#include "emu/lanes/numbers.h"
#include "emu/taint.h"
#include "emu/turns.h"

#include <float.h>

enum {
    LARGEST_INPUT = RUN_LONGEST_SIDE * RUN_DEEPEST,
    LARGEST_RESULT = 2048,
    LARGEST_RESULT_ROWS = 32,
    SCALED_TOGETHER = 32
};

typedef struct {
    unsigned lane, word, shift;
} place;

static inline place place_of(const run_matrix *matrix, uint32_t sum)
{
    return (place){.lane = ((sum & matrix->lane_and) + matrix->lane_add) % MOST_LANES,
                   .word = sum >> 13,
                   .shift = sum >> 8 & 31};
}

static inline double value_of(const run_matrix *matrix, uint64_t bits)
{
    switch (matrix->element) {
    case RUN_F64:
        return double_of(bits);
    case RUN_F32:
        return float_of((uint32_t)bits);
    case RUN_TF32:
        return float_of((uint32_t)bits & ~0x1fffU);
    case RUN_F16:
        return float_of_half((uint32_t)bits);
    case RUN_BF16:
        return float_of((uint32_t)bits << 16);
    case RUN_SMALL:
        return float_of_small(bit_field((uint32_t)bits, 0, matrix->bits), matrix->small_format);
    case RUN_SIGNED:
        return sign_extend((uint32_t)bits, matrix->bits);
    default:
        return bit_field((uint32_t)bits, 0, matrix->bits);
    }
}

/* Element [outer][inner] goes to values[outer * steps[0] + inner * steps[1]]. */
static void gather(const run_wave *wave, const run_matrix *matrix, unsigned block,
                   const unsigned sizes[2], const size_t steps[2], double *values)
{
    const uint32_t *rows = matrix->reg ? run_words_of(wave, matrix->reg) : NULL;
    for (unsigned outer = 0; outer < sizes[0]; outer++) {
        uint32_t start = matrix->by_block[block] + matrix->by_outer[outer];
        for (unsigned inner = 0; inner < sizes[1]; inner++) {
            place at = place_of(matrix, start + matrix->by_inner[inner]);
            uint64_t bits =
                rows ? rows[at.word * wave->lanes + at.lane] >> at.shift : matrix->constant;
            if (rows && at.shift + matrix->bits > 32)
                bits |= (uint64_t)rows[(at.word + 1) * wave->lanes + at.lane] << (32 - at.shift);
            double value =
                matrix->is_absolute ? fabs(value_of(matrix, bits)) : value_of(matrix, bits);
            values[outer * steps[0] + inner * steps[1]] =
                matrix->negated >> inner % 2 & 1 ? -value : value;
        }
    }
}

static void scale(const run_wave *wave, run_scale by, const unsigned sizes[2],
                  const size_t steps[2], double *values)
{
    const uint32_t *exponents = run_locate(wave, by.exponents);
    for (unsigned outer = 0; outer < sizes[0]; outer++) {
        for (unsigned inner = 0; inner < sizes[1]; inner++) {
            uint32_t exponent =
                exponents[outer + inner / SCALED_TOGETHER * sizes[0]] >> by.shift & 0xff;
            values[outer * steps[0] + inner * steps[1]] *=
                exponent == 0xff ? NAN : power_of_two((int)exponent - 127);
        }
    }
}

static void multiply_fused(const run_mma *self, double *sum, const double *a, const double *b)
{
    for (size_t m = 0; m < self->rows; m++) {
        for (size_t k = 0; k < self->depth; k++) {
            for (size_t n = 0; n < self->columns; n++) {
                double *to = &sum[m * self->columns + n], x = a[m * self->depth + k],
                       y = b[k * self->columns + n];
                *to = self->d.element == RUN_F64 ? fma(x, y, *to)
                                                 : fmaf((float)x, (float)y, (float)*to);
            }
        }
    }
}

static unsigned depth_of_a(const run_mma *self)
{
    return self->is_sparse ? self->depth / 2U : self->depth;
}

/* An element of B that no index selects takes no part, even if it is infinite. */
static void multiply_sparse(const run_wave *wave, const run_mma *self, double *sum, const double *a,
                            const double *b)
{
    const uint32_t *indices = run_words_of(wave, self->indices);
    for (size_t m = 0; m < self->rows; m++) {
        for (size_t stored = 0; stored < depth_of_a(self); stored++) {
            place at = place_of(&self->a, self->a.by_outer[m] + self->a.by_inner[stored]);
            unsigned in_lane = (32 * at.word + at.shift) / self->a.bits;
            size_t k =
                stored / 2 * 4 + bit_field(indices[at.lane], self->index_shift + 2 * in_lane, 2);
            for (size_t n = 0; n < self->columns; n++)
                sum[m * self->columns + n] +=
                    a[m * self->depth + stored] * b[k * self->columns + n];
        }
    }
}

static void count_differences(const run_mma *self, double *sum, const double *a, const double *b)
{
    for (size_t m = 0; m < self->rows; m++)
        for (size_t k = 0; k < self->depth; k++)
            for (size_t n = 0; n < self->columns; n++)
                sum[m * self->columns + n] += a[m * self->depth + k] != b[k * self->columns + n];
}

/* Denormals have the exponent of the least normal number. */
static void find_scales(const run_mma *self, const run_matrix *matrix, const double *values,
                        size_t count, double *scales)
{
    bool is_f16 = matrix->bits <= 16 && matrix->element != RUN_BF16;
    int least = is_f16 ? -14 : -126;
    if (matrix->element == RUN_SMALL && !self->goes_through_f16)
        least = 1 - small_layouts[matrix->small_format].bias;

    for (size_t i = 0; i < count; i++) {
        double scale = double_of(bits_of_double(values[i]) & UINT64_C(0x7ff) << 52);
        scales[i] = scale == 0 || scale == INFINITY ? 0 : MAX(scale, power_of_two(least));
    }
}

/* Sums in f16 are rounded to nearest, and those in f32 are cut off. */
static double rounded_sum(const run_mma *self, double sum)
{
    enum { SINGLE_BITS = 23 };
    if (sum != sum)
        return float_of(0x7fffffff);
    if (self->d.element == RUN_F16)
        return float_of_half(narrow(sum, 5, 10));
    if (fabs(sum) < FLT_MIN)
        return trunc(sum * 0x1p149) * 0x1p-149;
    return (float)double_of(bits_of_double(sum) &
                            UINT64_MAX << (52 - MIN(self->aligned_bits, SINGLE_BITS)));
}

static void multiply_aligned(const simd_backend *simd, const run_mma *self, double *sum, double *a,
                             double *b)
{
    _Alignas(64) double a_scales[LARGEST_INPUT], b_scales[LARGEST_INPUT],
        sum_scales[RUN_LONGEST_SIDE], last[RUN_LONGEST_SIDE];
    size_t columns = self->columns, depth = self->depth;
    find_scales(self, &self->a, a, self->rows * depth, a_scales);
    find_scales(self, &self->b, b, columns * depth, b_scales);
    for (size_t m = 0; m < self->rows; m++, sum += columns) {
        size_t set_aside = self->goes_through_f16 ? columns : 0;
        memcpy(last, sum, set_aside * sizeof *sum);
        memset(sum, 0, set_aside * sizeof *sum);
        for (size_t k = 0; k < depth; k += self->aligned_depth) {
            find_scales(self, k ? &self->d : &self->c, sum, columns, sum_scales);
            simd->multiply_aligned(
                (lane_scaled){.values = sum, .scales = sum_scales},
                (lane_scaled){.values = a + m * depth + k, .scales = a_scales + m * depth + k},
                (lane_scaled){.values = b + k * columns, .scales = b_scales + k * columns}, columns,
                self->aligned_depth, self->aligned_bits);
            for (size_t n = 0; n < columns; n++)
                sum[n] = rounded_sum(self, sum[n]);
        }
        for (size_t n = 0; n < set_aside; n++)
            sum[n] = isnan(sum[n] + last[n]) ? rounded_sum(self, NAN) : sum[n] + last[n];
    }
}

static inline uint64_t bits_of(const run_mma *self, double value)
{
    switch (self->d.element) {
    case RUN_F64:
        return bits_of_double(value);
    case RUN_F32:
        return bits_of_float((float)value);
    case RUN_F16:
        return narrow(value, 5, 10);
    case RUN_BF16:
        return narrow(value, 8, 7);
    default:
        return (uint64_t)(int64_t)(self->saturates ? CLAMP(value, INT32_MIN, INT32_MAX) : value);
    }
}

static void scatter(const run_wave *wave, const run_mma *self, unsigned block, const double *sum)
{
    const run_matrix *d = &self->d;
    uint32_t *rows = run_words_of(wave, d->reg), mask = d->bits == 16 ? UINT16_MAX : UINT32_MAX;
    for (unsigned m = 0; m < self->rows; m++) {
        for (unsigned n = 0; n < self->columns; n++) {
            place at = place_of(d, d->by_block[block] + d->by_outer[m] + d->by_inner[n]);
            uint64_t bits = bits_of(self, sum[m * self->columns + n]);
            uint32_t *word = &rows[at.word * wave->lanes + at.lane];
            *word = (*word & ~(mask << at.shift)) | ((uint32_t)bits & mask) << at.shift;
            if (d->bits == 64)
                word[wave->lanes] = (uint32_t)(bits >> 32);
        }
    }
}

static void multiply(const run_wave *wave, const run_mma *self)
{
    _Alignas(64) double a[LARGEST_INPUT], b[LARGEST_INPUT], sums[LARGEST_RESULT];
    size_t area = (size_t)self->rows * self->columns;
    const unsigned a_sizes[] = {self->rows, depth_of_a(self)},
                   b_sizes[] = {self->columns, self->depth};
    const size_t a_steps[] = {self->depth, 1}, b_steps[] = {1, self->columns};

    for (unsigned block = 0; block < self->blocks; block++) {
        double *sum = sums + block * area;
        gather(wave, &self->a, block, a_sizes, a_steps, a);
        gather(wave, &self->b, block, b_sizes, b_steps, b);
        gather(wave, &self->c, block, (unsigned[]){self->rows, self->columns},
               (size_t[]){self->columns, 1}, sum);
        if (self->is_scaled) {
            scale(wave, self->scales[0], a_sizes, a_steps, a);
            scale(wave, self->scales[1], b_sizes, b_steps, b);
        }

        if (self->counts_differences)
            count_differences(self, sum, a, b);
        else if (self->is_sparse)
            multiply_sparse(wave, self, sum, a, b);
        else if (self->aligned_depth)
            multiply_aligned(wave->simd, self, sum, a, b);
        else if (self->a.element <= RUN_F32)
            multiply_fused(self, sum, a, b);
        else
            wave->simd->multiply(sum, a, b, self->rows, self->columns, self->depth);
    }

    for (unsigned block = 0; block < self->blocks; block++)
        scatter(wave, self, block, sums + block * area);
}

/* Gives the joint taint of some elements of a row or column, spread to every lane. */
static run_taint taint_along(const run_wave *wave, const run_matrix *matrix, unsigned block,
                             unsigned outer, unsigned first, unsigned count)
{
    run_taint all = {0};
    for (unsigned inner = first; matrix->reg && inner < first + count; inner++) {
        place at = place_of(matrix, matrix->by_block[block] + matrix->by_outer[outer] +
                                        matrix->by_inner[inner]);
        all = run_taint_union(
            all, run_taint_within(run_taint_of(wave, matrix->reg + at.word), BIT(at.lane)));
    }
    return run_taint_everywhere(all);
}

/* Kernels leave rows and columns past the edge undefined, and those spoil only their own results.
 */
static void follow_taints(const run_wave *wave, const run_mma *self, run_taint *taints)
{
    run_taint by_column[RUN_LONGEST_SIDE];
    for (unsigned block = 0; block < self->blocks; block++) {
        for (unsigned n = 0; n < self->columns; n++)
            by_column[n] = taint_along(wave, &self->b, block, n, 0, self->depth);
        for (unsigned m = 0; m < self->rows; m++) {
            run_taint of_row = taint_along(wave, &self->a, block, m, 0, depth_of_a(self));
            for (unsigned lane = m; self->is_sparse && lane < wave->lanes; lane += self->rows)
                of_row =
                    run_taint_union(of_row, run_taint_everywhere(run_taint_within(
                                                run_taint_of(wave, self->indices), BIT(lane))));
            for (unsigned n = 0; n < self->columns; n++) {
                place at = place_of(&self->d, self->d.by_block[block] + self->d.by_outer[m] +
                                                  self->d.by_inner[n]);
                run_taint taint = run_taint_union(run_taint_union(of_row, by_column[n]),
                                                  taint_along(wave, &self->c, block, m, n, 1));
                taints[at.word] =
                    run_taint_union(taints[at.word], run_taint_within(taint, BIT(at.lane)));
            }
        }
    }
}

static bool has_taint(const run_wave *wave)
{
    const run_program *program = wave->program;
    uint32_t busy = 0;
    for (uint32_t reg = program->first_row_temporary; reg < program->register_count; reg++)
        busy |= wave->busy[reg];
    return busy & RUN_TAINTED;
}

static const run_step *mma_step(run_wave *wave, const run_step *step)
{
    const run_mma *self = step->detail;
    if (run_yields_to_cancellation(wave, step))
        return NULL;
    bool is_tainted = self->stands_alone ? has_taint(wave) : run_check_operands(wave, step);

    /* No address depends on the result, so with made-up data it is not worth computing. */
    if (run_has_guesses(wave->launch)) {
        run_taint guess = {.guessed = wave->all_lanes, .inputs = RUN_LOADED_DATA};
        for (unsigned i = 0; i < self->result_registers; i++)
            run_taint_set(wave, self->d.reg + i, guess, UINT64_MAX);
        return step + 1;
    }

    run_taint taints[LARGEST_RESULT_ROWS];
    if (is_tainted) {
        memset(taints, 0, sizeof taints);
        follow_taints(wave, self, taints);
    }
    multiply(wave, self);
    for (unsigned i = 0; is_tainted && i < self->result_registers; i++)
        run_taint_set(wave, self->d.reg + i, taints[self->d.bits == 64 ? i & ~1U : i], UINT64_MAX);
    return step + 1;
}

void run_add_mma(run_builder *builder, const run_mma *mma)
{
    run_add(builder, mma_step, run_keep(builder, mma, sizeof *mma));
    run_will_write(builder, mma->d.reg, mma->result_registers);
}
