; The indexed move reads v5, so --tighten must leave the wait for its load.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
k:
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v4, 0
    v_mov_b32 v5, 0
    global_load_dword v5, v1, s[2:3] offset:4
    s_mov_b32 s4, 1
    s_waitcnt vmcnt(0)
    s_set_gpr_idx_on s4, gpr_idx(SRC0)
    v_mov_b32 v3, v4
    s_set_gpr_idx_off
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
