; The long branch is by label, so a new instruction cannot break it, and fix repairs the hazard.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    v_readfirstlane_b32 s4, v1
    v_mov_b32 v2, s4                        ; expect: hazard
    s_getpc_b64 s[8:9]
    s_add_i32 s10, far, 4
    s_add_u32 s8, s8, s10
    s_addc_u32 s9, s9, 0
    s_setpc_b64 s[8:9]
far:
    s_endpgm
