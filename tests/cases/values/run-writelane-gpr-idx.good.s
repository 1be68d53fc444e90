; With the destination indexed by 1, the write lands in v2.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    v_mov_b32 v1, 0
    v_mov_b32 v2, 0
    s_mov_b32 s8, 1
    s_set_gpr_idx_on s8, gpr_idx(DST)
    v_writelane_b32 v1, 9, 0
    s_set_gpr_idx_off
    s_endpgm
