// Loops that are too long for a dry run to make all their trips.
#define KERNEL extern "C" __global__ void __launch_bounds__(64)
#define T threadIdx.x

KERNEL after_sum_bad(const float *in, float *out)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < 100000000; i++)
        sum += expf(in[i % 4096 * 64 + T]);
    s[T] = sum;
    out[T] = s[63 - T]; // expect: barrier
}

KERNEL after_nest_bad(const float *in, float *out)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < 300; i++)
        for (int j = 0; j < 300; j++)
            for (int k = T; k < 30000; k += 64)
                sum = sum * in[k] + in[i + j];
    s[T] = sum;
    out[T] = s[63 - T]; // expect: barrier
}

KERNEL after_flag_bad(volatile int *flag, int *out)
{
    __shared__ int s[64];
    while (*flag != 12345)
        continue;
    s[T] = out[T];
    out[T] = s[63 - T]; // expect: barrier
}

// Every trip is like the first, so the last one's reads meet the store after the loop.
KERNEL after_tiles_bad(const float *in, float *out)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < 1000000; i++) {
        __syncthreads();
        s[T] = in[i * 64 + T];
        __syncthreads();
        sum += s[63 - T];
    }
    s[T] = sum; // expect: barrier
    __syncthreads();
    out[T] = s[63 - T];
}

KERNEL late_trip_bad(const float *in, float *out)
{
    __shared__ float s[64];
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < 1000; i++) {
        s[T] = in[i * 64 + T];
        if (i != 900) __syncthreads();
        sum += s[63 - T]; // expect: barrier
        __syncthreads();
    }
    out[T] = sum;
}

// Only the first trip has a known address, and the loop is left early.
KERNEL before_search_bad(const int *in, int *out)
{
    __shared__ int s[64];
    int at = 40, sum = 0;
    s[T] = in[T];
    while (sum < 123456789) {
        sum += s[at]; // expect: barrier
        at = in[sum] % 64;
        sum += in[at] ? 0 : 123456789;
    }
    out[T] = sum;
}

// The fifth trip writes the stage that the first has read.
KERNEL ring_bad(const float *in, float *out, int n)
{
    __shared__ float s[4][64];
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        s[i % 4][T] = in[i * 64 + T]; // expect: barrier
        __syncthreads();
        if (i >= 3) sum += s[(i + 1) % 4][63 - T];
    }
    out[T] = sum;
}

KERNEL tiles(const float *in, float *out)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < 1000000; i++) {
        s[T] = in[i * 64 + T];
        __syncthreads();
        sum += s[63 - T];
        __syncthreads();
    }
    s[T] = sum;
    __syncthreads();
    out[T] = s[63 - T];
}

// The last trip stores nothing, so the store after the loop needs no barrier.
KERNEL double_buffer(const float *in, float *out, int n)
{
    __shared__ float s[2][64];
    float sum = 0;
    s[0][T] = in[T];
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        __syncthreads();
        if (i + 1 < n) {
            sum += s[i % 2][63 - T];
            s[(i + 1) % 2][T] = in[i * 64 + T];
        }
    }
    s[0][T] = s[1][T] = sum;
    __syncthreads();
    out[T] = s[0][63 - T];
}

// Its callers keep n at 4 or less. Later trips would reach the next thread's elements.
KERNEL short_by_contract(const float *in, float *out, int n, int m)
{
    __shared__ float s[64 * 4];
#pragma unroll 1
    for (int j = 0; j < m; j++) {
#pragma unroll 1
        for (int i = 0; i < n; i++)
            s[T * 4 + i] = in[j * n + i];
        __syncthreads();
        out[j * 64 + T] = s[4 * (63 - T)];
        __syncthreads();
    }
}

// Only the remainder lacks a barrier, and that shows when it makes two trips with all threads.
KERNEL remainder_bad(const float *in, float *out, int rows, int columns)
{
    __shared__ float s[64];
    float sum = 0;
#pragma unroll 1
    for (int i = rows & ~3; i < rows; i++) {
        if (T < columns) s[T] = in[i * 64 + T]; // expect: barrier
        __syncthreads();
        if (T < columns) sum += s[63 - T];
    }
    out[T] = sum;
}

// A count of 64 bits is small, or has a given value, only if its high word is 0.
KERNEL wide_count_bad(float *out, size_t count)
{
    __shared__ float s[64];
    s[T] = out[T];
    if (count != 5)
        __syncthreads();
    out[T] = s[63 - T]; // expect: barrier
}

KERNEL optional_barrier_bad(float *out, int is_shared)
{
    __shared__ float s[64];
    s[T] = out[T];
    if (is_shared)
        __syncthreads();
    out[T] = s[63 - T]; // expect: barrier
}

KERNEL barrier_by_data_bad(float *out, const int *flags)
{
    __shared__ float s[64];
    s[T] = out[T];
    if (flags[blockIdx.x])
        __syncthreads();
    out[T] = s[63 - T]; // expect: barrier
}

KERNEL long_copy(const float *in, float *out, int n)
{
    __shared__ float s[64];
    s[T] = in[T];
    __syncthreads();
    for (int i = T; i < n; i += 64)
        out[i] = s[63 - T];
}
