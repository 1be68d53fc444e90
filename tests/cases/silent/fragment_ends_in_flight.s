; The read into v3 is still in flight at the end, and needs s_waitcnt lgkmcnt(0).
s_mov_b32 m0, -1
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 7
v_mov_b32 v3, 0
ds_write_b32 v1, v2
ds_read_b32 v3, v1
