"""mma, wmma, wgmma, ldmatrix and stmatrix, for each shape, type and layout."""

import itertools
import re

import values
from harness import HEAD, Launch, Row

BITS = {"tf32": 32, "b1": 1}
SHARED = 32768


def bits_in(kind):
    return BITS.get(kind) or values.width_of(kind)


def registers(letter, count, kind="b32"):
    return "{" + ", ".join(f"%{letter}{'d' * (kind == 'f64')}{i}" for i in range(count)) + "}"


def move(verb, letter, count, kind, base):
    """Each thread has 512 bytes."""
    size, lines = 8 if kind == "f64" else 4, []
    for i, name in enumerate(registers(letter, count, kind)[1:-1].split(", ")):
        operands = [name, f"[{base}+{i * size}]"][:: 1 if verb == "ld" else -1]
        lines.append(f"{verb}.global.b{8 * size} {', '.join(operands)};")
    return "\n".join(lines)


def launch(name, body, factors, sums, threads=32, spread=3):
    """The arguments are the factors, the results and the sums to add; %x, %y and %z are the thread's own parts."""
    text = f"""{HEAD}.entry matrices(.param .u64 in, .param .u64 out, .param .u64 sums) {{
.reg .b32 %a<8>, %b<8>, %c<128>, %d<8>, %t, %s, %w; .reg .f64 %ad<8>, %bd<8>, %cd<8>, %dd<8>;
.reg .b64 %in, %out, %sums, %x, %y, %z, %first, %second; .reg .pred %p;
.shared .align 1024 .b8 tile[{SHARED}];
ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u64 %sums, [sums];
mov.u32 %t, %tid.x; mov.u32 %s, tile; mov.u32 %w, %t;
fill: mad.wide.u32 %x, %w, 16, %in; ld.global.v4.b32 {{%a0, %a1, %a2, %a3}}, [%x];
mad.lo.u32 %b0, %w, 16, %s; st.shared.v4.b32 [%b0], {{%a0, %a1, %a2, %a3}};
add.u32 %w, %w, {threads}; setp.lt.u32 %p, %w, {SHARED // 16}; @%p bra fill;
fence.proxy.async; bar.sync 0;
mad.wide.u32 %x, %t, 128, %in; mad.wide.u32 %y, %t, 512, %out; mad.wide.u32 %z, %t, 512, %sums;
{body}
}}"""
    arguments = [
        values.matrix(factors, SHARED, "factors", spread),
        f"u32[{128 * threads}]=0",
        values.matrix(sums, 512 * threads, "sums"),
    ]
    return Launch(text, [f"--block={threads}"], arguments, [Row(name)])


def count_in(rows, columns, kind):
    return rows * columns * bits_in(kind) // (2048 if kind == "f64" else 1024)


def mma_forms():
    for shape, total in itertools.product(["m16n8k8", "m16n8k16"], ["f16", "f32"]):
        yield shape, total, "f16", "f16", ""
    for kind, shapes in (
        ("bf16", "m16n8k8 m16n8k16"),
        ("tf32", "m16n8k4 m16n8k8"),
        ("f64", "m8n8k4 m16n8k4 m16n8k8 m16n8k16"),
    ):
        yield from (
            (shape, "f64" if kind == "f64" else "f32", kind, kind, "") for shape in shapes.split()
        )
    for kind in "e4m3", "e5m2":
        yield from (("m16n8k32", total, kind, kind, "") for total in ["f32", "f16"])
    for bits, shapes in (8, "m8n8k16 m16n8k16 m16n8k32"), (4, "m8n8k32 m16n8k32 m16n8k64"):
        for shape, (a, b) in itertools.product(shapes.split(), ["ss", "us", "uu"]):
            yield shape, "s32", f"{a}{bits}", f"{b}{bits}", ".satfinite" * (a != b)
    for shape, operation in itertools.product(
        ["m8n8k128", "m16n8k128", "m16n8k256"], ["and", "xor"]
    ):
        yield shape, "s32", "b1", "b1", f".{operation}.popc"


def sizes_in(shape):
    return map(int, re.findall(r"\d+", shape))


def mma():
    for shape, total, a, b, extra in mma_forms():
        m, n, k = sizes_in(shape)
        counts = {
            "d": count_in(m, n, total),
            "a": count_in(m, k, a),
            "b": count_in(k, n, b),
            "c": count_in(m, n, total),
        }
        opcode = f"mma.sync.aligned.{shape}.row.col.{total}.{a}.{b}.{total}{extra}"
        lines = [
            move("ld", "a", counts["a"], a, "%x"),
            move("ld", "b", counts["b"], a, "%x+64"),
            move("ld", "c", counts["c"], a, "%z"),
        ]
        lines += [
            f"{opcode} {', '.join(registers(letter, count, a) for letter, count in counts.items())};",
            move("st", "d", counts["d"], a, "%y"),
        ]
        for spread in [3, 14, 200] if a in values.FLOATS or a == "tf32" else [3]:
            if spread < 200 or a != "f64":
                yield launch(f"{opcode}:{spread}", "\n".join(lines), a, total, spread=spread)


