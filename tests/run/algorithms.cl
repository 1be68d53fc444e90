/* Whole algorithms: sorts, scans, histograms, products, stencils and searches. */
#include "kernel.h"

KERNEL(bitonic_sort)
{
    SHARED uint keys[2 * THREADS];
    keys[THREAD] = IN(0), keys[THREAD + THREADS] = IN(1);
    for (uint size = 2; size <= 2 * THREADS; size *= 2) {
        for (uint step = size / 2; step; step /= 2) {
            BARRIER();
            uint at = 2 * THREAD - THREAD % step, a = keys[at], b = keys[at + step];
            if ((a > b) == !(at & size))
                keys[at] = b, keys[at + step] = a;
        }
    }
    BARRIER();
    OUT(0) = keys[THREAD], OUT(1) = keys[THREAD + THREADS];
}

KERNEL(odd_even_sort_of_shorts)
{
    SHARED short keys[THREADS];
    keys[THREAD] = (short)IN(0);
    for (uint pass = 0; pass < THREADS; pass++) {
        BARRIER();
        if (THREAD % 2 == pass % 2 && THREAD + 1 < THREADS && keys[THREAD] > keys[THREAD + 1]) {
            short first = keys[THREAD];
            keys[THREAD] = keys[THREAD + 1], keys[THREAD + 1] = first;
        }
    }
    BARRIER();
    OUT(0) = keys[THREAD];
}

KERNEL(rank_sort_of_longs)
{
    SHARED long keys[THREADS];
    long own = keys[THREAD] = WIDE(0);
    uint rank = 0;
    BARRIER();
    for (uint i = 0; i < THREADS; i++)
        rank += keys[i] < own || (keys[i] == own && i < THREAD);
    ((global long *)out)[GROUP * THREADS + rank] = own;
}

FUNCTION uint scan(local uint *sums, uint value)
{
    for (uint step = 1; step < THREADS; step *= 2) {
        sums[THREAD] = value;
        BARRIER();
        value += THREAD >= step ? sums[THREAD - step] : 0;
        BARRIER();
    }
    return value;
}

KERNEL(radix_sort_of_bytes)
{
    SHARED uint sums[THREADS], zeros;
    SHARED uchar keys[THREADS];
    uchar key = IN(0) >> 7;
    for (uint bit = 0; bit < 8; bit++) {
        uint clear = !(key >> bit & 1), before = scan(sums, clear);
        if (THREAD == THREADS - 1)
            zeros = before;
        BARRIER();
        keys[clear ? before - 1 : zeros + THREAD - before] = key;
        BARRIER();
        key = keys[THREAD];
    }
    ((global uchar *)out)[ID] = key;
}

