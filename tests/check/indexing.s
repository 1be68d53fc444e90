; m0 displaces registers, and VSKIP drops vector instructions. The rules are those of AMD's manuals.
; REQUIRES: llvm-22
; RUN: %expect %s %tests/cases/silent/movrel.bad.s

;--- gfx700 gfx803 gfx1030 gfx1100 : with a constant index, the register is the one that it selects
s_mov_b32 m0, -1
ds_read_b32 v2, v0
s_mov_b32 m0, 1
v_movrels_b32 v8, v2
v_movreld_b32 v2, v8
v_movrelsd_b32 v2, v2
v_movrels_b32 v8, v1 ; expect: wait/early-read
s_mov_b32 m0, -1
ds_read_b32 v5, v0
s_mov_b32 s4, 1
s_lshl_b32 m0, s4, 2
v_movreld_b32 v1, v8 ; expect: wait/early-write

;--- gfx1030 gfx1100 : two indices in m0
ds_read_b32 v4, v0
s_mov_b32 m0, 0x30001
v_movrelsd_2_b32 v3, v1
v_swaprel_b32 v3, v1
v_movrelsd_2_b32 v1, v8 ; expect: wait/early-write
ds_read_b32 v4, v0
v_swaprel_b32 v8, v3 ; expect: wait/early-read

;--- gfx700 gfx900 gfx1030 : scalar registers
s_load_dword s13, s[0:1], 0
s_mov_b32 m0, 2
s_nop 0
s_movrels_b32 s4, s13
s_movrels_b64 s[4:5], s[10:11] ; expect: wait/early-read
s_load_dword s13, s[0:1], 0
s_movreld_b32 s11, s4 ; expect: wait/early-write

;--- gfx1030 : a mask, a minimum, a field, a shift, a choice and a test each bound the index
global_load_dword v12, v0, s[0:1]
s_and_b32 m0, s2, 3
v_movrels_b32 v1, v8
s_min_u32 m0, s2, 3
v_movrels_b32 v1, v8
s_bfe_u32 m0, s2, 0x20004
v_movrels_b32 v1, v8
s_lshr_b32 m0, s2, 30
v_movrels_b32 v1, v8
s_cselect_b32 m0, 3, 5
v_movrels_b32 v1, v8
s_cmp_lt_u32 s2, 4
s_cbranch_scc0 .Lout
s_mov_b32 m0, s2
v_movrels_b32 v1, v8
.Lout:
s_and_b32 m0, s2, 7
v_movrels_b32 v1, v8 ; expect: wait/early-read

;--- gfx1030 : a loop's counter takes the values that its test allows, and no others
global_load_dword v9, v0, s[0:1]
global_load_dword v16, v0, s[0:1]
s_mov_b32 s4, 0
.Lloop:
s_mov_b32 m0, s4
v_movrels_b32 v1, v8
v_movrels_b32 v1, v3 ; expect: wait/early-read
s_add_u32 s4, s4, 2
s_cmp_lg_u32 s4, 8
s_cbranch_scc1 .Lloop

;--- gfx1030 : an index that nothing bounds is unchecked, but only while a later register is busy
s_mov_b32 m0, s2
global_load_dword v2, v0, s[0:1]
v_movrels_b32 v1, v8
global_load_dword v200, v0, s[0:1]
v_movrels_b32 v1, v8 ; expect: unchecked/index
s_waitcnt vmcnt(0)
v_movrels_b32 v1, v8
global_load_dword v8, v0, s[0:1]
v_movrels_b32 v1, v8 ; expect: wait/early-read
s_movk_i32 m0, 300
v_movrels_b32 v1, v8 ; expect: unchecked/index

;--- gfx803 gfx900 gfx942 : GPR indexing displaces the operands that its mode names, until it is off
s_mov_b32 m0, -1
ds_read_b32 v5, v0
s_set_gpr_idx_on 1, gpr_idx(SRC1)
v_add_f32 v4, v4, v5
s_set_gpr_idx_idx 2
v_add_f32 v8, v3, v4
s_set_gpr_idx_mode gpr_idx(SRC0)
s_branch .Lnext
.Lnext:
v_add_f32 v8, v3, v4 ; expect: wait/early-read
ds_read_b32 v5, v0
s_set_gpr_idx_off
v_add_f32 v8, v3, v4
s_set_gpr_idx_on 2, gpr_idx(DST)
v_writelane_b32 v3, 9, 0 ; expect: wait/early-write
s_set_gpr_idx_off

;--- gfx900 : m0 may be written directly, and the addend of v_madmk is src2
global_load_dword v5, v0, s[0:1]
s_set_gpr_idx_on 0, gpr_idx(SRC1)
s_add_u32 m0, m0, 1
v_madmk_f32 v8, v1, 2.5, v4
s_mov_b32 m0, 0x4001
v_madmk_f32 v8, v1, 2.5, v4 ; expect: wait/early-read
s_set_gpr_idx_off

