; The load does not depend on the arithmetic above it, so `inflight fix --hoist` starts it first.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

scale:
    s_load_dwordx4 s[4:7], s[0:1], 0    ; in, out
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_cvt_f32_u32 v2, v0
    v_sqrt_f32 v2, v2
    v_add_f32 v2, 1.0, v2
    v_log_f32 v2, v2
    v_mul_f32 v2, v2, v2
    v_exp_f32 v2, v2
    v_rcp_f32 v2, v2
    global_load_dword v3, v1, s[4:5]
    s_waitcnt vmcnt(0)
    v_mul_f32 v3, v3, v2
    global_store_dword v1, v3, s[6:7]
    s_endpgm

.rodata
.amdhsa_kernel scale
    .amdhsa_kernarg_size 16
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
