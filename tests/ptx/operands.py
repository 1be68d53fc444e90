"""The values of unusual operands, initial values and sm_1x arithmetic. Usage: operands.py [cuda]

With `cuda`, a GPU is held to the same formulas. An H200 agrees with all of them.
"""

import struct
import sys

from assembler import ptxas
from harness import Launch, Row, execute

THREADS = 32
DEVICE = sys.argv[1] if sys.argv[1:] else "cpu"
GLOBALS = """
.global .u32 g[8] = {10, 11, 12, 13, 14, 15, 16, 17};
.global .u32 rows[][3] = {{1}, {2, 3}, {4, 5, 6}};
.global .u32 each<2>;
.global .v2 .u16 pairs[2] = {{1, 2}, {3, 4}};
.const .u64 wide[] = {~0 >> 60, -1 / 2U, 1 << 65, 18446744073709551617};
.global .f64 doubles[] = {0f3f800000, 1.0 / 3.0, -0d3ff0000000000000 * 2.0};
.global .b32 words[] = {1.5, 0xff00(0x123456), 1.0 < 2.0, -1};
.func (.reg .u32 %x) gap(.reg .v2 .u32 %v) { sub.u32 %x, %v.x, %v.y; }
.func (.reg .v2 .u32 %x) both(.reg .u32 %y) { mov.v2.u32 %x, {%y, 7}; }
.func (.reg .u32 %x) third(.reg .v4 .u16 %v) { cvt.u32.u16 %x, %v.z; }
.func (.reg .f32 %x) same(.reg .f32 %y) { mov.f32 %x, %y; }
.func (.reg .f64 %x) same64(.reg .f64 %y) { mov.f64 %x, %y; }
"""
# Each leaves its result in %r or %d. Thread t has an input in %w, %a and %h, t in %t and %e, and
# t // 8 in %i.
STATEMENTS = """\
add.u32 %r, %a+2, 1 => a + 3
add.u32 %r, %a+-2, %a+1<<3 => 2 * a + 6
mov.u32 %r, %a+0x7fffffff => a + 0x7FFFFFFF
mov.u64 %d, %w+-1 => w - 1
add.u64 %d, %w+0x100000000, %w => 2 * w + 2**32
add.u16 %h, %h+0xfff0, 0; cvt.u32.u16 %r, %h => (a + 0xFFF0) % 2**16
cvt.u32.u16 %r, %h+0xfff0 => (a + 0xFFF0) % 2**16
cvt.s64.s32 %d, %a+0x7fffffff => signed(a + 0x7FFFFFFF)
cvt.rn.f32.u32 %r, %a+3 => single((a + 3) % 2**32)
mul.wide.u32 %d, %a+-1, 3 => (a - 1) % 2**32 * 3
shl.b32 %r, 1, %i+2 => 4 << i
setp.lt.u32 %p, %i+2, 4; selp.u32 %r, %a+1, %a+2, !%p => a + 1 + (i < 2)
mov.u32 %r, %laneid+5 => t + 5
add.u32 %r, %laneid+5, %a => t + 5 + a
mov.b64 {%r, _}, %w+5 => w + 5
shfl.sync.idx.b32 %r, %a+2, %i+1, 31, -1 => INPUTS[i + 1] + 2
st.global.u32 [%out], %a+2; ld.global.u32 %r, [%out] => a + 2
st.global.u64 [%out], %w+2; ld.global.u64 %d, [%out] => w + 2
st.global.u32 [%out], 1; atom.global.add.u32 _, [%out], %a+2; ld.global.u32 %r, [%out] => a + 3
cvta.to.global.u64 %d, %out+8; sub.u64 %d, %d, %out => 8
ld.global.u32 %r, g[2] => 12
ld.global.u32 %r, g[%i] => 10 + i
ld.global.u32 %r, g[%i+4] => 14 + i
cvt.u64.u32 %w, %i; ld.global.u32 %r, g[%w] => 10 + i
add.u32 %r, %i, 4; ld.global.u32 %r, g[%r+-4] => 10 + i
ld.u32 %r, g[1] => 11
mov.u64 %d, g[3]; ld.global.u32 %r, [%d]; mov.u64 %d, 0 => 13
mov.u64 %d, g[%i]; ld.global.u32 %r, [%d]; mov.u64 %d, 0 => 10 + i
add.u64 %d, g+4, 4; ld.global.u32 %r, [%d]; mov.u64 %d, 0 => 12
st.local.u32 l[%i], %a; ld.local.u32 %r, l[%i] => a
st.shared.u32 s[%t], %a; mad.lo.u32 %r, %t, 4, s+0; ld.shared.u32 %r, [%r] => a
ld.global.u32 %r, rows[1] => 2
ld.global.u32 %r, rows[5] => 6
ld.global.u32 %r, rows[8] => 0
ld.global.u32 %r, pairs[2] => 0x40003
ld.global.u16 %h, pairs[%i]; cvt.u32.u16 %r, %h => 1 + i
ld.const.u64 %d, wide[%i] => [15, 2**63 - 1, 2, 1][i]
ld.global.u32 %r, words[%i] => [single(1.5), 0x34, 1, -1][i]
ld.global.u64 %d, doubles[0] => 0x3F800000
ld.global.u64 %d, doubles[1] => double(1 / 3)
ld.global.u64 %d, doubles[2] => double(-2)
mov.v4.u32 %v4, %tid; mad.lo.u32 %r, %v4.y, 100, %v4.x => 100 * i + t % 8
mov.v4.u32 %v4, %ntid; mad.lo.u32 %r, %v4.y, 100, %v4.z => 401
mov.u32 %r, %ntid.w => 0
mov.u32 %r, %tid.g => i
mov.u16 %h, %ntid.x; cvt.u32.u16 %r, %h => 8
mov.b64 %d, {%tid.x, %ntid.y} => 4 * 2**32 + t % 8
mov.f64 %d, 0f3f800000 => 0x3F800000
add.f64 %d, 0f3f800000, 0d0000000000000000 => 0x3F800000
mov.f32 %r, 0d3ff8000000000001 => single(1.5)
mov.f32 %r, 1.0 / 3.0 + 2.0 * 0.1 => single(1 / 3 + 0.2)
mov.f32 %r, -(0f3f800000) => 2**31
mov.f32 %r, 1e40 => 0x7F800000
mov.f64 %d, -.5e-3 => double(-0.5e-3)
mov.b64 %d, 1.5 => double(1.5)
mov.b64 %d, {0f3fc00000, %a} => a * 2**32 + single(1.5)
st.global.v2.f32 [%out], {1.5, 2.5}; ld.global.u64 %d, [%out] => single(2.5) * 2**32 + single(1.5)
mov.pred %p, 2; selp.u32 %r, 3, 4, %p => 3
mov.v2.u32 %v2, {%a, %i}; call (%r), gap, (%v2) => a - i
call (%v2), both, (%a); mov.b64 %d, %v2 => 7 * 2**32 + a
mov.v4.u16 %q, {1, 2, %h, 4}; call (%r), third, (%q) => a % 2**16
call (%r), same, (1.5) => single(1.5)
call (%r), same, (0f3fc00000) => single(1.5)
call (%d), same64, (1.5) => double(1.5)
T: .branchtargets A<3>, A1; brx.idx %i, T; A0: add.u32 %r, %r, 1; A1: add.u32 %r, %r, 2; A2: \
=> [3, 2, 0, 2][i]
setp.lt.u32 %p, %t, 9; lop3.and.b32 %r|%p, %a, 5, %i, 0xc0, %p; @%p add.u32 %r, %r, 8 \
=> (a & 5) + 8 * (t < 9 and a & 5 != 0)
setp.lt.u32 %p, %t, 9; lop3.or.b32 _|%p, %a, 5, %i, 0xc0, !%p; selp.u32 %r, 1, 0, %p \
=> t >= 9 or a & 5 != 0
mov.u32 %r, %i; lop3.or.b32 %r|%p, %r, 1, 0, 0x3c, 0; @%p add.u32 %r, %r, 8 => [9, 0, 11, 10][i]
cvt.u8.u32 %b, %a; cvt.rz.bf16.u8 %h, %b; cvt.u32.u16 %r, %h => single(a % 256) >> 16
cvt.u8.u32 %b, %a; cvt.rp.bf16.s8 %h, %b; cvt.u32.u16 %r, %h => single(signed(a << 24) >> 24) >> 16
mad.lo.u16 %h, %e, 0x21, 0x3f60; cvt.rni.u8.bf16 %b, %h; cvt.u32.u8 %r, %b \
=> min(round(bf16(0x3F60 + 0x21 * t)), 255)
mad.lo.u16 %h, %e, 0x21, 0xbf60; cvt.rzi.s8.bf16 %b, %h; cvt.s32.s8 %r, %b \
=> max(int(bf16(0xBF60 + 0x21 * t)), -128)
mad.lo.u16 %h, %e, 0x21, 0xbf60; cvt.rm.f64.bf16 %d, %h => double(bf16(0xBF60 + 0x21 * t))
mad.lo.u16 %h, %e, 0x21, 0xbf60; cvt.rp.f32.bf16 %r, %h => 0xBF60 + 0x21 * t << 16
rcp.rn.ftz.f64 %d, 1e308 => double(1 / 1e308)
.local .u32 x<2>; st.local.u32 [x0], %a; st.local.u32 [x1], 1; ld.local.u32 %r, [x0] => a
st.global.u32 [each0], 5; ld.global.u32 %r, [each1] => 0
.align 16 .local .b8 y[3]; mov.u32 %r, y; and.b32 %r, %r, 15 => 0
.reg .u32 z<30>; .reg .u64 z1<3>; mov.u32 z12, %a; mov.u32 %r, z12 => a
st.global.u64 [%out], 0; st.global.b16 [%out], %w; ld.global.u32 %r, [%out] => a % 2**16
mov.f32 %r, 5.3; mov.b32 %a, %r; st.global.u16 [%out], %a; ld.global.u16 %r, [%out] \
=> single(5.3) % 2**16
.reg .f32 %f; ld.global.b32 %f, [%in]; st.global.b16 [%out], %f; ld.global.u16 %r, [%out] \
=> a % 2**16
mov.f32 %r, 5.3; bra N; N: st.global.b16 [%out], %r; ld.global.u16 %r, [%out] => single(5.3) % 2**16
mov.f32 %r, 5.3; st.global.v2.b16 [%out], {%r, %a}; ld.global.u32 %r, [%out] \
=> a % 2**16 << 16 | single(5.3) % 2**16
mov.f32 %r, 5.3; cvt.u16.u32 %h, %r; st.global.b16 [%out], %h; ld.global.u16 %r, [%out] \
=> single(5.3) % 2**16
mov.f32 %r, 5.3; cvt.u32.u16 %r, %r => single(5.3) % 2**16
mov.f64 %d, 5.3; cvt.f64.f32 %d, %d => double(struct.unpack("<2f", struct.pack("<d", 5.3))[0])
ld.global.f32 %d, [%in] => a
cvt.rn.f32.u32 %d, %t => single(t)
mov.b64 {%r, %r}, %w => w >> 32
ld.global.v2.u32 {%r, %r}, [%in] => w >> 32
vmad.s32.s32.s32 %r, -%a, %i, %a => a - a * i
vmad.s32.s32.s32 %r, %a, %i, -%a => a * i - a
"""
# For sm_1x. Every input is a subnormal f32.
LEGACY = """\
add.f32 %r, %a, %a => a & 2**31
mul.f32 %r, %a, 2.0 => a & 2**31
abs.f32 %r, %a => 0
neg.f32 %r, %a => ~a & 2**31
min.f32 %r, %a, 1.0 => a & 2**31
mad.f32 %r, %a, 2.0, %a => a & 2**31
setp.eq.f32 %p, %a, 0.0; selp.u32 %r, 1, 2, %p => 1
slct.u32.f32 %r, 1, 2, %a => 1
selp.f32 %r, %a, %a, 1 => a
mov.f32 %r, %a => a
cvt.f32.f32 %r, %a => a & 2**31
cvt.rpi.s32.f32 %r, %a => 0
cvt.f64.f32 %d, %a => a >> 31 << 63
cvt.rn.f32.f64 %r, 1e-40 => 0
"""
INPUTS = [(0x9E3779B97F4A7C15 * (n + 1)) % 2**64 for n in range(THREADS)]


