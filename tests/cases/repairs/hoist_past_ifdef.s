; With -D SKIP=1 the arm changes the address, so --hoist must leave the load below it.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
k:
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_cvt_f32_u32 v2, v0
    v_sqrt_f32 v2, v2
    v_log_f32 v2, v2
    v_exp_f32 v2, v2
    v_rcp_f32 v2, v2
#ifdef SKIP
    v_add_u32 v1, 16, v1
#endif
    global_load_dword v3, v1, s[2:3]
    s_waitcnt vmcnt(0)
    global_store_dword v1, v3, s[2:3]
    s_endpgm
.rodata
.amdhsa_kernel k
    .amdhsa_group_segment_fixed_size 512
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
