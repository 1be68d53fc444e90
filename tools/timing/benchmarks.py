"""The microbenchmarks, as PTX: each instruction in chains of several widths, and random mixtures.

In a template $r and $s are words, $d and $e are 64 bits wide, and $o is a new offset. $r and $d
belong to the chain, so each step depends on the one before; $v is the chain's four registers.
"""

import itertools
import random
from collections.abc import Iterator

WORDS, DOUBLES, VECTORS = 16, 8, 8
ARITHMETIC = {
    "ffma": "fma.rn.f32 $r, $r, $s, $t;",
    "ffma_imm": "fma.rn.f32 $r, $r, 0f3f7fff00, $s;",
    "fadd": "add.rn.f32 $r, $r, $s;",
    "fmul": "mul.rn.f32 $r, $r, $s;",
    "fmnmx": "min.f32 $r, $r, $s; max.f32 $r, $r, $t;",
    "fsetp": "setp.lt.f32 %p, $r, $s; selp.f32 $r, $t, $r, %p;",
    "iadd": "add.u32 $r, $r, $s; xor.b32 $r, $r, $t;",
    "viadd": "add.u32 $r, $r, $o; xor.b32 $r, $r, $t;",
    "lop": "lop3.b32 $r, $r, $s, $t, 0x36;",
    "shf": "shf.l.wrap.b32 $r, $r, $r, $s;",
    "prmt": "prmt.b32 $r, $r, $s, $t;",
    "imnmx": "min.u32 $r, $r, $s; max.s32 $r, $r, $t;",
    "iabs": "abs.s32 $r, $r; sub.u32 $r, $r, $s;",
    "sad": "sad.u32 $r, $r, $s, $t;",
    "imad": "mad.lo.u32 $r, $r, $s, $t;",
    "imad_hi": "mul.hi.u32 $r, $r, $s;",
    "imad_wide": "cvt.u32.u64 %x, $d; mad.wide.u32 $d, %x, $s, $d;",
    "mul64": "mul.lo.u64 $d, $d, $e;",
    "mad64": "mad.lo.u64 $d, $d, $e, $d;",
    "mad_carry": "mov.b64 {%x0, %x1}, $d; mad.lo.cc.u32 %x2, %x0, $s, %x0; "
    "madc.hi.u32 %x3, %x0, $s, %x1; mov.b64 $d, {%x2, %x3};",
    "mad_carry_xor": "mov.b64 {%x0, %x1}, $d; mad.lo.cc.u32 %x2, $t, $s, %x0; "
    "madc.hi.u32 %x3, $t, $s, %x1; xor.b32 %x3, %x3, $t; mov.b64 $d, {%x2, %x3};",
    "add64": "add.u64 $d, $d, $e; xor.b64 $d, $d, $o;",
    "dp4a": "dp4a.u32.u32 $r, $r, $s, $t;",
    "hfma2": "fma.rn.f16x2 $r, $r, $s, $t;",
    "hadd2": "add.rn.f16x2 $r, $r, $s;",
    "bfma2": "fma.rn.bf16x2 $r, $r, $s, $t;",
    "hmnmx": "min.f16x2 $r, $r, $s; max.f16x2 $r, $r, $t;",
    "dfma": "fma.rn.f64 $d, $d, $e, $e;",
    "dfma_three": "fma.rn.f64 $d, $d, $e, $f;",
    "dadd": "add.rn.f64 $d, $d, $e;",
    "dmul": "mul.rn.f64 $d, $d, $e;",
    "dsetp": "setp.lt.f64 %p, $d, $e; selp.f64 $d, $e, $d, %p; neg.f64 $d, $d;",
    "pack": "cvt.rn.f16x2.f32 $r, $r, $s;",
    "i2fp": "cvt.rn.f32.s32 $r, $r;",
    "vote": "setp.lt.u32 %p, $r, $s; vote.sync.ballot.b32 %x, %p, -1; xor.b32 $r, $r, %x;",
}
SLOW = {
    "ex2": "ex2.approx.ftz.f32 $r, $r;",
    "rsq": "rsqrt.approx.ftz.f32 $r, $r;",
    "sin": "sin.approx.ftz.f32 $r, $r;",
    "lg2": "lg2.approx.f32 $r, $r;",
    "tanh": "tanh.approx.f32 $r, $r;",
    "ex2_half": "ex2.approx.f16x2 $r, $r;",
    "rcp64": "rcp.approx.ftz.f64 $d, $d;",
    "popc": "popc.b32 $r, $r;",
    "flo": "bfind.u32 $r, $r;",
    "brev": "brev.b32 $r, $r; add.u32 $r, $r, $s;",
    "f2i": "cvt.rzi.s32.f32 $r, $r;",
    "i2f": "cvt.rp.f32.u32 $r, $r;",
    "frnd": "cvt.rmi.f32.f32 $r, $r; add.rn.f32 $r, $r, $s;",
    "f2f_half": "cvt.rn.f16.f32 %h, $r; cvt.f32.f16 $r, %h; add.rn.f32 $r, $r, $s;",
    "f2f_wide": "cvt.f64.f32 %y, $r; mov.b64 {%x, $r}, %y;",
    "f2f_narrow": "cvt.rn.f32.f64 %x, $d; mov.b64 $d, {%x, %x};",
    "i2f_64": "cvt.rn.f64.s64 $d, $d;",
    "i2f_wide": "cvt.rn.f64.s32 %y, $r; mov.b64 {%x, $r}, %y;",
    "f2i_64": "cvt.rzi.s64.f64 $d, $d;",
    "f2i_narrow": "cvt.rzi.s32.f64 %x, $d; mov.b64 $d, {%x, %x};",
    "frnd_64": "cvt.rni.f64.f64 $d, $d; add.rn.f64 $d, $d, $e;",
    "shfl": "shfl.sync.bfly.b32 $r, $r, 1, 31, -1;",
    "shfl_index": "shfl.sync.idx.b32 $r, $r, $s, 31, -1;",
    "redux": "redux.sync.add.u32 %x, $r, -1; xor.b32 $r, $r, %x;",
    "match": "and.b32 %x, $r, 0; redux.sync.or.b32 %x, $r, -1; match.any.sync.b32 $r, %x, -1;",
    "movmatrix": "movmatrix.sync.aligned.m8n8.trans.b16 $r, $r;",
    "constant": "and.b32 %x, $r, 4; cvt.u64.u32 %y, %x; add.u64 %y, %y, %table; ld.const.u32 $r, [%y];",
}
MATRICES = {
    "f16": "m16n8k16.row.col.f32.f16.f16.f32 $v, {$s, $t, %w14, %w15}, {%w12, %w13}, $v;",
    "bf16": "m16n8k16.row.col.f32.bf16.bf16.f32 $v, {$s, $t, %w14, %w15}, {%w12, %w13}, $v;",
    "f16_k8": "m16n8k8.row.col.f32.f16.f16.f32 $v, {%w14, %w15}, {%w12}, $v;",
    "half": "m16n8k16.row.col.f16.f16.f16.f16 $u, {$s, $t, %w14, %w15}, {%w12, %w13}, $u;",
    "half_k8": "m16n8k8.row.col.f16.f16.f16.f16 $u, {%w14, %w15}, {%w12}, $u;",
    "tf32": "m16n8k8.row.col.f32.tf32.tf32.f32 $v, {$s, $t, %w14, %w15}, {%w12, %w13}, $v;",
    "tf32_k4": "m16n8k4.row.col.f32.tf32.tf32.f32 $v, {%w14, %w15}, {%w12}, $v;",
    "s8": "m16n8k32.row.col.s32.s8.s8.s32 $v, {$s, $t, %w14, %w15}, {%w12, %w13}, $v;",
    "s8_k16": "m16n8k16.row.col.s32.s8.s8.s32 $v, {%w14, %w15}, {%w12}, $v;",
    "s8_m8": "m8n8k16.row.col.s32.s8.s8.s32 $u, {%w14}, {%w12}, $u;",
    "f64": "m8n8k4.row.col.f64.f64.f64.f64 {$d, $f}, {%d7}, {%d6}, {$d, $f};",
}
SIZES = {4: "u32 $r", 8: "v2.u32 $u", 16: "v4.u32 $v"}


