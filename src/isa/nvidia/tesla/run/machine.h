/* A Tesla kernel as the emulator sees it. */
#pragma once

#include "emu/memory/transfer.h"
#include "isa/nvidia/tesla/insn.h"
#include "runtime/arguments.h"

/* The emulator's registers: lane masks and special registers, then those with a word per lane. */
enum {
    TESLA_ACTIVE = 0,
    TESLA_GUARDED = 2, /* the active lanes that pass the instruction's guard */
    TESLA_LOCKING = 4, /* the one of those that gets the lock it asks for, if any */
    TESLA_CLOCK = 6,
    TESLA_PHYSID, /* %physid of lane 0 */
    TESLA_EVENTS, /* stays 0, as the counters do until a profiler sets them up */
    TESLA_FIRST_ROW = 10,
    TESLA_FIRST_ADDRESS = TESLA_FIRST_ROW + TESLA_REGISTERS,
    TESLA_FIRST_FLAGS = TESLA_FIRST_ADDRESS + TESLA_ADDRESS_REGISTERS,
    TESLA_ROWS_END = TESLA_FIRST_FLAGS + TESLA_FLAG_REGISTERS,
};

enum {
    TESLA_FIRST_BANK_REGION = RUN_FIRST_BUFFER_REGION,
    TESLA_DRY_REGION = TESLA_FIRST_BANK_REGION + TESLA_BANKS, /* all of global memory */
};

typedef struct {
    run_machine run;
    ir_machine ir;
    const tesla_kernel *kernel;
    uint16_t banks; /* the set of those whose contents are known */
} tesla_machine;

/* Tesla's addresses have 32 bits, so a launch gives each allocation that it uses a second start. */
typedef struct {
    uint32_t start;
    uint64_t base; /* on the device */
} tesla_window;

typedef struct {
    run_inputs arguments;
    LIST(tesla_window) windows; /* in order */
    uint64_t next_start;
} tesla_launch;

/* Lanes that wait on the divergence stack, and the place where they go on. */
typedef struct {
    uint8_t pushed_by; /* a branch, a call, or one of the two pushes */
    uint32_t lanes, address;
} tesla_stack_entry;

typedef struct {
    LIST(tesla_stack_entry) stack;
    bool has_joined; /* its lanes have reconverged, so the join that it resumes at lets it pass */
    bool holds_lock;
    uint32_t locked_word;
    uint32_t barrier; /* the number of the last barrier that it came to */
    uint32_t clock_reads;
} tesla_warp;

static inline const tesla_machine *tesla_machine_of(const run_wave *wave)
{
    return (const tesla_machine *)run_machine_of(wave);
}

/* From machine.c. */
void tesla_machine_init(tesla_machine *self, const tesla_kernel *kernel, bool is_dry);

/* From launch.c. These make the launch's own a tesla_launch. */
bool tesla_dispatch(kernel_launch *launch, GError **error);
bool tesla_dispatch_dry(run_launch *launch, uint32_t dynamic_bytes, GError **error);
const run_region *tesla_find_variable(const executable_instance *instance, const char *symbol);
run_reach tesla_reach_global;

/* From translate.c. The obstacle is why the emulator cannot run an instruction, or NULL. */
uint32_t tesla_translate(run_builder *builder, uint32_t address);
const char *tesla_obstacle(const tesla_insn *insn, arena *memory);

/* From warp.c. */
void tesla_start_specials(run_wave *wave);

/* From control.c. Each step's detail is its instruction. */
run_function tesla_join_step, tesla_control_step, tesla_exit_step, tesla_barrier_step;
