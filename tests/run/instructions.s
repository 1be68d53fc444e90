; What compiled kernels do not reach. The values are worked out from AMD's manuals.
; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx803 gfx900 gfx1030 run : SDWA selects and keeps parts
v_mov_b32 v1, 0x1280ff03
v_mov_b32 v2, 0x55555555
v_mov_b32_sdwa v2, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3 ; gives: v2:hex = 0x55125555
v_mov_b32_sdwa v3, sext(v1) dst_sel:DWORD src0_sel:BYTE_2 ; gives: v3 = -128
v_or_b32_sdwa v4, v1, v0 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 src1_sel:WORD_0 ; gives: v4:hex = 0xffff8000 0xffff8100
v_or_b32_sdwa v5, v1, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:WORD_1 ; gives: v5:hex = 0xff030000

;--- gfx803 gfx942 gfx1030 gfx1201 run : DPP within rows
v_mov_b32 v1, 99
v_mov_b32 v2, 99
v_mov_b32 v3, 99
v_mov_b32_dpp v1, v0 row_shr:2 row_mask:0xf bank_mask:0xf ; gives: v1 = 99 99 0 1 2 3 4 5 6 7 8 9 10 11 12 13 99 99 16
v_mov_b32_dpp v2, v0 row_shl:14 row_mask:0xf bank_mask:0xf bound_ctrl:1 ; gives: v2 = 14 15 0 0
v_mov_b32_dpp v3, v0 row_mirror row_mask:0x1 bank_mask:0x2 ; gives: v3 = 99 99 99 99 11 10 9 8 99
v_mov_b32_dpp v4, v0 quad_perm:[3,3,0,1] row_mask:0xf bank_mask:0xf ; gives: v4 = 3 3 0 1 7 7 4 5
v_mov_b32_dpp v5, v0 row_ror:1 row_mask:0xf bank_mask:0xf ; gives: v5 = 15 0 1
v_mov_b32_dpp v6, v0 row_half_mirror row_mask:0xf bank_mask:0xf ; gives: v6 = 7 6 5 4 3 2 1 0 15

;--- gfx900 run : DPP across rows
v_mov_b32_dpp v1, v0 wave_ror:1 row_mask:0xf bank_mask:0xf ; gives: v1 = 63 0 1
v_mov_b32_dpp v2, v0 row_bcast:15 row_mask:0xa bank_mask:0xf ; gives: v2 = 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 15 15

;--- gfx1100 gfx1201 run : both halves of a dual issue read before either writes
v_mov_b32 v1, 7
v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0 ; gives: v0 = 7 7 7
v_mov_b32_dpp v2, v1 dpp8:[7,0,0,1,2,3,4,5] ; gives: v2 = 7 0 0 1 2 3 4 5 15 8

;--- gfx600 gfx900 gfx1030 run : rounding modes
v_mov_b32 v1, 0x33000000 ; a quarter of the last place of 1
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1
v_add_f32 v2, 1.0, v1 ; gives: v2:hex = 0x3f800001
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2
v_sub_f32 v3, -1.0, v1 ; gives: v3:hex = 0xbf800001
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3
v_sub_f32 v4, 1.0, v1 ; gives: v4:hex = 0x3f7fffff
v_cvt_f64_f32 v[6:7], v1
v_mul_f64 v[6:7], v[6:7], v[6:7]
v_mul_f64 v[6:7], v[6:7], v[6:7]
v_add_f64 v[8:9], 1.0, -v[6:7] ; gives: v8:f64 = 1
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1
v_add_f64 v[10:11], 1.0, v[6:7] ; gives: v10:f64 = 1.0000000000000002

;--- gfx600 gfx900 gfx1100 run : denormal modes
v_mov_b32 v1, 0x00800000
v_mul_f32 v2, 0.5, v1 ; gives: v2:hex = 0x00400000
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1
v_mul_f32 v3, 0.5, v1 ; gives: v3 = 0
v_mul_f32 v4, 2.0, v2 ; gives: v4:hex = 0x00800000
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2
v_mul_f32 v5, 2.0, v2 ; gives: v5 = 0

