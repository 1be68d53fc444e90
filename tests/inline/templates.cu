// PTX templates that ptxas rejects or that use a register wrongly, and their like.
template <int N> __device__ void forms(int x, float f, long long w, int *p, unsigned offset) {
  asm("mov.u32 %0, 1 add.u32 %0, %0, 1;" : "=r"(x)); // expect: template/invalid
  asm("add.u32 %0, %%tid.x, 1;" : "=r"(x)); // expect: template/invalid
  asm("{ setp.eq.s32 zero, %0, 0; selp.s32 %0, 1, 2, zero; }" : "+r"(x)); // expect: template/invalid
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0}, [%1];" : "=r"(x) : "r"(offset)); // expect: template/invalid
  asm volatile("cp.async.wait_group %0;" :: "r"(x)); // expect: template/invalid
  asm volatile("{ .reg .u32 t; mov.u32 t, %%laneid; }"); // expect: constraint/one-compiler
  asm volatile("{ .reg .u32 t; mov.u32 t, %%laneid; }" ::: "memory"); // expect: constraint/one-compiler
  asm("neg.s32 %[x], %[x];" : [x] "+r"(x)); // expect: constraint/one-compiler

  // A constant that the source does not show, and forms for older and newer targets.
  asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" :: "r"(offset), "l"(p), "n"(N));
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(N));
  asm volatile("shfl.bfly.b32 %0, %0, 1, 31;" : "+r"(x));
  asm("lop3.b32 %0, %0, %0, %0, ~0xaa;" : "+r"(x));
  asm("max.f32 %0, %0, %0, %0;" : "+f"(f));
  asm("add.f32x2 %0, %0, %0;" : "+l"(w));
  asm volatile("st.global.v4.u64 [%0], {%1, %1, %1, %1};" :: "l"(p), "l"(w));
}
#define TEXT(word) #word
#define NEVER_CALLED(type, x) asm("neg." TEXT(type) " %0, %0;" : "+r"(x))

__device__ void addresses(int *p, unsigned offset) {
  __shared__ int tile[32];
  asm volatile("st.global.u32 [%0], 0;" :: "r"((unsigned)(size_t)p)); // expect: constraint/width
  asm volatile("cp.async.ca.shared.global [%0], [%0], 4;" :: "r"(offset)); // expect: constraint/width
  asm volatile("st.local.u32 [%0], 0;" :: "r"(offset));
#if !defined(__LP64__) && !defined(_WIN64)
  asm volatile("st.global.u32 [%0], 0;" :: "r"(p));
#endif
  asm volatile("st.global.u32 [%0], 0;" :: "l"(tile + 1)); // expect: address-space/shared-as-global
  asm volatile("st.bulk.weak [%0], 64, 0;" :: "l"(__cvta_generic_to_shared(tile)));
  asm volatile("stmatrix.sync.aligned.m8n8.x1.b16 [%0], {%1};" :: "l"(__cvta_generic_to_shared(tile)), "r"(offset));
}

__device__ void registers(int x, int *a) {
  asm("{ .reg .s32 t<2>; mov.s32 t0, 1; add.s32 %0, t0, t1; }" : "=r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p neg.s32 t, %0; selp.s32 %0, t, 0, p; }" : "+r"(x));
  asm("{ .reg .b32 any; prmt.b32 %0, %0, any, 0x0123; }" : "+r"(x));
  asm("{ .reg .s32 %%r<2>; neg.s32 %%r1, %0; max.s32 %0, %0, %%r1; }" : "+r"(x)); // expect: scope/shadowed-register
  asm("{ .reg .f32 %%f1; cvt.rn.f32.s32 %%f1, %0; mov.b32 %0, %%f1; }" : "+r"(x));
  asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(x) : "r"(a[0]), "r"(a[0]), "r"(a[1]));
}

__device__ void unwritten(int x, int y, int z, float f) {
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p bra E; mov.s32 t, 1; E: add.s32 %0, %0, t; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p bra A; mov.s32 t, 1; bra E; A: mov.s32 t, 2; E: add.s32 %0, %0, t; }" : "+r"(x));
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p mov.s32 t, 1; @!p mov.s32 t, 2; add.s32 %0, %0, t; }" : "+r"(x));
  asm("{ .reg .pred p, q; .reg .s32 t; setp.gt.s32 p, %0, 0; setp.lt.s32 q, %0, 0; @p mov.s32 t, 1; @q mov.s32 t, 2; mov.s32 %0, t; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p mov.s32 t, 1; @p add.s32 %0, %0, t; }" : "+r"(x));
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p mov.s32 t, 1; @!p add.s32 %0, %0, t; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; .reg .s32 t; setp.gt.s32 p, %0, 0; @p neg.s32 t, %0; selp.s32 %0, 0, t, p; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; .reg .s32 t; L: add.s32 %0, %0, t; mov.s32 t, 1; setp.lt.s32 p, %0, 9; @p bra L; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p; @p mov.s32 %0, 1; }" : "+r"(x)); // expect: template/unset-register
  asm("{ .reg .pred p, q; setp.ge.s32 p, %1, 0; setp.lt.s32 q, %1, 0; @p mov.s32 %0, 1; @q mov.s32 %0, 2; }" : "=r"(y) : "r"(x));
  asm("{ .reg .pred p, q; setp.gt.f32 p|q, %1, 0f3f800000; @p mov.s32 %0, 1; @q mov.s32 %0, 2; }" : "=r"(y) : "f"(f));
  asm("{ .reg .pred p, q; setp.eq.s32 p, %1, 0; not.pred q, p; @p mov.s32 %0, 1; @q mov.s32 %0, 2; }" : "=r"(y) : "r"(x));
  asm("{ .reg .pred p; setp.eq.s32 p, %1, 0; @p bra E; mov.s32 %0, 1; E: @p mov.s32 %0, 2; }" : "=r"(y) : "r"(x));
  asm("{ .reg .pred p; setp.eq.s32 p, %2, 0; mov.s32 %0, 1; @p mov.s32 %1, 2; }" : "=r"(y), "=r"(z) : "r"(x)); // expect: constraint/output-unset
  asm("{ .reg .pred p; setp.eq.s32 p, %1, 0; @p mov.s32 %0, 1; add.s32 %0, %0, 1; }" : "=r"(y) : "r"(x)); // expect: constraint/output-read
}
