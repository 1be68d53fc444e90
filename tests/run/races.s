; RUN: %expect %s

;--- gfx900 kernel --block=128 : one wave clears a counter, and all add to it at once
v_mov_b32 v2, 0
v_cmp_eq_u32 vcc, 0, v0
s_and_saveexec_b64 s[8:9], vcc
ds_write_b32 v2, v2
s_mov_b64 exec, s[8:9]
ds_add_u32 v2, v0 ; expect: barrier/lds-race

;--- gfx900 kernel --block=128 : or exchange it
v_mov_b32 v2, 0
v_cmp_eq_u32 vcc, 0, v0
s_and_saveexec_b64 s[8:9], vcc
ds_write_b32 v2, v2
s_mov_b64 exec, s[8:9]
ds_wrxchg_rtn_b32 v3, v2, v0 ; expect: barrier/lds-race

;--- gfx900 kernel --block=128 : a barrier mends both
v_mov_b32 v2, 0
v_cmp_eq_u32 vcc, 0, v0
s_and_saveexec_b64 s[8:9], vcc
ds_write_b32 v2, v2
s_mov_b64 exec, s[8:9]
s_waitcnt lgkmcnt(0)
s_barrier
ds_add_u32 v2, v0
ds_wrxchg_rtn_b32 v3, v2, v0

;--- gfx900 kernel run --block=192 : a plain store releases a lock
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_mov_b64 exec, 1
ds_write2_b32 v2, v2, v2 offset1:1
s_waitcnt lgkmcnt(0)
s_barrier
again:
ds_wrxchg_rtn_b32 v4, v2, v3
s_waitcnt lgkmcnt(0)
v_cmp_ne_u32 vcc, 0, v4
s_cbranch_vccnz again
ds_read_b32 v5, v2 offset:4
s_waitcnt lgkmcnt(0)
v_add_u32 v5, 1, v5
ds_write_b32 v2, v5 offset:4
s_waitcnt lgkmcnt(0)
ds_write_b32 v2, v2

;--- gfx900 kernel run --block=128 --arg=u32[256]=0 kernarg_size=8 : a volatile load of another wave's data
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v0, s[4:5]
global_load_dword v3, v2, s[4:5] glc ; expect: barrier/global-race
s_waitcnt vmcnt(0)
v_add_u32 v3, 1, v3
global_store_dword v1, v3, s[4:5] offset:512

;--- gfx900 kernel run --block=128 --arg=u32[256]=0 kernarg_size=8 : one that polls
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v2, s[4:5]
again:
global_load_dword v3, v2, s[4:5] glc
s_waitcnt vmcnt(0)
v_cmp_ne_u32 vcc, v1, v3
s_cbranch_vccnz again
global_store_dword v1, v3, s[4:5] offset:512

;--- gfx942 kernel run --block=128 --arg=u32[256]=0 kernarg_size=8 : atomic loads and stores have a narrower scope
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v0, s[4:5] sc1
global_load_dword v3, v2, s[4:5] sc1
s_waitcnt vmcnt(0)
global_store_dword v1, v3, s[4:5] offset:512
