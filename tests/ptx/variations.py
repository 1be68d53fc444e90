"""Compares what inflight and ptxas refuse, on variations of each form, operand and directive.

Usage: variations.py [--record] [--seed N]

--record writes ptxas's verdicts to h100/verdicts.txt, and --seed asks it about other variations.
"""

import argparse
import base64
import json
import random
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import directives
from assembler import NEWEST, module_for, ptxas, refusals
from instances import FORMS, modifiers_of, operands_for, statement_for

RECORD = Path(__file__).parent / "h100/verdicts.txt"
PLATFORMS = [
    ("2.3", "sm_13"),
    ("6.0", "sm_60"),
    ("7.0", "sm_75"),
    ("7.8", "sm_80"),
    ("8.0", "sm_90"),
]
OPERANDS = """%b8 %b16 %b32 %b64 %b128 %u16 %u32 %s32 %u64 %f16 %f32 %f64 %p !%p !%b32 -%b32 %b32+1
%b64+1 {%b32} {%b16,%b16} {%b32,%b32} %v2 %v2.x %v2.z %b32.b1 %b32.h1 %b32.x _ 1 33 1.0 0f3f800000
%tid.x %tid %laneid %laneid+1 %clock64 s s+4 g gs g[1] g[%b32] L p [%b64] [%b64+4] [%f32] [4] [s]
[g] %b32|%p %p|%q"""
CONTEXTS = """add.u32 %b32, @, 1|add.u32 @, 1, 1|add.f32 %b32, @, %b32|add.f16 %b16, @, %b16
and.b64 %b64, @, 1|and.pred %p, @, %p|mov.u32 %b32, @|mov.b64 %b64, @|mov.v4.u32 %v4, @
cvt.u32.u16 %b32, @|cvt.f32.f16 @, %b16|cvta.shared.u64 %b64, @|ld.global.u32 @, [%b64]
ld.global.u32 %b32, @|st.global.f32 [%b64], @|setp.eq.u32 @, 1, 1|atom.add.u32 @, [%b64], 1
vadd.u32.u32.u32 %b32, @, %b32|bra @"""
EXPRESSIONS = """%b32-2 %b32+-2 2+%b32 %b32+2*3 %b32+1<<3 %b32+1?2:3 (%b32) +%b32 ~%b32 --%b32
%b32*2
%b32+%b32 %b32+1.0 %tid.x+1 %v2.x+1 WARP_SZ+1 1+WARP_SZ 08 0x 1u 1U 1UL 0B11 0X1 0x1ffffffff 1/0 5%2
(.s32)5 (.u64)5 1.0<2.0 1.0+1 !1.0 1?2:3 0xFF(g) generic(g) g[1]+4 g-4 %envreg31 %envreg32"""
FLOATS = """1.0+2.0 -1.5 1e3 .5 1. 1.0f 1.0/0.0 2*1.0 -0f3f800000 (0f3f800000) 0f3f800000+1.0
0f3f80000 0d3ff0000000000000 -0d3ff0000000000000 1?1.0:2.0 1e400 ~1.0"""
OTHERS = """ld.global.u32 %b32, [%b64-4]|ld.global.u32 %b32, [%b64+-4]|ld.global.u32 %b32, [4+%b64]
ld.global.u32 %b32, [%b64+%b64]|ld.global.u32 %b32, [g+%b64]|ld.global.u32 %b32, [%b64, 4]
ld.global.u32 %b32, [g[1]]|ld.global.u32 %b32, g[%b32+1]|ld.global.u32 %b32, gs[1]
ld.global.u32 %b32, [%b64].unified|ld.shared.u32 %b32, [%b64].unified|ld.local.u32 %b32, [4]
ld.u32 %b32, [p]|st.param.u32 [p], 1|ld.param.u32 %b32, [l]|ld.global.u32 %b32, [f]
ld.global.v2.u32 {%b32, _}, [%b64]|ld.global.v2.u32 {_, _}, [%b64]
ld.global.v2.u32 {%b32, %b64}, [%b64]|st.global.v2.u32 [%b64], {%b32, _}
st.global.v2.u32 [%b64], {%b32, 1}|st.global.v2.f32 [%b64], {1, 1}
st.global.v2.u32 [%b64], {%b32+1, 1}|mov.b64 %b64, {%tid.x, 1}|mov.b64 {_, _}, %b64
mov.b64 {%b32, %b32}, {%b32, %b32}|mov.u64 %b64, {%b32, %b32}
mov.v4.u16 {%b16, %b16, %b16, %b16}, %tid
@%p+1 bra L|@%b32 bra L|@!%p bra L|ret 1|call f, ()|call (), f, ()|call (%b32), f1, (1)
call (%b32), f1, (%b32+1)|call (%b32), f1, (1.0)|call (%b32), f1, (%b64)|call (_), f1, (1)
call (%b32), f1, (-%b32)|call %b32, f1, (1)|call (%b32), f1, %b32|call f1, (1)|call fv, (%v2)
call fv, (%v4)|call ff, (1.0)|call ff, (1)|call %b64, (1)|call k, (%b64)|call f, (), f
T: .callprototype _ (.reg .u32 _); call %b64, (1), T|T: .callprototype _; call %b64, (1), T
T: .calltargets f; call %b64, T|add .u32 %b32, 1, 1|add.u32 %b32, %v2 .x, 1|add.u32 %b32, 1, 1,
vadd.u32.u32.u32 %b32, %b32.b4, %b32|vadd.u32.u32.u32 %b32.h0, %b32, %b32
vadd2.u32.u32.u32 %b32.h01, %b32, %b32, %b32|vadd2.u32.u32.u32 %b32, %b32.b10, %b32, %b32
ld.u32 %b32, [c]|st.u32 [c], 1|prefetch.global.L2 [s]|ld.global.u32 %b32, [%b32]|mov.u32 %b32, c
ld.global.v2.b32 {%f32, %u32}, [g]|st.global.v4.b32 [g], {%f32, %b32, %u32, %b32}
cvt.f32.bf16 %b64, %b16|cvt.rna.tf32.f32 %b32, %b64|ld.volatile.local.u32 %b32, [l]|ret.uni%1
cp.async.bulk.prefetch.L2.global [%b64], 24|vadd2.u32.u32.u32 %b32, %b32, 1, %b32
barrier.cluster.aligned.arrive|mbarrier.arrive.noComplete.relaxed.cta.b64 %b64, [%b64], 1
vmad.s32.s32.s32 %b32, -%b32, %b32, -%b32|vmad.s32.s32.s32 %b32, -%b32, -%b32, -%b32"""


