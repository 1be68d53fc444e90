/* For the rules' examples of AMD assembly and PTX. They are whole files, which the tests check. */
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

/* One kernel with a buffer. %t is the thread's number, and %s and %g point to its own words. */
#define PTX(threads, body)                                                                         \
    ".version 8.0\n.target sm_90\n.address_size 64\n.entry example(.param .u64 out) "              \
    ".reqntid " #threads "\n{\n" I(".reg .pred %p; .reg .b32 %t, %s, %v; .reg .b64 %g;")           \
        I(".shared .align 16 .b8 tile[256];")                                                      \
            I("mov.u32 %t, %tid.x; mov.u32 %s, tile; mad.lo.u32 %s, %t, 4, %s;")                   \
                I("ld.param.u64 %g, [out]; mad.wide.u32 %g, %t, 4, %g;") body "}\n"
