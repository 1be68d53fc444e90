/* mov, and the special registers that it reads. */
#include "isa/nvidia/ptx/run/translate.h"
#include "isa/nvidia/ptx/run/warp.h"

/* Time passes faster with each look at it, so that a loop which waits for a deadline ends soon. */
static const run_step *clock_step(run_wave *wave, const run_step *step)
{
    ptx_warp *warp = ptx_warp_of(wave);
    warp->clock += 32 + warp->clock_reads++;
    run_set_pair(wave->words + PTX_CLOCK, warp->clock);
    return step + 1;
}

static const run_step *sleep_step(run_wave *wave, const run_step *step)
{
    ptx_warp_of(wave)->clock +=
        2 * (uint64_t)run_locate(wave, step->sources[0])[first_lane(run_lanes_of(wave, step))];
    return step + 1;
}

void ptx_run_sleep(ptx_translation *self)
{
    ptx_add_step(self, sleep_step, NULL, READ(self, 0, u32), RUN_NONE, RUN_NONE);
}

static run_value lane_mask(ptx_translation *self, const char *relation)
{
    uint32_t masks[MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < PTX_LANES; lane++) {
        uint32_t own = 1U << lane;
        masks[lane] = (relation[0] == 'l'   ? own - 1
                       : relation[0] == 'g' ? ~(own - 1) ^ own
                                            : 0) |
                      (relation[1] != 't' ? own : 0);
    }
    return run_table(self->builder, masks);
}

static run_value read_axis(ptx_translation *self, const ptx_value *name, uint32_t first)
{
    enum { UNUSED_AXIS = 3 };
    uint32_t axis = name->reg;
    if (axis == UNUSED_AXIS)
        return run_constant(0);
    return first ? run_register(first + axis, 1) : run_constant(self->kernel->cluster[axis]);
}

run_value ptx_special(ptx_translation *self, const ptx_value *name)
{
    static const struct {
        const char *name;
        uint32_t reg;
        bool has_axes;
    } registers[] = {{"tid", PTX_TID, true},
                     {"ntid", PTX_NTID, true},
                     {"ctaid", PTX_CTAID, true},
                     {"nctaid", PTX_NCTAID, true},
                     {"clusterid", PTX_CLUSTERID, true},
                     {"nclusterid", PTX_NCLUSTERID, true},
                     {"cluster_ctaid", PTX_CLUSTER_CTAID, true},
                     {"cluster_nctaid", 0, true},
                     {"cluster_ctarank", PTX_CLUSTER_RANK},
                     {"warpid", PTX_WARPID},
                     {"envreg1", PTX_GRID_WORKSPACE + 1},
                     {"envreg2", PTX_GRID_WORKSPACE},
                     {"dynamic_smem_size", PTX_DYNAMIC_BYTES}};
    run_builder *builder = self->builder;
    const char *word = name->written->name + 1;
    uint32_t blocks = ptx_blocks_in_cluster(self->kernel);
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        if (strcmp(registers[i].name, word) == 0)
            return registers[i].has_axes ? read_axis(self, name, registers[i].reg)
                                         : run_register(registers[i].reg, 1);
    if (g_str_has_prefix(word, "clock") || g_str_has_prefix(word, "globaltimer")) {
        run_add(builder, clock_step, NULL);
        return g_str_has_suffix(word, "_hi") ? run_register(PTX_CLOCK + 1, 1)
                                             : run_register(PTX_CLOCK, 2);
    }
    if (g_str_has_prefix(word, "lanemask_"))
        return lane_mask(self, word + strlen("lanemask_"));
    if (strcmp(word, "laneid") == 0)
        return run_copy(builder, run_lane_numbers(builder));
    if (strcmp(word, "smid") == 0)
        return APPLY(builder, rem_u32, run_register(PTX_CTAID, 1), run_constant(PTX_PROCESSORS));
    if (strcmp(word, "total_smem_size") == 0 || strcmp(word, "aggr_smem_size") == 0)
        return APPLY(builder, add_32, run_register(PTX_DYNAMIC_BYTES, 1),
                     run_constant(self->kernel->code->shared_bytes +
                                  (*word == 'a' ? PTX_RESERVED_SHARED_BYTES : 0)));
    if (g_str_has_prefix(word, "reserved_") || g_str_has_prefix(word, "percta"))
        ptx_lacks(self, name->written->name);
    return run_constant(strcmp(word, "nsmid") == 0                 ? PTX_PROCESSORS
                        : strcmp(word, "nwarpid") == 0             ? PTX_WARPS_IN_PROCESSOR
                        : strcmp(word, "cluster_nctarank") == 0    ? blocks
                        : strcmp(word, "is_explicit_cluster") == 0 ? blocks > 1
                                                                   : strcmp(word, "gridid") == 0);
}