;--- gfx600 gfx900 gfx1100 run : modifiers
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0
v_cvt_f32_u32 v1, v0
v_add_f32_e64 v2, -v1, 1.0 mul:4 ; gives: v2:f32 = 4 0 -4
v_mul_f32_e64 v3, |v2|, 0.5 div:2 ; gives: v3:f32 = 1 0 1 2
v_add_f32_e64 v4, v1, -0.5 clamp ; gives: v4:f32 = 0 0.5 1 1

;--- gfx900 gfx1100 run : packed halves are chosen and negated
v_mov_b32 v1, 0x42003c00 ; 3 and 1
v_pk_add_f16 v2, v1, v1 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1] ; gives: v2:hex = 0xc0004400
v_pk_sub_u16 v3, v0, v1 clamp ; gives: v3 = 0 0

;--- gfx600 gfx900 run : a swizzle
ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,2) ; gives: v1 = 2 3 0 1 6
ds_swizzle_b32 v2, v0 offset:swizzle(QUAD_PERM,1,1,3,0) ; gives: v2 = 1 1 3 0 5
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx600 run --arg=u32[64]=iota : a buffer's size cuts accesses off, and addr64 has none
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 8
s_mov_b32 s7, 0x27fac
v_lshlrev_b32 v2, 2, v0
s_waitcnt lgkmcnt(0)
buffer_load_dword v4, v2, s[4:7], 0 offen ; gives: v4 = 0 1 0 0
buffer_load_dword v5, v[2:3], s[4:7], 0 addr64 ; gives: v5 = 0 1 2 3
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx900 run --arg=u32[256]=iota : indexed and swizzled buffers
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 3
s_mov_b32 s7, 0x27fac
s_waitcnt lgkmcnt(0)
s_or_b32 s5, s5, 12 << 16
buffer_load_dword v1, v0, s[4:7], 0 idxen offset:4 ; gives: v1 = 1 4 7 0
s_mov_b32 s6, 64
s_bitset1_b32 s5, 31
s_or_b32 s7, s7, 1 << 19
buffer_load_dword v2, v0, s[4:7], 0 idxen offset:4 ; gives: v2 = 8 9 10 11 12 13 14 15 32 33
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx600 gfx900 run --arg=u8[256]=255,0,51,128 : typed buffers convert
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 256
s_mov_b32 s7, 10 << 15 | 0xfac
s_waitcnt lgkmcnt(0)
buffer_load_format_xyz v[1:3], off, s[4:7], 0 ; gives: v1:f32 = 1
; gives: v3:f32 = 0.200000003
tbuffer_load_format_xy v[4:5], off, s[4:7], 0 format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_SINT] ; gives: v5 = -32717
v_mov_b32 v6, 1.0
s_mov_b64 exec, 1
tbuffer_store_format_x v6, off, s[4:7], 0 format:[BUF_DATA_FORMAT_16,BUF_NUM_FORMAT_UNORM] offset:8
buffer_load_dword v7, off, s[4:7], 0 offset:8 ; gives: v7:hex = 0x8033ffff
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx1030 gfx1100 run --arg=f16[128]=1.5,-2 : unified formats
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 256
s_mov_b32 s7, 0x31016fac
s_waitcnt lgkmcnt(0)
tbuffer_load_format_xy v[4:5], off, s[4:7], 0 format:[BUF_FMT_16_16_FLOAT] ; gives: v5:f32 = -2
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx900 gfx942 run --arg=u32[64]=iota : a load to LDS goes to m0 plus the lane's word
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 256
s_mov_b32 s7, 0x27fac
s_mov_b32 m0, 16
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 4, v1
s_waitcnt lgkmcnt(0)
buffer_load_dword v2, s[4:7], 0 offen lds
s_waitcnt vmcnt(0)
ds_read_b32 v3, v1 offset:16 ; gives: v3 = 1 0 3 2
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx950 run --arg=u32[256]=iota : a wide one moves 16 bytes for each lane
s_load_dwordx2 s[4:5], s[0:1], 0
s_mov_b32 s6, 1024
s_mov_b32 s7, 0x27fac
s_mov_b32 m0, 0
v_lshlrev_b32 v1, 4, v0
s_waitcnt lgkmcnt(0)
buffer_load_dwordx4 v1, s[4:7], 0 offen lds
s_waitcnt vmcnt(0)
ds_read_b32 v3, v1 offset:12 ; gives: v3 = 3 7 11
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx600 gfx900 run : a GDS write reads its data late, and an LDS write does not
s_mov_b32 m0, 0x400
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 5
v_mov_b32 v3, 5
ds_write_b32 v1, v2 gds
ds_write_b32 v1, v3
v_mov_b32 v2, 6 ; expect: wait/source-overwritten
v_mov_b32 v3, 6
s_waitcnt expcnt(0) lgkmcnt(0)
ds_read_b32 v4, v1 gds ; gives: v4 = 6 6
ds_read_b32 v5, v1 ; gives: v5 = 5 5
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx600 gfx803 run : m0 limits LDS
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 7
ds_write_b32 v1, v2
s_mov_b32 m0, 8
ds_read_b32 v3, v1 ; expect: m0/too-low
; gives: v3 = 7 7 0 0
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx900 gfx1100 run : an early read gets the old value
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 77
ds_write_b32 v1, v0
ds_read_b32 v2, v1
v_mov_b32 v3, v2 ; expect: wait/early-read
s_waitcnt lgkmcnt(0)
; gives: v2 = 0 1 2
; gives: v3 = 77 77 77