def split(text):
    return text.replace("\n", "|").split("|")


def variations_of(form, generator, vocabulary):
    words = generator.choice(modifiers_of(form, 8, generator))
    operands, base = operands_for(form, words), form.base
    yield "valid", words, operands
    for at in generator.sample(range(len(words)), min(len(words), 2)):
        yield "dropped", words[:at] + words[at + 1 :], operands
        yield "replaced", [*words[:at], generator.choice(vocabulary), *words[at + 1 :]], operands
    for word in generator.sample(vocabulary, min(len(vocabulary), 2)):
        yield "added", [*words[:-1], word, *words[-1:]], operands
    if words:
        yield "doubled", [*words, generator.choice(words)], operands
    if base not in ("call", "brx"):
        yield "count", words, [*operands, "%b32"]
    for at in generator.sample(range(len(operands)), min(len(operands), 2)):
        yield (
            "operand",
            words,
            [*operands[:at], generator.choice(OPERANDS.split()), *operands[at + 1 :]],
        )
    if operands:
        yield "count", words, operands[:-1]


def statements(seed):
    """Gives the kind of variation for each platform and statement."""
    generator, made = random.Random(seed), {}
    for form in (form for form in FORMS if form.operands is not None):
        kin = (slot for other in FORMS if other.base == form.base for slot in other.slots)
        vocabulary = sorted({word for slot in kin for word in slot.words[:16]} | {"u32", "sat"})
        for kind, words, operands in variations_of(form, generator, vocabulary):
            text = statement_for(form.base, words, operands)
            made.setdefault((NEWEST, text), kind)
            if kind == "valid" and "%b128" not in text:
                made[generator.choice(PLATFORMS), text] = "platform"
        if any(form.before):
            words = modifiers_of(form, 1, generator)[0]
            text = statement_for(form.base, words, operands_for(form, words))
            made |= {(platform, text): "platform" for platform in PLATFORMS[:2]}
    texts = [context.replace("@", form) for context in split(CONTEXTS) for form in OPERANDS.split()]
    texts += [f"add.u32 %b32, {form}, 1" for form in EXPRESSIONS.split()]
    texts += [f"add.f32 %b32, {form}, %b32" for form in FLOATS.split()]
    elements = ["%b32", "%u32", "%f32", "%h2", "7", "0", "0f3f800000"]
    pairs = [f"{{{a}, {b}}}" for a in elements for b in elements]
    texts += [
        f"st.global.v2.{kind} [g], {pair}" for kind in ("b32", "u32", "f32") for pair in pairs
    ]
    texts += [f"st.global.v4.b32 [g], {{%f32, {a}, 7, %b32}}" for a in elements]
    return made | {(NEWEST, text): "operand" for text in texts + split(OTHERS)}


