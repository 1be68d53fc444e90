#include "emu/guide.h"
#include "emu/taint.h"
#include "isa/nvidia/ptx/run/translate.h"
#include "isa/nvidia/ptx/run/unwritten.h"
#include "isa/nvidia/ptx/run/warp.h"

static void guess(run_wave *wave, uint32_t first, unsigned count)
{
    for (uint32_t reg = first; reg < first + count; reg++)
        run_taint_set(wave, reg, (run_taint){.guessed = UINT32_MAX}, UINT64_MAX);
}

static void set_block_ids(const ptx_kernel *self, run_wave *wave)
{
    const run_launch *launch = wave->launch;
    const ptx_launch *own = launch->own;
    uint32_t rank = wave->index / launch->waves_in_block, *words = wave->words;
    for (uint32_t axis = 0, rest = rank; axis < 3; rest /= self->cluster[axis++]) {
        words[PTX_CLUSTER_CTAID + axis] = rest % self->cluster[axis];
        words[PTX_CLUSTERID + axis] = wave->group->id[axis];
        words[PTX_NCLUSTERID + axis] = launch->grid[axis];
        words[PTX_CTAID + axis] =
            wave->group->id[axis] * self->cluster[axis] + rest % self->cluster[axis];
        words[PTX_NCTAID + axis] = launch->grid[axis] * self->cluster[axis];
        words[PTX_NTID + axis] = launch->block[axis];
    }
    words[PTX_CLUSTER_RANK] = rank;
    words[PTX_SHARED_BASE] = rank * RUN_BLOCK_STRIDE;
    words[PTX_DYNAMIC_BYTES] = own->dynamic_bytes;
    run_set_pair(words + PTX_GRID_WORKSPACE, own->grid_workspace);
    words[PTX_WARPID] = wave->index % launch->waves_in_block;
}

static void set_thread_ids(run_wave *wave)
{
    const uint32_t *block = wave->launch->block;
    uint32_t *rows = run_words_of(wave, PTX_TID), first = wave->words[PTX_WARPID] * PTX_LANES;
    uint32_t id[3] = {first % block[0], first / block[0] % block[1], first / block[0] / block[1]};
    for (unsigned lane = 0; lane < PTX_LANES; lane++) {
        for (unsigned axis = 0; axis < 3; axis++)
            rows[axis * PTX_LANES + lane] = id[axis];
        for (unsigned axis = 0; ++id[axis] == block[axis] && axis < 2; axis++)
            id[axis] = 0;
    }
}

static void start(run_wave *wave)
{
    const ptx_kernel *self = ptx_kernel_of(wave);
    if (!wave->index)
        wave->group->own = ARENA_ZEROED(&wave->group->memory, ptx_cluster, 1);
    wave->own = ARENA_ZEROED(&wave->group->memory, ptx_warp, 1);
    wave->words[PTX_ACTIVE] = ptx_warp_of(wave)->alive = (uint32_t)wave->live_lanes;
    set_block_ids(self, wave);
    set_thread_ids(wave);
    ptx_taint_unwritten(wave, self->code->routines.items[0], (uint32_t)wave->live_lanes);
    if (!run_has_guesses(wave->launch))
        return;
    guess(wave, PTX_NCTAID, 3);
    guess(wave, PTX_NCLUSTERID, 3);
    guess(wave, PTX_CLOCK, 2);
    guess(wave, PTX_DYNAMIC_BYTES, wave->launch->shared_severity != IFL_ERROR);
}

/* A made-up input may break the kernel's contract, and then a hang says nothing. */
static const char *describe_wait(run_wave *wave)
{
    bool is_doubtful =
        ptx_cluster_of(wave)->has_unknown_copy || ptx_kernel_of(wave)->is_cluster_guessed;
    for (uint32_t i = 0; i < wave->launch->wave_count; i++)
        is_doubtful |= run_doubts_path(&wave->group->waves[i], RUN_AFTER_GUESSED_BRANCH);
    return is_doubtful                   ? NULL
           : wave->state == WAVE_BLOCKED ? ptx_describe_barrier(wave)
                                         : ptx_describe_mbarrier(wave);
}

