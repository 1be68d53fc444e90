; reduce.good.s with three faults: a wait that falls short, a missing s_nop and an unset address.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"

.macro add_lanes control:vararg
    s_nop 1
    v_add_f32_dpp v1, v1, v1 \control
.endm

.text
.globl reduce
.p2align 8
.type reduce,@function
reduce:
    s_load_dwordx4 s[4:7], s[0:1], 0x0              ; in, out
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[4:5]
    global_load_dword v2, v0, s[4:5] offset:256
    s_waitcnt vmcnt(1)
    v_add_f32 v1, v1, v2
    add_lanes quad_perm:[1,0,3,2]
    add_lanes quad_perm:[2,3,0,1]
    add_lanes row_half_mirror
    v_add_f32_dpp v1, v1, v1 row_mirror
    add_lanes row_bcast:15 row_mask:0xa
    add_lanes row_bcast:31 row_mask:0xc
    v_readlane_b32 s2, v1, 63
    v_mov_b32 v2, s2
    global_store_dword v3, v2, s[6:7]
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel reduce
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 16
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
