/* The fields of s_waitcnt and s_waitcnt_depctr. */
#pragma once

#include "isa/amdgpu/classes.h"
#include "isa/amdgpu/features.h"
#include "isa/amdgpu/target.h"

/* How many operations a counter holds; 0 if the instruction set lacks it. */
unsigned amd_counter_maximum(unsigned isa, unsigned counter);
const char *amd_counter_name(unsigned isa, unsigned counter);

/* Its name in the operand of s_waitcnt, which is the same for every instruction set. */
const char *amd_waitcnt_name(unsigned counter);

/* The count that s_waitcnt gives AMD_LOAD_COUNTER, AMD_DS_COUNTER or AMD_EXPORT_COUNTER. */
unsigned amd_waitcnt_field(unsigned isa, uint32_t immediate, unsigned counter);

typedef struct {
    const char *name;
    uint8_t low, width;
    amd_feature needs;
    ir_class_set class_at_zero;
} amd_depctr_field;

enum { AMD_DEPCTR_FIELDS = 7 };

extern const amd_depctr_field amd_depctr_fields[AMD_DEPCTR_FIELDS];

/* The count that an operand of s_waitcnt_depctr has in the field with this class_at_zero. */
unsigned amd_depctr_count(uint32_t immediate, ir_class_set class_at_zero);
