__device__ void registers(int x, int y, long long m) {
  asm("v_cmp_lt_u32 %0, %1\n v_cndmask_b32 %0, %0, %1" : "+v"(y) : "v"(x)); // expect: clobber
  asm("v_cmp_lt_u32 vcc_lo, %0, %1\n v_cndmask_b32 %0, %0, %1, vcc_lo" : "+v"(y) : "v"(x) : "vcc_lo");
  asm("v_cmp_lt_u32 %0, %1, %2" : "=s"(m) : "v"(x), "v"(y));
  asm("v_add_u32 %0, %0, %1" : "+v"(y) : "v"(x));
  asm("v_add_u32 %0, vcc, %0, %1" : "+v"(y) : "v"(x)); // expect: clobber
  asm volatile("v_addc_co_u32 %0, vcc, 0, %0, vcc" : "+v"(y) :: "vcc"); // expect: carry/register
  asm volatile("s_addc_u32 %0, %0, 0" : "+s"(y) :: "scc"); // expect: carry/register
  asm("s_lshl_b32 %0, %0, 1" : "+s"(y) :: "cc"); // expect: clobber
  asm("v_mov_b32 v7, %0\n v_mov_b32 %0, v7" : "+v"(y)); // expect: clobber
  asm("v_mov_b32 v7, %0\n v_mov_b32 %0, v7" : "+v"(y) :: "v[6:7]");
  asm volatile("v_mov_b32 v[%0], %1" :: "n"(7), "v"(x));
  asm("V_FMAC_F32 %0, %1, %1" : "=v"(y) : "v"(x)); // expect: constraint/output-read
  asm("v_fmac_f32 %0, %1, %1" : "=v"(y) : "v"(x), "0"(y));
  asm("v_readfirstlane_b32 %0, %1" : "=v"(y) : "v"(x)); // expect: constraint/width
  asm("v_mov_b32 %0, 1\n v_add_u32 %0, %0, %1" : "=v"(y) : "v"(x)); // expect: early-clobber
  asm("v_mov_b32 %0, 1\n v_add_u32 %0, %1, %0" : "=v"(y) : "s"(x));
  asm("v_dual_mov_b32 %0, %2 :: v_dual_mov_b32 %1, %2" : "=v"(y), "=v"(x) : "v"(y));
  asm("s_nop 1\n v_add_f32_dpp %0, -%1, |%1| row_shr:1 bound_ctrl:0 ; v_nop, %1" : "=v"(y) : "v"(x));
  asm("v_frobnicate %0" : "=v"(y)); // expect: unchecked
}

__device__ void lanes(int x, long long saved) {
  asm("s_mov_b64 %0, exec" : "=s"(saved)); // expect: volatile/varying
  asm volatile("s_mov_b64 %1, exec\n v_cmpx_le_u32 exec, 1, %0\n v_mov_b32 %0, 0\n s_mov_b64 exec, %1" : "+v"(x), "=s"(saved));
  asm volatile("v_cmpx_le_u32 exec, 1, %0" :: "v"(x)); // expect: clobber
}

__device__ void lanes_left_off(int x, long long saved, long long mask) {
  asm volatile("v_cmpx_le_u32 exec, 1, %0" :: "v"(x)); // expect: clobber
  asm volatile("s_mov_b64 %1, exec\n v_cmpx_le_u32 exec, 2, %0\n v_mov_b32 %0, 0\n s_mov_b64 exec, %1" : "+v"(x), "=s"(saved));
  asm volatile("v_cmpx_le_u32 exec, 3, %0" :: "v"(x)); // expect: clobber
  asm volatile("s_mov_b64 exec, %0" :: "s"(mask)); // expect: clobber
}

__device__ void lanes_turned_on_again(int x, long long saved, long long mask) {
  asm volatile("s_and_saveexec_b64 %0, %1" : "=s"(saved) : "s"(mask) : "scc");
  asm volatile("s_or_b64 exec, exec, %0" :: "s"(saved) : "scc");
}

__device__ void all_lanes_turned_on(int x) {
  asm volatile("v_cmpx_le_u32 exec, 1, %0" :: "v"(x));
  asm volatile("s_mov_b64 exec, -1");
}

__device__ void one_finding_for_a_pair(long long saved, long long mask) {
  asm volatile("s_and_saveexec_b64 %0, %1" : "=s"(saved) : "s"(mask) : "scc");
  asm volatile("s_mov_b64 exec, %0" :: "s"(saved)); // expect: clobber
}

