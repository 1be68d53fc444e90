// The launches in this file give the block sizes.
#define KERNEL __global__ void
#define T threadIdx.x
#define PAST(name, size, condition)                                                                \
    KERNEL name(int *o, int n) { __shared__ int s[size]; s[T % size] = 1; __syncthreads(); if (condition) o[T] = s[T + 1]; }
#define BLOCK (2 * 32)
constexpr int threads = BLOCK << 1;

PAST(literal_bad, 64, true) // expect: lds-size
PAST(macro_bad, 64, true) // expect: lds-size
PAST(constant_bad, 128, true) // expect: lds-size
PAST(variable_bad, 96, true) // expect: lds-size
PAST(second_launch_bad, 64, true) // expect: lds-size
PAST(argument_bad, 64, T < n) // expect: lds-size
PAST(global_index_bad, 64, blockIdx.x * 64 + T < n) // expect: lds-size
PAST(by_members_bad, 64, true) // expect: lds-size
PAST(assigned_bad, 64, true) // expect: lds-size
PAST(maybe_assigned, 64, true)
PAST(argument, 64, T < n)
PAST(unknown_argument, 64, T + 1 < n)
PAST(changed, 64, true)
PAST(shadowed, 64, true)
PAST(lent, 64, true)
PAST(not_compiled, 64, true)

KERNEL dynamic_bad(int *o) { extern __shared__ int d[]; d[T] = *o; __syncthreads(); *o = d[0]; } // expect: lds-size
KERNEL dynamic(int *o) { extern __shared__ int d[]; d[T] = o[T]; __syncthreads(); o[T] = d[0]; }

template <int N> KERNEL sized(int *o) { __shared__ int s[N]; s[T] = o[T]; __syncthreads(); o[T] = s[N - 1 - T]; }
template <int N> KERNEL sized_bad(int *o) { __shared__ int s[N]; s[T] = o[T]; __syncthreads(); o[T] = s[N - T]; } // expect: lds-size
template <class E> KERNEL typed(E *o) { __shared__ E s[512 / sizeof(E)]; s[T] = o[T]; __syncthreads(); o[T] = s[0]; }

KERNEL shape_bad(float *o)
{
    __shared__ float tile[6][20];
    tile[threadIdx.y][T] = *o;
    o[1 + threadIdx.y * 20 + T] = tile[5 - threadIdx.y][T]; // expect: barrier
}

void choose(int &size);

template <int N> void launch_sized(int *o)
{
    sized<N><<<1, N>>>(o);
    sized_bad<N><<<1, N>>>(o);
}

void launch(int *o, int n, float *f, double *d)
{
    int grid = (n + 63) / 64, block = 96;
    literal_bad<<<1, 64>>>(o, n);
    macro_bad<<<grid, BLOCK>>>(o, n);
    constant_bad<<<grid, dim3(threads)>>>(o, n);
    variable_bad<<<grid, block>>>(o, n);
    second_launch_bad<<<1, 32>>>(o, n);
    second_launch_bad<<<1, 64>>>(o, n);
    argument_bad<<<1, 64>>>(o, 64);
    global_index_bad<<<grid, 64>>>(o, n);
    argument<<<1, 64>>>(o, 63);
    unknown_argument<<<grid, 64>>>(o, n);
    dynamic_bad<<<1, 64, 64>>>(o);
    dynamic<<<1, 64, 64 * sizeof(int)>>>(o);
    sized<128><<<1, 128>>>(o);
    launch_sized<64>(o);
    typed<<<1, 128>>>(f);
    typed<<<1, 64>>>(d);
    dim3 shape(20, 6);
    shape_bad<<<1, shape>>>(f);

    dim3 members;
    members.x = BLOCK;
    members.y = 1;
    by_members_bad<<<1, members>>>(o, n);
    int assigned = 32, maybe = 32;
    assigned = 64;
    assigned_bad<<<1, assigned>>>(o, n);
    if (n) maybe = 64;
    maybe_assigned<<<1, maybe>>>(o, n);

    int later = 64, borrowed = 64;
    later /= 2;
    choose(borrowed);
    changed<<<1, later>>>(o, n);
    lent<<<1, borrowed>>>(o, n);
#if BLOCK > 64
    not_compiled<<<1, 64>>>(o, n);
#endif
}

void launch_with(int *o, int threads) { shadowed<<<1, threads>>>(o, 0); }
