// CUTLASS's warp-specialised Hopper GEMMs with TMA, which compute D = A B + C in f16, with B by columns.
// Usage of the program, which prints a launch: KERNEL M N K A_SPEC B_SPEC C_SPEC
#define CUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL
#include <cutlass/cutlass.h>

#include "cutlass_launch.cuh"
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using namespace cutlass;

template <class Schedule, class EpilogueSchedule, int TileM, int ClusterM> struct Build {
    using Tile = cute::Shape<cute::Int<TileM>, cute::_64, cute::_64>;
    using Cluster = cute::Shape<cute::Int<ClusterM>, cute::_1, cute::_1>;
    using Epilogue = typename epilogue::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float, half_t,
        layout::RowMajor, 8, half_t, layout::RowMajor, 8, EpilogueSchedule>::CollectiveOp;
    using Loop = typename gemm::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, half_t, layout::RowMajor, 8, half_t, layout::ColumnMajor, 8, float, Tile,
        Cluster, gemm::collective::StageCount<3>, Schedule>::CollectiveOp;
    using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Loop, Epilogue>;
};
using Pingpong = Build<gemm::KernelTmaWarpSpecializedPingpong, epilogue::TmaWarpSpecialized, 64, 1>::Kernel;
using Clustered = Build<gemm::KernelTmaWarpSpecializedCooperative, epilogue::TmaWarpSpecializedCooperative, 128, 2>::Kernel;

#define GEMM(name, Kernel)                                                                                             \
    extern "C" __global__ __launch_bounds__(Kernel::MaxThreadsPerBlock, Kernel::MinBlocksPerMultiprocessor) void name( \
        __grid_constant__ const Kernel::Params params)                                                                 \
    {                                                                                                                  \
        extern __shared__ __align__(1024) char shared[];                                                               \
        Kernel()(params, shared);                                                                                      \
    }
GEMM(tma_pingpong, Pingpong)
GEMM(tma_cluster, Clustered)

template <class T> std::string joined(const T *numbers, unsigned count)
{
    return std::to_string(*numbers) + (count > 1 ? "x" + joined(numbers + 1, count - 1) : "");
}

// This takes the place of the driver's function.
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType, cuuint32_t rank, void *address,
                                const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill)
{
    *(uint64_t *)map = stand_in("tensormap{" + stand_ins[(uint64_t)address] + ";dims=" + joined(sizes, rank) +
                                ";strides=" + joined(strides, rank - 1) + ";box=" + joined(box, rank) +
                                ";swizzle=" + std::to_string(swizzle ? 16 << swizzle : 0) + "}");
    return CUDA_SUCCESS;
}

template <class Kernel> void print_gemm(char **given)
{
    int m = atoi(given[2]), n = atoi(given[3]), k = atoi(given[4]);
    int cluster = cute::size(typename Kernel::ClusterShape());
    typename Kernel::Arguments arguments{
        gemm::GemmUniversalMode::kGemm,
        {m, n, k, 1},
        {buffer<half_t>(given[5]), {k, {}, m * k}, buffer<half_t>(given[6]), {k, {}, n * k}},
        {{1.0f, 1.0f}, buffer<half_t>(given[7]), {n, {}, m * n}, zeros<half_t>("f16", m * n), {n, {}, m * n}}};
    // With room for just one cluster, each block takes several tiles.
    arguments.hw_info.sm_count = cluster;
    arguments.hw_info.max_active_clusters = 1;
    typename Kernel::Params params = Kernel::to_underlying_arguments(arguments, nullptr);
    printf("--cluster=%d\n", cluster);
    print_launch(Kernel::get_grid_shape(params), Kernel::get_block_shape().x, Kernel::SharedStorageSize, params);
}

int main(int, char **given)
{
    if (std::string(given[1]) == "tma_pingpong")
        print_gemm<Pingpong>(given);
    else
        print_gemm<Clustered>(given);
}
