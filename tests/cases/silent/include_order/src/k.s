// cd include_order; inflight check -I cfg src/k.s
// Right: wait/early-read; llvm-mc and clang take cfg/cfg.inc, not the one beside the file.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.include "cfg.inc"
global_load_dword v1, v[2:3], off
.if WAIT
s_waitcnt vmcnt(0)
.endif
v_add_u32 v1, v1, v1
s_endpgm
