/* Checks that a kernel's descriptor, its metadata and its code agree. */
#pragma once

#include "isa/amdgpu/jobs/input.h"

/*
 * From settings.c. It does all of these, and comes after the other checks. lds_reach is how many
 * bytes of LDS the dry run saw in use, or 0.
 */
void amd_check_settings(checker *check, const amd_input *loaded, const amd_routine *kernel,
                        uint32_t lds_reach);

/* For a disagreement that no one instruction is at fault for. */
diagnostic *amd_report_setting(checker *check, rule_id rule, ifl_severity severity,
                               const char *message);

/* From wave_size.c. A finding's amount is the size that two of the three agree on, or 0. */
void amd_check_wave_size(checker *check, const amd_input *loaded, const amd_routine *kernel);

/* From initial_registers.c. Has findings on unwritten registers name the setting that fills them.
 */
void amd_advise_initial_registers(checker *check, const amd_routine *kernel);
