; For gfx942. --tighten must change nothing.
; The wait after buffer_wbl2 is what makes the write-back precede the flag.
    global_store_dword v0, v1, s[0:1]
    s_waitcnt vmcnt(0)
    buffer_wbl2 sc0 sc1
    s_waitcnt vmcnt(0)
    global_store_dword v0, v2, s[2:3] sc0 sc1
    s_endpgm
