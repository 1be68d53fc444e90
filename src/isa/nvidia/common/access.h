/* Loads, stores and atomics, at an address in one of the state spaces. */
#pragma once

#include "emu/memory/transfer.h"
#include "isa/nvidia/common/steps.h"

/* A shared or local address is an offset, of one word. A global address is also a generic one. */
typedef enum { NV_GENERIC, NV_GLOBAL, NV_SHARED, NV_LOCAL } nv_space;

/* A place in memory: the value, which is in rows or is RUN_NONE, plus the offset. */
typedef struct {
    nv_space space;
    run_value value;
    uint64_t offset;
    run_bounds within;
} nv_address;

/* Adds up the parts of an address. */
run_value nv_address_value(run_builder *builder, nv_address address);

/* Copies a uniform value into rows, as the data of an access have to be. */
run_value nv_in_rows(run_builder *builder, run_value value, unsigned words);

/* data and result are consecutive rows, or RUN_NONE. */
void nv_add_access(nv_emitter out, run_operation operation, nv_address address,
                   const run_value data[2], run_value result);
run_value nv_load(nv_emitter out, run_operation operation, nv_address address);
void nv_store(nv_emitter out, run_operation operation, nv_address address, run_value data);
