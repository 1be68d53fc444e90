"""Compiles tables/ptx/meanings.txt to C. Usage: ptx_meanings.py FOLDER"""

import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from formulas import Compiler, Table

TABLE = Path(__file__).parent.parent / "tables/ptx/meanings.txt"
TYPE = re.compile(r"pred|(b|u|s|f|bf|tf)\d+(x2)?|e\dm\dx2")
FORMATS = {"e4m3": "0", "e5m2": "1"}  # as in small_format
SOURCES = ["a", "b", "c", "d", "carry"]


@dataclass
class Form:
    opcode: str
    letters: str  # the result's, then those of the sources
    settings: dict[str, str]

    @property
    def types(self) -> list[str]:
        return [word for word in self.opcode.split(".")[1:] if TYPE.fullmatch(word)]

    @property
    def modifiers(self) -> list[str]:
        return [word for word in self.opcode.split(".")[1:] if not TYPE.fullmatch(word)]

    @property
    def key(self) -> str:
        """Modifiers may come in any order, and types may not."""
        return ".".join([self.opcode.split(".")[0], *sorted(self.modifiers), *self.types])

    @property
    def operand_types(self) -> list[str]:
        first, second = self.types[0], self.types[min(len(self.types), 2) - 1]
        wide = f"{first[0]}{2 * bits_of(first)}"
        named = {"T": first, "r": first, "U": second, "q": second, "W": wide}
        return [(named | {"p": "pred", "u": "b32"})[letter] for letter in self.letters]

    @property
    def is_packed(self) -> bool:
        return self.types[0].endswith("x2") and not self.opcode.startswith("cvt")


def element_of(kind: str) -> str:
    return kind.removesuffix("x2")


def bits_of(kind: str) -> int:
    return 8 if kind[0] == "e" else int(re.sub(r"\D", "", element_of(kind)) or 1)


def lane_type_of(kind: str) -> str:
    letter = "i" if kind[0] == "s" else "f" if "f" in kind else "u"
    return f"{letter}{max(bits_of(kind), 32)}"


def read_forms(table: Table) -> Iterator[Form]:
    sets: dict[str, list[str]] = {}
    for entry in re.split(r"\n(?=\S)", re.sub(r"#.*", "", TABLE.read_text())):
        first, _, rest = " ".join(entry.split()).partition(" ")
        if first == "set":
            name, members = rest.split()
            sets[name] = members.split(",")
        elif first == "define":
            table.define(rest)
        elif first:
            letters, _, text = rest.partition(" ")
            choices = [
                [member for word in piece.split(",") for member in sets.get(word, [word])]
                for piece in re.split("[{}]", first)
            ]
            for pieces in itertools.product(*choices):
                parts = text.replace("$1", pieces[min(len(pieces), 2) - 1]).split(";")
                pairs = (part.rpartition("=")[::2] for part in parts)
                settings = {key.strip() or "value": value.strip() for key, value in pairs}
                yield Form("".join(pieces), letters.replace(":", ""), settings)


def words_for(form: Form) -> dict[str, str]:
    first, second = element_of(form.types[0]), element_of(form.types[-1])
    bits, is_signed = bits_of(first), first[0] == "s"
    return {
        "$SOURCE": FORMATS.get(second, second),
        "$FORMAT": FORMATS.get(first, first),
        "$INFINITY": "0x7f80" if first == "bf16" else "0x7c00",
        "$CARRY": "join(carry, 0)" if bits == 64 else "carry",
        "$LEAST": str(-(2 ** (bits - 1)) * is_signed),
        "$MOST": str(2 ** (bits - is_signed) - 1),
        "$BITS": str(bits),
        "$N": str(max(bits, 32)),
        "$T": lane_type_of(first),
        "$U": lane_type_of(second),
        "$S": str(int(is_signed)),
        "$Z": str(int(second[0] == "s")),
    }


def widened(name: str, kind: str) -> str:
    return {
        "u8": f"{name} & 255",
        "s8": f"signed_bits({name}, 8)",
        "u16": f"low_u16({name})",
        "b16": f"low_u16({name})",
        "s16": f"low_i16({name})",
        "f16": f"f32_of_f16({name})",
        "bf16": f"{name} << 16",
    }.get(kind, name)


def finished(value: str, form: Form) -> str:
    kind, is_raw = element_of(form.types[0]), form.letters[0] != "T"
    if "sat" in form.modifiers and kind in ("f32", "f64"):
        return f"saturate_{kind}({value})"
    if not is_raw and kind in ("f32", "f16", "bf16"):
        value = f"one_nan({value})"
        value = value if kind == "f32" else f"{kind}_of_f32({value})"
    if "sat" in form.modifiers and kind == "f16":
        return f"f16_of_f32(saturate_f32(f32_of_f16({value})))"
    return value


def compile_formula(compiler: Compiler, form: Form, text: str) -> str:
    """An atomic is worked out in one piece, so its formula covers both halves of a pair."""
    words = words_for(form)

    def terms(suffix: str) -> list[str]:
        bound = {
            name: compiler.terms(
                widened(f"({name}{suffix})", element_of(kind) if letter in "TU" else ""),
                {},
                {},
            )
            for name, letter, kind in zip(
                SOURCES, form.letters[1:], form.operand_types[1:], strict=False
            )
        }
        return compiler.terms(text, words, bound)

    if form.is_packed and form.opcode.startswith("atom"):
        return compiler.keep([*terms(""), *terms(" >> 16"), "CALL(pack, 2)"])
    return compiler.keep(terms(""))


def main() -> None:
    table = Table()
    forms = sorted(read_forms(table), key=lambda form: form.key)
    compiler = Compiler(table, SOURCES)
    rows = []
    for form, following in zip(forms, [*forms[1:], None], strict=True):
        if following and following.key == form.key:
            raise ValueError(f"{form.opcode} has two meanings")
        value = compile_formula(compiler, form, finished(form.settings["value"], form))
        carry = "NULL"
        if "cc" in form.modifiers:
            carry = compile_formula(compiler, form, form.settings["carry"])
        rows.append(f'    {{"{form.key}", "{form.letters}", {value}, {carry}}},\n')
    (Path(sys.argv[1]) / "ptx_meanings.c").write_text(
        f'#include "isa/nvidia/ptx/run/meanings.h"\n{compiler.in_c()}'
        f"const ptx_meaning ptx_meanings[] = {{\n{''.join(rows)}}};\n"
        f"const size_t ptx_meaning_count = {len(rows)};\n"
    )


if __name__ == "__main__":
    main()
