; Paths that the values of uniform registers rule out. arithmetic.py tries random ones.
; REQUIRES: llvm-22
; RUN: %expect %s

;--- gfx900 gfx1100 --strict : a count that is at least 2 is not 0 after one is taken off
s_cmp_lt_i32 s6, 2
s_cbranch_scc1 done
ds_read_b32 v2, v0
s_sub_u32 s6, s6, 1
s_cmp_le_i32 s6, 0
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2
done:

;--- gfx942 --strict : a counter that wraps at 0 is never 1
s_mov_b32 s7, s6
s_atomic_dec s7, s[0:1], 0 glc
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s7, 1
s_cbranch_scc0 done
ds_read_b32 v2, v0
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2
done:
s_atomic_dec s7, s[0:1], 0

;--- gfx942 : but one that wraps at 1 can be
s_mov_b32 s7, s6
s_atomic_dec s7, s[0:1], 0 glc
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s7, 1
s_cbranch_scc0 done
ds_read_b32 v2, v0
s_cmp_eq_u32 s6, 1
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2 ; expect: wait/early-read
done:

;--- gfx900 : signed and unsigned tests differ for a negative value
s_cmp_lt_u32 s6, 2
s_cbranch_scc1 done
ds_read_b32 v2, v0
s_cmp_lt_i32 s6, 2
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2 ; expect: wait/early-read
done:

;--- gfx900 --strict : a test far before the load counts, whatever loops and branches lie between
s_cmp_eq_u32 s6, 1
s_cbranch_scc1 done
.rept 20
s_cbranch_vccz 1f
s_nop 0
1:
.endr
again:
s_sub_u32 s8, s8, 1
s_cbranch_scc0 again
ds_read_b32 v2, v0
s_sub_i32 s7, s6, 1
s_cmp_eq_i32 s7, 0
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2
done:

;--- gfx900 --strict : a flag in a pair of registers, tested through VCC
s_cmp_lg_u64 s[4:5], 0
s_cselect_b64 s[8:9], -1, 0
s_and_b64 vcc, exec, s[8:9]
s_cbranch_vccz loaded
ds_read_b32 v2, v0
loaded:
s_cmp_eq_u64 s[4:5], 0
s_cbranch_scc1 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2

;--- gfx900 --strict : a hundred loads to one register, each with its own guard and its own wait
.set n, 0
.rept 100
s_cmp_eq_u32 s6, n
s_cbranch_scc1 1f
ds_read_b32 v2, v0
1:
s_cmp_eq_u32 s6, n
s_cbranch_scc1 2f
s_waitcnt lgkmcnt(0)
2:
v_mov_b32 v3, v2
.set n, n + 1
.endr

;--- gfx900 --strict : all the guarded loads first, and then all their waits
.macro each_bit instruction:vararg
.set n, 0
.rept 30
s_bitcmp1_b32 s6, n
s_cbranch_scc1 1f
\instruction
1:
.set n, n + 1
.endr
.endm
each_bit ds_read_b32 v2, v0
each_bit s_waitcnt lgkmcnt(0)
v_mov_b32 v3, v2

;--- gfx900 : one of many guarded loads has no wait of its own
.set n, 0
.rept 30
s_bitcmp1_b32 s6, n
s_cbranch_scc1 1f
ds_read_b32 v2, v0
1:
.set n, n + 1
.endr
.set n, 0
.rept 29
s_bitcmp1_b32 s6, n
s_cbranch_scc1 1f
s_waitcnt lgkmcnt(0)
1:
.set n, n + 1
.endr
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 : a fault behind a loop with a long constant count
s_mov_b32 s8, 0
again:
s_add_u32 s8, s8, 1
s_cmp_lt_u32 s8, 100000
s_cbranch_scc1 again
ds_read_b32 v2, v0
s_cbranch_vccz use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 kernel : an unwritten value behind two such loops
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 start
v_mov_b32 v2, 0
start:
s_mov_b32 s9, 0
outer:
s_mov_b32 s8, 0
inner:
s_add_u32 s8, s8, 1
s_cmp_lt_u32 s8, 1000
s_cbranch_scc1 inner
s_add_u32 s9, s9, 1
s_cmp_lt_u32 s9, 1000
s_cbranch_scc1 outer
global_store_dword v0, v2, s[0:1] ; expect: uninitialized/some-paths

;--- gfx900 kernel : a loop of two halves is left early only for an odd count, which needs induction
s_load_dword s6, s[0:1], 0
s_mov_b32 s8, 0
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 done
again:
global_load_dword v2, v0, s[0:1]
s_add_u32 s8, s8, 1
s_cmp_lt_i32 s8, s6
s_cbranch_scc0 tail
s_waitcnt vmcnt(0)
s_add_u32 s8, s8, 1
s_cmp_lt_i32 s8, s6
s_cbranch_scc1 again
tail:
s_bitcmp1_b32 s6, 0
s_cbranch_scc1 done
v_mov_b32 v3, v2 ; expect: unchecked/unfollowed
done:

;--- gfx900 kernel : the same with the wrong parity
s_load_dword s6, s[0:1], 0
s_mov_b32 s8, 0
s_waitcnt lgkmcnt(0)
s_cmp_lt_i32 s6, 2
s_cbranch_scc1 done
again:
global_load_dword v2, v0, s[0:1]
s_add_u32 s8, s8, 1
s_cmp_lt_i32 s8, s6
s_cbranch_scc0 tail
s_waitcnt vmcnt(0)
s_add_u32 s8, s8, 1
s_cmp_lt_i32 s8, s6
s_cbranch_scc1 again
tail:
s_bitcmp0_b32 s6, 0
s_cbranch_scc1 done
v_mov_b32 v3, v2 ; expect: wait/early-read
done:

;--- gfx900 gfx1100 kernel --strict : an argument is the same when it is loaded again
s_load_dword s6, s[0:1], 12
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 later
v_mov_b32 v2, 0
later:
s_load_dwordx2 s[8:9], s[0:1], 8
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s9, 0
s_cbranch_scc1 done
global_store_dword v0, v2, s[0:1]
done:

;--- gfx900 kernel : but not once the pointer has moved
s_load_dword s6, s[0:1], 12
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 later
v_mov_b32 v2, 0
later:
s_add_u32 s0, s0, 16
s_load_dword s9, s[0:1], 12
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s9, 0
s_cbranch_scc1 done
global_store_dword v0, v2, s[0:1] ; expect: uninitialized/some-paths
done:

;--- gfx900 kernel : 0 times anything is 0
s_mul_i32 s6, 0, s20
v_and_b32 v2, 0, v9
v_add_u32 v2, s6, v2
global_store_dword v0, v2, s[0:1]
v_and_b32 v2, 1, v9
global_store_dword v0, v2, s[0:1] ; expect: uninitialized/never-written

;--- gfx900 --strict : a workgroup has only so many waves
.macro kernel name
\name:
v_lshrrev_b32 v1, 6, v0
s_nop 0
v_readfirstlane_b32 s7, v1
s_cmp_eq_u32 s7, 0
s_cbranch_scc0 1f
v_mov_b32 v2, 0
1:
s_cmp_eq_u32 s7, 1
s_cbranch_scc0 2f
v_mov_b32 v2, 1
2:
.endm
.macro descriptor name
.amdhsa_kernel \name
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.endm
kernel two
global_store_dword v0, v2, s[0:1]
s_endpgm
kernel three
global_store_dword v0, v2, s[0:1] ; expect: uninitialized/some-paths
s_endpgm
.rodata
descriptor two
descriptor three
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: two, .symbol: two.kd, .vgpr_count: 4, .sgpr_count: 14, .kernarg_segment_size: 8,
     .kernarg_segment_align: 8, .wavefront_size: 64, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .max_flat_workgroup_size: 128}
  - {.name: three, .symbol: three.kd, .vgpr_count: 4, .sgpr_count: 14, .kernarg_segment_size: 8,
     .kernarg_segment_align: 8, .wavefront_size: 64, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .max_flat_workgroup_size: 192}
.end_amdgpu_metadata

;--- gfx900 kernel --strict : a flag keeps its value while others in its word change
s_load_dwordx4 s[4:7], s[0:1], 0
s_waitcnt lgkmcnt(0)
s_bitcmp1_b32 s4, 7
s_cbranch_scc0 later
v_mov_b32 v2, 0
later:
.irp other, s5, s6, s7, s2
s_and_b32 s8, \other, 0x30000
s_xor_b32 s4, s4, s8
.endr
s_bitcmp1_b32 s4, 7
s_cbranch_scc0 done
global_store_dword v0, v2, s[0:1]
done:

;--- gfx900 kernel : a pipeline may fill itself with undefined values in LDS, but not in global memory or for ever
again:
ds_write_b32 v0, v2
global_store_dword v0, v3, s[0:1] ; expect: uninitialized/some-paths
ds_write_b32 v0, v4 offset:256 ; expect: uninitialized
global_load_dwordx2 v[2:3], v0, s[0:1]
s_waitcnt vmcnt(0)
v_add_u32 v4, v4, v2
s_sub_u32 s2, s2, 1
s_cbranch_scc0 again

;--- gfx900 kernel --pedantic : that is still worth a note
again:
ds_write_b32 v0, v2 ; expect: uninitialized/some-paths
global_load_dword v2, v0, s[0:1]
s_waitcnt vmcnt(0)
s_sub_u32 s2, s2, 1
s_cbranch_scc0 again

