#include "isa/nvidia/common/access.h"

run_value nv_address_value(run_builder *builder, nv_address address)
{
    bool is_offset = address.space == NV_SHARED || address.space == NV_LOCAL;
    run_value value = address.value, offset = run_constant(address.offset);
    if (!value.words)
        return is_offset ? run_word(offset, 0) : offset;
    if (is_offset)
        return address.offset ? APPLY(builder, add_32, value, offset) : value;

    if (value.words == 1)
        value = APPLY(builder, join, value, run_constant(0));
    return address.offset ? APPLY(builder, add_64, value, offset) : value;
}

static run_reach *const reach_by_space[] = {
    [NV_GENERIC] = run_reach_anywhere,
    [NV_GLOBAL] = run_reach_anywhere,
    [NV_SHARED] = run_reach_shared,
    [NV_LOCAL] = run_reach_private,
};

void nv_add_access(nv_emitter out, run_operation operation, nv_address address,
                   const run_value data[2], run_value result)
{
    run_transfer transfer = {.operation = operation,
                             .reach = reach_by_space[address.space],
                             .stands_alone = true,
                             .offsets = {address.offset},
                             .data = {data[0].reg, data[1].reg},
                             .result = result.reg,
                             .result_count = result.words ? run_words_in(&operation) : 0,
                             .result_bits = UINT32_MAX};
    transfer.operation.is_global = address.space == NV_GLOBAL;
    transfer.operation.variable = address.within.variable;
    transfer.operation.tags = address.within.tags;
    transfer.operation.slack = address.within.slack;
    run_set_address(out.builder, &transfer, address.value, RUN_NONE);
    run_add_transfer(out.builder, &transfer, sizeof transfer, out.mask);
}

run_value nv_load(nv_emitter out, run_operation operation, nv_address address)
{
    run_value result = run_temporary(out.builder, run_words_in(&operation), false);
    operation.kind = RUN_LOAD;
    nv_add_access(out, operation, address, (run_value[2]){{0}}, result);
    return result;
}

run_value nv_in_rows(run_builder *builder, run_value value, unsigned words)
{
    if (!run_value_is_uniform(builder, value))
        return value;
    run_value rows = run_temporary(builder, words, false);
    run_assign(builder, rows, value, builder->program->every_lane);
    return rows;
}

void nv_store(nv_emitter out, run_operation operation, nv_address address, run_value data)
{
    operation.kind = RUN_STORE;
    nv_add_access(out, operation, address,
                  (run_value[2]){nv_in_rows(out.builder, data, run_words_in(&operation))},
                  RUN_NONE);
}
