"""Reads the text tables in tables/amdgpu. docs/tables.md describes their syntax."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "tables" / "amdgpu"


def entries(name: str) -> list[list[str]]:
    """Splits a table into entries of words. An indented line continues the entry above it."""
    text = re.sub(r"#.*", "", (FOLDER / name).read_text())
    return [entry.split() for entry in re.split(r"\n(?=\S)", text) if entry.strip()]


ISAS = entries("formats.txt")[0][1:]


def parse_isas(text: str) -> list[str]:
    isas = []
    for part in text.split(","):
        first, _, last = part.partition("-")
        isas += ISAS[ISAS.index(first) : ISAS.index(last or first) + 1]
    return isas


def spell_isas(isas: set[str]) -> str:
    marks = "".join("x" if isa in isas else " " for isa in ISAS)
    runs = [(ISAS[run.start()], ISAS[run.end() - 1]) for run in re.finditer("x+", marks)]
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)


@dataclass(frozen=True)
class Field:
    low: int
    width: int
    scale: int = 1

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.low

    def get(self, bits: int) -> int:
        return (bits & self.mask) >> self.low

    def put(self, bits: int, value: int) -> int:
        return bits & ~self.mask | (value << self.low) & self.mask


@dataclass
class Format:
    name: str
    isas: list[str]
    words: int
    mask: int
    match: int
    fields: dict[str, Field]
    modifiers: list[str]

    def opcode(self, bits: int) -> int:
        low = self.fields.get("opcode", Field(0, 0))
        return self.fields.get("opcode_high", Field(0, 0)).get(bits) << low.width | low.get(bits)

    def encode(self, opcode: int) -> int:
        low = self.fields.get("opcode", Field(0, 0))
        high = self.fields.get("opcode_high", Field(0, 0))
        return high.put(low.put(self.match, opcode), opcode >> low.width)


def parse_field(text: str) -> Field:
    span, _, scale = text.partition("*")
    high, _, low = span.partition(":")
    return Field(int(low or high), int(high) - int(low or high) + 1, int(scale or 1))


def read_formats() -> list[Format]:
    """Returns the formats, those with more fixed bits first: the order in which they are tried."""
    formats = []
    for _, name, isas, words, pattern, *rest in entries("formats.txt")[1:]:
        pattern = pattern.ljust(32, ".")
        mask = int(pattern.replace("0", "1").replace(".", "0"), 2)
        match = int(pattern.replace(".", "0"), 2)
        pairs = [word.split("=") for word in rest if word != "|"]
        fields = {key: parse_field(value) for key, value in pairs}
        modifiers = [key for key, _ in pairs[rest.index("|") :]] if "|" in rest else []
        formats.append(Format(name, parse_isas(isas), int(words), mask, match, fields, modifiers))
    return sorted(formats, key=lambda format: -format.mask.bit_count())


@dataclass
class Row:
    mnemonic: str
    format: str
    opcodes: dict[str, int]
    operands: list[str]
    modifiers: list[str]
    implicit: list[str]
    extensions: dict[str, list[str]] = field(default_factory=dict)
    wave: int = 0


def read_rows() -> list[Row]:
    rows = []
    for path in sorted(FOLDER.glob("opcodes-*.txt")):
        for mnemonic, format, *words in entries(path.name):
            row = Row(mnemonic, format, {}, [], [], [])
            for word in words:
                key, _, value = word.partition("=")
                if word[0].isdigit():
                    row.opcodes |= dict.fromkeys(parse_isas(key), int(value, 16))
                elif key == "wave":
                    row.wave = int(value)
                elif value:
                    row.extensions[key] = parse_isas(value)
                elif ":" in word:
                    row.operands.append(word)
                elif word[0] == "+":
                    row.modifiers.append(word[1:])
                else:
                    row.implicit.append(word)
            rows.append(row)
    return rows