;--- gfx900 : hazards are between the registers that are really touched
s_set_gpr_idx_on 1, gpr_idx(DST)
v_mov_b32 v4, 0
s_set_gpr_idx_off
v_mov_b32_dpp v8, v5 row_shr:1 ; expect: hazard/wait-states
s_set_gpr_idx_on 1, gpr_idx(DST)
v_mov_b32 v4, 0
s_set_gpr_idx_off
v_mov_b32_dpp v9, v4 row_shr:1
s_set_gpr_idx_on s4, gpr_idx(DST)
v_mov_b32 v4, 0 ; expect: unchecked/index
s_set_gpr_idx_off
v_mov_b32_dpp v2, v7 row_shr:1

;--- gfx942 : an indexed read of a matrix result
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0
s_set_gpr_idx_on 4, gpr_idx(SRC0)
v_mov_b32 v20, v5 ; expect: hazard/matrix
s_set_gpr_idx_off

;--- gfx1030 kernel next_free_vgpr=8 : the selected register must be allocated, and written
v_mov_b32 v1, 0
s_mov_b32 m0, 2
v_movreld_b32 v1, v0
global_store_dword v1, v3, s[0:1]
v_movrels_b32 v5, v2
global_store_dword v1, v5, s[0:1] ; expect: uninitialized/never-written
s_mov_b32 m0, 40
v_movreld_b32 v1, v0 ; expect: registers/past-allocation

;--- gfx1030 kernel next_free_vgpr=8 : an index from data is not taken to leave the allocation
v_mov_b32 v1, 0
s_and_b32 m0, s0, 63
v_movreld_b32 v2, v0
global_store_dword v1, v3, s[0:1]

;--- gfx900 gfx942 : a skipped instruction touches nothing, and does not count
global_load_dword v1, v0, s[0:1]
s_setvskip 1, 0
v_mov_b32 v2, v1
global_load_dword v3, v0, s[0:1]
s_setvskip 0, 0
s_waitcnt vmcnt(1)
v_mov_b32 v2, v3
v_mov_b32 v2, v1 ; expect: wait/early-read

;--- gfx900 gfx942 : one that may be skipped counts only for those that are skipped with it
global_load_dword v1, v0, s[0:1]
s_setvskip s4, 0
global_load_dword v2, v0, s[0:1]
s_setvskip s4, 1
global_load_dword v3, v0, s[0:1]
s_setvskip s4, 0
global_load_dword v4, v0, s[0:1]
s_setvskip 0, 0
s_waitcnt vmcnt(1)
v_mov_b32 v8, v2
v_mov_b32 v8, v3 ; expect: wait/early-read
v_mov_b32 v8, v1 ; expect: wait/early-read

;--- gfx700 gfx900 : a write of all of MODE from an unknown value is unchecked
s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s0
s_nop 1
s_setreg_b32 hwreg(HW_REG_MODE), s0 ; expect: unchecked/unmodelled
s_nop 1
s_and_b32 s0, s0, 0xffffff
s_setreg_b32 hwreg(HW_REG_MODE), s0

;--- gfx1030 : MODE has neither bit
s_setreg_b32 hwreg(HW_REG_MODE), s0

;--- gfx900 : MODE is saved, changed in other bits and put back
s_getreg_b32 s4, hwreg(HW_REG_MODE)
s_andn2_b32 s5, s4, 0xf0
s_or_b32 s5, s5, 3
s_setreg_b32 hwreg(HW_REG_MODE), s5
s_nop 1
s_setreg_b32 hwreg(HW_REG_MODE), s4
s_nop 1
s_getreg_b32 s4, hwreg(HW_REG_MODE, 4, 28)
s_setreg_b32 hwreg(HW_REG_MODE, 4, 28), s4

;--- gfx900 : a saved MODE turns GPR indexing on again
s_set_gpr_idx_on 1, gpr_idx(SRC0)
s_getreg_b32 s4, hwreg(HW_REG_MODE)
s_set_gpr_idx_off
global_load_dword v2, v0, s[0:1]
s_setreg_b32 hwreg(HW_REG_MODE), s4
s_nop 1
v_mov_b32 v8, v1 ; expect: wait/early-read

;--- gfx900 : so does a bit that is set in it
s_getreg_b32 s4, hwreg(HW_REG_MODE)
s_or_b32 s4, s4, 1 << 27
s_mov_b32 m0, 0x1001
global_load_dword v2, v0, s[0:1]
s_setreg_b32 hwreg(HW_REG_MODE), s4
s_nop 1
v_mov_b32 v8, v1 ; expect: wait/early-read
