; Indexed registers, VSKIP and SRAM ECC. The values are worked out from AMD's manuals.
; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx803 gfx900 gfx942 run : single lanes are read and written in the indexed register
v_or_b32 v11, 64, v0
s_set_gpr_idx_on 1, gpr_idx(SRC0,DST)
v_readlane_b32 s4, v10, 3 ; gives: s4 = 67
v_readfirstlane_b32 s5, v10 ; gives: s5 = 64
v_writelane_b32 v1, 9, 1 ; gives: v2 = 0 9 0
s_set_gpr_idx_off
v_mov_b32 v3, v1 ; gives: v3 = 0 0 0

;--- gfx803 gfx900 run : an accumulator and kept bits go with the result, and v_madmk adds src2
v_mov_b32 v2, 2.0
v_mov_b32 v3, 4.0
v_mov_b32 v11, 1.0
v_mov_b32 v13, 0x11223344
s_set_gpr_idx_on 1, gpr_idx(DST)
v_mac_f32 v10, v2, v3 ; gives: v11:f32 = 9
v_mov_b32_sdwa v12, v0 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE ; gives: v13:hex = 0x11220044 0x11220144
s_set_gpr_idx_mode gpr_idx(SRC1)
v_madmk_f32 v14, v2, 0x41200000, v2 ; gives: v14:f32 = 22
v_madak_f32 v15, v2, v2, 0x41200000 ; gives: v15:f32 = 18
s_set_gpr_idx_mode gpr_idx(SRC2)
v_madmk_f32 v16, v2, 0x41200000, v2 ; gives: v16:f32 = 24
s_set_gpr_idx_off

;--- gfx900 gfx942 run : packed and 64-bit operands are indexed, and those of memory instructions are not
v_mov_b32 v4, 0x00020001
v_mov_b32 v5, 7
s_set_gpr_idx_on 2, gpr_idx(SRC0,DST)
v_pk_add_u16 v6, v2, v4 ; gives: v8:hex = 0x00040002
v_mov_b32 v8, v3 ; gives: v10 = 7
ds_swizzle_b32 v20, v5 offset:0x1f ; gives: v20 = 7
s_set_gpr_idx_mode gpr_idx(SRC1,DST)
v_lshrrev_b64 v[12:13], 32, v[2:3] ; gives: v14 = 7
s_set_gpr_idx_off
s_waitcnt lgkmcnt(0)

;--- gfx803 gfx942 run : indexing stays on round a loop and through a jump, and follows m0
s_mov_b32 s4, 0
s_set_gpr_idx_on s4, gpr_idx(DST)
.Lloop:
v_mov_b32 v4, s4 ; gives: v6 = 2
s_add_u32 s4, s4, 1
s_set_gpr_idx_idx s4
s_cmp_lt_u32 s4, 4
s_cbranch_scc1 .Lloop
s_getpc_b64 s[8:9]
s_add_u32 s8, s8, 8
s_setpc_b64 s[8:9]
v_mov_b32 v4, 44 ; gives: v8 = 44
s_mov_b32 m0, 0x1003
v_mov_b32 v1, v4 ; gives: v1 = 3
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 27, 1), 0
v_mov_b32 v2, v5 ; gives: v2 = 1

;--- gfx900 kernel run --block=64 --arg=u32[1]=0 : s_set_gpr_idx_on sets all of m0 that indexing needs
s_set_gpr_idx_on 1, gpr_idx(DST)
v_mov_b32 v1, 5 ; gives: v2 = 5
s_set_gpr_idx_off

;--- gfx1030 gfx1100 run : two indices, and a swap
v_mov_b32 v2, 20
v_mov_b32 v7, 70
s_mov_b32 m0, 0x30001
v_swaprel_b32 v4, v1 ; gives: v2 = 70
v_movrelsd_2_b32 v10, v6 ; gives: v13 = 20

;--- gfx900 run : a missing wait is judged by the register that is really touched
ds_swizzle_b32 v5, v0 offset:0x1f
s_set_gpr_idx_on 1, gpr_idx(SRC0)
v_mov_b32 v8, v5
v_mov_b32 v8, v4 ; expect: wait/early-read
s_set_gpr_idx_off

;--- gfx1030 run : and so is the source of an indexed write
ds_swizzle_b32 v5, v0 offset:0x1f
s_mov_b32 m0, 2
v_movreld_b32 v8, v5 ; expect: wait/early-read

;--- gfx600 gfx900 gfx942 run : VSKIP drops vector instructions, and leaves scalar ones and SCC
s_mov_b32 s4, 2
s_cmp_eq_u32 0, 1
s_setvskip s4, 1
s_cselect_b32 s5, 1, 2 ; gives: s5 = 2
v_mov_b32 v1, 1 ; gives: v1 = 0
v_cmp_eq_u32 vcc, v0, v0 ; gives: vcc_lo = 0
s_branch .Lon
.Lon:
ds_swizzle_b32 v2, v0 offset:0x1f ; gives: v2 = 0 0
s_nop 1
s_getreg_b32 s6, hwreg(HW_REG_MODE, 28, 1) ; gives: s6 = 1
s_setvskip s4, 0
v_mov_b32 v3, 3 ; gives: v3 = 3
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 1
s_nop 1
v_mov_b32 v4, 4 ; gives: v4 = 0

;--- gfx900 run : a skipped operation does not count
ds_swizzle_b32 v1, v0 offset:0x1f
s_setvskip 1, 0
ds_swizzle_b32 v2, v0 offset:0x1f
s_setvskip 0, 0
s_waitcnt lgkmcnt(1)
v_mov_b32 v3, v1 ; expect: wait/early-read

;--- gfx908 gfx90a gfx942:sramecc+ gfx950 run --shared=256 : with SRAM ECC a d16 load clears the other half
v_lshlrev_b32 v0, 2, v0
v_mov_b32 v1, 0x2222ff81
v_mov_b32 v2, -1
v_mov_b32 v3, -1
ds_write_b32 v0, v1
ds_read_i8_d16 v2, v0 ; gives: v2:hex = 0x0000ff81
ds_read_u8_d16_hi v3, v0 ; gives: v3:hex = 0x00810000
ds_read_u16_d16 v4, v0 ; gives: v4:hex = 0x22220000
ds_read_u16_d16_hi v4, v0 offset:2 ; expect: wait/lost-half
s_waitcnt lgkmcnt(0)

;--- gfx900 gfx942:sramecc- gfx1030 run --shared=256 : without it, the other half stays
v_lshlrev_b32 v0, 2, v0
v_mov_b32 v1, 0x22221111
ds_write_b32 v0, v1
ds_read_u16_d16 v4, v0
ds_read_u16_d16_hi v4, v0 offset:2 ; gives: v4:hex = 0x22221111
s_waitcnt lgkmcnt(0)
