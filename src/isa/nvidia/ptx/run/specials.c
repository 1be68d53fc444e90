/* The special registers, such as %tid and %clock, and nanosleep, which moves the clock on. */
#include "emu/taint.h"
#include "isa/nvidia/common/clock.h"
#include "isa/nvidia/ptx/run/translate.h"

typedef enum {
    IN_REGISTER,  /* the value is its number */
    IN_REGISTERS, /* one for each axis; the value is the first */
    CONSTANT,
    LANE_ID,
    LANE_MASK, /* the value is a set of IR_LESS, IR_EQUAL and IR_GREATER */
    CLOCK,
    CLOCK_HIGH_WORD,
    PROCESSOR_ID,
    GRID_ID,
    SHARED_SIZE,     /* the value is added to the bytes of the block */
    RESERVED_SHARED, /* the value is added to the start of that part */
    CLUSTER_SIDE,
    CLUSTER_SIZE,
    HAS_CLUSTERS,
    LACKING,
} special_kind;

typedef struct {
    const char *name; /* a final star stands for any ending */
    special_kind kind;
    uint32_t value;
} special;

/* The first row that matches holds. */
static const special specials[] = {
    {"tid", IN_REGISTERS, NV_TID},
    {"ntid", IN_REGISTERS, NV_NTID},
    {"ctaid", IN_REGISTERS, NV_CTAID},
    {"nctaid", IN_REGISTERS, NV_NCTAID},
    {"clusterid", IN_REGISTERS, NV_CLUSTERID},
    {"nclusterid", IN_REGISTERS, NV_NCLUSTERID},
    {"cluster_ctaid", IN_REGISTERS, NV_CLUSTER_CTAID},
    {"cluster_nctaid", CLUSTER_SIDE},
    {"cluster_ctarank", IN_REGISTER, NV_CLUSTER_RANK},
    {"cluster_nctarank", CLUSTER_SIZE},
    {"is_explicit_cluster", HAS_CLUSTERS},
    {"warpid", IN_REGISTER, NV_WARPID},
    {"nwarpid", CONSTANT, NV_WARPS_IN_PROCESSOR},
    {"laneid", LANE_ID},
    {"lanemask_eq", LANE_MASK, IR_EQUAL},
    {"lanemask_lt", LANE_MASK, IR_LESS},
    {"lanemask_le", LANE_MASK, IR_LESS | IR_EQUAL},
    {"lanemask_gt", LANE_MASK, IR_GREATER},
    {"lanemask_ge", LANE_MASK, IR_GREATER | IR_EQUAL},
    {"smid", PROCESSOR_ID},
    {"nsmid", CONSTANT, NV_PROCESSORS},
    {"gridid", GRID_ID},
    {"clock_hi", CLOCK_HIGH_WORD},
    {"clock*", CLOCK},
    {"globaltimer_hi", CLOCK_HIGH_WORD},
    {"globaltimer*", CLOCK},
    {"envreg1", IN_REGISTER, NV_GRID_WORKSPACE + 1},
    {"envreg2", IN_REGISTER, NV_GRID_WORKSPACE},
    {"dynamic_smem_size", IN_REGISTER, NV_DYNAMIC_BYTES},
    {"total_smem_size", SHARED_SIZE, 0},
    {"aggr_smem_size", SHARED_SIZE, NV_RESERVED_SHARED_BYTES},
    {"reserved_smem_offset_cap", CONSTANT, NV_RESERVED_SHARED_BYTES},
    {"reserved_smem_offset_end", RESERVED_SHARED, NV_RESERVED_BYTES_IN_USE},
    {"reserved_smem_offset_*", RESERVED_SHARED, 0}, /* on an H100, begin, 0 and 1 are equal */
    {"percta*", LACKING},
    {"*", CONSTANT, 0}, /* the performance counters, for instance */
};

static bool matches(const char *pattern, const char *name)
{
    size_t length = strcspn(pattern, "*");
    return strncmp(pattern, name, length) == 0 && (pattern[length] || !name[length]);
}

