// Each kernel runs as BLOCKS blocks of THREADS threads, on ITEMS numbers for each thread, in each of ROUNDS
// rounds. The second round uses the memory of the first again, which takes synchronisation of its own.
// `state` starts as zeros, unless bench/ordering_corpus.py says otherwise.
constexpr int BLOCKS = 4, THREADS = 128, ITEMS = 4, ROUNDS = 2;
constexpr int WARPS = THREADS / 32, TILE = THREADS * ITEMS, COUNT = BLOCKS * ROUNDS * TILE;

#define KERNEL(name) extern "C" __global__ __launch_bounds__(THREADS) void name(int *in, int *out, int *state)

// Calls `work` with the number of each of this block's tiles.
template <class Work> __device__ void for_each_tile(Work work)
{
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
        work(blockIdx.x * ROUNDS + round);
}
