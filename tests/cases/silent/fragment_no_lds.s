; This needs 256 bytes of LDS, and declares none.
s_mov_b32 m0, -1
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 7
ds_write_b32 v1, v2
ds_read_b32 v3, v1
s_waitcnt lgkmcnt(0)