def wmma():
    """Also stores each fragment's registers, whose layout PTX leaves open."""
    kinds = [("f16", "f16"), ("f16", "f32"), ("bf16", "f32"), ("s8", "s32"), ("u8", "s32")]
    forms = [(shape, *pair) for shape in ["m16n16k16", "m8n32k16", "m32n8k16"] for pair in kinds]
    forms += [
        ("m16n16k8", "tf32", "f32"),
        ("m8n8k4", "f64", "f64"),
        ("m8n8k32", "s4", "s32"),
        ("m8n8k128", "b1", "s32"),
    ]
    for (shape, kind, total), (first, second) in itertools.product(
        forms, [("row", "col"), ("col", "row")]
    ):
        if bits_in(kind) < 8 and first == "col":
            continue
        m, n, k = sizes_in(shape)
        a, b = (
            registers(letter, 8 if kind == "f16" else count_in(side, k, kind), kind)
            for letter, side in [("a", m), ("b", n)]
        )
        c, d = (registers(letter, count_in(m, n, total), kind) for letter in "cd")
        types = f"{total}.{total}" if kind == "f16" else f"{total}.{kind}.{kind}.{total}"
        stride = 256 if kind == "b1" else 64
        body = f"""wmma.load.a.sync.aligned.{first}.{shape}.global.{kind} {a}, [%in], {stride};
wmma.load.b.sync.aligned.{second}.{shape}.shared.{kind} {b}, [%s+8192], {stride};
wmma.load.c.sync.aligned.{first}.{shape}.{total} {c}, [%sums];
wmma.mma{".and.popc" * (kind == "b1")}.sync.aligned.{first}.{second}.{shape}.{types} {d}, {a}, {b}, {c};
"""
        name = f"wmma.{first}.{shape}.{total}.{kind}"
        yield launch(
            name,
            body + f"wmma.store.d.sync.aligned.{second}.{shape}.global.{total} [%out], {d}, 48;",
            kind,
            total,
        )
        if first == "row":
            parts = [
                move("st", letter, text.count("%"), kind, f"%y+{at}")
                for letter, text, at in [("a", a, 0), ("b", b, 64), ("c", c, 128)]
            ]
            yield launch(f"{name}:fragments", body + "\n".join(parts), kind, total)


def descriptor(name, start, swizzle, leading, stride):
    fields = (
        start >> 4
        | leading >> 4 << 16
        | stride >> 4 << 32
        | {0: 0, 128: 1, 64: 2, 32: 3}[swizzle] << 62
    )
    return f"bfe.u32 %w, %s, 4, 14; cvt.u64.u32 {name}, %w; add.u64 {name}, {name}, {fields:#x};"


def wgmma_case(
    kind, total, columns, swizzle=0, transposed=0, from_registers=False, adds=1, scale=1, spread=3
):
    count = count_in(16, columns, total)
    opcode = (
        f"wgmma.mma_async.sync.aligned.m64n{columns}k{256 // bits_in(kind)}.{total}.{kind}.{kind}"
    )
    options = [str(adds)] + [str(scale), "1"] * (total != "s32")
    options += [str(transposed)] * (2 - from_registers) * (bits_in(kind) == 16)
    start = 32 if swizzle > 32 and not transposed else 0
    leading, stride = (2048, 1024) if swizzle else (128, 256)
    body = f"""{descriptor("%first", start, swizzle, leading, stride)}
{descriptor("%second", 8192 + start, swizzle, leading, stride)}
{move("ld", "a", 4, kind, "%x")}
{move("ld", "c", count, kind, "%z")}
wgmma.fence.sync.aligned;
{opcode} {registers("c", count)}, {registers("a", 4) if from_registers else "%first"}, %second, {", ".join(options)};
wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
{move("st", "c", count, kind, "%y")}"""
    name = f"{opcode}:{swizzle}:{from_registers:d}:{spread}:{':'.join(options)}"
    return launch(name, body, kind, total, 128, spread)


def wgmma():
    for swizzle, transposed in itertools.product([0, 32, 64, 128], [0, 1]):
        yield wgmma_case("f16", "f32", 104, swizzle, transposed)
    kinds = [
        ("f16", "f16"),
        ("f16", "f32"),
        ("bf16", "f32"),
        ("tf32", "f32"),
        ("e4m3", "f32"),
        ("e5m2", "f32"),
        ("e4m3", "f16"),
        ("s8", "s32"),
        ("u8", "s32"),
    ]
    for kind, total in kinds:
        yield wgmma_case(kind, total, 48, 128, scale=-1)
        yield wgmma_case(kind, total, 8, 64, from_registers=True, adds=0, spread=14)
    yield wgmma_case("bf16", "f32", 256, spread=200)


def tile_moves():
    for count, ending in itertools.product([1, 2, 4], ["", ".trans"]):
        shape, names = f"sync.aligned.m8n8.x{count}{ending}.shared.b16", registers("a", count)
        place = "mad.lo.u32 %w, %t, 48, %s;"
        yield launch(
            f"ldmatrix.{shape}",
            f"{place} ldmatrix.{shape} {names}, [%w+16];\n" + move("st", "a", count, "b32", "%y"),
            "u8",
            "u8",
        )
        body = f"{place} {move('ld', 'a', count, 'b32', '%x')} stmatrix.{shape} [%w], {names}; bar.sync 0;"
        yield launch(
            f"stmatrix.{shape}",
            f"{body} ld.shared.v4.b32 {registers('d', 4)}, [%w];\n"
            + move("st", "d", 4, "b32", "%y"),
            "u8",
            "u8",
        )


def launches():
    return [*mma(), *wmma(), *wgmma(), *tile_moves()]
