#include "isa/nvidia/ptx/jobs/advice.h"

#include "isa/nvidia/ptx/respell.h"

#define BLOCK_FENCE "__threadfence_block();"
#define CLUSTER_FENCE "__threadfence_cluster();"
#define DEVICE_FENCE "__threadfence();"

/* What has no row here is given as PTX, which CUDA takes in an asm statement. */
static const struct {
    const char *ptx, *cuda;
} cuda_code[] = {
    {"bar.sync 0;", "__syncthreads();"},
    {"bar.warp.sync 0xffffffff;", "__syncwarp();"},
    {"barrier.cluster.arrive;\nbarrier.cluster.wait;",
     "cooperative_groups::this_cluster().sync();"},
    {"fence.acq_rel.cta;", BLOCK_FENCE},
    {"fence.acq_rel.cluster;", CLUSTER_FENCE},
    {"fence.acq_rel.gpu;", DEVICE_FENCE},
    {"fence.sc.cta;", BLOCK_FENCE},
    {"fence.sc.cluster;", CLUSTER_FENCE},
    {"fence.sc.gpu;", DEVICE_FENCE},
    {"fence.proxy.async;", "asm volatile(\"fence.proxy.async;\" ::: \"memory\");"},
};

static void widen_in_cuda(diagnostic *diag, const ptx_opcode *opcode)
{
    bool is_cluster = diag->edit.scope == EDIT_SCOPE_CLUSTER;
    if (g_str_equal(opcode->base, "membar") || g_str_equal(opcode->base, "fence")) {
        diag->fix = "use this in place of the narrow fence";
        diag->fix_code = is_cluster ? CLUSTER_FENCE : DEVICE_FENCE;
    } else if (opcode->effects & EFFECT_MBARRIER) {
        diag->fix =
            "give the mbarrier operation cuda::ptx::scope_cluster, which in asm is .cluster";
    } else if (opcode->effects & EFFECT_ATOMIC) {
        diag->fix = "use an atomic of device scope: atomicAdd for atomicAdd_block and so on, or "
                    "cuda::thread_scope_device";
    } else {
        diag->fix = "give the access cuda::thread_scope_device, which in asm is .gpu";
    }
}

static void advise_in_cuda(diagnostic *diag, const ptx_statement *edited)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cuda_code); i++)
        if (g_strcmp0(diag->fix_code, cuda_code[i].ptx) == 0)
            diag->fix_code = cuda_code[i].cuda;
    if (diag->edit.kind == EDIT_WIDEN_SCOPE)
        widen_in_cuda(diag, &edited->opcode);
    else if (diag->edit.kind == EDIT_COHERENT_LOAD)
        diag->fix = "use a plain load: drop __ldg, or the pointer's __restrict__";
}

static void advise_in_ptx(diagnostic *diag, const ptx_statement *edited, arena *memory)
{
    const char *wider = diag->edit.kind == EDIT_WIDEN_SCOPE
                            ? ptx_with_scope(&edited->opcode, diag->edit.scope, memory)
                            : NULL;
    if (wider)
        diag->fix = arena_printf(memory, "write %s in place of %s", wider, edited->opcode.text);
}

diagnostic ptx_with_advice(const ptx_program *program, const diagnostic *diag, arena *memory)
{
    diagnostic copy = *diag;
    bool changes_insn = diag->edit.kind == EDIT_WIDEN_SCOPE;
    ptx_site site = ptx_site_at(program, changes_insn ? diag->edit.before : diag->at.address);
    if (site.input->origin == PTX_COMPILED)
        advise_in_cuda(&copy, site.statement);
    else
        advise_in_ptx(&copy, site.statement, memory);
    return copy;
}