KERNEL(insertion_sort_in_private_memory)
{
    int keys[24];
    uint count = 8 + IN(0) % 17;
    for (uint i = 0; i < count; i++) {
        int key = in[(ID * 7 + i * 131) % WORDS], at = i;
        for (; at && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
    for (uint i = 0; i < 8; i++)
        OUT(i) = keys[i * count / 8];
}

KERNEL(inclusive_scan)
{
    SHARED uint sums[THREADS];
    OUT(0) = scan(sums, IN(0));
}

KERNEL(tree_scan_of_floats)
{
    SHARED float sums[2 * THREADS];
    sums[2 * THREAD] = moderate(IN(0)), sums[2 * THREAD + 1] = moderate(IN(1));
    for (uint step = 1; step <= THREADS; step *= 2) {
        uint at = (THREAD + 1) * 2 * step - 1;
        BARRIER();
        if (at < 2 * THREADS)
            sums[at] += sums[at - step];
    }
    for (uint step = THREADS / 2; step; step /= 2) {
        uint at = (THREAD + 1) * 2 * step - 1;
        BARRIER();
        if (at + step < 2 * THREADS)
            sums[at + step] += sums[at];
    }
    BARRIER();
    OUT(0) = bits32(sums[THREAD]), OUT(1) = bits32(sums[THREAD + THREADS]);
}

KERNEL(compaction)
{
    SHARED uint sums[THREADS];
    uint keep = IN(0) % 3 == 0, place = scan(sums, keep);
    if (keep)
        out[GROUP * THREADS + place - 1] = IN(0);
}

KERNEL(sum_of_doubles)
{
    SHARED double sums[THREADS];
    sums[THREAD] = (double)(int)IN(0) / 7;
    for (uint step = THREADS / 2; step; step /= 2) {
        BARRIER();
        if (THREAD < step)
            sums[THREAD] += sums[THREAD + step];
    }
    if (!THREAD)
        OUT_WIDE(0) = bits64(sums[0]);
}

KERNEL(histogram_in_shared_memory)
{
    SHARED uint bins[THREADS];
    bins[THREAD] = 0;
    BARRIER();
    for (uint i = 0; i < 8; i++)
        ATOMIC(add, &bins[(IN(i) >> 5) % THREADS], 1);
    BARRIER();
    ATOMIC(add, &out[THREAD], bins[THREAD]);
}

KERNEL(global_atomics)
{
    uint bin = IN(0) % 13;
    ATOMIC(max, &out[bin], IN(1));
    ATOMIC(min, (global int *)&out[16 + bin], (int)IN(1));
    ATOMIC(or, &out[32 + bin], 1U << IN(2) % 32);
    ATOMIC(xor, &out[48 + bin], IN(3));
    ATOMIC(sub, &out[64 + bin], IN(3));
    ATOMIC(add, (global ulong *)out + 64 + bin, WIDE(4));
    ATOMIC(max, (global long *)out + 80 + bin, (long)WIDE(4));
    ATOMIC(add, (global float *)out + 256 + bin, (float)(IN(6) % 64));
}

KERNEL(shared_atomics)
{
    SHARED uint narrow[THREADS];
    SHARED long wide[THREADS];
    SHARED float floats[THREADS];
    narrow[THREAD] = IN(0), wide[THREAD] = 5, floats[THREAD] = 0;
    BARRIER();
    uint bin = IN(1) % 16;
    ATOMIC(and, &narrow[bin], IN(2) | IN(3) | IN(4));
    ATOMIC(min, &narrow[16 + bin], IN(2));
    ATOMIC(min, &wide[bin], (long)WIDE(2));
    ATOMIC(sub, &wide[16 + bin], (long)WIDE(2));
    ATOMIC(add, &floats[bin], (float)(IN(6) % 64));
    OUT(4) = __scoped_atomic_exchange_n(&narrow[32 + THREAD % 96], 9, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) & 0;
    BARRIER();
    OUT(2) = narrow[THREAD], OUT(3) = bits32(floats[THREAD]), OUT_WIDE(0) = wide[THREAD];
}

KERNEL(product_by_compare_and_swap)
{
    global uint *place = &out[IN(0) % 5];
    uint old = 0;
    while (!__scoped_atomic_compare_exchange_n(place, &old, (old | 1) * (IN(1) | 1), 0, __ATOMIC_RELAXED,
                                               __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE))
        continue;
}

KERNEL(last_group_sums_up)
{
    SHARED uint is_last;
    OUT(1) = IN(0) * 3;
    FENCE(__ATOMIC_RELEASE);
    BARRIER();
    if (!THREAD)
        is_last = ATOMIC(add, &out[THREADS], 1) == GROUPS - 1;
    BARRIER();
    FENCE(__ATOMIC_ACQUIRE);
    for (uint group = 0; is_last && group < GROUPS; group++)
        out[THREAD] += out[ALL + group * THREADS + THREAD];
}

KERNEL(exchange_through_global_memory)
{
    OUT(0) = IN(0) + THREAD;
    BARRIER();
    OUT(1) = out[GROUP * THREADS + THREADS - 1 - THREAD];
}

/* 32 x 16 of the result, with a depth of 64. */
#define GEMM(name, type, convert, multiply_add, bits)                                              \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        SHARED type a[8][16], b[16][17];                                                           \
        uint row = THREAD / 16, column = THREAD % 16;                                              \
        type sum = 0;                                                                              \
        for (uint start = 0; start < 64; start += 16) {                                            \
            a[row][column] = convert(in[(GROUP * 8 + row) * 64 + start + column]);                 \
            for (uint k = row; k < 16; k += 8)                                                     \
                b[k][column] = convert(in[2048 + (start + k) * 16 + column]);                      \
            BARRIER();                                                                             \
            for (uint k = 0; k < 16; k++)                                                          \
                sum = multiply_add(a[row][k], b[k][column], sum);                                  \
            BARRIER();                                                                             \
        }                                                                                          \
        OUT_WIDE(0) = bits(sum);                                                                   \
    }
#define UNFUSED(a, b, c) ((a) * (b) + (c))

GEMM(sgemm, float, moderate, __builtin_fmaf, bits32)
GEMM(dgemm, double, moderate, __builtin_fma, bits64)
#if HAS_HALF
GEMM(hgemm, half, moderate, UNFUSED, bits16)
#endif
GEMM(igemm, int, (char), UNFUSED, (uint))

KERNEL(transpose)
{
    SHARED uint tile[32][33];
    for (uint i = THREAD; i < 1024; i += THREADS)
        tile[i / 32][i % 32] = in[GROUP * 1024 + i];
    BARRIER();
    for (uint i = THREAD; i < 1024; i += THREADS)
        out[GROUP * 1024 + i] = tile[i % 32][i / 32];
}

KERNEL(stencil)
{
    SHARED float cells[2][THREADS + 2];
    cells[0][THREAD + 1] = moderate(IN(0));
    if (THREAD < 4)
        cells[THREAD / 2][THREAD % 2 * (THREADS + 1)] = 1;
    for (uint time = 0; time < 9; time++) {
        BARRIER();
        local float *from = cells[time % 2] + THREAD;
        cells[!(time % 2)][THREAD + 1] = (from[0] + from[2]) * 0.25f + from[1] / 3;
    }
    OUT(0) = bits32(cells[1][THREAD + 1]);
}

KERNEL(sparse_rows)
{
    float sum = 0;
    for (uint at = IN(0) % 2048, end = at + IN(1) % 23; at < end; at++)
        sum += moderate(in[at]) * moderate(in[in[at + 1024] % WORDS]);
    OUT(0) = bits32(sum);
}

KERNEL(binary_search)
{
    SHARED uint sums[THREADS], sorted[THREADS];
    sorted[THREAD] = scan(sums, IN(0) % 100);
    BARRIER();
    uint low = 0, high = THREADS;
    while (low < high)
        if (sorted[(low + high) / 2] < IN(1) % 7000)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    OUT(0) = low;
}

KERNEL(collatz)
{
    uint steps = 0;
    for (ulong n = IN(0) % 100000 + 1; n != 1 && steps < 300; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    OUT(0) = steps;
}

KERNEL(mandelbrot)
{
    float re = ID % 32 / 12.0f - 2, im = ID / 32 / 14.0f, x = 0, y = 0;
    uint count = 0;
    for (; count < 100; count++) {
        float next = x * x - y * y + re;
        y = 2 * x * y + im, x = next;
        if (x * x + y * y > 4)
            break;
    }
    OUT(0) = count, OUT(1) = bits32(x);
}

KERNEL(nested_divergence)
{
    uint state = IN(0);
    for (uint i = 0; i < IN(1) % 9; i++) {
        switch (state % 5) {
        case 0:
            continue;
        case 1:
            for (uint j = state % 7; j; j--)
                state += j * in[state % WORDS];
            break;
        case 2:
            if (state & 64) {
                OUT(1) = state;
                return;
            }
        default:
            state = state / 3 + i;
        }
        state ^= state >> 3;
    }
    OUT(0) = state;
}

FUNCTION __attribute__((noinline)) ulong power(ulong base, uint exponent, ulong modulus)
{
    ulong result = 1;
    for (; exponent; exponent /= 2, base = base * base % modulus)
        result = exponent % 2 ? result * base % modulus : result;
    return result;
}

KERNEL(calls)
{
    ulong modulus = IN(2) | 1;
    OUT_WIDE(0) = IN(3) & 1 ? power(IN(0), IN(1) % 64, modulus) : power(3, 5, modulus) + 1;
}

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

FUNCTION __attribute__((noinline)) uint scramble(uint n)
{
    return n * 0x9e3779b9 ^ n >> 7;
}

FUNCTION __attribute__((noinline)) uint look_up(uint n)
{
    uint multiples[9];
    for (uint i = 0; i < 9; i++)
        multiples[i] = scramble(n + i);
    return multiples[n % 9];
}

KERNEL(calls_through_pointers)
{
    OUT(0) = (IN(0) % 3 ? scramble : look_up)(IN(1));
}

constant uint nibble_remainders[16] = {
    0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
    0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

KERNEL(crc_by_table)
{
    uint crc = nibble_remainders[GROUP];
    for (uint i = 0; i < 13; i++) {
        crc ^= ((global const uchar *)in)[ID * 13 + i];
        crc = crc >> 4 ^ nibble_remainders[crc & 15];
        crc = crc >> 4 ^ nibble_remainders[crc & 15];
    }
    OUT(0) = crc;
}

KERNEL(chacha_rounds)
{
    VECTOR(uint, 4) a = {IN(0), IN(1), IN(2), IN(3)}, b = a * 3, c = a.wzyx, d = ~a;
    for (uint round = 0; round < 10; round++) {
        a += b, d ^= a, d = d << 16 | d >> 16, c += d, b ^= c, b = b << 12 | b >> 20;
        a += b, d ^= a, d = d << 8 | d >> 24, c += d, b ^= c, b = b << 7 | b >> 25;
        b = b.yzwx, c = c.zwxy, d = d.wxyz;
    }
    ((global VECTOR(uint, 4) *)out)[ID] = a + b + c + d;
}

KERNEL(long_multiplication)
{
    uint product[8] = {0};
    for (uint i = 0; i < 4; i++) {
        ulong carry = 0;
        for (uint j = 0; j < 4; j++) {
            carry += (ulong)IN(i) * IN(4 + j) + product[i + j];
            product[i + j] = carry, carry >>= 32;
        }
        product[i + 4] = carry;
    }
    for (uint i = 0; i < 8; i++)
        OUT(i) = product[i];
}

KERNEL(indexed_registers)
{
    VECTOR(uint, 16) values = IN(0);
    for (uint i = 0; i < 20; i++) {
        values[in[i + 700] % 16] += IN(1) * i;
        values[IN(i % 8) % 16] ^= values[in[i + 800] % 16] >> 3;
    }
    for (uint i = 0; i < 16; i++)
        OUT(i) = values[i];
}

KERNEL(private_bytes_and_structs)
{
    struct {
        char small;
        ushort middle;
        double large;
    } items[40];
    for (uint i = 0; i < 40; i++)
        items[i].small = IN(i % 8) >> i % 24, items[i].middle = IN(0) * i, items[i].large = i * 0.1;
    for (uint i = 0; i < 8; i++)
        items[IN(i) % 40].large += items[IN(7 - i) % 40].small * items[i].middle;
    OUT_WIDE(0) = bits64(items[IN(3) % 40].large);
}

KERNEL(narrow_and_wide_accesses)
{
    SHARED VECTOR(uint, 4) wide[THREADS];
    SHARED char bytes[THREADS];
    wide[THREAD] = ((global const VECTOR(uint, 4) *)in)[ID], bytes[THREAD] = IN(0) >> 16;
    BARRIER();
    VECTOR(short, 2) pair = {bytes[THREAD ^ 5], ((global const short *)in)[ID * 3]};
    ((global VECTOR(uint, 3) *)out)[ID].xyz = wide[THREAD ^ 77].wzy;
    OUT(4) = AS(uint, pair), OUT(5) = ((global const char *)in)[ID * 5];
    ((global ushort *)&OUT(6))[1] = IN(1) >> 16, ((global uchar *)&OUT(7))[2] = IN(1) >> 16;
}

#if !defined(__gfx600__)
FUNCTION __attribute__((noinline)) uint add_through(uint *place, uint value)
{
    return *place += value;
}

KERNEL(generic_pointers)
{
    SHARED uint shared[THREADS];
    uint own = IN(1);
    shared[THREAD] = IN(2), OUT(0) = IN(3);
    uint *place = IN(0) % 3 == 0 ? (uint *)&own : IN(0) % 3 == 1 ? (uint *)&shared[THREAD] : (uint *)&OUT(0);
    OUT(1) = add_through(place, 77);
    BARRIER();
    OUT(2) = own ^ shared[THREAD ^ 64];
}

global uint counts[THREADS] = {5, 6, 7};

KERNEL(global_variables)
{
    if (!GROUP) {
        counts[THREAD] += THREAD;
        BARRIER();
        OUT(0) = counts[THREADS - 1 - THREAD];
    }
}
#endif
