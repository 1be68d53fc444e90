"""Whole modules with variations of each directive, declaration and initial value."""

import re

HEAD = ".version 9.0\n.target sm_90a\n.address_size 64\n"
KERNEL = "\n.entry last() { ret; }\n"
VARIABLES = """u32 x[] = {1.0 < 2.0}|u32 x = !1.0|u32 x = 1.0 && 1.0|u32 x = (.s64)1.5|u32 x = 1.0
u32 x = 0 ? 1/0 : 2|f32 x = 1|f32 x = 1.0/3.0|f32 x = -0f3f800000|f64 x = 0f3f800000|b32 x = 1.0
b16 x = 1.0|f16 x = 1.0|bf16 x|pred x|b128 x = 5|u32 x[2][3] = {{1}, {2, 3}}
u32 x[][2] = {{1}, {2, 3}, {4}}|u32 x[2][2] = {1, 2, 3, 4}|u32 x[2][2] = {{1, 2, 3}, {4}}
u32 x[2][] = {{1}}|u32 x[4] = {{1, 2}}|u32 x[2] = {1, 2, 3}|u32 x[2] = {1, 2,}|u32 x[2] = {}
u32 x[2] = 1|u32 x = {1}|u32 x[]|u32 x[0]|u32 x[1+1]|u32 x[-1]|v2 .u32 x = {1, 2}
v4 .u32 x = {1, 2}|v2 .u32 x[2] = {{1, 2}, {3, 4}}|v2 .u32 x[2] = {1, 2, 3, 4}|v4 .u64 x|v8 .u32 x
v3 .u32 x|u32 .v2 x|u32 .align 4 x|align 3 .u32 x|align 0 .u32 x|align 4 .align 8 .u32 x
u32 .u32 x|global .u32 x|u32 x<3>|u32 x<3> = 1|u32 x, x|u32 x = y|u16 x = y|f32 x = y|u64 x = y-4
u64 x = 4+y|u64 x = y[1]|u64 x = generic(y+4)|u64 x = generic(y)+4|u8 x = 0xff00(generic(y)+4)
u8 x = 0xff00(0x1234)|u8 x = 0xf0(y)|u64 x = x|u64 x = last|u64 x = -y|ptr .u32 x|u32 x;
attribute(.managed) .u32 x|attribute(.foo) .u32 x"""
ATTRIBUTES = """maxntid 1, 2, 3|maxntid 1, 2, 3, 4|maxntid 0|maxntid 2*2|maxntid 32;|maxntid
maxntid 32 .reqntid 32|maxntid 32 .maxntid 32|reqntid 2048|maxnreg 0|maxnreg 32|minnctapersm 0
minnctapersm 2|maxnctapersm 1|noreturn|reqnctapercluster 2|reqnctapercluster 2 .maxclusterrank 2
explicitcluster|pragma "nounroll";|foo"""
BODIES = """.maxntid 32|.local .u32 a = 1;|.reg .u32 a = 1;|.const .u32 a = 1;|.reg .v2 .pred a;
.reg .bf16 a;|.reg .u32 a[2];|.reg .u32 a<0>;|.reg .u32 a, a;|.reg .u32 a<2>; mov.u32 a2, 1;
A: T: .branchtargets A; brx.idx 0, T;|A0: A1: T: .branchtargets A<2>; brx.idx 0, T;
A: brx.idx 0, T; T: .branchtargets A;|A: .branchtargets A|.branchtargets A; A:|A: A:|ret;;
T: .callprototype ()_();|.pragma "nounroll"|.pragma "a", "b";|.loc 1 2 3|.loc 1 2|call last;
.reg .u32 a1<3>; mov.u32 a12, 1;|.reg .u32 a<30>; .reg .u64 a1<3>; mov.u32 a12, 1;
.local .u32 a<2>; st.local.u32 [a1], 1;|.local .u32 a<2>; st.local.u32 [a2], 1;
T: .callprototype f();|T: .callprototype _() junk;|T: .callprototype _() .noreturn;"""
# In a function with the input i and the result o, and with the variables c and l for its calls.
PARAMETERS = """ld.param.u32 r, [@]|st.param.u32 [@], r|ld.local.u32 r, [@]|st.u32 [@], r
@p ld.param.u32 r, [@]|@p st.param.u32 [@], r|mov.u64 d, @|call (c), f, (@)|call (@), f, (c)"""
FUNCTIONS = """.func (.param .u32 o) f(.param .u32 i) { ret; }
.func (.param .u32 o) h(.param .u32 i) {
.param .u32 c; .local .u32 l; .reg .u32 r; .reg .u64 d; .reg .pred p;
"""
OTHERS = """# 12 "a.ptx"|# 12 "a.ptx" 2|#line 12 "a.ptx"|#line 12|#define A 1|.entry k { ret; }
.entry k() { ret; };|.entry (.param .u32 a) k() { ret; }|.entry k(.param .u32 a, .param .u32 a) { }
.entry k(.param .pred a) { }|.entry k(.param .v2 .u32 a) { }|.entry k(.param .u32 a[]) { }
.entry k(.reg .u32 a) { }|.entry k(.param .u64 .ptr .global .align 16 a) { }
.func f() .maxntid 32 { }|.func f() .noreturn { trap; }|.func (.reg .u32 a) f() .noreturn { trap; }
.func f(.param .b8 a[]) { }|.func f(.reg .u32 a); .func f(.reg .u64 a) { }
.func f() { } .func f() { }
.maxntid 32|.file 1 "a" .file 1 "b"|.file 1 "a", 1, 2|.file 1 "a" "b"|.file "a"|.file 1 "a";
.loc 1 2 3|.version 9.0|.address_size 64|.func f() { } .func h(); .alias h, f;
.func f() { } .alias h, f;|.visible .extern .global .u32 x;|.section .debug_x { .b8 1 }
.shared .u32 x = 1;|.extern .global .u32 x = 1;|.local .u32 x;|.reg .u32 x;|.param .u32 x;
.align 4 .global .u32 x;|.align 4 .u32 x;|.visible .pragma "a";|.func .foo f() { }|.entry k(); { }
.const .u32 x[16384];|.const .u32 x[16384], y;|.global .u32 f; .func f() { }|.global .u32 x<2>[2];
.func f() { } .global .u32 f;|.func f(.reg .u32 a); .func f(.reg .s32 a) { }
.func f(.reg .u32 a); .func f(.param .u32 a) { }|.func f() .local_maxnreg 32 { }
.entry k() .language "ptx" { }|.entry k(.param .u32 a<2>) { }|.entry k(.param .u32 a[2][2]) { }
.func f(.param .b8 a[], .param .u32 b) { }|.func (.param .u32 a, .param .u32 b) f() { }
.func f(.param .u64 .ptr .global a) { }|.func f(.reg .u32 a) { } .func h(); .alias h, f;
.func f() { } .func h() { } .alias h, f;|.entry f() { } .func h(); .alias h, f;
.shared .u32 x[];|.extern .shared .u32 x[];|.shared .u32 s; .global .u64 x = s;"""
HEADS = """9.0 .target sm_90|7.9 .target sm_80|8 .target sm_80|7.0 .target sm_90|7.8 .target sm_90a
9.0 .target sm_81|9.0 .target compute_90|9.0 .target sm_90, foo|9.0 .target texmode_unified, sm_90
9.0 .target sm_90, texmode_independent|9.0 .target sm_90, map_f64_to_f32
2.2 .target sm_20 .address_size 64
9.0 .target sm_10, map_f64_to_f32|9.0 .target sm_90 .address_size 48
9.0 .target sm_80 .target sm_90"""


def split(text):
    return text.replace("\n", "|").split("|")


def modules():
    texts = [f".global .u32 y[2]; .global .{text};" for text in split(VARIABLES)]
    texts += [f".entry k() .{text} {{ ret; }}" for text in split(ATTRIBUTES)]
    texts += [f".entry k() {{ {text}\nret; }}" for text in split(BODIES)]
    uses = (re.sub("@(?!p)", name, text) for text in split(PARAMETERS) for name in "iocl")
    texts += [f"{FUNCTIONS}{text}; }}" for text in uses]
    yield from (HEAD + text + KERNEL for text in texts + split(OTHERS))
    yield from (f".version {text}{KERNEL}" for text in split(HEADS))
    yield f".target sm_90{KERNEL}"
