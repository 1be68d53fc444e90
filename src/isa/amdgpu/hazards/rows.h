/* The notation of the hazard tables, whose rows are pairs that software must keep apart. */
#pragma once

#include "diag/causes.h"
#include "isa/amdgpu/machine.h"

#define GCN ISAS(600, 950)
#define CDNA2_ON ISAS(90A, 950)
#define CDNA3_ON ISAS(942, 950)
#define GFX10_1 ISAS(1010, 1013)

#define MEMORY (C_VMEM | C_DS | C_EXPORT)

/* Selectors: the classes, then the operands that link the pair. */
#define IS(classes)                                                                                \
    {                                                                                              \
        .all = (classes)                                                                           \
    }
#define IS_ANY(classes)                                                                            \
    {                                                                                              \
        .any = (classes)                                                                           \
    }
#define WITH(classes, operands)                                                                    \
    {                                                                                              \
        .all = (classes), .roles = (operands)                                                      \
    }
#define ANY_WITH(classes, operands)                                                                \
    {                                                                                              \
        .any = (classes), .roles = (operands)                                                      \
    }
#define BUT(classes, excluded, operands)                                                           \
    {                                                                                              \
        .any = (classes), .none = (excluded), .roles = (operands)                                  \
    }

#define STATES(count)                                                                              \
    {                                                                                              \
        count, count, count, count                                                                 \
    }
#define UNTIL_CLEARED STATES(IR_UNTIL_CLEARED)

#define RESULT(classes) WITH(classes, R_VECTOR_RESULT)

/* Gives the machine those rows that apply to its instruction set. */
void amd_add_hazard_rows(amd_machine *machine, const ir_hazard *table, size_t count);

void amd_add_wait_states(amd_machine *machine);
void amd_add_matrix_hazards(amd_machine *machine, amd_mode mode);
void amd_add_rdna_hazards(amd_machine *machine, amd_mode mode);
