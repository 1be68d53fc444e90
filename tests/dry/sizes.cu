// Kernels with no launch: the dry run has to work out which block sizes each is written for.
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL reduce_bad(const float *in, float *out)
{
    __shared__ float part[32];
    float x = in[T];
    for (int d = 16; d; d /= 2)
        x += __shfl_down_sync(~0u, x, d);
    if (T % 32 == 0)
        part[T / 32] = x;
    if (T == 0) {
        for (int w = 1; w < blockDim.x / 32; w++) x += part[w]; // expect: barrier
        *out = x;
    }
}

KERNEL reverse_bad(int *o)
{
    __shared__ int s[256];
    s[T] = o[T];
    o[T] = s[255 - T]; // expect: barrier
}

// 192 is no power of two, and at 128 nothing meets.
KERNEL odd_size_bad(int *o)
{
    __shared__ int s[192];
    s[T] = o[T];
    o[T] = T < 32 ? s[160 + T] : 0; // expect: barrier
}

KERNEL __launch_bounds__(96) only_at_bound_bad(int *o)
{
    __shared__ int s[1024];
    s[T] = o[T];
    if (blockDim.x > 64 && T < 32) o[T] = s[T + 64]; // expect: barrier
}

KERNEL dynamic_bad(int *o)
{
    extern __shared__ int d[];
    d[T] = o[T];
    o[T] = d[blockDim.x - 1 - T / 32 * 32 - 31 + T % 32]; // expect: barrier
}

KERNEL transpose_bad(float *o)
{
    __shared__ float tile[16][17];
    tile[threadIdx.y][T] = o[threadIdx.y * 16 + T];
    o[256 + threadIdx.y * 16 + T] = tile[T][threadIdx.y]; // expect: barrier
}

KERNEL second_block_bad(int *o)
{
    __shared__ int s[64];
    if (blockIdx.x == 1) {
        s[T] = o[T];
        o[T] = s[63 - T]; // expect: barrier
    }
}

// The branch on data in each step does not make the count of the loop a guess.
KERNEL late_step_bad(int *o)
{
    __shared__ int s[1024];
    s[T] = o[T];
    __syncthreads();
#pragma unroll 1
    for (int k = 512; k; k /= 2) {
        if (T < k && T + k < blockDim.x && s[T + k] > s[T]) s[T] = s[T + k]; // expect: barrier
        if (k != 64) __syncthreads();
    }
    if (T == 0) *o = s[0];
}

// At 128 threads the two stores fill the array and do not meet.
KERNEL two_stores_bad(int *o)
{
    __shared__ int s[256];
    s[T] = 0;
    asm volatile("" ::: "memory");
    s[255 - T] = o[T]; // expect: barrier
    __syncthreads();
    o[T] = s[T];
}

// The addresses are clamped to bounds that come from the arguments.
KERNEL stencil_bad(int *o, int border, int last, int steps)
{
    __shared__ int s[256];
    int left = max((int)T - 1, border), right = min((int)T + 1, border + last), sum = 0;
    s[T] = o[T];
#pragma unroll 1
    for (int i = 0; i < steps; i++) {
        if (T > i && T >= border && T <= border + last) sum += s[left] * s[right]; // expect: barrier
        __syncthreads();
    }
    o[T] = sum;
}

KERNEL stencil(int *o, int last)
{
    __shared__ int s[256];
    s[T] = o[T];
    __syncthreads();
    o[T] = s[min((int)T + 1, last)] + s[T ? T - 1 : last];
}

// It takes a small k to get there, and a large m for two warps to do so.
KERNEL remainder_bad(int *o, int m, int k)
{
    __shared__ int s[64];
    if (T >= m || k % 4 == 0) return;
    s[T] = o[T];
    if (k < 4) o[T] = s[63 - T]; // expect: barrier
}

KERNEL unequal_arguments_bad(int *o, int a, int b)
{
    __shared__ int s[64];
    if (a <= b) return;
    s[T] = o[T];
    o[T] = s[63 - T]; // expect: barrier
}

KERNEL half_a_warp(int *o)
{
    __shared__ int s[4][16];
    for (int row = 0; row < 4; row++)
        s[row][T] = o[16 * row + T];
    __syncthreads();
    o[T] = s[T % 4][15 - T];
}

// One row of 64 threads would run into the rows that it reads.
KERNEL adds_rows(int *o)
{
    __shared__ int s[16][16];
    s[threadIdx.y][T] = o[1024 * threadIdx.y + T];
    __syncthreads();
    if (threadIdx.y % 2 == 0) s[threadIdx.y][T] += s[threadIdx.y + 1][T];
    __syncthreads();
    o[1024 * threadIdx.y + T] = s[threadIdx.y][T];
}

// In a block that is 32 wide, the read of a would reach b.
KERNEL flat_stores(int *o)
{
    __shared__ int a[128], b[128];
    int own = threadIdx.y * blockDim.x + T;
    a[own] = o[own];
    __syncthreads();
    b[own] = a[112 + T];
    __syncthreads();
    o[own] = b[127 - own];
}

KERNEL one_warp(int *o)
{
    __shared__ int s[32];
    s[T % 32] = o[T];
    __syncwarp();
    o[T] = s[31 - T % 32];
}

KERNEL wraps(int *o)
{
    __shared__ int s[128];
    s[T % 128] = o[T];
    __syncthreads();
    o[T] = s[127 - T % 128];
}

// With 256 threads, a would run into b, and still not past the end of shared memory.
KERNEL two_arrays(int *o)
{
    __shared__ int a[128], b[1024];
    a[T] = o[T];
    for (int i = T; i < 1024; i += blockDim.x)
        b[i] = o[i + 128];
    __syncthreads();
    o[2048 + T] = a[127 - T % 128] + b[1023 - T];
}

KERNEL carved(int *o)
{
    extern __shared__ int d[];
    d[T] = o[T];
    d[128 + T] = o[T + 128];
    __syncthreads();
    o[2048 + T] = d[255 - T];
}

KERNEL transpose(float *o)
{
    __shared__ float tile[32][33];
    for (int j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][T] = o[(threadIdx.y + j) * 32 + T];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        o[1024 + (threadIdx.y + j) * 32 + T] = tile[T][threadIdx.y + j];
}

KERNEL counted_barrier(int *o)
{
    __shared__ int s[1024];
    s[T] = o[T];
    asm volatile("bar.sync 1, 64;" ::: "memory");
    o[1024 + T] = s[63 - T % 64];
}

// At the small sizes the trial with mode 3 reaches no access, but it is the one that matters later.
KERNEL upper_warps_bad(int *o, int mode)
{
    __shared__ int s[256];
    s[T] = o[T];
    if (mode == 3 && T >= 128)
        o[T] = s[T - 128]; // expect: barrier
}

// The smallest shapes behave as one row does, and only a taller one reaches the race.
KERNEL flat_id_bad(int *o)
{
    __shared__ int s[256];
    int id = threadIdx.y * blockDim.x + T;
    s[id] = o[id];
    if (threadIdx.y >= 8)
        o[id] = s[id - 128]; // expect: barrier
}
