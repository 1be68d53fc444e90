; What hand-written code does about caches. memory_model.cl has what compilers do.
; In the cases with two workgroups, the first writes, and the flag is at byte 2048.
; RUN: %expect %s

;--- gfx900 gfx90a kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a load that skips the cache needs no invalidate, even a non-temporal one
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] glc
global_load_dword v5, v1, s[4:5] glc slc

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : but its data has to be waited for
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] glc ; expect: wait/pending-at-flag

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a load of data can overtake that of its flag
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
global_load_dword v4, v2, s[4:5] offset:2048 glc
global_load_dword v5, v1, s[4:5] ; expect: fence/acquire/flag-in-flight
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : and so can an invalidate
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
buffer_wbinvl1_vol
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] ; expect: fence/acquire/early-invalidate

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : the writer's invalidate is of no use to the reader
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
buffer_wbinvl1_vol
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] ; expect: fence/acquire/invalidate

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a load has to land before the flag that frees its data
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_load_dword v5, v1, s[4:5]
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_store_dword v1, v3, s[4:5] ; expect: wait/pending-at-flag

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : so does an atomic on data
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_atomic_add v1, v3, s[4:5]
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
buffer_wbinvl1_vol
global_load_dword v5, v1, s[4:5] ; expect: wait/pending-at-flag

;--- gfx90a kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a float sum is no flag
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_atomic_add_f32 v2, v3, s[4:5] offset:2048
s_endpgm
second:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
buffer_wbinvl1_vol
global_load_dword v5, v1, s[4:5] ; expect: barrier/workgroup-race

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a poll with no bits can hit its old line for ever
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 ; expect: fence/scope/cache-bits
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again

;--- gfx942 gfx950 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : stores that write through need no write-back
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5] sc0 sc1
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048 sc1
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 sc1
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] sc1

;--- gfx942 gfx950 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : others do, whatever bits the load has
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5] nt
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048 sc1
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 sc1
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] sc0 sc1 ; expect: fence/release/write-back

;--- gfx942 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : the write-back has to be waited for
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
buffer_wbl2 sc1
global_store_dword v2, v3, s[4:5] offset:2048 sc1
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 sc1
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
buffer_inv sc1
global_load_dword v5, v1, s[4:5] ; expect: fence/release/write-back

;--- gfx942 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : the reader's write-back is of no use, and a dirty line can overwrite a later store
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048 sc1
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 sc1
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
buffer_wbl2 sc1
s_waitcnt vmcnt(0)
global_store_dword v1, v2, s[4:5] ; expect: fence/release/write-back

;--- gfx90a kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : scalar flags with glc, as stream-K kernels have them
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5] glc slc
s_waitcnt vmcnt(0)
s_mov_b32 s6, 1
s_store_dword s6, s[4:5], 2048 glc
s_endpgm
second:
again:
s_load_dword s6, s[4:5], 2048 glc
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 again
global_load_dword v5, v1, s[4:5] glc slc

;--- gfx942 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : likewise
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5] sc0 sc1
s_waitcnt vmcnt(0)
s_mov_b32 s6, 1
s_store_dword s6, s[4:5], 2048 glc
s_endpgm
second:
again:
s_load_dword s6, s[4:5], 2048 glc
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 again
global_load_dword v5, v1, s[4:5] sc0 sc1

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a scalar poll may invalidate in place of glc
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
s_dcache_inv
s_load_dword s6, s[4:5], 2048
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 again
global_load_dword v5, v1, s[4:5] glc

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a vector invalidate leaves the scalar cache alone
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
buffer_wbinvl1_vol
s_load_dword s6, s[4:5], 0 ; expect: fence/read-only/scalar-load
s_dcache_inv
s_load_dword s7, s[4:5], 0

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=64 : a scalar store needs its write-back
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
s_store_dword s2, s[4:5], 0
s_dcache_wb
s_store_dword s2, s[4:5], 4
s_waitcnt lgkmcnt(0)
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v2, s[4:5] glc
global_load_dword v6, v2, s[4:5] offset:4 glc ; expect: fence/release/scalar-store

