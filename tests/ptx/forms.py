"""Each form of tables/ptx/meanings.txt and its kin, on every pair of edge values and random ones."""

import itertools
import re
import struct
import sys
from pathlib import Path

import values
from harness import HEAD, Launch, Row

sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
from formulas import Table  # noqa: E402
from ptx_meanings import read_forms  # noqa: E402

THREADS, TOGETHER = 1024, 100
KINDS = ["b8", "b16", "b32", "b64", "f16", "bf16", "f32", "f64", "f16x2", "bf16x2", "b16x2"]
LAST_PLACE = {"f16": 2**-10, "bf16": 2**-7, "f32": 2**-23, "f64": 2**-20}


def kind_of(name):
    if name == "pred" or name[0] == "e":
        return "b16"
    return "f32" if name == "tf32" else re.sub("^[us]", "b", name)


def bits_in(name):
    return max(
        values.width_of(kind_of(name).removesuffix("x2")) << kind_of(name).endswith("x2"), 16
    )


def column(kind, operand):
    if not kind.endswith("x2"):
        return values.column(kind, operand, THREADS)
    low = values.column(kind[:-2], operand, THREADS)
    return [a | b << 16 for a, b in zip(low, reversed(low), strict=True)]


def register(letter, name):
    return f"%p{letter}" if name == "pred" else f"%{letter}{bits_in(name)}"


def load(letter, name):
    offset = (KINDS.index(kind_of(name)) * 4 + "abcd".index(letter)) * THREADS * 8
    code = f"ld.global.b{bits_in(name)} %{letter}{bits_in(name)}, [%in+{offset}];"
    return code + (f" setp.gt.u16 %p{letter}, %{letter}16, 40;" if name == "pred" else "")


def case(opcode, result, sources, text=None, before="", after=""):
    """text is the instruction, with {r} and {a} to {d} for its registers."""
    names = {letter: register(letter, name) for letter, name in zip("abcd", sources, strict=False)}
    text = text or f"{opcode} {{r}}, {', '.join(names.values())};"
    code = [load(letter, name) for letter, name in zip("abcd", sources, strict=False)]
    code += [before, text.format(r=register("r", result), **names)]
    if result == "pred":
        code.append("selp.b64 %r64, 1, 0, %pr;")
    elif bits_in(result) < 64:
        code.append(f"cvt.u64.u{bits_in(result)} %r64, %r{bits_in(result)};")
    return row_for(opcode, result), " ".join([*code, after])


def without_payloads(data):
    words = struct.unpack(f"<{len(data) // 8}Q", data)
    return struct.pack(f"<{len(words)}Q", *(1 if w % 2**63 > 0x7FF << 52 else w for w in words))


def row_for(name, result):
    element = result.removesuffix("x2")
    if "approx" not in name and "full" not in name:
        return Row(name, tidy=without_payloads if result == "f64" else None)
    size, least = (
        bits_in(result) // 8,
        {"f16": 2**-24, "f64": 0}.get(element, 2**-149 / LAST_PLACE["f32"] * LAST_PLACE[element]),
    )
    absolute = 2**-20 if re.match("sin|cos|lg2", name) else 2 * least
    units = 128 if name == "tanh.approx.f32" else 2
    return Row(
        name,
        element,
        units * LAST_PLACE[element],
        absolute,
        lambda data: b"".join(data[i : i + size] for i in range(0, len(data), 8)),
    )


def atomic(form):
    kind, bits = form.types[0], bits_in(form.types[0])
    words = form.opcode.replace(".shared", "") + (".noftz" if "f16" in kind else "")
    if re.search("(min|max).b?f16", form.opcode):
        yield case(
            form.opcode,
            kind,
            [kind] * 2,
            f"st.global.b64 [%out], 0; st.global.b{bits} [%out], {{a}}; red.global.v2.{words[5:]} [%out], {{{{{{b}}, {{b}}}}}}; ld.global.b{bits} {{r}}, [%out];",
        )
        return
    spaces = ["shared"] if "shared" in form.opcode else ["global", "shared"][: 1 + (kind != "f32")]
    for space in spaces:
        place, data = (
            "[%own]" if space == "shared" else "[%out]",
            ", ".join(["{b}", "{c}"][: len(form.letters) - 2]),
        )
        text = f"st.{space}.b{bits} {place}, {{a}}; {words}.{space} {{r}}, {place}, {data}; ld.{space}.b{bits} {{r}}, {place};"
        yield case(f"{words}.{space}", kind, form.operand_types[1:], text)


def byte_conversion(form):
    """Beside bf16, ptxas takes an 8-bit integer only in a register of that size."""
    result, source = form.types
    if source == "bf16":
        text = f"{form.opcode} %byte, {{a}}; cvt.u16.u8 {{r}}, %byte;"
    else:
        text = f"cvt.u8.u16 %byte, {{a}}; {form.opcode} {{r}}, %byte;"
    return case(form.opcode, result, [source], text, before="{ .reg .b8 %byte;", after="}")


