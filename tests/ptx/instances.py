"""Makes instructions from the rows of tables/ptx/forms.txt."""

import itertools
import math
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
from ptx_forms import TYPE, read_forms  # noqa: E402

FORMS = list(read_forms())


def bits_of(kind):
    if kind[0] == "e":
        return 16 if kind.endswith("x2") else 8
    return int(re.search(r"\d+", kind)[0]) << kind.endswith("x2")


def register_for(kind):
    return "%p" if kind == "pred" else f"%b{max(bits_of(kind), 8)}"


def braces(register, count):
    return "{" + ", ".join([register] * count) + "}"


def fragment(base, words, index):
    """The registers of operand number index of a matrix instruction."""
    shape = next((m for word in words if (m := re.fullmatch(r"m(\d+)n(\d+)k(\d+)", word))), None)
    types = [word for word in words if TYPE.fullmatch(word)]
    if not shape or not types:
        return braces("%b32", next((int(w[1]) for w in words if re.fullmatch(r"x\d", w)), 1))
    m, n, k = map(int, shape.groups())
    if "load" in words or "store" in words:
        index, types = 1 if "a" in words else 2 * ("b" in words), types * 4
    elif len(types) == 2:
        types = [types[0], "f16", "f16", types[1]]
    kind = types[min(index, len(types) - 1)]
    bits = bits_of(kind) * [m * n, m * k, k * n, m * n][index] // (128 if base == "wgmma" else 32)
    if base == "wmma" and kind == "f16" and index in (1, 2):
        bits = 256
    return braces("%b64", bits // 64) if kind == "f64" else braces("%b32", max(bits // 32, 1))


def operand_for(base, words, traits, index):
    types = [word for word in words if TYPE.fullmatch(word)] + ["b32"] * 2
    first = traits[0].lstrip(">")
    kind = {"T": types[0], "U": types[1]}.get(first, first)
    values = dict(trait.split("=") for trait in traits if "=" in trait)
    axes = next((int(word[0]) for word in words if re.fullmatch(r"\dd", word)), 1)
    if "sink!" in traits:
        return "_"
    if kind == "const":
        return "64" if "registers" in traits else values.get("in", "1").split("|")[0]
    if kind in ("address", "tensor", "label"):
        tensor = f"[%b64, {braces('%b32', axes)}]"
        return {"address": "[%b64]", "tensor": tensor, "label": "L"}[kind]
    if "many" in traits or kind == "many":
        return braces("%b16", max(axes - 2, 1)) if kind == "b16" else fragment(base, words, index)
    if kind == "W":
        return "%b32" if "16" in types[0] else "%b64"
    count = next((int(word[1]) for word in words if re.fullmatch(r"v\d", word)), 1)
    if "vector" in traits and count > 1:
        return braces(register_for(kind), count)
    return register_for(kind) + ("|%q" if "pair!" in traits else "")


def operands_for(form, words):
    operands = []
    for traits in form.operands or []:
        condition = next((t[3:].split("|") for t in traits if t.startswith("if=")), None)
        is_left_out = "optional" in traits and form.base[0] == "v" and len(words) < 9
        if is_left_out and {"add", "min", "max"} & set(words):
            is_left_out = False
        if not is_left_out and (not condition or set(condition) & set(words)):
            operands.append(operand_for(form.base, words, traits, len(operands)))
    return operands


def statement_for(base, words, operands):
    text = " ".join([".".join([base, *words]), ", ".join(operands)]).strip()
    if base == "brx":
        return "T: .branchtargets L; " + re.sub(r"\bL$", "T", text)
    return f"{text} f" if base == "call" else text


def modifiers_of(form, count, random):
    """Every choice of modifiers, or count of them at random."""
    choices = [slot.words + [None] * slot.is_optional for slot in form.slots]
    if math.prod(map(len, choices)) <= count:
        picks = list(itertools.product(*choices))
    else:
        picks = [
            [
                None if slot.is_optional and random.random() < 0.5 else random.choice(slot.words)
                for slot in form.slots
            ]
            for _ in range(count)
        ]
    return [[word for word in pick if word] for pick in picks]