/* For each lane, the set of lanes whose number has one of these relations to its own. */
static run_value lane_mask(run_builder *builder, uint32_t relations)
{
    uint32_t masks[MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < NV_LANES; lane++) {
        uint32_t own = 1U << lane, lower = own - 1;
        if (relations & IR_LESS)
            masks[lane] |= lower;
        if (relations & IR_EQUAL)
            masks[lane] |= own;
        if (relations & IR_GREATER)
            masks[lane] |= ~(lower | own);
    }
    return run_table(builder, masks);
}

/* The blocks go round the processors in the order of their numbers. */
static run_value processor_id(run_builder *builder)
{
    run_value number = run_register(NV_CTAID + 2, 1);
    for (uint32_t axis = 2; axis-- > 0;) {
        number = APPLY(builder, mul_32, number, run_register(NV_NCTAID + axis, 1));
        number = APPLY(builder, add_32, number, run_register(NV_CTAID + axis, 1));
    }
    return APPLY(builder, rem_u32, number, run_constant(NV_PROCESSORS));
}

static const run_step *grid_id_step(run_wave *wave, const run_step *step)
{
    run_set_pair(run_locate(wave, step->result), wave->launch->epoch.number);
    for (uint32_t word = 0; word < 2; word++)
        run_taint_set(wave, step->result.reg + word, (run_taint){0}, UINT64_MAX);
    return step + 1;
}

/* The device numbers its launches from 1. */
static run_value grid_id(run_builder *builder)
{
    run_value id = run_temporary(builder, 2, true);
    run_operand result = run_operand_of(builder, id, 2);
    run_add(builder, grid_id_step, NULL)->result = result;
    return id;
}

static const run_step *reserved_shared_step(run_wave *wave, const run_step *step)
{
    *run_locate(wave, step->result) =
        wave->words[NV_SHARED_BASE] + wave->launch->shared_reserved.start + step->number;
    run_taint_set(wave, step->result.reg, (run_taint){0}, UINT64_MAX);
    return step + 1;
}

static run_value reserved_shared(run_builder *builder, uint32_t offset)
{
    run_value address = run_temporary(builder, 1, true);
    run_operand result = run_operand_of(builder, address, 1);
    run_step *step = run_add(builder, reserved_shared_step, NULL);
    step->result = result;
    step->number = offset;
    return address;
}

run_value ptx_special(ptx_translation *self, const ptx_value *name)
{
    const special *row = specials;
    while (!matches(row->name, name->written->name + 1))
        row++;

    run_builder *builder = self->builder;
    const nv_machine *machine = &self->kernel->machine;
    uint32_t axis = name->reg;
    bool is_axis = axis < 3; /* .w is allowed too, and is 0 */
    switch (row->kind) {
    case IN_REGISTER:
        return run_register(row->value, 1);
    case IN_REGISTERS:
        return is_axis ? run_register(row->value + axis, 1) : run_constant(0);
    case CONSTANT:
        return run_constant(row->value);
    case LANE_ID:
        return run_copy(builder, run_lane_numbers(builder));
    case LANE_MASK:
        return lane_mask(builder, row->value);
    case CLOCK:
        return nv_read_clock(builder);
    case CLOCK_HIGH_WORD:
        return run_word(nv_read_clock(builder), 1);
    case PROCESSOR_ID:
        return processor_id(builder);
    case GRID_ID:
        return grid_id(builder);
    case SHARED_SIZE:
        return APPLY(builder, add_32, run_register(NV_DYNAMIC_BYTES, 1),
                     run_constant(self->kernel->code->shared_bytes + row->value));
    case RESERVED_SHARED:
        return reserved_shared(builder, row->value);
    case CLUSTER_SIDE:
        return run_constant(is_axis ? machine->cluster[axis] : 0);
    case CLUSTER_SIZE:
        return run_constant(nv_blocks_in_cluster(machine));
    case HAS_CLUSTERS:
        return run_constant(nv_blocks_in_cluster(machine) > 1);
    case LACKING:
        break;
    }
    ptx_lacks(self, name->written->name);
    return run_constant(0);
}

void ptx_run_sleep(ptx_translation *self)
{
    nv_add_sleep(ptx_emitter(self), READ(self, 0, u32));
}
