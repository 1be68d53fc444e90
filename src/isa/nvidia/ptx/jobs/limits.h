/* The launches of a PTX kernel that a GPU refuses. */
#pragma once

#include "isa/nvidia/ptx/run/kernel.h"

/* The grid counts blocks. asked_cluster is that of the options, or zeros. */
bool ptx_check_launch(const run_launch *launch, const ptx_kernel *kernel,
                      const uint32_t asked_cluster[3], uint64_t parameter_bytes,
                      uint32_t dynamic_bytes, GError **error);

/* The launch that a check is told to assume, for a kernel with that much shared memory of its own.
 */
bool ptx_check_options(const ifl_options *options, uint32_t static_bytes, GError **error);

/* Whether ptxas accepts a kernel of this module with so much shared memory of its own. */
bool ptx_check_static_shared(const ptx_module *module, uint32_t bytes, GError **error);
