/* For the rules' examples of AMD assembly. They are whole files, which the tests check. */
#pragma once

#define I(text) "    " text "\n"
#define TARGET(name) ".amdgcn_target \"amdgcn-amd-amdhsa--" name "\"\n"
#define KERNEL_WITH(target, body, vgprs, settings)                                                 \
    TARGET(target)                                                                                 \
    "example:\n" body "    s_endpgm\n.rodata\n.amdhsa_kernel example\n" settings                   \
    "    .amdhsa_user_sgpr_kernarg_segment_ptr 1\n    .amdhsa_next_free_vgpr " #vgprs "\n"         \
    "    .amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
#define LDS(bytes) I(".amdhsa_group_segment_fixed_size " #bytes)
#define KERNEL(target, body, vgprs) KERNEL_WITH(target, body, vgprs, LDS(1024))
