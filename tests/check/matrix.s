; The matrix unit. The distances are those of CDNA3's table 37 and CDNA4's table 38.
; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx942 : the second MFMA issues 4 wait states after the first, so 3 more make 7
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0
s_nop 2
v_mov_b32 v12, v4
s_nop 7
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0
s_nop 1
v_mov_b32 v12, v4 ; expect: hazard/matrix/result-read

;--- gfx942 --pedantic : which is too close by the letter
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0
s_nop 2
v_mov_b32 v12, v4 ; expect: hazard/matrix/covered-by-passes

;--- gfx942 : what issues during the passes adds nothing to them
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
s_nop 2
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0
s_nop 1
v_mov_b32 v12, v4 ; expect: hazard/matrix/result-read

;--- gfx942 : an MFMA of another kind need not wait
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_mfma_f64_4x4x4_4b_f64 v[8:9], v[0:1], v[2:3], 0
s_nop 2
v_mov_b32 v12, v4 ; expect: hazard/matrix/result-read

;--- gfx908 gfx90a gfx942 : the reader of a fresh factor waits for an MFMA after the write, but one before it proves nothing
v_mov_b32 v2, 0
v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[0:1], a[0:3]
v_mfma_f32_16x16x16f16 a[4:7], v[2:3], v[0:1], a[4:7]
v_mov_b32 v4, 0
s_nop 0
v_mfma_f32_16x16x16f16 a[8:11], v[4:5], v[0:1], a[8:11] ; expect: hazard/matrix/fresh-source

;--- gfx942 : only the VALU must wait to overwrite a result or a C
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]
ds_read_b32 v4, v12
ds_read_b32 v8, v12
v_mov_b32 v9, 0 ; expect: hazard/matrix/accumulator-overwritten
v_mov_b32 v5, 0 ; expect: hazard/matrix/result-overwritten

;--- gfx942 --pedantic : LLVM makes a load wait too, and an address is a read
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
ds_read_b32 v4, v12 ; expect: hazard/matrix/load-overwrites
ds_read_b32 v5, v5 ; expect: hazard/matrix/result-read

;--- gfx942 --pedantic : only CDNA3's manual asks for a wait here
v_mfma_f32_16x16x4_f32 v[4:7], v0, v2, 0
v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[2:3], v[6:9] ; expect: hazard/matrix/overlapping-f32-result

;--- gfx942 : a chain is free with equal passes, whatever the opcodes
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
v_mfma_f32_16x16x16_bf16 v[4:7], v[0:1], v[2:3], v[4:7]
s_nop 3
v_mfma_f32_16x16x4_f32 v[4:7], v0, v2, v[4:7] ; expect: hazard/matrix/mixed-chain
v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], v[8:11]
s_nop 4
v_mfma_f32_16x16x4_f32 v[8:11], v0, v2, v[8:11]

;--- gfx942 gfx950 --pedantic : an open change to LLVM asks for equal opcodes too
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
v_mfma_f32_16x16x16_bf16 v[4:7], v[0:1], v[2:3], v[4:7] ; expect: hazard/matrix/other-opcode-chain

;--- gfx950 : 8-bit inputs double the passes of one opcode
v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3]
v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3]
s_nop 8
v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:11], v[16:19], v[0:3] cbsz:4 blgp:4 ; expect: hazard/matrix/mixed-chain
s_nop 5
v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3]

;--- gfx9-4-generic : generic code needs gfx950's 8, and 19 after a 64-bit MFMA
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
s_nop 6
v_mov_b32 v8, v4 ; expect: hazard/matrix/generic-target
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
s_nop 7
v_mov_b32 v8, v4
v_mfma_f64_16x16x4_f64 v[16:23], v[0:1], v[2:3], 0
s_nop 15
s_nop 1
v_mov_b32 v8, v16 ; expect: hazard/matrix/generic-target

;--- gfx950 gfx9-4-generic : packed f32 with op_sel:[0,1], before or after the MFMA
v_pk_mul_f32 v[8:9], v[10:11], v[12:13] op_sel:[0,1] ; expect: hazard/matrix/packed-op-sel
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_pk_fma_f32 v[14:15], v[10:11], v[12:13], v[14:15] op_sel:[0,1,0] ; expect: hazard/matrix/packed-op-sel
v_pk_mul_f32 v[16:17], v[10:11], v[12:13] op_sel:[1,0]
v_pk_mov_b32 v[18:19], v[10:11], v[12:13] op_sel:[0,1]
v_pk_mul_f16 v20, v10, v12 op_sel:[0,1]

;--- gfx950 : it is safe with no matrix work
v_pk_mul_f32 v[8:9], v[10:11], v[12:13] op_sel:[0,1]

;--- gfx942 : and on gfx942
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
v_pk_mul_f32 v[8:9], v[10:11], v[12:13] op_sel:[0,1]

;--- gfx908 : an MFMA result is read after 18
v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]
s_nop 7
s_nop 7
s_nop 0
v_accvgpr_read_b32 v4, a0 ; expect: hazard/matrix
v_accvgpr_read_b32 v5, a1

;--- gfx90a : 11 for 8 passes, and none to accumulate
v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], v[4:7]
v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], v[4:7]
s_nop 9
v_mov_b32 v8, v4 ; expect: hazard/matrix
v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], v[4:7]
s_nop 10
v_mov_b32 v8, v4

;--- gfx942 : 7 for 4 passes
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
s_nop 6
global_store_dword v9, v4, s[0:1]

;--- gfx950 : but 8 on gfx950
v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]
s_nop 6
global_store_dword v9, v4, s[0:1] ; expect: hazard/matrix

;--- gfx90a gfx942 : a fresh factor, and a result that only overlaps the next C
v_mov_b32 v0, 0
s_nop 0
v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], 0 ; expect: hazard/matrix
v_mfma_f32_16x16x16f16 v[12:15], v[0:1], v[2:3], v[6:9] ; expect: hazard/matrix

;--- gfx90a : a16 is a register here, and a modifier only of images
v_mfma_f32_4x4x1f32 a[16:19], v0, v1, a[16:19]
v_accvgpr_read_b32 v2, a16 ; expect: hazard/matrix
