// Whether a wait in a later statement covers a load. Vector loads return in order, so vmcnt(N)
// covers all but the youngest N.

//--- gfx90a gfx942 --no-dry-run : counts
#define WAIT(n, ...) asm volatile("s_waitcnt vmcnt(" #n ")" : __VA_ARGS__ :: "memory")
__device__ int both_used(int *p) {
  int a, b;
  asm volatile("global_load_dword %0, %1, off" : "=v"(a) : "v"(p) : "memory");
  asm volatile("global_load_dword %0, %1, off" : "=v"(b) : "v"(p) : "memory"); // expect: wait/not-awaited/used
  WAIT(1, "+v"(a), "+v"(b));
  return a + b;
}
__device__ int each_in_turn(int *p) {
  int r[2];
  asm volatile("global_load_dword %0, %1, off" : "=v"(r[0]) : "v"(p) : "memory");
  asm volatile("global_load_dword %0, %1, off" : "=v"(r[1]) : "v"(p) : "memory");
  WAIT(1, "+v"(r[0]), "+v"(r[1]));
  int first = r[0];
  WAIT(0, "+v"(r[1]));
  return first + r[1];
}
__device__ int other_element(int *p) {
  int r[2];
  asm volatile("global_load_dword %0, %1, off" : "=v"(r[0]) : "v"(p) : "memory");
  asm volatile("global_load_dword %0, %1, off" : "=v"(r[1]) : "v"(p) : "memory"); // expect: wait/not-awaited/untied-wait
  WAIT(0, "+v"(r[0]));
  return r[0] + r[1];
}
__device__ int after_loop(int *p) {
  int r[4];
  for (int i = 0; i < 4; i++)
    asm volatile("global_load_dword %0, %1, off" : "=v"(r[i]) : "v"(p) : "memory"); // expect: unchecked/unmodelled/uncounted-wait
  WAIT(3, "+v"(r[0]));
  return r[0];
}
__device__ int shared_load_is_no_help(int *p, int at) {
  int a, b;
  asm volatile("global_load_dword %0, %1, off" : "=v"(a) : "v"(p) : "memory"); // expect: wait/not-awaited
  asm volatile("ds_read_b32 %0, %2\n s_waitcnt vmcnt(1) lgkmcnt(0)" : "=v"(b), "+v"(a) : "v"(at) : "memory");
  return a + b;
}

//--- gfx942 --no-dry-run : the builtin, and helpers
template <int N> __device__ void drain() { asm volatile("s_waitcnt vmcnt(%0)" :: "n"(N) : "memory"); }
__device__ void wait_for_lds() { __builtin_amdgcn_s_waitcnt(0xc07f); }
__device__ int a(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); __builtin_amdgcn_s_waitcnt(0x0f70); __builtin_amdgcn_sched_barrier(0); return v + 1; }
__device__ int b(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); __builtin_amdgcn_s_waitcnt(0xc07f); __builtin_amdgcn_sched_barrier(0); return v + 1; } // expect: wait/not-awaited/used
__device__ int c(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); drain<0>(); __builtin_amdgcn_sched_barrier(0); return v + 1; }
__device__ int d(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); drain<1>(); __builtin_amdgcn_sched_barrier(0); return v + 1; } // expect: wait/not-awaited/used
__device__ int e(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); drain<DEPTH>(); __builtin_amdgcn_sched_barrier(0); return v + 1; } // expect: unchecked/unmodelled/uncounted-wait
__device__ int f(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); wait_for_lds(); __builtin_amdgcn_sched_barrier(0); return v + 1; } // expect: wait/not-awaited/used
__device__ int g(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); wait_elsewhere(v); return v + 1; } // expect: unchecked/unmodelled/uncounted-wait
__device__ int h(int *p) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); drain<0>(); __builtin_amdgcn_sched_barrier(2); return v + 1; } // expect: wait/not-awaited/untied-wait

