; With -D SKIP=1 there is one load and not two, so --tighten must leave vmcnt(0).
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
k:
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_dword v3, v1, s[2:3]
.ifndef SKIP
    global_load_dword v4, v1, s[2:3] offset:4
.endif
    s_waitcnt vmcnt(0)
    v_add_u32 v3, 1, v3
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