def single(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def double(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def bf16(bits):
    return struct.unpack("<f", struct.pack("<I", bits << 16))[0]


def signed(word):
    return (word + 2**31) % 2**32 - 2**31


def launch(statements, version, target, inputs):
    body = "\n".join(
        "mov.u32 %r, 0; mov.u64 %d, 0; ld.global.u64 %w, [%in]; mov.b64 {%a, _}, %w; "
        f"cvt.u16.u32 %h, %a;\n{{ {text}{'' if text[-1] == ':' else ';'} }}\n"
        "cvt.u64.u32 %w, %r; xor.b64 %d, %d, %w; st.global.u64 [%out], %d; "
        f"add.u64 %out, %out, {8 * THREADS};"
        for text in statements
    )
    declarations = GLOBALS if target == "sm_90" else ""
    source = f""".version {version}\n.target {target}\n.address_size 64\n{declarations}
.entry operands(.param .u64 in, .param .u64 out) {{
.reg .b8 %b; .reg .b16 %h, %e; .reg .b32 %r, %a, %i, %t; .reg .b64 %d, %w, %in, %out; .reg .pred %p;
.reg .v2 .u32 %v2; .reg .v4 .u32 %v4; .reg .v4 .u16 %q; .shared .u32 s[32]; .local .u32 l[4];
mov.u32 %t, %tid.x; mov.u32 %i, %tid.y; mad.lo.u32 %t, %i, 8, %t; mul.wide.u32 %w, %t, 8;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; add.u64 %in, %in, %w; add.u64 %out, %out, %w;
cvt.u16.u32 %e, %t;
{body}
}}"""
    arguments = [struct.pack(f"<{THREADS}Q", *inputs), f"u64[{THREADS * len(statements)}]=0"]
    return Launch(source, ["--block=8,4"], arguments, [Row(text) for text in statements])


def count_wrong(table, version, target, inputs):
    statements, formulas = zip(*(line.split(" => ") for line in table.splitlines()), strict=True)
    kernel = launch(statements, version, target, inputs)
    refusal = DEVICE == "cpu" and ptxas(kernel.source)
    assert not refusal, refusal
    results = execute(kernel, DEVICE)
    wrong = 0
    for (row, data), formula in zip(results, formulas, strict=True):
        is_wide = "%d" in row.name and "%r" not in row.name
        expected = [
            eval(formula, globals(), {"t": t, "i": t // 8, "w": w, "a": w % 2**32})
            % 2 ** (64 if is_wide else 32)
            for t, w in enumerate(inputs)
        ]
        if data != struct.pack(f"<{THREADS}Q", *expected):
            print(row.name, "gives", struct.unpack("<2Q", data[:16]), "and not", expected[:2])
            wrong += 1
    return wrong


if __name__ == "__main__":
    subnormals = [value & 0x807FFFFF for value in INPUTS]
    wrong = count_wrong(STATEMENTS, "8.7", "sm_90", INPUTS)
    sys.exit(wrong + count_wrong(LEGACY, "2.3", "sm_13", subnormals))
