// CUTLASS's Hopper GEMM with TMA, for the SCHEDULE, EPILOGUE, TILE_M and CLUSTER that are defined.
// The program needs no GPU: it prints the options of `inflight run` for its kernel, one to a line.
#define CUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL
#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <string>
#include <vector>

using namespace cutlass;
using TileShape = cute::Shape<cute::Int<TILE_M>, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::Int<CLUSTER>, cute::_1, cute::_1>;
using Epilogue = epilogue::collective::CollectiveBuilder<
    arch::Sm90, arch::OpClassTensorOp, TileShape, Cluster, epilogue::collective::EpilogueTileAuto, float, float,
    half_t, layout::RowMajor, 8, half_t, layout::RowMajor, 8, epilogue::EPILOGUE>::CollectiveOp;
using Loop = gemm::collective::CollectiveBuilder<
    arch::Sm90, arch::OpClassTensorOp, half_t, layout::RowMajor, 8, half_t, layout::RowMajor, 8, float,
    TileShape, Cluster, gemm::collective::StageCount<3>, gemm::SCHEDULE>::CollectiveOp;
using Gemm = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Loop, Epilogue>;
template __global__ void cutlass::device_kernel<Gemm>(CUTLASS_GRID_CONSTANT Gemm::Params const);

constexpr int M = 500, N = 248, K = 328;
// Stand-ins for the addresses of A, B, C and D, and for the first word of each tensor map.
constexpr uint64_t BUFFER = 0x7a0000000000, MAP = 0x7b0000000000, APART = 4096;
std::vector<std::string> maps;

std::string buffer(uint64_t address)
{
    int sizes[] = {M * K, K * N, M * N, M * N}, which = (address - BUFFER) / APART;
    return "f16[" + std::to_string(sizes[which]) + (which == 3 ? "]=0" : "]=random");
}

template <class T> std::string joined(const T *numbers, unsigned count)
{
    return std::to_string(*numbers) + (count > 1 ? "x" + joined(numbers + 1, count - 1) : "");
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType, cuuint32_t rank, void *address,
                                const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill)
{
    *(uint64_t *)map = MAP + maps.size();
    maps.push_back("tensormap{" + buffer((uint64_t)address) + ";dims=" + joined(sizes, rank) + ";strides=" +
                   joined(strides, rank - 1) + ";box=" + joined(box, rank) + ";swizzle=" +
                   std::to_string(swizzle ? 16 << swizzle : 0) + "}");
    return CUDA_SUCCESS;
}

int main()
{
    auto at = [](int which) { return (half_t *)(BUFFER + which * APART); };
    Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm, {M, N, K, 1}, {at(0), {K, {}, M * K}, at(1), {{}, N, K * N}},
                                {{0.5f, 2.0f}, at(2), {N, {}, M * N}, at(3), {N, {}, M * N}}};
    arguments.hw_info.sm_count = arguments.hw_info.max_active_clusters = 2;
    Gemm::Params parameters = Gemm::to_underlying_arguments(arguments, nullptr);
    dim3 grid = Gemm::get_grid_shape(parameters);
    printf("--grid=%u,%u,%u\n--block=%u\n--cluster=%d\n--shared=%d\n--arg={", grid.x, grid.y, grid.z,
           Gemm::get_block_shape().x, CLUSTER, Gemm::SharedStorageSize);
    for (uint64_t *word = (uint64_t *)&parameters; word < (uint64_t *)(&parameters + 1); word++) {
        if (*word - MAP < maps.size())
            printf("%s;", maps[*word - MAP].c_str()), word += 15;
        else
            printf("%s;", (*word - BUFFER < 4 * APART ? buffer(*word) : "u64=" + std::to_string(*word)).c_str());
    }
    puts("}");
}
