// Races that only some input shows. Each is there unless SAFE is defined.
#define KERNEL extern "C" __global__ void __launch_bounds__(64)
#define T threadIdx.x
#ifdef SAFE
#define BARRIER __syncthreads()
#else
#define BARRIER
#endif

KERNEL count_in_memory(float *io, const int *count)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0, n = *count; i < n; i += 64) {
        s[T] = io[i + T]; // expect: barrier
        __syncthreads();
        sum += s[63 - T];
        BARRIER;
    }
    io[T] = sum;
}

KERNEL row_of_matrix(float *io, const int *starts)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = starts[blockIdx.x]; i < starts[blockIdx.x + 1]; i++) {
        s[T] = io[64 * i + T]; // expect: barrier
        __syncthreads();
        sum += s[63 - T];
        BARRIER;
    }
    io[T] = sum;
}

__constant__ int tiles;

KERNEL count_in_constant(float *io)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < tiles; i++) {
        s[T] = io[64 * i + T];
        BARRIER;
        sum += s[63 - T]; // expect: barrier
        __syncthreads();
    }
    io[T] = sum;
}

KERNEL count_by_division(float *io, int channels, int heads)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = 0; i < channels / heads; i += 64) {
        s[T] = io[i + T]; // expect: barrier
        __syncthreads();
        sum += s[63 - T];
        BARRIER;
    }
    io[T] = sum;
}

KERNEL from_begin_to_end(float *io, int begin, int end)
{
    __shared__ float s[64];
    float sum = 0;
    for (int i = begin; i < end; i += 64) {
        s[T] = io[i + T]; // expect: barrier
        __syncthreads();
        sum += s[63 - T];
        BARRIER;
    }
    io[T] = sum;
}

// The dry run leaves the inner loop early, and its first reads still race with the next tile.
KERNEL partial_tile(float *io, int n)
{
    __shared__ float s[64];
    float sum = 0;
    for (int base = 0; base < n; base += 64) {
        s[T] = io[base + T]; // expect: barrier
        __syncthreads();
        for (int j = 0, count = min(64, n - base); j < count; j++)
            sum += s[j] * T;
        BARRIER;
    }
    io[T] = sum;
}

#define EXCHANGE_UNLESS_SKIPPED(condition)                                                         \
    __shared__ float s[64];                                                                        \
    s[T] = io[T];                                                                                  \
    if (condition) {                                                                               \
        io[64 + T] = 1;                                                                            \
        __syncthreads();                                                                           \
    }                                                                                              \
    BARRIER;                                                                                       \
    io[T] = s[63 - T]

KERNEL null_pointer(float *io, const float *bias) { EXCHANGE_UNLESS_SKIPPED(bias && bias + T != io); } // expect: barrier
KERNEL two_modes(float *io, int a, int b) { EXCHANGE_UNLESS_SKIPPED(a != 3 || b != 9); } // expect: barrier
KERNEL marked_data(float *io, const int *marks) { EXCHANGE_UNLESS_SKIPPED(marks[blockIdx.x] != -1); } // expect: barrier
KERNEL large_data(float *io, const float *x) { EXCHANGE_UNLESS_SKIPPED(*x < 1); } // expect: barrier
KERNEL third_block(float *io) { EXCHANGE_UNLESS_SKIPPED(blockIdx.x != 2); } // expect: barrier
KERNEL upper_triangle(float *io) { EXCHANGE_UNLESS_SKIPPED(blockIdx.x >= blockIdx.y); } // expect: barrier

// The warps store to one word, but they add to it, which is no sign of a kernel for one warp.
KERNEL leaders_add(float *io)
{
    __shared__ float sum;
    float own = io[T];
    if (T == 0)
        sum = 0;
    __syncthreads();
#ifdef SAFE
    if (T % 32 == 0) atomicAdd(&sum, own);
#else
    if (T % 32 == 0) sum += own; // expect: barrier
#endif
    __syncthreads();
    io[T] = sum;
}

KERNEL size_as_argument(float *io, int size)
{
    __shared__ float s[64];
    s[T] = io[T];
    BARRIER;
    io[T] = s[size - 1 - T]; // expect: barrier
}

void launch(float *io) { size_as_argument<<<1, 64>>>(io, 64); }

// Only blocks of five warps or more reach the unrolled copies.
extern "C" __global__ void block_sum(float *io, int n)
{
    __shared__ float parts[32];
    float sum = 0;
    for (int i = T; i < n; i += blockDim.x)
        sum += io[i];
    if (T % 32 == 0)
        parts[T / 32] = sum;
    BARRIER;
    for (int warp = 1; T == 0 && warp < blockDim.x / 32; warp++)
        sum += parts[warp]; // expect: barrier
    io[n + T] = sum;
}
