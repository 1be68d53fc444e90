; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx900 gfx1030 kernel : a long branch is followed
s_load_dword s4, s[0:1], 0
s_getpc_b64 s[6:7]
here:
s_add_u32 s6, s6, far - here
s_addc_u32 s7, s7, 0
s_setpc_b64 s[6:7]
s_waitcnt lgkmcnt(0)
far:
s_mov_b32 s5, s4 ; expect: wait/early-read

;--- gfx900 kernel : a subroutine returns to its own caller alone
s_load_dword s4, s[0:1], 0
s_call_b64 s[10:11], idle
s_waitcnt lgkmcnt(0)
s_call_b64 s[10:11], idle
s_mov_b32 s5, s4
s_endpgm
idle:
s_setpc_b64 s[10:11]

;--- gfx900 kernel : what a subroutine leaves in flight reaches its caller
s_getpc_b64 s[6:7]
s_add_u32 s6, s6, fetch@rel32@lo+4
s_addc_u32 s7, s7, fetch@rel32@hi+12
s_swappc_b64 s[30:31], s[6:7]
s_mov_b32 s5, s4 ; expect: wait/early-read
s_endpgm
fetch:
s_load_dword s4, s[0:1], 0
s_setpc_b64 s[30:31]

;--- gfx900 kernel : and what the caller left reaches the subroutine
s_load_dword s4, s[0:1], 0
s_call_b64 s[10:11], use
s_endpgm
use:
s_mov_b32 s5, s4 ; expect: wait/early-read
s_setpc_b64 s[10:11]

;--- gfx900 kernel : a jump back to one of two places is not guessed at
s_getpc_b64 s[10:11]
s_branch shared
s_load_dword s4, s[0:1], 0
s_getpc_b64 s[10:11]
s_branch shared
s_endpgm
shared:
s_add_u32 s12, s10, 4
s_addc_u32 s13, s11, 0
s_setpc_b64 s[12:13] ; expect: unchecked/unfollowed

;--- gfx900 kernel : a jump to one of two offsets is followed to both
s_load_dword s4, s[0:1], 0
s_cmp_eq_u32 s2, 0
s_cselect_b32 s8, 12, 16
s_getpc_b64 s[6:7]
s_add_u32 s6, s6, s8
s_addc_u32 s7, s7, 0
s_setpc_b64 s[6:7]
s_waitcnt lgkmcnt(0)
s_mov_b32 s5, s4 ; expect: wait/early-read

;--- gfx900 kernel : code behind an unknown jump is still checked
s_setpc_b64 s[0:1] ; expect: unchecked/unfollowed
lost:
ds_read_b32 v1, v0
v_mov_b32 v2, v1 ; expect: wait/early-read

;--- gfx900 gfx1100 kernel : an aborting trap ends its path
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 safe
s_load_dword s4, s[0:1], 0
s_trap 2
safe:
s_mov_b32 s4, 0

;--- gfx900 kernel : a debug trap does not
s_load_dword s4, s[0:1], 0
s_trap 3
s_mov_b32 s4, 0 ; expect: wait/early-write

;--- gfx900 kernel : data in the code is not decoded
s_branch past
.long 0xffffffff, 0xffffffff
past:

;--- gfx803 gfx906 gfx1030 : the long forms of instructions with no operands
v_nop_e64
v_clrexcp_e64

;--- gfx900 : a function that nothing calls keeps the convention
.type lazy,@function
lazy:
s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
global_load_dword v0, v[0:1], off
s_setpc_b64 s[30:31] ; expect: wait/calling-convention

;--- gfx900 : so does a compiled one that ends in a tail call
.type first,@function
first:
v_add_u32 v0, 1, v0 ; expect: wait/calling-convention
s_getpc_b64 s[4:5]
s_add_u32 s4, s4, elsewhere@rel32@lo+4
s_addc_u32 s5, s5, elsewhere@rel32@hi+12
s_setpc_b64 s[4:5]
.section .AMDGPU.csdata

;--- gfx900 kernel : recursion ends
s_call_b64 s[30:31], again
s_endpgm
again:
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 done
s_call_b64 s[30:31], again
done:
s_setpc_b64 s[30:31]