def accesses() -> Iterator[tuple[str, str]]:
    """%near and %far hold each thread's address for a stride, in shared and in global memory."""
    patterns = [(4, 0), (4, 4), (4, 8), (4, 16), (4, 128), (8, 8), (16, 0), (16, 16), (16, 32)]
    for size, stride in patterns:
        kind, name = SIZES[size].split()
        loaded = {4: "%x0", 8: "{%x0, %x1}", 16: "{%x0, %x1, %x2, %x3}"}[size]
        use = " ".join(f"xor.b32 $r, $r, %x{i};" for i in range(size // 4))
        for label, space in ("lds", "shared"), ("ldg", "global.ca"), ("ldg_cg", "global.cg"):
            place = f"[%{'near' if label == 'lds' else 'far'}{stride}+$o]"
            yield f"{label}{size}_{stride}", f"ld.{space}.{kind} {loaded}, {place}; {use}"
        if stride:
            yield f"sts{size}_{stride}", f"st.shared.{kind} [%near{stride}+$o], {name};"
        if stride == size:
            yield f"stg{size}", f"st.global.{kind} [%sink{stride}+$o], {name};"
    for count in 1, 2, 4:
        loaded = ", ".join(f"%x{i}" for i in range(count))
        use = " ".join(f"xor.b32 $r, $r, %x{i};" for i in range(count))
        opcode = f"ldmatrix.sync.aligned.m8n8.x{count}.shared.b16"
        yield f"ldsm{count}", f"{opcode} {{{loaded}}}, [%near16+$o]; {use}"
    yield "chase_shared", "ld.volatile.shared.u32 $c, [$c];"
    yield "chase_l1", "ld.global.ca.u64 $q, [$q];"
    yield "chase_l2", "ld.global.cg.u64 $q, [$q];"
    yield "chase_generic", "ld.u64 $q, [$q];"
    yield "atoms", "atom.shared.add.u32 $r, [%near4+$o], $r;"
    yield "atomg", "atom.global.add.u32 $r, [%sink4+$o], $r;"
    yield "red", "red.global.add.u32 [%sink4+$o], $r;"


MEMORY = dict(accesses())
TENSOR = {f"mma_{name}": f"mma.sync.aligned.{text}" for name, text in MATRICES.items()}
OTHERS = {
    "barrier": "bar.sync 0; mad.lo.u32 $r, $r, $s, $t;",
    "divide": "div.rn.f32 $r, $r, $s;",
    "root": "sqrt.rn.f32 $r, $r;",
    "divide64": "div.rn.f64 $d, $d, $e;",
    "remainder": "rem.u32 %x, $r, $s; or.b32 $r, %x, $t;",
    "skip": "{ setp.lt.u32 %p, %t, $o0; @%p bra past; st.volatile.shared.u32 [%near4], $r; "
    "bar.sync 1; past: mul.rn.f32 $r, $r, $t; }",
    "stay": "{ setp.gt.u32 %p, %t, $o0; @%p bra past; st.volatile.shared.u32 [%near4], $r; "
    "bar.sync 1; past: mul.rn.f32 $r, $r, $t; }",
    "fence": "st.shared.u32 [%near4+$o], $r; fence.acq_rel.cta;",
    "copy": "cp.async.ca.shared.global [%near4+$o], [%far4+$o], 4; cp.async.wait_all;",
}
STRIDES = [0, 4, 8, 16, 32, 128]


def step(template: str, chain: int, number: int, generator: random.Random) -> str:
    vector = [f"%v{4 * chain + i}" for i in range(4)]
    is_matrix = template.startswith("mma")
    names = {
        "$r": f"%w{chain}",
        "$s": "%w10" if is_matrix else f"%w{generator.randrange(8, 12)}",
        "$t": "%w11" if is_matrix else f"%w{generator.randrange(12, 16)}",
        "$d": f"%d{chain % 6}",
        "$f": f"%d{DOUBLES + chain % 6}",
        "$e": f"%d{generator.randrange(6, 8)}",
        "$o": str(128 * (number % 64 + 1)),
        "$c": f"%c{chain}",
        "$q": f"%q{chain}",
        "$u": "{" + ", ".join(vector[:2]) + "}",
        "$v": "{" + ", ".join(vector) + "}",
    }
    for name, value in names.items():
        template = template.replace(name, value)
    return template


def kernel(
    name: str, body: list[str], is_wide: bool = False, trips: int = 0, padding: int = 0
) -> str:
    """Has the arguments that gpu.py gives. Only the registers that the body names are kept."""
    text = "\n".join(body)
    pools = [("w", WORDS, 32), ("v", 4 * VECTORS, 32), ("d", 2 * DOUBLES, 64)]
    named = set(text.translate(str.maketrans("{},;[]+", "       ")).split())
    live = [(f"%{p}{i}", bits) for p, count, bits in pools for i in range(count)]
    live = [(reg, bits) for reg, bits in live if reg in named]
    loads = [f"ld.global.b{b} {reg}, [%far8+{4096 * i}];" for i, (reg, b) in enumerate(live)]
    live += [(reg, 32 if reg[1] == "c" else 64) for reg in sorted(named) if reg[:2] in ("%c", "%q")]
    stores = [f"st.global.b{b} [%sink8+{4096 * i}], {reg};" for i, (reg, b) in enumerate(live)]
    places = [
        f"mad.lo.u32 %near{n}, {'%lane' if n > 16 else '%t'}, {n}, %base; "
        f"mad.wide.u32 %far{n}, {'%lane' if n > 16 else '%t'}, {n}, %data; "
        f"mad.wide.u32 %sink{n}, %t, {n}, %out;"
        for n in STRIDES
    ]
    starts = [f"add.u64 %q{i}, %ring, {136 * i};" for i in range(8)]
    if trips:
        text = f"""mov.u32 %trip, 0; inner: .pragma "nounroll"; {text}
add.u32 %trip, %trip, 1; setp.lt.u32 %p, %trip, {trips}; @%p bra inner;"""
    read = "mov.u64 %wide{0}, %clock64; cvt.u32.u64 %time{0}, %wide{0};"
    read = read if is_wide else "mov.u32 %time{0}, %clock;"
    line = "\n"
    return f""".entry {name}(.param .u64 data, .param .u64 ring, .param .u64 sink, .param .u64 times,
.param .u32 rounds) .maxntid 512 {{
.reg .b32 %w<{WORDS}>, %v<{4 * VECTORS}>, %c<8>, %near<129>, %x, %x<4>, %t, %lane, %base, %round, %trip, %time<2>;
.reg .b64 %d<{2 * DOUBLES}>, %q<8>, %far<129>, %sink<129>, %y, %data, %ring, %out, %table, %wide<2>;
.reg .b16 %h; .reg .pred %p; .shared .align 128 .b8 tile[20480];
ld.param.u64 %data, [data]; ld.param.u64 %ring, [ring]; ld.param.u64 %out, [sink];
ld.param.u32 %round, [rounds]; mov.u64 %table, zeros;
mov.u32 %t, %tid.x; and.b32 %lane, %t, 31; mov.u32 %base, tile;
{line.join(places + loads + starts)}
{line.join(f"add.u32 %c{i}, %near4, {2048 * i}; st.shared.u32 [%c{i}], %c{i};" for i in range(8) if f"%c{i}" in named)}
{"st.volatile.shared.u32 [%base], %t;" * padding}
again: .pragma "nounroll"; bar.sync 0;
{"st.volatile.shared.u32 [%base+20476], %round;" * name.endswith("abreast")}
{"" if name.endswith("dram") else line.join(starts)}
{read.format(0)}
{text}
{read.format(1)}
{line.join(f"st.global.u64 [%sink8], {reg};" for reg, _ in live if reg[1] == "q")}
sub.u32 %round, %round, 1; setp.ne.u32 %p, %round, 0; @%p bra again;
ld.param.u64 %y, [times]; mad.wide.u32 %y, %t, 8, %y; st.global.v2.u32 [%y], {{%time0, %time1}};
{line.join(stores)}
}}
"""


def chains() -> Iterator[str]:
    generator = random.Random(1)
    everything = ARITHMETIC | SLOW | TENSOR | MEMORY | OTHERS
    for (name, template), (width, count) in itertools.product(
        everything.items(), [(1, 3), (1, 24), (4, 32), (8, 64)]
    ):
        body = [step(template, i % width, i, generator) for i in range(count)]
        yield kernel(f"{name}_{width}x{count}", body, is_wide=count == 3)
    # A warp goes on past a barrier until it touches memory. These do so first, and start together.
    for (name, template), (width, count) in itertools.product(
        (ARITHMETIC | TENSOR).items(), [(1, 24), (2, 48), (8, 64), (4, 200)]
    ):
        body = [step(template, i % width, i, generator) for i in range(count)]
        yield kernel(f"{name}_{width}x{count}_abreast", body)
    yield kernel("empty", [])
    yield kernel("empty_wide", [], is_wide=True)
    yield kernel("chase_dram", [step(MEMORY["chase_l2"], 0, i, generator) for i in range(16)])
    for count in 1, 4, 16, 64, 256:
        body = [step(ARITHMETIC["ffma"], i % 4, i, generator) for i in range(count)]
        yield kernel(f"loop_{count}", body, trips=12)
    for count in 128, 256, 384, 512, 768, 1024, 2048, 4096:
        body = [step(ARITHMETIC["ffma_imm"], i % 8, i, generator) for i in range(count)]
        yield kernel(f"long_{count}", body)
        yield kernel(f"long_{count}_abreast", body)


def mixture(seed: int) -> str:
    generator = random.Random(seed)
    usual = {name: text for name, text in MEMORY.items() if name[:3] not in ("ato", "red")}
    groups = generator.choices([ARITHMETIC, SLOW, usual, TENSOR], [8, 3, 3, 1], k=2 + seed % 4)
    templates = [generator.choice(list(group.values())) for group in groups]
    if any("$c" in text for text in templates):
        templates = [text for text in templates if "st.shared" not in text]
    weights = [generator.choice([1, 2, 4]) * (1 + 2 * (group is ARITHMETIC)) for group in groups]
    width = generator.choice([1, 2, 4, 8])
    body = [
        step(text, generator.randrange(width), i, generator)
        for i, text in enumerate(
            generator.choices(
                templates, weights[: len(templates)], k=generator.choice([16, 48, 128])
            )
        )
    ]
    return kernel(
        f"mixture_{seed}{'_abreast' * (seed % 5 == 0)}", body, seed % 3 == 0, 6 * (seed % 7 == 0)
    )


def module(kernels: list[str], target: str) -> str:
    head = f".version 8.0\n.target {target}\n.address_size 64\n.const .align 4 .u32 zeros[4];\n"
    return head + "".join(kernels)


def streams() -> Iterator[str]:
    """With no stall, and from each place in a line of the instruction cache."""
    generator = random.Random(2)
    for count, padding in itertools.product([24, 48, 96, 144, 192, 256, 320], range(8)):
        body = [step(ARITHMETIC["ffma_imm"], i % 8, i, generator) for i in range(count)]
        yield kernel(f"stream_{count}_{padding}", body, padding=padding)


def all_kernels() -> list[str]:
    return [*chains(), *map(mixture, range(400)), *streams()]