def ask_ptxas(made, modules):
    found = {
        platform: refusals([text for own, text in made if own == platform], platform)
        for platform in [NEWEST, *PLATFORMS]
    }
    reasons = [" / ".join(found[platform].get(text, [])) for platform, text in made]
    return reasons + [ptxas(text) or "" for text in modules]


def ask_inflight(texts):
    """Gives the reason for each refusal, and for each stop at what the emulator lacks."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.ptx").write_text(text)
        command = ["inflight", "check", "--no-dry-run", "--format=json", "."]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr[-2000:]
    report = json.loads(done.stdout)
    return [
        {int(Path(f["file"]).stem): f["message"] for f in report[key] if f["rule"] == rule}
        for key, rule in (("findings", "assembler/error"), ("unchecked", "unchecked/unmodelled"))
    ]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    made, modules = statements(options.seed), list(directives.modules())
    texts = [module_for([text], platform) for platform, text in made] + modules
    kinds = [*made.values(), *["directive"] * len(modules)]
    names = [f"{text} {platform if platform != NEWEST else ''}" for platform, text in made]
    names += [repr(text.removeprefix(directives.HEAD)) for text in modules]
    digest = f"{zlib.crc32(''.join(texts).encode()):08x}"
    refused, lacking = ask_inflight(texts)
    if options.record or options.seed:
        reasons = ask_ptxas(made, modules)
        # Some faults show only when ptxas generates code, and some spill over to the next line.
        for i, reason in enumerate(reasons):
            if bool(reason) != (i in refused):
                reasons[i] = ptxas(texts[i], 5) or ""
    else:
        _, recorded, packed, *allowed = RECORD.read_text().splitlines()
        assert recorded == digest, "the variations have changed; record them again"
        reasons = ["refused" * flag for flag in zlib.decompress(base64.b64decode(packed))]
    wrong = [i for i, reason in enumerate(reasons) if bool(reason) != (i in refused)]
    # A stop by name is no silent pass, whatever ptxas says.
    stopped = [i for i in wrong if i in lacking]
    wrong = {names[i].strip(): i for i in wrong if i not in lacking}
    lacked = [
        names[i].split()[0] for i, kind in enumerate(kinds) if kind == "valid" and i in lacking
    ]
    exceptions = [*(f"differs: {name}" for name in wrong), *(f"lacking: {name}" for name in lacked)]
    if options.record:
        packed = base64.b64encode(zlib.compress(bytes(map(bool, reasons)), 9)).decode()
        head = "# tests/ptx/variations.py --record: ptxas 13.0's verdicts, and where ours differ."
        RECORD.write_text("".join(f"{line}\n" for line in [head, digest, packed, *exceptions]))
    for name, i in wrong.items():
        side = f"only we refuse: {refused[i]}" if i in refused else f"only ptxas: {reasons[i]}"
        print(kinds[i], name, "--", side.strip()[:130])
    print("valid, and stopped by name:", *lacked)
    print(
        f"{len(texts)} variations {dict(Counter(kinds))}; ptxas refuses {sum(map(bool, reasons))}"
    )
    print(f"{len(stopped)} of those stop by name instead; {len(wrong)} other verdicts differ")
    return not (options.record or options.seed) and exceptions != allowed


if __name__ == "__main__":
    sys.exit(main())
