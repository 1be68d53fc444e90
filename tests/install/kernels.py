"""PTX for the tests of the Python package."""

HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"

# The mangled names declare add(float *to, float *from, float by) and scatter(int **rows).
KERNELS = (
    HEAD
    + """
.global .u32 counter = 5;
.const .f32 weights[2] = {0.5, 0.25};

.entry _Z3addPfS_f(.param .u64 to, .param .u64 from, .param .f32 by) {
    .reg .b32 %i; .reg .b64 %to, %from; .reg .f32 %x, %by;
    ld.param.u64 %to, [to]; ld.param.u64 %from, [from]; ld.param.f32 %by, [by];
    mov.u32 %i, %tid.x; mad.wide.u32 %to, %i, 4, %to; mad.wide.u32 %from, %i, 4, %from;
    ld.global.f32 %x, [%from]; add.f32 %x, %x, %by; st.global.f32 [%to], %x;
}
.entry _Z7scatterPPi(.param .u64 rows) {
    .reg .b32 %i; .reg .b64 %at;
    ld.param.u64 %at, [rows]; mov.u32 %i, %tid.x; mad.wide.u32 %at, %i, 8, %at;
    ld.global.u64 %at, [%at]; add.u32 %i, %i, 1; st.global.u32 [%at], %i;
}
.entry count(.param .u32 step) {
    .reg .b32 %r; ld.param.u32 %r, [step]; red.global.add.u32 [counter], %r;
}
.entry weigh(.param .u64 out) {
    .reg .b64 %at; .reg .f32 %x;
    ld.param.u64 %at, [out]; ld.const.f32 %x, [weights+4]; st.global.f32 [%at], %x;
}
.entry describe(.param .u64 out) {
    .reg .b32 %r<3>; .reg .b64 %at; .reg .pred %p;
    mov.u32 %r0, %ctaid.x; setp.ne.u32 %p, %r0, 0; @%p ret;
    ld.param.u64 %at, [out]; mov.u32 %r1, %cluster_nctaid.x; mov.u32 %r2, %dynamic_smem_size;
    st.global.v2.u32 [%at], {%r1, %r2};
}
.entry endless(.param .u64 trips) {
    .reg .b64 %at; .reg .b32 %r; ld.param.u64 %at, [trips];
again:
    atom.global.add.u32 %r, [%at], 1; bra again;
}
"""
)

CALLER = (
    HEAD
    + """
.extern .func (.param .b32 result) answer();
.visible .entry ask(.param .u64 out) {
    .reg .b64 %at; .reg .b32 %r; .param .b32 result;
    call (result), answer; ld.param.b32 %r, [result];
    ld.param.u64 %at, [out]; st.global.u32 [%at], %r;
}
"""
)
CALLEE = HEAD + ".visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }\n"