;--- gfx900 kernel run --grid=2 --arg=u32[1024]=0 kernarg_size=8 --block=128 : one wave writes the flag for another, with no barrier
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 second
v_cmp_gt_u32 vcc, 64, v0
s_cbranch_vccz flag
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
s_endpgm
flag:
global_store_dword v2, v3, s[4:5] offset:2048
s_endpgm
second:
again:
global_load_dword v4, v2, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
global_load_dword v5, v1, s[4:5] glc ; expect: barrier/workgroup-race

;--- gfx900 gfx1030 kernel run --block=32 --arg=u32[1024]=0 kernarg_size=8 : a scalar load of the wave's own store needs a wait and an invalidate
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[4:5]
s_load_dword s6, s[4:5], 0 glc ; expect: fence/read-only/scalar-load
s_waitcnt 0
.if .amdgcn.gfx_generation_number > 9
s_waitcnt_vscnt null, 0
.endif
s_load_dword s7, s[4:5], 0 glc
s_load_dword s8, s[4:5], 0 ; expect: fence/read-only/scalar-load
s_dcache_inv
s_load_dword s9, s[4:5], 0

;--- gfx1030 gfx1100 kernel run --block=128 --arg=u32[1024]=0 kernarg_size=8 : in WGP mode each wave needs an invalidate after the barrier
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[4:5]
s_waitcnt_vscnt null, 0
buffer_gl0_inv
s_barrier
v_xor_b32 v1, 256, v1
global_load_dword v5, v1, s[4:5] ; expect: fence/acquire/invalidate

;--- gfx1030 gfx1100 kernel run --block=128 workgroup_processor_mode=0 --arg=u32[1024]=0 kernarg_size=8 : in CU mode none does
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[4:5]
s_waitcnt_vscnt null, 0
s_barrier
v_xor_b32 v1, 256, v1
global_load_dword v5, v1, s[4:5]

;--- gfx1030 kernel run --block=128 --arg=u32[1024]=0 kernarg_size=8 : a load may not stay in flight while another CU overwrites its data
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
global_load_dword v5, v1, s[4:5]
s_barrier
v_xor_b32 v1, 256, v1
global_store_dword v1, v3, s[4:5] ; expect: wait/pending-at-barrier/read

;--- gfx90a gfx942 kernel run --block=128 tg_split=1 --arg=u32[1024]=0 kernarg_size=8 : with tgsplit a store has to be waited for
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[4:5]
s_barrier
v_xor_b32 v1, 256, v1
global_load_dword v5, v1, s[4:5] ; expect: wait/pending-at-barrier/write

;--- gfx900 kernel run --block=128 --arg=u32[1024]=0 kernarg_size=8 : a flag in LDS releases what came before it, and no more
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
ds_write_b32 v2, v2
s_waitcnt lgkmcnt(0)
s_barrier
v_cmp_gt_u32 vcc, 64, v0
s_cbranch_vccz second
ds_write_b32 v2, v3 offset:4
ds_write_b32 v2, v3
ds_write_b32 v2, v3 offset:8
s_endpgm
second:
again:
ds_read_b32 v4, v2
s_waitcnt lgkmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
ds_read_b32 v5, v2 offset:4
ds_read_b32 v6, v2 offset:8 ; expect: barrier/lds-race

;--- gfx90a gfx942 kernel tg_split=1 : with tgsplit there is no LDS, and so LLVM waits for a flat load by vmcnt alone
v_mov_b32 v2, s0
v_mov_b32 v3, s1
flat_load_dword v4, v[2:3]
flat_load_dword v5, v[2:3]
s_waitcnt vmcnt(1)
v_mov_b32 v6, v4
v_mov_b32 v7, v5 ; expect: wait/early-read

;--- gfx900 kernel run --grid=2 --block=64 --arg=u32[1024]=0 kernarg_size=8 : a plain flag still releases after many more stores
s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v3, 1
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s2, 0
s_cbranch_scc0 again
global_store_dword v1, v3, s[4:5]
s_waitcnt vmcnt(0)
global_store_dword v1, v3, s[4:5] offset:2048
.rept 100
global_store_dword v1, v3, s[4:5] offset:1024
.endr
s_endpgm
again:
global_load_dword v4, v1, s[4:5] offset:2048 glc
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v4
s_cbranch_vccnz again
buffer_wbinvl1_vol
global_load_dword v5, v1, s[4:5]