;--- gfx900 kernel : an optional buffer may have no address if it is switched off
s_cmp_eq_u32 s2, 0
s_cselect_b32 s10, 0, 256
s_cbranch_scc1 later
s_mov_b64 s[8:9], s[0:1]
s_mov_b64 s[12:13], s[0:1]
later:
s_mov_b32 s11, 0x20000
s_mov_b32 s14, 256
s_mov_b32 s15, 0x20000
buffer_load_dword v2, v0, s[8:11], 0 offen
buffer_load_dword v3, v0, s[12:15], 0 offen ; expect: uninitialized/some-paths

;--- gfx900 kernel : but not if it is switched off on another condition
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 later
s_mov_b64 s[8:9], s[0:1]
later:
s_cmp_eq_u32 s2, 1
s_cselect_b32 s10, 0, 256
s_mov_b32 s11, 0x20000
buffer_load_dword v2, v0, s[8:11], 0 offen ; expect: uninitialized/some-paths/sgpr

;--- gfx900 kernel : an offset into a buffer that is off may be undefined too
s_mov_b64 s[8:9], s[0:1]
s_mov_b32 s10, 256
s_mov_b32 s11, 0
s_cmp_eq_u32 s2, 0
s_cbranch_scc1 later
s_mov_b32 s11, 0x20000
v_mov_b32 v3, 0
later:
buffer_load_dword v2, v3, s[8:11], 0 offen

;--- gfx900 kernel : later trips do not flush an undefined value that they copy, or whose write they may all skip
again:
v_max_f32 v2, v3, v0
ds_write_b32 v0, v2 ; expect: uninitialized/some-paths/vgpr
v_mov_b32 v3, v2
s_cmp_eq_u32 s0, 0
s_cbranch_scc1 later
v_mov_b32 v4, 1
later:
ds_write_b32 v0, v4 offset:256 ; expect: uninitialized/some-paths/vgpr
s_sub_u32 s2, s2, 1
s_cbranch_scc0 again

;--- gfx900 : a flag that was masked with the lanes need not have all its bits set
ds_read_b32 v2, v0
v_cmpx_gt_u32 vcc, s6, v0
s_and_b64 s[8:9], exec, -1
s_cmp_eq_u64 s[8:9], -1
s_cbranch_scc0 use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 : nor any, if it is tested once lanes are on again
ds_read_b32 v2, v0
v_cmpx_gt_u32 vcc, s6, v0
s_and_b64 vcc, exec, -1
s_mov_b64 exec, -1
s_cbranch_vccz use
s_waitcnt lgkmcnt(0)
use:
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 --strict : a prefetch is skipped on the last turn, whatever the count and the stride
.macro prefetch end, last, stride
s_mov_b32 s8, 0
1:
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s8, \last
s_cbranch_scc1 2f
ds_read_b32 v2, v0
2:
s_add_u32 s8, s8, \stride
s_cmp_lt_u32 s8, \end
s_cbranch_scc1 1b
v_mov_b32 v3, v2
.endm
prefetch 4, 3, 1
prefetch 1000, 999, 1
prefetch 256, 252, 4
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 done
s_sub_u32 s7, s6, 1
prefetch s6, s7, 1
done:

;--- gfx900 : the same, but skipped a turn too early
s_mov_b32 s8, 0
again:
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s8, 98
s_cbranch_scc1 next
ds_read_b32 v2, v0
next:
s_add_u32 s8, s8, 1
s_cmp_lt_u32 s8, 100
s_cbranch_scc1 again
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 : a count of 0 still gets its first turn, which is not the one that skips
s_mov_b32 s8, 0
s_sub_u32 s7, s6, 1
again:
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s8, s7
s_cbranch_scc1 next
ds_read_b32 v2, v0
next:
s_add_u32 s8, s8, 1
s_cmp_lt_u32 s8, s6
s_cbranch_scc1 again
v_mov_b32 v3, v2 ; expect: wait/early-read

;--- gfx900 kernel --strict : a value that only one turn of a counted loop writes, and one that none does
s_mov_b32 s8, 0
again:
s_cmp_eq_u32 s8, 40
s_cbranch_scc0 1f
v_mov_b32 v2, 0
1:
s_cmp_eq_u32 s8, 50
s_cbranch_scc0 2f
v_mov_b32 v3, 0
2:
s_add_u32 s8, s8, 1
s_cmp_lt_u32 s8, 50
s_cbranch_scc1 again
global_store_dword v0, v2, s[0:1]
global_store_dword v0, v3, s[0:1] ; expect: uninitialized/some-paths

;--- gfx900 kernel : a path that needs an end to lie before its start is no evidence
s_load_dwordx2 s[4:5], s[0:1], 0
s_waitcnt lgkmcnt(0)
s_sub_u32 s6, s5, s4
s_cmp_eq_u32 s6, 0
s_cbranch_scc1 done
s_mov_b32 s8, 0
again:
s_cmp_lt_i32 s8, s6
s_cbranch_scc0 tail
v_mov_b32 v2, s8
s_add_u32 s8, s8, 1
s_branch again
tail:
global_store_dword v0, v2, s[0:1] ; expect: unchecked/unfollowed/value-path
done:
