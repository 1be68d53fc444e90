"""The values of unusual operands, constant expressions, initial values and sm_1x arithmetic."""

import random
import struct

from harness import Launch, Row

THREADS = 32
OPERATORS = "+ - * / % << >> >> < >= == != & | ^ && || ?"
GLOBALS = """
.global .u32 g[8] = {10, 11, 12, 13, 14, 15, 16, 17};
.global .u32 rows[][3] = {{1}, {2, 3}, {4, 5, 6}};
.global .v2 .u16 pairs[2] = {{1, 2}, {3, 4}};
.const .u64 wide[] = {~0 >> 60, -1 / 2U, 1 << 65, 18446744073709551617};
.global .f64 doubles[] = {0f3f800000, 1.0 / 3.0, -0d3ff0000000000000 * 2.0};
.global .b32 words[] = {1.5, 0xff00(0x123456), 1.0 < 2.0, -1};
.func (.reg .u32 %x) gap(.reg .v2 .u32 %v) { sub.u32 %x, %v.x, %v.y; }
.func (.reg .v2 .u32 %x) both(.reg .u32 %y) { mov.v2.u32 %x, {%y, 7}; }
.func (.reg .u16 %x) third(.reg .v4 .u16 %v) { mov.u16 %x, %v.z; }
.func (.reg .f32 %x) same(.reg .f32 %y) { mov.f32 %x, %y; }
.func (.reg .f64 %x) same64(.reg .f64 %y) { mov.f64 %x, %y; }
"""
# Each leaves its result in %r or %d. %a, %w and %h hold an input, and %i is from 0 to 3.
STATEMENTS = """add.u32 %r, %a+2, 1
add.u32 %r, %a+-2, %a+1<<3
mov.u32 %r, %a+0x7fffffff
mov.u64 %d, %w+-1
add.u64 %d, %w+0x100000000, %w
add.u16 %h, %h+0xfff0, 0; cvt.u32.u16 %r, %h
cvt.u32.u16 %r, %h+0xfff0
cvt.s64.s32 %d, %a+0x7fffffff
cvt.rn.f32.u32 %r, %a+3
mul.wide.u32 %d, %a+-1, 3
shl.b32 %r, 1, %i+2
setp.lt.u32 %p, %i+2, 4; selp.u32 %r, %a+1, %a+2, !%p
mov.u32 %r, %laneid+5
add.u32 %r, %laneid+5, %a
mov.b64 {%r, _}, %w+5
shfl.sync.idx.b32 %r, %a+2, %i+1, 31, -1
st.global.u32 [%out], %a+2; ld.global.u32 %r, [%out]
st.global.u64 [%out], %w+2; ld.global.u64 %d, [%out]
st.global.u32 [%out], 1; atom.global.add.u32 _, [%out], %a+2; ld.global.u32 %r, [%out]
cvta.to.global.u64 %d, %out+8; sub.u64 %d, %d, %out
ld.global.u32 %r, g[2]
ld.global.u32 %r, g[%i]
ld.global.u32 %r, g[%i+4]
cvt.u64.u32 %d, %i; ld.global.u32 %r, g[%d]
add.u32 %r, %i, 4; ld.global.u32 %r, g[%r+-4]
ld.u32 %r, g[1]
mov.u64 %d, g[3]; ld.global.u32 %r, [%d]; mov.u64 %d, 0
mov.u64 %d, g[%i]; ld.global.u32 %r, [%d]; mov.u64 %d, 0
add.u64 %d, g+4, 4; ld.global.u32 %r, [%d]; mov.u64 %d, 0
st.local.u32 l[%i], %a; ld.local.u32 %r, l[%i]
st.shared.u32 s[%t], %a; mad.lo.u32 %r, %t, 4, s+0; ld.shared.u32 %r, [%r]
ld.global.u32 %r, rows[1]
ld.global.u32 %r, rows[5]
ld.global.u32 %r, rows[8]
ld.global.u32 %r, pairs[1]
ld.const.u64 %d, wide[%i]
ld.global.u32 %r, words[%i]
ld.global.u64 %d, doubles[0]
ld.global.u64 %d, doubles[1]
ld.global.u64 %d, doubles[2]
mov.v4.u32 %v4, %tid; mad.lo.u32 %r, %v4.y, 100, %v4.x
mov.v4.u32 %v4, %ntid; mad.lo.u32 %r, %v4.y, 100, %v4.z
mov.u32 %r, %ntid.w
mov.u32 %r, %tid.g
mov.u16 %h, %ntid.x; cvt.u32.u16 %r, %h
mov.b64 %d, {%tid.x, %ntid.y}
mov.f64 %d, 0f3f800000
add.f64 %d, 0f3f800000, 0d0000000000000000
mov.f32 %r, 0d3ff8000000000001
mov.f32 %r, 1.0 / 3.0 + 2.0 * 0.1
mov.f32 %r, -(0f3f800000)
mov.f32 %r, 1e40
mov.f64 %d, -.5e-3
mov.b64 %d, 1.5
mov.b64 %d, {0f3fc00000, 3}
st.global.v2.f32 [%out], {1.5, 2.5}; ld.global.u64 %d, [%out]
mov.pred %p, 2; selp.u32 %r, 3, 4, %p
mov.v2.u32 %v2, {%a, %i}; call (%r), gap, (%v2)
call (%v2), both, (%a); mov.b64 %d, %v2
mov.v4.u16 %q, {1, 2, %h, 4}; call (%h), third, (%q); cvt.u32.u16 %r, %h
call (%r), gap, (%w)
call (%r), same, (1.5)
call (%r), same, (0f3fc00000)
call (%d), same64, (1.5)
T: .branchtargets A<3>, A1; brx.idx %i, T; A0: add.u32 %r, %r, 1; A1: add.u32 %r, %r, 2; A2:
vmad.s32.s32.s32 %r, -%a, %i, %a
vmad.s32.s32.s32 %r, %a, %i, -%a"""
# The input is subnormal in half of the threads.
LEGACY = """add.f32 %r, %a, %a|sub.rn.f32 %r, %a, 0f00000001|mul.f32 %r, %a, 0.5|abs.f32 %r, %a
neg.f32 %r, %a|min.f32 %r, %a, 1.0|max.f32 %r, %a, -1.0|mad.f32 %r, %a, 1.0000001, %a
setp.gt.f32 %p, %a, 0.0; selp.u32 %r, 1, 2, %p|set.eq.u32.f32 %r, %a, 0.0|slct.u32.f32 %r, 1, 2, %a
selp.f32 %r, %a, %a, 1|mov.f32 %r, %a|cvt.f32.f32 %r, %a|cvt.rpi.f32.f32 %r, %a
cvt.rpi.s32.f32 %r, %a|cvt.f64.f32 %d, %a|cvt.rn.f32.f64 %r, 1e-40|cvt.sat.f32.f32 %r, %a
cvt.rp.f16.f32 %h, %a; cvt.u32.u16 %r, %h|add.f64 %d, %w, %w|div.full.f32 %r, %a, 1.0"""


