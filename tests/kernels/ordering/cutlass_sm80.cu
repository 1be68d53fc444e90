// CUTLASS's Ampere GEMMs, which compute D = A B + C in f16, with B by columns.
// Usage of the program, which prints a launch: KERNEL M N K A_SPEC B_SPEC C_SPEC
#include <cutlass/cutlass.h>

#include "cutlass_launch.cuh"
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/kernel/default_gemm_universal.h>
#include <cutlass/gemm/threadblock/threadblock_swizzle_streamk.h>

using namespace cutlass;
using BlockShape = gemm::GemmShape<64, 64, 32>;
template <class Order>
using Universal = typename gemm::kernel::DefaultGemmUniversal<
    half_t, layout::RowMajor, ComplexTransform::kNone, 8, half_t, layout::ColumnMajor, ComplexTransform::kNone, 8,
    half_t, layout::RowMajor, float, arch::OpClassTensorOp, arch::Sm80, BlockShape, gemm::GemmShape<32, 32, 32>,
    gemm::GemmShape<16, 8, 16>, epilogue::thread::LinearCombination<half_t, 8, float, float>, Order, 3,
    arch::OpMultiplyAdd>::GemmKernel;
using Order = gemm::threadblock::GemmIdentityThreadblockSwizzle<>;
template <bool IsSplit> using Gemm = gemm::kernel::Gemm<Universal<Order>::Mma, Universal<Order>::Epilogue, Order, IsSplit>;
using StreamK = Universal<gemm::threadblock::ThreadblockSwizzleStreamK>;

extern __shared__ __align__(16) char shared[];

extern "C" __global__ void multistage(Gemm<false>::Params params)
{
    Gemm<false>()(params, *(Gemm<false>::SharedStorage *)shared);
}

// The slices of K add to D in turn, under a semaphore.
extern "C" __global__ void split_k(Gemm<true>::Params params)
{
    Gemm<true>()(params, *(Gemm<true>::SharedStorage *)shared);
}

// The blocks that share a tile pass on their partial sums, behind a barrier in global memory.
extern "C" __global__ void stream_k(StreamK::Params params)
{
    StreamK::invoke(params, *(StreamK::SharedStorage *)shared);
}

struct Problem {
    int m, n, k;
    half_t *a, *b, *c, *d;
};

template <class Kernel> void print_tiled(Problem p, int slices)
{
    gemm::GemmCoord size(p.m, p.n, p.k), tiles = Order().get_tiled_shape(size, BlockShape::toCoord(), slices);
    typename Kernel::Params params(size, tiles, {p.a, p.k}, {p.b, p.k}, {p.c, p.n}, {p.d, p.n}, {1.0f, 1.0f},
                                   zeros<int>("i32", tiles.m() * tiles.n()));
    print_launch(Order().get_grid_shape(tiles), Kernel::kThreadCount, sizeof(typename Kernel::SharedStorage), params);
}

void print_stream_k(Problem p)
{
    const int multiprocessors = 3, blocks_on_each = 1;
    StreamK::Arguments arguments(gemm::GemmUniversalMode::kGemm, {p.m, p.n, p.k}, 1, {1.0f, 1.0f}, p.a, p.b, p.c, p.d,
                                 0, 0, 0, 0, int64_t(p.k), int64_t(p.k), int64_t(p.n), int64_t(p.n));
    StreamK::Params params(arguments, multiprocessors, blocks_on_each);
    params.barrier_workspace = zeros<void>("u8", params.get_workspace_size());
    params.partials_workspace = zeros<void>("u8", params.get_workspace_size());
    print_launch(params.get_grid_dims(), StreamK::kThreadCount, sizeof(StreamK::SharedStorage), params);
}

int main(int, char **given)
{
    std::string kernel = given[1];
    int m = atoi(given[2]), n = atoi(given[3]), k = atoi(given[4]);
    Problem problem{m, n, k, buffer<half_t>(given[5]), buffer<half_t>(given[6]), buffer<half_t>(given[7]),
                    zeros<half_t>("f16", m * n)};
    if (kernel == "multistage")
        print_tiled<Gemm<false>>(problem, 1);
    else if (kernel == "split_k")
        print_tiled<Gemm<true>>(problem, 3);
    else
        print_stream_k(problem);
}
