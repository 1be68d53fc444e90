// Accesses that leave one array and land in its neighbour. Blocks have 64 threads.
#define KERNEL extern "C" __global__ void
#define T threadIdx.x
#define PAIR(name, work)                                                                           \
    KERNEL name(int *o)                                                                            \
    {                                                                                              \
        __shared__ int left[64], right[64];                                                        \
        left[T] = o[T];                                                                            \
        right[T] = o[T + 64];                                                                      \
        __syncthreads();                                                                           \
        work;                                                                                      \
        __syncthreads();                                                                           \
        o[T] += left[63 - T] + right[63 - T];                                                      \
    }

PAIR(read_past_bad, o[T] = left[T + 1]) // expect: lds-size
PAIR(read_before_bad, o[T] = right[(int)T - 1]) // expect: lds-size
PAIR(write_past_bad, left[T + 8] = 1) // expect: lds-size
PAIR(atomic_past_bad, atomicAdd(left + 2 * T, 1)) // expect: lds-size
PAIR(within, o[T] = left[(T + 1) % 64])
PAIR(guarded, if (T) o[T] = right[T - 1])
PAIR(chosen, o[T] = (T % 2 ? left : right)[T])
PAIR(swapped, int *from = left; int *to = right; for (int i = 0; i < o[200] % 4 + 1; i++) { to[T] = from[63 - T]; __syncthreads(); int *was = from; from = to; to = was; })
PAIR(from_the_end, for (int *at = left + 64; at != left; at -= 16) o[T] += at[-1 - (int)T % 16])

void launch(int *o)
{
    read_past_bad<<<1, 64>>>(o);
    read_before_bad<<<4, 64>>>(o);
    write_past_bad<<<1, 64>>>(o);
    atomic_past_bad<<<1, 64>>>(o);
    within<<<1, 64>>>(o);
    guarded<<<1, 64>>>(o);
}

// The index is data, so only a run judges these.
__device__ int table[8], other[8];
KERNEL variable_bad(int *o) { o[T] = other[o[T] % 9] + table[o[T] % 9]; }
KERNEL variable(int *o) { o[T] = other[T % 8] + table[o[T] % 8]; }