def expression(generator, depth):
    if not depth:
        return generator.choice(["1", "7", "60", "3U", "-8", "~0", "0x8000000000000000", "017"])
    left, right = (expression(generator, generator.randrange(depth)) for _ in range(2))
    sign = generator.choice(OPERATORS.split())
    if sign in "/%":
        right = generator.choice(["3", "5U", "-7"])
    text = f"{left} ? {right} : 2U" if sign == "?" else f"{left} {sign} {right}"
    return generator.choice(["", "", "-", "~", "!", "(.s64)", "(.u64)"]) + f"({text})"


def launch(statements, version, target, globals_=""):
    body = "\n".join(
        "mov.u32 %r, 0; mov.u64 %d, 0; ld.global.u64 %w, [%in]; mov.b64 {%a, _}, %w; "
        f"cvt.u16.u32 %h, %a;\n{{ {text}{'' if text[-1] == ':' else ';'} }}\n"
        "cvt.u64.u32 %w, %r; xor.b64 %d, %d, %w; st.global.u64 [%out], %d; "
        f"add.u64 %out, %out, {8 * THREADS};"
        for text in statements
    )
    source = f""".version {version}\n.target {target}\n.address_size 64\n{globals_}
.entry operands(.param .u64 in, .param .u64 out) {{
.reg .b16 %h; .reg .b32 %r, %a, %i, %t; .reg .b64 %d, %w, %in, %out; .reg .pred %p;
.reg .v2 .u32 %v2; .reg .v4 .u32 %v4; .reg .v4 .u16 %q; .shared .u32 s[32]; .local .u32 l[4];
mov.u32 %t, %tid.x; mov.u32 %i, %tid.y; mad.lo.u32 %t, %i, 8, %t; mul.wide.u32 %w, %t, 8;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; add.u64 %in, %in, %w; add.u64 %out, %out, %w;
{body}
}}"""
    inputs = [(0x9E3779B97F4A7C15 * (n + 1)) % 2**64 for n in range(THREADS)]
    inputs[::2] = [value & 0x800FFFFF807FFFFF for value in inputs[::2]]
    rows = [Row(f"{target}:{text.replace(' ', '')}") for text in statements]
    arguments = [struct.pack(f"<{THREADS}Q", *inputs), f"u64[{THREADS * len(rows)}]=0"]
    return Launch(source, ["--block=8,4"], arguments, rows)


def launches():
    generator = random.Random(1)
    for text in STATEMENTS.splitlines():
        yield launch([text], "8.7", "sm_90", GLOBALS)
    yield launch([f"mov.u64 %d, {expression(generator, 4)}" for _ in range(300)], "8.7", "sm_90")
    for text in LEGACY.replace("\n", "|").split("|"):
        yield launch([text], "2.3", "sm_13")
