; m0, register counts and undefined values.
; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx600 gfx700 gfx803 kernel : up to gfx8, m0 limits LDS
ds_write_b32 v0, v0 ; expect: m0/unset

;--- gfx900 gfx1030 gfx1201 kernel : later it does not
ds_write_b32 v0, v0

;--- gfx803 kernel : a swizzle touches no LDS
ds_swizzle_b32 v1, v0

;--- gfx803 kernel : set on one path only
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 unset
s_mov_b32 m0, -1
unset:
ds_write_b32 v0, v0 ; expect: m0/unset

;--- gfx90a kernel : a load to LDS takes its address from m0
s_load_dwordx4 s[4:7], s[0:1], 0
s_waitcnt lgkmcnt(0)
buffer_load_dword v0, s[4:7], 0 offen lds ; expect: m0/unset

;--- gfx700 : a fragment may be given m0
ds_write_b32 v0, v1

;--- gfx700 : an offset past the limit, which comes through a register
s_movk_i32 s4, 0x100
s_mov_b32 m0, s4
ds_write_b32 v0, v1 offset:252
ds_write_b32 v0, v1 offset:256 ; expect: m0/too-low

;--- gfx700 kernel group_segment_fixed_size=4096 : a limit below the declared size
s_movk_i32 m0, 0x100
ds_write_b32 v0, v0 ; expect: m0/too-low

;--- gfx700 kernel group_segment_fixed_size=65536 : the last address will do as a limit
s_mov_b32 m0, 0xffff
ds_write_b32 v0, v0

;--- gfx900 kernel next_free_vgpr=5 : the rest of the allocated block works
v_mov_b32 v7, 0
v_mov_b32 v8, 0 ; expect: registers/past-allocation

;--- gfx1030 kernel next_free_vgpr=1 wavefront_size32=1 : wave32 has blocks of 8
v_mov_b32 v7, 0
v_mov_b32 v8, 0 ; expect: registers/past-allocation

;--- gfx1030 kernel next_free_vgpr=1 wavefront_size32=0 : wave64 has blocks of 4
v_mov_b32 v4, 0 ; expect: registers/past-allocation

;--- gfx90a kernel next_free_vgpr=16 accum_offset=8 : AGPRs follow the VGPRs
v_accvgpr_write_b32 a7, 0
v_accvgpr_write_b32 a8, 0 ; expect: registers/past-allocation

;--- gfx700 kernel next_free_sgpr=8 reserve_vcc=0 reserve_flat_scratch=0 : VCC takes the top two SGPRs
v_cmp_eq_u32 vcc, 0, v0
s_mov_b32 s5, 0
s_mov_b32 s6, 0 ; expect: registers/past-allocation

;--- gfx1030 kernel next_free_sgpr=8 : from gfx10 every SGPR is there
s_mov_b32 s100, 0

;--- gfx900 kernel : an undefined value that goes nowhere is harmless
v_add_f32 v1, v1, v2
v_xor_b32 v3, v3, v3
ds_write_b32 v0, v3

;--- gfx900 kernel : an undefined value in a store, an address and a branch
v_add_f32 v1, v0, v2
ds_write_b32 v0, v1 ; expect: uninitialized/never-written
s_load_dword s4, s[8:9], 0 ; expect: uninitialized/never-written
s_cmp_eq_u32 s10, 0
s_cbranch_scc1 done ; expect: uninitialized/never-written
done:

;--- gfx900 kernel : an id that the descriptor does not enable
ds_write_b32 v0, v1 ; expect: uninitialized/never-written
v_mov_b32 v2, s3
ds_write_b32 v0, v2 ; expect: uninitialized/never-written

;--- gfx900 kernel system_vgpr_workitem_id=1 system_sgpr_workgroup_id_y=1 : and that it does
ds_write_b32 v0, v1
v_mov_b32 v2, s3
ds_write_b32 v0, v2

;--- gfx90a gfx1100 kernel system_vgpr_workitem_id=1 : these pack the ids into v0
ds_write_b32 v0, v1 ; expect: uninitialized/never-written

;--- gfx1201 kernel : gfx12 has the group id in ttmp9
v_mov_b32 v1, ttmp9
ds_store_b32 v0, v1
v_mov_b32 v1, s2
ds_store_b32 v0, v1 ; expect: uninitialized/never-written

;--- gfx900 kernel : a write and its use behind the same test
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 written
v_mov_b32 v1, 1
written:
s_cmp_lg_u32 s2, 0
s_cbranch_scc0 done
ds_write_b32 v0, v1
done:

;--- gfx900 kernel : the arms of an if, each skipped when it has no lanes
v_cmp_gt_u32 vcc, 9, v0
s_and_saveexec_b64 s[4:5], vcc
s_cbranch_execz other
v_mov_b32 v1, 1
other:
s_andn2_b64 exec, s[4:5], exec
s_cbranch_execz both
v_mov_b32 v1, 2
both:
s_mov_b64 exec, s[4:5]
ds_write_b32 v0, v1

;--- gfx803 kernel : an indexed write may reach any register
s_mov_b32 m0, s2
v_movreld_b32 v4, v0
ds_write_b32 v0, v6

;--- gfx900 kernel : one bad call of two is not every path
s_call_b64 s[10:11], store
v_mov_b32 v1, 0
s_call_b64 s[10:11], store
s_endpgm
store:
ds_write_b32 v0, v1 ; expect: uninitialized/some-paths
s_setpc_b64 s[10:11]