;--- gfx600 gfx1030 run : m0 indexes registers
v_mov_b32 v5, 42
s_mov_b32 m0, 2
v_movrels_b32 v1, v3 ; gives: v1 = 42
v_movreld_b32 v6, v0 ; gives: v8 = 0 1 2

;--- gfx900 run : so does GPR indexing
v_mov_b32 v5, 42
s_set_gpr_idx_on 2, gpr_idx(SRC0,DST)
v_mov_b32 v6, v3 ; gives: v8 = 42
s_set_gpr_idx_off

;--- gfx908 gfx942 run : an MFMA of blocks is an outer product in each
v_cvt_f32_u32 v1, v0
v_mfma_f32_4x4x1f32 a[0:3], v1, v1, a[0:3] ; gives: a1:f32 = 0 1 2 3 20 25 30 35

;--- gfx90a gfx942 run : an MFMA of doubles
v_cvt_f64_u32 v[2:3], v0
v_cvt_f64_u32 v[4:5], 1
v_mfma_f64_16x16x4f64 v[8:15], v[4:5], v[2:3], 0 ; gives: v8:f64 = 96 100 104

;--- gfx900 run : a branch on a value that nothing wrote
ds_read_b32 v1, v0 ; expect: uninitialized/lds
s_waitcnt lgkmcnt(0)
v_cmp_eq_u32 vcc, 0, v1
s_cbranch_vccz 1f
1:

;--- gfx900 run --block=256 : equal stores, atomics and an unused unwritten value are quiet
v_mov_b32 v1, 0
v_mov_b32 v2, 1
ds_write_b32 v1, v2
ds_write_b32 v1, v1 offset:4
s_waitcnt lgkmcnt(0)
s_barrier
ds_add_u32 v1, v2 offset:4
ds_read_b32 v3, v1 offset:512
s_waitcnt lgkmcnt(0)
s_barrier
v_add_u32 v3, v3, v3
ds_read_b32 v4, v1 offset:4 ; gives: v4 = 256
s_waitcnt vmcnt(0) lgkmcnt(0)

;--- gfx900 run : a broadcast is no bank conflict, and a column is
v_mov_b32 v1, 0
v_lshlrev_b32 v2, 7, v0
ds_write_b32 v2, v0 ; expect: bank-conflict/lds
ds_read_b32 v3, v1

;--- gfx1200 run : SCC from s_barrier_signal_isfirst arrives on kmcnt, or with the barrier
s_barrier_signal_isfirst -1
s_cselect_b32 s4, 5, 6 ; expect: wait/early-read
s_wait_kmcnt 0
s_cselect_b32 s5, 5, 6 ; gives: s5 = 5
s_barrier_wait -1
s_cmp_eq_u32 0, 1
s_barrier_signal_isfirst -1
s_barrier_wait -1
s_cselect_b32 s6, 5, 6 ; gives: s6 = 5

;--- gfx942 run : buffer_inv and buffer_wbl2 count in vmcnt
v_mov_b32 v1, 7
scratch_store_dword off, v1, off
scratch_load_dword v2, off, off
buffer_inv sc1
buffer_wbl2 sc1
s_waitcnt vmcnt(2)
v_mov_b32 v3, v2 ; gives: v3 = 7