static const ptx_type *bits_type(unsigned bits)
{
    return bits == 64   ? PTX_TYPE(b64)
           : bits == 32 ? PTX_TYPE(b32)
           : bits == 16 ? PTX_TYPE(b16)
                        : PTX_TYPE(b8);
}

static bool check_whole(ptx_translation *self, const ptx_value *whole, unsigned bits)
{
    ptx_use(self, whole, PTX_PART_VALUE);
    if (whole->kind != PTX_IS_REGISTER || whole->bits != bits)
        ptx_lacking(self);
    return !self->obstacle.insn;
}

static void pack(ptx_translation *self, const ptx_value *to, const ptx_value *parts, unsigned count,
                 unsigned bits)
{
    run_builder *builder = self->builder;
    run_value word = RUN_NONE;
    for (unsigned at = 0; at < count * bits && check_whole(self, to, count * bits); at += bits) {
        run_value part = ptx_read(self, &parts[at / bits], bits_type(bits));
        if (bits >= 32 || at % 32 == 0)
            word = part;
        else if (bits == 16)
            word = APPLY(builder, pack, word, part);
        else
            word = APPLY(builder, insert, run_constant(0xffU << at % 32),
                         APPLY(builder, shl_32, part, run_constant(at % 32)), word);
        if ((at + bits) % 32 == 0 || at + bits == to->bits)
            run_assign(builder, run_register(ptx_rows_of(to).reg + at / 32, bits == 64 ? 2 : 1),
                       word, self->mask);
    }
}

static void unpack(ptx_translation *self, const ptx_value *parts, const ptx_value *from,
                   unsigned count, unsigned bits)
{
    bool is_register =
        (from->kind == PTX_IS_REGISTER && !from->written->has_offset) || count * bits > 64;
    if (is_register && !check_whole(self, from, count * bits))
        return;
    run_value whole =
        is_register ? ptx_rows_of(from) : ptx_read(self, from, bits_type(count * bits));
    for (unsigned at = 0; at < count * bits; at += bits) {
        run_value part =
            bits == 64 ? run_register(whole.reg + at / 32, 2) : run_word(whole, at / 32);
        /* A copy, since the word that is taken apart may be a temporary. */
        part = at % 32 || !is_register ? APPLY(self->builder, shr_u32, part, run_constant(at % 32))
                                       : part;
        ptx_write(self, &parts[at / bits], part, bits_type(bits));
    }
}

static void move_pieces(ptx_translation *self, const ptx_value *to, const ptx_value *from,
                        unsigned bits)
{
    if (to->kind == PTX_IS_VECTOR)
        unpack(self, to->parts, from, to->count, bits / to->count);
    else
        pack(self, to, from->parts, from->count, bits / from->count);
}

static const ptx_value *unwrapped(const ptx_value *value)
{
    return value->kind == PTX_IS_VECTOR && value->count == 1 ? value->parts : value;
}

void ptx_run_move(ptx_translation *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    const ptx_value *to = unwrapped(&self->insn->operands[0]),
                    *from = unwrapped(&self->insn->operands[1]);
    if (ptx_choice(self, "v2|v4") >= 0) {
        unsigned count = HAS(self, "v2") ? 2 : 4;
        const ptx_value *results = ptx_elements(self, to, count),
                        *sources = ptx_elements(self, from, count);
        run_value values[4];
        for (unsigned i = 0; sources && i < count; i++)
            values[i] = run_copy(self->builder, ptx_read(self, &sources[i], type));
        for (unsigned i = 0; sources && results && i < count; i++)
            ptx_write(self, &results[i], values[i], type);
    } else if (to->kind == PTX_IS_VECTOR || from->kind == PTX_IS_VECTOR) {
        move_pieces(self, to, from, type->bits);
    } else if (type->bits > 64) {
        for (unsigned word = 0;
             word < 4 && check_whole(self, to, type->bits) && check_whole(self, from, type->bits);
             word++)
            run_assign(self->builder, run_word(ptx_rows_of(to), word),
                       run_word(ptx_rows_of(from), word), self->mask);
    } else {
        ptx_write(self, to, ptx_read(self, from, type), type);
    }
    if (self->kernel->has_wgmma && !self->obstacle.insn)
        ptx_pass_flight(self, to, from);
}