//--- gfx942 --no-dry-run : conditions
#define WAIT(v) asm volatile("s_waitcnt vmcnt(0)" : "+v"(v) :: "memory")
__device__ int a(int *p, int n) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) WAIT(v); return v; } // expect: wait/not-awaited/used
__device__ int b(int *p, int n) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) { WAIT(v); } else if (*p) WAIT(v); else { WAIT(v); } return v; }
__device__ int c(int *p, int n) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) { WAIT(v); *p = v; } WAIT(v); return v; }
__device__ int d(int *p, int n) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) WAIT(v); else *p = v; return 0; } // expect: wait/not-awaited/used
__device__ int e(int *p, int n) { int v = 0; if (n) asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) WAIT(v); return v; } // expect: unchecked/unmodelled/uncounted-wait
__device__ int f(int *p, int n) { int v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n) { WAIT(v); } else { return 0; } return v; }

//--- gfx1200 --no-dry-run : a count in parentheses
__device__ int a(int at) { int v; asm volatile("ds_load_b32 %0, %1" : "=v"(v) : "v"(at) : "memory"); asm volatile("s_wait_dscnt(0)" : "+v"(v) :: "memory"); return v; }
__device__ int b(int at) { int v; asm volatile("ds_load_b32 %0, %1" : "=v"(v) : "v"(at) : "memory"); asm volatile("s_wait_dscnt(1)" : "+v"(v) :: "memory"); return v; } // expect: wait/not-awaited/used

//--- gfx942 --no-dry-run : the same before gfx12
__device__ int a(int at) { int v; asm volatile("ds_read_b32 %0, %1\n s_waitcnt(0)" : "=v"(v) : "v"(at) : "memory"); return v; }

//--- gfx942 --no-dry-run : the way back round a loop
#define WAIT(v) asm volatile("s_waitcnt vmcnt(0)" : "+v"(v) :: "memory")
__device__ void fetch(int &v, int *p) { asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } // expect: wait/not-awaited/used
__device__ void in_callee(int *p, int n) { int v = 0; while (n--) { *p++ = v; fetch(v, p); } WAIT(v); }
__device__ void used_first(int *p, int n) { int v = 0; for (int i = 0; i < n; i++) { p[i] = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } WAIT(v); } // expect: wait/not-awaited/used
__device__ void waits_first(int *p, int n) { int v = 0; for (int i = 0; i < n; i++) { WAIT(v); p[i] = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } WAIT(v); }
__device__ void untied(int *p, int n) { int v = 0; for (int i = 0; i < n; i++) { asm volatile("s_waitcnt vmcnt(0)" ::: "memory"); p[i] = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } WAIT(v); } // expect: wait/not-awaited/untied-wait
__device__ void in_test(int *p) { int v = 1; while (v) asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); WAIT(v); } // expect: wait/not-awaited/used
__device__ void only_at_start(int *p, int n) { int v = n; for (int i = v; i < 8; i++) asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); WAIT(v); }
__device__ void outer(int *p, int n) { int v = 0; do { *p = v; for (int i = 0; i < n; i++) { asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } } while (n--); WAIT(v); } // expect: wait/not-awaited/used
__device__ void other_arm(int *p, int n) { int v = 0; while (n--) { if (n & 1) { asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } else { *p = v; } } WAIT(v); } // expect: wait/not-awaited/used
__device__ void skips_wait(int *p, int n) { int v = 0; while (n--) { *p = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n & 1) continue; WAIT(v); } WAIT(v); } // expect: wait/not-awaited/used
__device__ void leaves(int *p, int n) { int v = 0; while (n--) { *p = v; if (n == 3) { asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); break; } } WAIT(v); }
__device__ void once(int *p) { int v = 0; do { *p = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); } while (0); WAIT(v); }
__device__ void other_element(int *p) { int r[2] = {}; for (int i = 0; i < 2; i++) { p[i] = r[i]; asm volatile("global_load_dword %0, %1, off" : "=v"(r[i]) : "v"(p) : "memory"); } WAIT(r[0]); WAIT(r[1]); } // expect: unchecked/unmodelled/uncounted-wait
__device__ void by_label(int *p, int n) { int v = 0; again: *p = v; asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p) : "memory"); if (n--) goto again; WAIT(v); } // expect: unchecked/unmodelled/uncounted-wait
