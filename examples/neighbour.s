; Each lane leaves its number in LDS and fetches the next lane's, so out is 1, 2, ..., 63, 0.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

neighbour:
    s_load_dwordx2 s[2:3], s[0:1], 0    ; out
    v_lshlrev_b32 v1, 2, v0             ; this lane's word
    v_add_u32 v2, 4, v1
    v_and_b32 v2, 255, v2               ; the next lane's
    ds_write_b32 v1, v0
    ds_read_b32 v2, v2
    s_waitcnt lgkmcnt(0)
    global_store_dword v1, v2, s[2:3]
    s_endpgm

.rodata
.amdhsa_kernel neighbour
    .amdhsa_group_segment_fixed_size 256
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 3
    .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
