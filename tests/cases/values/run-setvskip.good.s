; The second move is skipped, so v1 is 1.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    v_mov_b32 v1, 1
    s_setvskip 1, 0
    s_nop 1
    v_mov_b32 v1, 2
    s_setvskip 0, 0
    s_nop 1
    s_endpgm
