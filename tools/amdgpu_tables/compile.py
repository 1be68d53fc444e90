"""Turns the text tables in tables/amdgpu into C. The build runs it.

Usage: python3 tools/amdgpu_tables/compile.py OUTPUT_FOLDER
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from tables import ISAS, Format, Row, entries, parse_isas, read_formats, read_rows

NOTICE = "/* Generated from tables/amdgpu by tools/amdgpu_tables/compile.py. */\n"

ACCESS = {
    "": "AMD_READ",
    ">": "AMD_WRITE",
    "<>": "AMD_READ | AMD_WRITE",
    "?": "AMD_WRITE_IF_RETURNS",
    "<?": "AMD_READ | AMD_WRITE_IF_RETURNS",
}
REGISTER_FILES = {"v": "VGPR", "a": "AGPR", "av": "VGPR_OR_AGPR", "s": "SGPR"}
SUFFIX_FLAGS = {".h": "AMD_NAMES_HALF", "~": "AMD_TAKES_NEG_ABS", "^": "AMD_TAKES_SEXT"}

# What classes.txt can set: the member of amd_row, and the prefix of its constants.
SETS = {"class": ("classes", "C_"), "trait": ("traits", "T_"), "flag": ("flags", "IR_")}
VALUES = {"kind": "AMD_KIND_", "flow": "IR_", "op": "IR_OP_", "detail": "", "weight": ""}


def isa_mask(isas: Iterable[str]) -> str:
    return hex(sum(1 << ISAS.index(isa) for isa in set(isas)))


def any_of(names: Iterable[str]) -> str:
    return " | ".join(sorted(names)) or "0"


def operand_in_c(operand: str) -> str:
    parts = re.fullmatch(r"([<>?]*)(\w+):(\w+)(?:\*(\d+))?(\.h)?([~^]?)", operand)
    if not parts:
        raise ValueError(f"bad operand {operand}")
    access, field, kind, count, *suffixes = parts.groups()
    flags = [SUFFIX_FLAGS[suffix] for suffix in suffixes if suffix]
    if sized := re.fullmatch(r"(av|[vas])(\d+)", kind):
        kind, count = REGISTER_FILES[sized[1]], max(1, int(sized[2]) // 32)
        flags += ["AMD_IS_16_BIT"] if sized[2] == "16" else []
    elif not count:
        flags += ["AMD_IS_16_BIT"] if re.fullmatch("b?[if]16", kind) else []
        count = 2 if re.search("64|32x2", kind) else 1
    members = f"F_{field.upper()}, AMD_{kind.upper()}, {count}, {ACCESS[access]}, {any_of(flags)}"
    return f"{{{members}}}"


def properties(rows: list[Row]) -> list[list[str]]:
    """Returns for each row the initialisers that classes.txt gives it."""
    sets: list[dict[str, set[str]]] = [{key: set() for key in SETS} for _ in rows]
    values: list[dict[str, str]] = [{} for _ in rows]
    names = [(re.sub("_e(32|64)$", "", row.mnemonic), f"@{row.format}") for row in rows]
    for pattern, *items in entries("classes.txt"):
        matches = re.compile(pattern).fullmatch
        chosen = [i for i, (name, format) in enumerate(names) if matches(name) or matches(format)]
        if not chosen:
            raise ValueError(f"classes.txt: {pattern} matches no instruction")
        for index in chosen:
            for key, name in (item.split(":") for item in items):
                if key in VALUES:
                    values[index][key] = VALUES[key] + name
                elif key in SETS:
                    sets[index][key].add(SETS[key][1] + name)
                else:
                    sets[index][key[1:]].discard(SETS[key[1:]][1] + name)
    return [
        [f".{SETS[key][0]} = {any_of(names)}" for key, names in row_sets.items() if names]
        + [f".{key} = {value}" for key, value in row_values.items()]
        for row_sets, row_values in zip(sets, values, strict=True)
    ]


def format_in_c(format: Format) -> str:
    fields = ", ".join(
        f"[F_{name.upper()}] = {{{field.low}, {field.width}, {field.scale}}}"
        for name, field in format.fields.items()
    )
    modifiers = ", ".join(f"F_{name.upper()}" for name in [*format.modifiers, "none"])
    head = f"{isa_mask(format.isas)}, {format.mask:#x}, {format.match:#x}"
    return f"{{{head}, AMD_{format.name.upper()}, {format.words}, {{{modifiers}}}, {{{fields}}}}}"


def encodings_in_c(rows: list[Row]) -> list[str]:
    taken: dict[tuple[str, str, int, int], str] = {}
    encodings = []
    for index, row in enumerate(rows):
        for isa, opcode in row.opcodes.items():
            for wave in [row.wave] if row.wave else [32, 64]:
                if other := taken.get((isa, row.format, opcode, wave)):
                    raise ValueError(f"{row.mnemonic} and {other} overlap on gfx{isa}")
                taken[isa, row.format, opcode, wave] = row.mnemonic
        for opcode in sorted(set(row.opcodes.values())):
            isas = isa_mask(isa for isa, number in row.opcodes.items() if number == opcode)
            encodings.append(f"{{{isas}, {index}, {opcode:#x}}}")
    return encodings


def array(kind: str, name: str, items: list[str]) -> str:
    body = "".join(f"    {item},\n" for item in items)
    return f"const {kind} {name}s[] = {{\n{body}}};\nconst size_t {name}_count = {len(items)};\n"


def rows_in_c(rows: list[Row]) -> str:
    operands: list[str] = []
    starts: dict[tuple[str, ...], int] = {}
    mnemonics: dict[str, int] = {}
    items: list[str] = []
    for row, extra in zip(rows, properties(rows), strict=True):
        if tuple(row.operands) not in starts:
            starts[tuple(row.operands)] = len(operands)
            operands += map(operand_in_c, row.operands)
        name = re.sub("_e(32|64)$", "", row.mnemonic)
        implicit = ("WRITES_" + r[1:] if r[0] == ">" else "READS_" + r for r in row.implicit)
        members = [
            f'.mnemonic = "{row.mnemonic}"',
            f".first_of_name = {mnemonics.setdefault(name, len(items))}",
            f".format = AMD_{row.format.upper()}",
            f".wave_size = {row.wave}",
            f".first_operand = {starts[tuple(row.operands)]}",
            f".operand_count = {len(row.operands)}",
            f".modifiers = {any_of(f'BIT(F_{name.upper()})' for name in row.modifiers)}",
            f".implicit = {any_of('AMD_' + name.upper() for name in implicit)}",
            *(f".{name}_isas = {isa_mask(isas)}" for name, isas in row.extensions.items()),
        ]
        items.append(f"{{{', '.join(members + extra)}}}")
    return array("amd_operand_spec", "amd_operand", operands) + array("amd_row", "amd_row", items)


def header(formats: list[Format]) -> str:
    def enum(names: Iterable[str]) -> str:
        return f"enum {{ {', '.join(dict.fromkeys(name.upper() for name in names))} }};\n"

    # Modifiers come first, so that a row can hold its own as a 64-bit set.
    fields = [name for format in formats for name in format.modifiers]
    fields += [name for format in formats for name in format.fields]
    return (
        f"{NOTICE}#pragma once\n"
        + enum([*(f"isa_{isa}" for isa in ISAS), "isa_count"])
        + enum([*(f"amd_{format.name}" for format in formats), "amd_format_kinds"])
        + enum(f"f_{name}" for name in ["none", *fields, "vcc", "literal", "count"])
    )


def main() -> None:
    folder, formats, rows = Path(sys.argv[1]), read_formats(), read_rows()
    names = [
        f'{{{isa_mask(parse_isas(isas))}, AMD_{kind.upper()}_NAME, {number}, "{" ".join(words)}"}}'
        for kind, isas, number, *words in entries("names.txt")
    ]
    (folder / "amdgpu_ids.h").write_text(header(formats))
    (folder / "amdgpu_tables.c").write_text(
        f'{NOTICE}#include "isa/amdgpu/classes.h"\n#include "isa/amdgpu/tables.h"\n'
        + array("amd_format", "amd_format", [format_in_c(format) for format in formats])
        + rows_in_c(rows)
        + array("amd_encoding", "amd_encoding", encodings_in_c(rows))
        + array("amd_name", "amd_name", names)
    )


if __name__ == "__main__":
    main()
