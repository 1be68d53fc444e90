; For gfx1200. --tighten must change nothing.
; The wait on kmcnt is for SCC.
    s_barrier_signal_isfirst -1
    s_wait_kmcnt 0
    s_cselect_b32 s4, 1, 0
    s_barrier_wait -1
    v_mov_b32 v1, s4
    global_store_b32 v0, v1, s[0:1]
    s_endpgm