__device__ void waits(int a, int b, int *p, int *q, long long t) {
  asm volatile("global_load_dword %0, %2, off\n global_load_dword %1, %3, off\n s_waitcnt vmcnt(0)" // expect: early-clobber
               : "=v"(a), "=v"(b) : "v"(p), "v"(q) : "memory");
  asm volatile("global_load_dword %0, %2, off\n global_load_dword %1, %3, off\n s_waitcnt vmcnt(1)" // expect: wait/not-awaited
               : "=&v"(a), "=v"(b) : "v"(p), "v"(q) : "memory");
  asm volatile("ds_read_b32 %0, %1\n s_waitcnt vmcnt(0)" : "=v"(a) : "v"(b) : "memory"); // expect: wait/not-awaited
  asm volatile("ds_read_b32 %0, %1\n v_not_b32 %0, %0\n s_waitcnt 0" : "=v"(a) : "v"(b) : "memory"); // expect: wait/early-read
  asm volatile("ds_read_b32 %0, %1 offset:%2\n s_waitcnt vmcnt(0) & lgkmcnt(%2)" : "=v"(a) : "v"(b), "n"(0) : "memory");
  asm volatile("global_load_b32 %0, %1, off\n s_wait_loadcnt 0x0" : "=v"(a) : "v"(p) : "memory");
  asm volatile("global_atomic_add %0, %1, off" :: "v"(p), "v"(a) : "memory");
  asm("global_atomic_add %0, %1, %2, off glc\n s_waitcnt vmcnt(0)" : "=v"(b) : "v"(p), "v"(a)); // expect: volatile/side-effect
  asm("global_load_dword %0, %1, off\n s_waitcnt vmcnt(0)" : "=v"(b) : "v"(p)); // expect: memory/plain-access
  asm("ds_bpermute_b32 %0, %1, %1\n s_waitcnt lgkmcnt(0)" : "=v"(b) : "v"(a));
  asm("s_memrealtime %0\n s_waitcnt lgkmcnt(0)" : "=s"(t) :: "memory"); // expect: volatile/varying
  asm volatile("ds_write_b32 %0, %1" :: "v"(p), "v"(a) : "memory"); // expect: address-space
  asm volatile("ds_write_b32 %0, %1" :: "v"((unsigned)(size_t)p), "v"(a) : "memory");
}

__device__ void paired(int a, int *p) {
  asm volatile("global_load_dword %0, %1, off" : "=v"(a) : "v"(p) : "memory");
  asm volatile("s_waitcnt vmcnt(0)" : "+v"(a) :: "memory");
}

__device__ void labels(int n) {
  asm volatile("again: s_sub_u32 %0, %0, 1\n s_cbranch_scc0 again" : "+s"(n) :: "scc"); // expect: scope
  asm volatile("1: s_sub_u32 %0, %0, 1\n s_cbranch_scc0 1b" : "+s"(n) :: "scc");
}

__device__ void chains(unsigned a, unsigned b, unsigned c, unsigned x, unsigned y, unsigned z, long long spare) {
  asm("v_add_co_u32 %0, vcc, %0, %3\n v_addc_co_u32 %1, vcc, %1, %4, vcc\n v_addc_co_u32 %2, vcc, %2, %5, vcc"
      : "+&v"(a), "+&v"(b), "+v"(c) : "v"(x), "v"(y), "v"(z) : "vcc");
  asm("v_add_co_u32 %0, vcc, %0, %4\n v_addc_co_u32 %1, %3, %1, %5, vcc\n v_addc_co_u32 %2, vcc, %2, %6, vcc" // expect: carry/dropped
      : "+&v"(a), "+&v"(b), "+v"(c), "=&s"(spare) : "v"(x), "v"(y), "v"(z) : "vcc");
  asm("v_add_co_u32 %0, vcc, %0, %4\n v_addc_co_u32 %1, %3, %1, %5, vcc\n v_addc_co_u32 %2, vcc, %2, %6, %3"
      : "+&v"(a), "+&v"(b), "+v"(c), "=&s"(spare) : "v"(x), "v"(y), "v"(z) : "vcc");
  asm("v_sub_co_u32 %0, vcc, %0, %3\n v_sub_co_u32 %1, vcc, %1, %4\n v_subb_co_u32 %2, vcc, %2, %5, vcc" // expect: carry/dropped
      : "+&v"(a), "+&v"(b), "+v"(c) : "v"(x), "v"(y), "v"(z) : "vcc");
  asm("v_add_co_u32 %0, vcc, %0, %2\n v_add_u32 %1, %1, %3" : "+&v"(a), "+v"(b) : "v"(x), "v"(y) : "vcc"); // expect: carry/dropped
  asm("s_add_u32 %0, %0, %2\n s_add_u32 %1, %1, %3" : "+&s"(a), "+s"(b) : "s"(x), "s"(y) : "scc");
  asm("s_add_u32 %0, %0, %2\n s_lshl_b32 %1, %1, 1\n s_addc_u32 %1, %1, 0" : "+&s"(a), "+s"(b) : "s"(x) : "scc"); // expect: carry/dropped
  asm("s_add_u32 %0, %0, %2\n s_cmp_eq_u32 %0, 0\n s_addc_u32 %1, %1, 0" : "+&s"(a), "+s"(b) : "s"(x) : "scc");
  asm("s_sub_i32 %0, %0, %2\n s_subb_u32 %1, %1, 0" : "+&s"(a), "+s"(b) : "s"(x) : "scc"); // expect: carry/dropped
}