def table_forms():
    for form in read_forms(Table()):
        result, *sources = form.operand_types
        base = form.opcode.split(".")[0]
        if re.fullmatch(r"cvt\.\w+\.(bf16\.[us]8|[us]8\.bf16)", form.opcode):
            yield byte_conversion(form)
        elif base == "atom":
            yield from atomic(form)
        elif base == "lop3":
            for table in 0x1E, 0xCA, 0x96, 0x80:
                yield case(
                    f"lop3.{table}",
                    result,
                    sources[:3],
                    f"lop3.b32 {{r}}, {{a}}, {{b}}, {{c}}, {table};",
                )
        elif base == "setp" and form.is_packed:
            yield case(
                form.opcode,
                result,
                sources,
                f"{form.opcode} %pr|%pd, {{a}}, {{b}};",
                after="@%pd add.u64 %r64, %r64, 2;",
            )
        elif "cc" in form.modifiers or base in ("addc", "subc", "madc"):
            before = load("d", "b32") + " add.cc.u32 %d32, %d32, 0xffffffe0;"
            after = "addc.u32 %d32, 0, 0; mad.wide.u32 %r64, %d32, 0x9e3779b9, %r64;"
            yield case(form.opcode, result, sources, before=before, after=after)
        else:
            sources = [form.types[-1]] if base == "cvt" and form.letters[1:] == "u" else sources
            before = "and.b32 %b32, %b32, 31; shr.s32 %c32, %c32, 1;" if base == "fns" else ""
            if base in ("sin", "cos"):
                before = "min.f32 %a32, %a32, 3.14; max.f32 %a32, %a32, -3.14;"
            yield case(form.opcode, result, sources, before=before)


def comparisons():
    for join, kind in itertools.product(["and", "or", "xor"], ["s32", "f32", "f64", "u16"]):
        opcode = f"setp.lt.{join}.{kind}"
        yield case(
            opcode,
            "pred",
            [kind, kind, "pred"],
            f"{opcode} %pr|%pd, {{a}}, {{b}}, !{{c}};",
            after="@%pd add.u64 %r64, %r64, 2;",
        )
    pairs = [*itertools.product(["u32", "s32", "f32"], ["s16", "u32", "s64", "f32", "f64"])]
    pairs += [*itertools.product(["f16", "bf16"], ["s32", "f16", "f32", "f64"])]
    pairs += [*itertools.product(["u16", "s32"], ["f16", "bf16"])]
    pairs += [(result, kind) for kind in ("f16x2", "bf16x2") for result in (kind, "u32")]
    for result, kind in pairs:
        yield case(f"set.le.{result}.{kind}", result, [kind, kind])
        yield case(f"set.ne.xor.{result}.{kind}", result, [kind, kind, "pred"])


def videos():
    signs = [".".join(three) for three in itertools.product(["u32", "s32"], repeat=3)]
    words = ["b32"] * 3
    for name, types in itertools.product(
        ["vadd", "vsub", "vabsdiff", "vmin", "vmax", "vavrg"], signs
    ):
        for count, ending in itertools.product("24", ["", ".sat", ".add"]):
            yield case(f"{name}{count}.{types}{ending}", "b32", words)
        for ending in [] if name == "vavrg" else ["", ".sat"]:
            yield case(f"{name}.{types}{ending}", "b32", words[:2])
            yield case(f"{name}.{types}{ending}.add", "b32", words)
    for types in signs:
        for opcode in (
            f"vadd.{types}.min",
            f"vsub.{types}.max",
            f"vmad.{types}",
            f"vmad.{types}.sat.shr7",
            f"vmad.{types}.po",
        ):
            yield case(opcode, "b32", words, f"{opcode} {{r}}, {{a}}.h1, {{b}}.b2, {{c}};")
        for part, ending in itertools.product(["h0", "h1", "b0", "b1", "b2", "b3"], ["", ".sat"]):
            text = f"vsub.{types}{ending} {{r}}.{part}, {{a}}.b1, {{b}}, {{c}};"
            yield case(f"vsub.{types}{ending}.{part}", "b32", words, text)
        yield case(
            f"vadd4.{types}.picked",
            "b32",
            words,
            f"vadd4.{types}.sat {{r}}.b20, {{a}}.b7150, {{b}}.b2244, {{c}};",
        )
        yield case(
            f"vmin2.{types}.picked",
            "b32",
            words,
            f"vmin2.{types} {{r}}.h1, {{a}}.h03, {{b}}.h21, {{c}};",
        )
        for name, mode in itertools.product(["vshl", "vshr"], ["clamp", "wrap"]):
            if types.endswith("u32"):
                yield case(f"{name}.{types}.{mode}.add", "b32", words)
                yield case(f"{name}.{types}.sat.{mode}", "b32", words[:2])
    for types, relation in itertools.product(signs[:4], ["eq", "ne", "lt", "le", "gt", "ge"]):
        for name in "vset2", "vset4":
            yield case(f"{name}.{types[4:]}.{relation}", "b32", words)
        yield case(f"vset.{types[4:]}.{relation}.add", "b32", words)