static const char *mnemonic(const ir_machine *machine, const ir_insn *insn, arena *memory)
{
    (void)memory;
    const ptx_code *code = machine->dialect;
    return ptx_insn_at(code, insn->address)->statement->opcode.text;
}

/* Gives "" for what is not one whole register. Only those that are kept have rows to themselves. */
static const char *spell_registers(const ir_machine *machine, uint32_t reg, uint32_t count,
                                   arena *memory)
{
    (void)memory;
    const ptx_code *code = machine->dialect;
    for (size_t i = 0; i < code->registers.count; i++) {
        const ptx_register *named = &code->registers.items[i];
        if (named->reg + PTX_FIRST_OWN == reg && (named->bits + 31U) / 32 == count)
            return named->name;
    }
    return "";
}

static const run_words words = {
    .wave = "warp",
    .group = "block",
    .shared = "shared",
    .barrier = {"bar.sync 0;", "bar.sync 0;"},
    .shared_size_setting =
        "enlarge the array, or give the launch's dynamic shared memory with --shared",
    .lane_barrier = "bar.warp.sync 0xffffffff;",
    .proxy_fence = "fence.proxy.async;",
    .release_fence = "fence.acq_rel.gpu;",
};

static void survey(ptx_kernel *self)
{
    for (size_t i = 0; i < self->code->insns.count; i++) {
        const ptx_insn *insn = &self->code->insns.items[i];
        self->has_wgmma |= ptx_is(insn, "wgmma");
        const ptx_value *source = insn->operand_count == 2 ? &insn->operands[1] : NULL;
        self->uses_grid_workspace |= source && source->kind == PTX_IS_SPECIAL &&
                                     strcmp(source->written->name, "%envreg1") == 0;
        self->uses_clusters |=
            ptx_is(insn, "mapa") ||
            (insn->kind == PTX_PLAIN && ptx_has(&insn->statement->opcode, "multicast::cluster"));
    }
}

void ptx_kernel_init(ptx_kernel *self, const ptx_code *code, const uint32_t cluster[3])
{
    static const run_bank_rule banks[RUN_BANK_WIDTHS] = {
        {32, false, {UINT32_MAX}},
        {32, false, {0xffff, 0xffff0000}},
        {32, false, {0xff, 0xff00, 0xff0000, 0xff000000}}};
    *self = (ptx_kernel){
        .run = {&self->ir, PTX_FIRST_ROW, PTX_LANES, words, .lanes_are_threads = true,
                .marks_atomics = true, .is_strict = true, .translate = ptx_translate,
                .start = start, .touch_in_flight = ptx_touch_in_flight,
                .find_arrival = ptx_find_arrival, .describe_wait = describe_wait},
        .ir = {PTX_FIRST_OWN + code->row_count, .lane_mask = PTX_ACTIVE, .lane_mask_size = 1,
               .dialect = code, .mnemonic = mnemonic, .spell_registers = spell_registers},
        .code = code,
        .cluster = {MAX(cluster[0], 1), MAX(cluster[1], 1), MAX(cluster[2], 1)}};
    ptx_add_queues(&self->ir);
    run_derive_tracks(&self->run);
    memcpy(self->run.banks[0], banks, sizeof banks);
    memcpy(self->run.banks[1], banks, sizeof banks);
    if (ptx_blocks_in_cluster(self) > 1)
        self->run.words.group = "cluster";
    self->run.residency =
        (run_residency){.gpu = "an H100",
                        .processors = PTX_PROCESSORS,
                        .blocks = 32,
                        .waves = PTX_WARPS_IN_PROCESSOR,
                        .shared_bytes = PTX_MOST_SHARED_BYTES + PTX_RESERVED_SHARED_BYTES,
                        .shared_bytes_reserved = PTX_RESERVED_SHARED_BYTES};
    survey(self);
}
