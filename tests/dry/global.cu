// Order in global memory, with no input. Each fault has a correct twin.

// The lanes of one warp, in kernels with no shared memory

__global__ void lost_sum(const int *in, int *sum, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        *sum += in[i]; // expect: barrier/lane-race
}

__global__ void shift(int *a)
{
    a[threadIdx.x] = a[threadIdx.x + 1]; // expect: barrier/lane-race
}

__global__ void __launch_bounds__(32) shift_in_step(int *a)
{
    int next = a[threadIdx.x + 1];
    __syncwarp();
    a[threadIdx.x] = next;
}

__global__ void stale(int *a, int *out)
{
    a[threadIdx.x] = 1;
    __threadfence_block();
    out[threadIdx.x] = __ldg(a + threadIdx.x); // expect: fence/read-only
}

// These are right for the launches and the data that they are written for.

__global__ void one_thread(int *sum, const int *in)
{
    *sum += in[blockIdx.x];
}

__global__ void eight_threads(int *out)
{
    out[threadIdx.x] = 1;
    out[8 + threadIdx.x] = 2;
}

__global__ void unique_key(const int *in, int *found)
{
    if (in[threadIdx.x] >= 5)
        *found += 1;
}

__global__ void last_thread(const int *in, int *total, int n)
{
    if (threadIdx.x >= n - 1)
        *total += in[threadIdx.x];
}

__global__ void one_block_compacts(const int *in, int *out, int *count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0)
        *count = 0;
    __syncthreads();
    out[atomicAdd(count, 1)] = in[i];
}

// Flags and locks

__device__ unsigned done;

template <int FENCES> __device__ bool is_last()
{
    if (FENCES & 1)
        __threadfence();
    bool last = atomicInc(&done, gridDim.x) == gridDim.x - 1;
    if (FENCES & 2)
        __threadfence();
    return last;
}

__global__ void last_block(int *parts, int *out)
{
    parts[blockIdx.x] = 7;
    if (is_last<3>())
        *out = parts[0];
}

__global__ void last_block_no_release(int *parts, int *out)
{
    parts[blockIdx.x] = 7;
    if (is_last<2>())
        *out = parts[0]; // expect: fence/release
}

__global__ void last_block_no_acquire(int *parts, int *out)
{
    parts[blockIdx.x] = 7;
    if (is_last<1>())
        *out = parts[0]; // expect: fence/acquire
}

// Each block waits for the other.
template <bool IS_WIDE> __device__ void meet(int *arrived)
{
    IS_WIDE ? __threadfence() : __threadfence_block();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x)
        continue;
    __threadfence();
}

__global__ void grid_barrier(int *a, int *out, int *arrived)
{
    a[blockIdx.x] = 1;
    meet<true>(arrived);
    out[blockIdx.x] = a[blockIdx.x ^ 1];
}

__global__ void narrow_grid_barrier(int *a, int *out, int *arrived)
{
    a[blockIdx.x] = 1;
    meet<false>(arrived);
    out[blockIdx.x] = a[blockIdx.x ^ 1]; // expect: fence/scope
}

__global__ void lock_in_block(int *lock, int *sum)
{
    if (threadIdx.x % 32)
        return;
    while (atomicCAS_block(lock, 0, 1))
        continue;
    __threadfence_block();
    *sum += 1;
    __threadfence_block();
    atomicExch_block(lock, 0);
}

__global__ void lock_with_no_acquire(int *lock, int *sum)
{
    if (threadIdx.x % 32)
        return;
    while (atomicCAS_block(lock, 0, 1))
        continue;
    *sum += 1; // expect: fence/acquire
    __threadfence_block();
    atomicExch_block(lock, 0);
}

// The host sets this flag, so with a flag of zero the reader would not wait.
__global__ void busy_flag(volatile int *busy, int *data, int *out)
{
    if (blockIdx.x == 1) {
        *data = 1;
        __threadfence();
        *busy = 0;
    } else {
        while (*busy)
            continue;
        __threadfence();
        *out = *data;
    }
}

__global__ void narrow_atomic(int *sum, const int *in)
{
    atomicAdd_block(sum, in[blockIdx.x]); // expect: fence/scope
}

__global__ void own_atomic(int *sums, const int *in)
{
    atomicAdd_block(sums + blockIdx.x, in[threadIdx.x]);
}
