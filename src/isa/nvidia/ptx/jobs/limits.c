/*
 * Each limit is where an H100's driver starts to refuse. PTX for an older target runs on an H100
 * too, so it has the same limits, but for the size of its parameters. Static shared memory is
 * limited as ptxas limits it.
 */
#include "isa/nvidia/ptx/jobs/limits.h"

#include "analysis/dry/sizes.h"
#include "base/error.h"
#include "emu/schedule.h"
#include "isa/nvidia/common/architectures.h"
#include "isa/nvidia/common/targets.h"
#include "isa/nvidia/ptx/versions.h"

#include <inttypes.h>

enum {
    MOST_GRID_YZ = 65535,
    MOST_CLUSTER_BLOCKS = 16,
    MOST_PARAMETER_BYTES = 32764,
    MOST_OLD_PARAMETER_BYTES = 4352, /* before PTX 8.1 or sm_70 */
};

static const ptx_statement *find_directive(const ptx_statement *at, const ptx_statement *end,
                                           const char *name)
{
    for (; at < end; at++)
        if (at->kind == PTX_DIRECTIVE && strcmp(at->name, name) == 0)
            return at;
    return NULL;
}

static const ptx_statement *directive_of(const ptx_function *function, const char *name)
{
    return find_directive(function->head, function->body, name);
}

static bool check_shared(uint32_t static_bytes, uint32_t dynamic_bytes, GError **error)
{
    return (uint64_t)static_bytes + dynamic_bytes <= NV_MOST_SHARED_BYTES ||
           fail(error,
                "the kernel's %u bytes of shared memory and the launch's %u are more than the "
                "%d that a block can have",
                static_bytes, dynamic_bytes, NV_MOST_SHARED_BYTES);
}

bool ptx_check_static_shared(const ptx_module *module, uint32_t bytes, GError **error)
{
    bool is_specific = module->is_specific && !g_str_has_suffix(module->target, "f"); /* a family */
    uint32_t most = nvidia_most_static_shared_bytes(module->architecture, is_specific);
    return bytes <= most ||
           fail(error,
                "the kernel has %u bytes of static shared memory, and ptxas allows %u on %s; use "
                "dynamic shared memory",
                bytes, most, module->target);
}

bool ptx_check_options(const ifl_options *options, uint32_t static_bytes, GError **error)
{
    if (volume_of(options->cluster) > MOST_CLUSTER_BLOCKS)
        return fail(error, "a cluster has at most %d blocks", MOST_CLUSTER_BLOCKS);
    return nvidia_check_block(options->block, error) &&
           (!options->shared_bytes || check_shared(static_bytes, options->shared_bytes, error));
}

static bool check_block_and_grid(const run_launch *launch, const ptx_function *function,
                                 GError **error)
{
    const uint32_t *required = function->required_block;
    if (!nvidia_check_block(launch->block, error))
        return false;
    for (size_t axis = 1; axis < 3; axis++)
        if (launch->grid[axis] > MOST_GRID_YZ)
            return fail(error, "a grid has at most %d blocks along %c, not %u", MOST_GRID_YZ,
                        "xyz"[axis], launch -> grid[axis]);
    if (required[0] && memcmp(required, launch->block, sizeof launch->block) != 0)
        return fail(error, "the kernel requires --block %u,%u,%u", required[0], required[1],
                    required[2]);
    if (function->largest_block[0] && volume_of(launch->block) > volume_of(function->largest_block))
        return fail(error, "the kernel allows at most %.0f threads in a block",
                    volume_of(function->largest_block));
    return true;
}

static bool check_cluster(const run_launch *launch, const ptx_function *function,
                          const uint32_t cluster[3], const uint32_t asked[3], GError **error)
{
    const ptx_statement *rank = directive_of(function, "maxclusterrank");
    for (size_t axis = 0; asked[0] && axis < 3; axis++)
        if (MAX(asked[axis], 1) != cluster[axis])
            return fail(error, "the kernel requires --cluster %u,%u,%u", cluster[0], cluster[1],
                        cluster[2]);
    if (!asked[0] && !function->cluster[0] && directive_of(function, "explicitcluster"))
        return fail(error, "the kernel has .explicitcluster; give its clusters with --cluster");
    if (directive_of(function, "blocksareclusters"))
        return fail(error, "the kernel has .blocksareclusters, which is not emulated");
    if (rank && rank->operands.count && volume_of(cluster) > (double)rank->operands.items->value)
        return fail(error, "the kernel allows at most %" PRIu64 " blocks in a cluster",
                    rank->operands.items->value);
    if (volume_of(cluster) > MOST_CLUSTER_BLOCKS ||
        volume_of(cluster) * (volume_of(launch->block) + NV_LANES - 1) >=
            (RUN_MOST_WAVES + volume_of(cluster)) * NV_LANES)
        return fail(error, "a cluster has at most %d blocks and %d warps", MOST_CLUSTER_BLOCKS,
                    RUN_MOST_WAVES);
    for (size_t axis = 0; axis < 3; axis++)
        if (launch->grid[axis] % cluster[axis])
            return fail(error, "the grid has to be a multiple of the cluster, %u,%u,%u", cluster[0],
                        cluster[1], cluster[2]);
    return true;
}

static bool allows_large_parameters(const ptx_module *module)
{
    return nvidia_has(module->architecture, NVIDIA_LARGE_PARAMETERS) &&
           ptx_version_has(module->version, PTX_LARGE_PARAMETERS);
}

bool ptx_check_launch(const run_launch *launch, const ptx_kernel *kernel,
                      const uint32_t asked_cluster[3], uint64_t parameter_bytes,
                      uint32_t dynamic_bytes, GError **error)
{
    const ptx_code *code = kernel->code;
    const ptx_function *function = code->routines.items[0]->function;
    if (!check_block_and_grid(launch, function, error) ||
        !check_cluster(launch, function, kernel->machine.cluster, asked_cluster, error) ||
        !ptx_check_static_shared(code->module, code->shared_bytes, error) ||
        !check_shared(code->shared_bytes, dynamic_bytes, error))
        return false;
    if (parameter_bytes >
        (allows_large_parameters(code->module) ? MOST_PARAMETER_BYTES : MOST_OLD_PARAMETER_BYTES))
        return fail(error,
                    "the kernel's parameters take %" PRIu64 " bytes, and a launch passes at most "
                    "%d, or %d before PTX 8.1 and sm_70",
                    parameter_bytes, MOST_PARAMETER_BYTES, MOST_OLD_PARAMETER_BYTES);
    return true;
}
