// Each kernel gets 16,384 random words and as many zeros, and runs as 4 blocks of 128 threads.
// A comment on its first line may add options, and a type with a relative and an absolute tolerance.
#define KERNEL(name, In, Out) extern "C" __global__ void __launch_bounds__(128) name(const In *in, Out *out)
#define THREAD (blockIdx.x * 128 + threadIdx.x)
typedef unsigned u32;
typedef unsigned long long u64;