def exchanges():
    """Each half of a warp is a group of its own."""
    half = "mov.u32 %d32, %laneid; and.b32 %d32, %d32, 16; shl.b32 %d32, 0xffff, %d32;"
    second = "@%pd add.u64 %r64, %r64, 0x100000000;"
    for mode in "up", "down", "bfly", "idx":
        text = f"shfl.sync.{mode}.b32 {{r}}|%pd, {{a}}, {{b}}, {{c}}, -1;"
        yield case(f"shfl.{mode}", "b32", ["f32", "b32", "b32"], text, after=second)
    for mode in "all", "any", "uni":
        yield case(
            f"vote.{mode}",
            "pred",
            ["b16", "pred"],
            f"vote.sync.{mode}.pred {{r}}, !{{b}}, %d32;",
            half,
        )
    yield case("vote.ballot", "b32", ["pred"], "vote.sync.ballot.b32 {r}, {a}, -1;")
    for kind in "b32", "b64":
        yield case(
            f"match.any.{kind}", "b32", [kind] * 2, f"match.any.sync.{kind} {{r}}, {{b}}, -1;"
        )
        yield case(
            f"match.all.{kind}",
            "b32",
            [kind] * 2,
            f"match.all.sync.{kind} {{r}}|%pd, {{b}}, %d32;",
            half,
            second,
        )
    for name in [
        "add.s32",
        "min.u32",
        "min.s32",
        "max.u32",
        "max.s32",
        "and.b32",
        "or.b32",
        "xor.b32",
    ]:
        yield case(f"redux.{name}", "b32", ["b32"], f"redux.sync.{name} {{r}}, {{a}}, %d32;", half)
    yield case("elect", "b32", [], "elect.sync {r}|%pd, -1;", after=second)
    yield case("movmatrix", "b32", ["f32"], "movmatrix.sync.aligned.m8n8.trans.b16 {r}, {a};")
    for name in [
        "laneid",
        "tid.x",
        "ctaid.x",
        "nctaid.x",
        "ntid.x",
        *(f"lanemask_{r}" for r in ["eq", "lt", "le", "gt", "ge"]),
    ]:
        yield case(f"%{name}", "b32", [], f"mov.u32 {{r}}, %{name};")
    for name, kind in ("popc.u32", "b32"), ("and.pred", "pred"), ("or.pred", "pred"):
        yield case(f"bar.red.{name}", kind, ["pred"], f"bar.red.{name} {{r}}, 1, {{a}};")


def contractions():
    """Registers of their own, since a product is fused only if sums are all that read it."""
    for kind in "f32", "f64", "f16", "f16x2", "bf16x2":
        for name, total in {
            "add": "add.T {r}, %m, {c};",
            "sub": "sub.T {r}, {c}, %m;",
            "two": "mul.T %n, {c}, {d}; add.T {r}, %m, %n;",
            "twice": "add.T %n, %m, {c}; sub.T {r}, %m, %n;",
            "rounded": "add.rn.T {r}, %m, {c};",
        }.items():
            text = f"{{{{ .reg .b{bits_in(kind)} %m, %n; mul.T %m, {{a}}, {{b}}; {total} }}}}"
            yield case(f"mul+{name}.{kind}", kind, [kind] * 4, text.replace(".T", f".{kind}"))


def kernel(cases):
    registers = " ".join(f".reg .b{n} %r{n}, %a{n}, %b{n}, %c{n}, %d{n};" for n in (16, 32, 64))
    store = f"st.global.b64 [%out], %r64; add.u64 %out, %out, {8 * THREADS};"
    body = "\n".join(f"{code} {store}" for _, code in cases)
    return f"""{HEAD}.entry forms(.param .u64 in, .param .u64 out) {{
{registers} .reg .pred %pr, %pa, %pb, %pc, %pd; .reg .b64 %in, %out; .reg .b32 %t, %own;
.shared .align 8 .b8 words[1024];
mov.u32 %t, %tid.x; mov.u32 %own, words; mad.lo.u32 %own, %t, 8, %own;
mov.u32 %a32, %ctaid.x; mad.lo.u32 %t, %a32, 128, %t;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
mad.wide.u32 %in, %t, 8, %in; mad.wide.u32 %out, %t, 8, %out;
{body}
}}"""


def launches():
    cases = [*table_forms(), *comparisons(), *videos(), *exchanges(), *contractions()]
    inputs = b"".join(
        struct.pack(f"<{THREADS}Q", *column(kind, i)) for kind in KINDS for i in range(4)
    )
    for first in range(0, len(cases), TOGETHER):
        some = cases[first : first + TOGETHER]
        arguments = [inputs, f"u64[{THREADS * len(some)}]=0"]
        yield Launch(kernel(some), ["--grid=8", "--block=128"], arguments, [row for row, _ in some])
