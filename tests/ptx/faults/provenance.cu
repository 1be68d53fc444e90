// Addresses that travel far from their array. Blocks have 64 threads, and o[i] starts as i.
// Each kernel comes twice: in the one named *_bad, E is 1 and some access leaves its array.
#define T threadIdx.x
#define BOTH(name)                                                                                 \
    extern "C" __global__ void name##_good(int *o) { name<0>(o); }                                 \
    extern "C" __global__ void name##_bad(int *o) { name<1>(o); }
#define BODY template <int E> __device__ __forceinline__ void
#define SHARED(name, ...)                                                                          \
    BODY name(int *o)                                                                              \
    {                                                                                              \
        __shared__ __align__(128) int left[64], right[64];                                         \
        left[T] = right[T] = o[T];                                                                 \
        __syncthreads();                                                                           \
        __VA_ARGS__;                                                                               \
        __syncthreads();                                                                           \
        o[T] += left[63 - T] + right[63 - T];                                                      \
    }                                                                                              \
    BOTH(name)
#define LOCAL(name, ...)                                                                           \
    BODY name(int *o)                                                                              \
    {                                                                                              \
        int low[8], high[8];                                                                       \
        for (int i = 0; i < 8; i++)                                                                \
            low[i] = high[i] = o[64 + i];                                                          \
        __syncthreads();                                                                           \
        __VA_ARGS__;                                                                               \
        o[T] += low[T % 8] + high[T % 8];                                                          \
    }                                                                                              \
    BOTH(name)

struct View {
    int length, *items;
};

__device__ __noinline__ int get(const int *items, int i) { return items[i]; }
__device__ __noinline__ int get_from(View view, int i) { return view.items[i]; }
__device__ __noinline__ int get_through(const View &view, int i) { return view.items[i]; }
__device__ __noinline__ int *advanced(int *items, int count) { return items + count; }
__device__ __noinline__ int nested(const int *outer, int depth, int index)
{
    int own[4] = {depth, index, 2, 3};
    return depth ? nested(own, depth - 1, index) + own[depth] : outer[index];
}
__device__ __noinline__ int with_own_arrays(int seed, int index)
{
    int first[4], second[4];
    for (int i = 0; i < 4; i++)
        first[i] = second[i] = seed + i;
    return first[index] + second[seed % 4];
}
__device__ unsigned offset_of(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ int load_at(unsigned offset)
{
    int value;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(offset));
    return value;
}

SHARED(call, o[T] = get(left, T + E) + get(right, T))
SHARED(by_value, o[T] = get_from({64, left}, T + E) + get_from({64, right}, T))
SHARED(by_reference, o[T] = get_through({64, left}, T + E) + get_through({64, right}, T))
SHARED(returned, o[T] = advanced(left, 64)[E - 1] + advanced(right, -1)[1])
SHARED(selected, o[T] = (T % 2 ? left : right)[T + E])
SHARED(indirect, auto read = T < 100 + o[200] ? get : nullptr; o[T] = read(left, T + E))
SHARED(table, __shared__ int *rows[2]; if (T < 2) rows[T] = T ? left : right; __syncthreads();
       o[T] = rows[T % 2][T + E])
SHARED(swizzled, unsigned at = offset_of(left + T + E); o[T] = load_at(at ^ (at >> 3 & 0x70)))
SHARED(aligned, o[T] = *(int *)((size_t)(left + T + E) & ~size_t(15)))
SHARED(distance, o[T] = load_at(offset_of(left) + (offset_of(right) - offset_of(left)) * (T % 2)) +
                        left[T + E])
SHARED(into_dynamic, extern __shared__ int rest[]; rest[T] = 1; o[T] = get(right, T + E) + get(left, T + E))
SHARED(matrix, int value; asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                                       : "=r"(value) : "r"(offset_of(left + 32 + 4 * (T % 32 + E))));
       o[T] = value)
SHARED(copied, __syncthreads(); asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;"
                                             :: "r"(offset_of(left + T + E)), "l"(o + 128) : "memory"))

LOCAL(local, o[T] = low[o[T] % (8 + E)])
LOCAL(local_before, high[(int)T % 8 - E] = 1)
LOCAL(local_passed, o[T] = get(low + 2, T % (6 + E)) + get(high + 8, -1))
LOCAL(local_of_callee, o[T] = with_own_arrays(T, T % (4 + E)))
LOCAL(local_recursive, o[T] = nested(low, 1 + T % 3, T % (4 + E)))

__constant__ int primes[4] = {2, 3, 5, 7}, squares[4] = {0, 1, 4, 9};
BODY constant(int *o) { o[T] = get(primes, T % 4 + 260 * E) + get(squares, T % 4); }
BOTH(constant)

// The load starts within the array. Without its last two elements, it is what compilers make of a float2.
BODY straddles(int *o)
{
    __shared__ __align__(16) int six[6];
    __shared__ int next[64];
    next[T] = T;
    if (T < 6)
        six[T] = T;
    __syncthreads();
    int x, y, z, w;
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(offset_of(six + 4)));
    o[T] = x + y + next[63 - T];
    if constexpr (E)
        o[T] += w;
}
BOTH(straddles)

// An atomic on a byte has to use the whole word, of which a part is the neighbour's.
BODY byte_atomic(int *o)
{
    __shared__ __align__(4) char five[5];
    __shared__ char three[3];
    if (T < 5)
        five[T] = 0;
    if (T < 3)
        three[T] = 0;
    __syncthreads();
    if (T == 0)
        atomicCAS((unsigned *)((size_t)(five + o[4 + 4 * E]) & ~size_t(3)), 0, 1);
    __syncthreads();
    o[64 + T] = five[T % 5] + three[T % 3];
}
extern "C" __global__ void byte_atomic_good(int *o) { byte_atomic<0>(o); }
