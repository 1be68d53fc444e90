; v2 is read, as v1 + m0, while its load is in flight.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
    global_load_dword v2, v[4:5], off
    s_mov_b32 m0, 1
    v_movrels_b32 v3, v1 ; expect: wait/early-read
    s_waitcnt vmcnt(0)
    global_store_dword v[4:5], v3, off
    s_endpgm
