/* The names of NVIDIA's targets, such as sm_90a and compute_80, and what holds for all of them. */
#pragma once

#include "job/reader.h"

extern const target_scheme nvidia_targets;

/* The target of the options if it is NVIDIA's, or NULL. */
const char *nvidia_asked_target(const ifl_options *options);

bool nvidia_check_block(const uint32_t block[3], GError **error);
