/* The launches of a PTX kernel that a GPU refuses. */
#pragma once

#include "ptx/run/kernel.h"

/* The grid counts blocks. asked_cluster is that of the options, or zeros. */
bool ptx_check_launch(const run_launch *launch, const ptx_kernel *kernel,
                      const uint32_t asked_cluster[3], uint64_t parameter_bytes,
                      uint32_t dynamic_bytes, GError **error);
