; The load before the loop and the one in it read alike, and only the first can move.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
    v_cvt_f32_u32 v2, v0
    v_sqrt_f32 v2, v2
    v_exp_f32 v2, v2
    s_mov_b32 s8, 4
    global_load_dword v3, v1, s[4:5]
again: v_max_f32 v2, v3, v2
    global_load_dword v3, v1, s[4:5]
    s_sub_u32 s8, s8, 1
    s_cmp_gt_u32 s8, 0
    s_cbranch_scc1 again
    s_waitcnt vmcnt(0)
    v_max_f32 v2, v3, v2
    global_store_dword v1, v2, s[6:7]
    s_endpgm