__device__ void addresses(int v, int *p, unsigned offset, unsigned long long wide, int4 buffer) {
  asm volatile("global_store_dword %0, %1, off" :: "v"(offset), "v"(v) : "memory"); // expect: constraint/width
  asm volatile("global_store_dword %0, %1, off" :: "v"((unsigned)(size_t)p), "v"(v) : "memory"); // expect: constraint/width
  asm volatile("global_store_dword %0, %1, off" :: "v"(wide), "v"(v) : "memory");
  asm volatile("global_store_dword %0, %1, %2" :: "v"(offset), "v"(v), "s"(p) : "memory");
  asm volatile("global_store_dword %0, %1, %2" :: "v"(p), "v"(v), "s"(p) : "memory"); // expect: constraint/width
  asm volatile("global_store_dword %0, %1, %0" :: "s"(offset), "v"(v) : "memory"); // expect: constraint/width
  asm volatile("buffer_store_dword %0, %1, %2, 0 offen" :: "v"(v), "v"(p), "s"(buffer) : "memory"); // expect: constraint/width
  asm volatile("buffer_store_dword %0, %1, %2, 0 idxen offen" :: "v"(v), "v"(wide), "s"(buffer) : "memory");
}

__device__ void scalars(int y, int a, int b, int *p) {
  const int wave = threadIdx.x / 64, uniform = __builtin_amdgcn_readfirstlane(wave);
  asm("s_mov_b32 %0, %1" : "=s"(y) : "s"(wave)); // expect: constraint/scalar
  asm("s_mov_b32 %0, %1" : "=s"(y) : "s"(uniform));
  asm("v_mad_u32_u24 %0, %1, %2, %0" : "+v"(y) : "s"(a), "s"(b)); // expect: constraint/scalar
  asm("v_mad_u32_u24 %0, %1, %2, %0" : "+v"(y) : "s"(a), "s"(a));
  asm("v_not_b32 %0, %0; v_not_b32 %0, %0" : "+v"(y)); // expect: template/commented-out
  asm("# a comment\n v_not_b32 %0, %0;\n v_not_b32 %0, %0 ; v_not_b32 %0, %0" : "+v"(y));
}

__device__ void ties_to_pointer(void *tile, int offset, int4 buffer) {
  asm volatile("s_mov_b32 m0, 0" ::: "memory");
  asm volatile("buffer_load_dword %1, %2, 0 offen lds" : "=r"(tile) : "v"(offset), "s"(buffer) : "memory");
}

__device__ void sets_m0_beside_builtin(int base) {
  asm volatile("s_mov_b32 m0, %0" :: "s"(base)); // expect: clobber
  __builtin_amdgcn_global_load_lds(source, 0, 4, 0, 0);
}

__device__ void times(long long t, int ready) {
  asm volatile("s_memtime %0\n s_waitcnt lgkmcnt(0)" : "=s"(t) : "v"(ready));
}

__device__ void on_some_path(int &x, unsigned long long mask) {
  unsigned long long saved;
  asm volatile("s_and_saveexec_b64 %1, %2\n s_cbranch_execz 1f\n v_mov_b32 %0, 1\n1:\n s_mov_b64 exec, %1" : "+v"(x), "=&s"(saved) : "s"(mask) : "scc");
  asm volatile("s_and_saveexec_b64 %1, %2\n s_cbranch_execz done%=\n v_mov_b32 %0, 1\n s_mov_b64 exec, %1\ndone%=:" : "+v"(x), "=&s"(saved) : "s"(mask) : "scc"); // expect: clobber/undeclared
}
