"""Turns tables/amdgpu/meanings.txt into C, which the build does, or into the coverage page.

Usage: PYTHONPATH=tools python3 tools/amdgpu_tables/meanings.py OUTPUT_FOLDER | --coverage
"""

import functools
import re
import sys
import textwrap
from pathlib import Path

from formulas import Compiler, read_table

from tables import FOLDER, ISAS, Row, read_rows

# In the order of the AMD_IN_ constants.
SOURCES = ["a", "b", "c", "d", "m", "r", "lane", "sel", "neg", "byte", "table", "fp8", "bf8"]
GRAPHICS = "image|sample|export|vintrp|vinterp|ldsdir"
TABLE = read_table(FOLDER / "meanings.txt")
COMPILER = Compiler(TABLE, SOURCES)


def form_of(suffix: str) -> str:
    forms = {"b16": "u16", "f32": "float", "f64": "float", "i64": "signed"}
    return suffix if suffix in ("f16", "bf16", "u16", "i16") else forms.get(suffix, "bits")


@functools.cache
def meaning_in_c(name: str) -> str | None:
    found = TABLE.find(name)
    if not found:
        return None
    section, settings = found
    suffix = ["b32", *re.findall(r"_(b?[bfiu]\d+)(?![a-z\d])", name)][-1]
    width = "64" if suffix.endswith("64") else "32"
    letter = "f" if "f" in suffix else "i" if "i" in suffix else "u"
    words = {"$": letter + width, "%": width, "BITS": suffix.lstrip("bfiu")}
    forms = [*settings.pop("forms", "").split(), *["T"] * 4][:4]
    forms = [f"AMD_AS_{(form_of(suffix) if form == 'T' else form).upper()}" for form in forms]
    members = [f"amd_run_{section}", forms[0], f"{{{', '.join(forms[1:])}}}"]
    for key, text in settings.items():
        if key in ("value", "flag", "clamp"):
            array, sources = COMPILER.compile(text, words)
            text = f"{{{array}, {sources:#x}}}"
        members.append(f".{key} = {text}")
    return f"{{{', '.join(members)}}}"


def meaning_of(row: Row) -> str | None:
    is_graphics = re.fullmatch(GRAPHICS, row.format)
    return None if is_graphics else meaning_in_c(TABLE.rename(row.mnemonic))


def table_in_c(rows: list[Row]) -> str:
    numbers: dict[str | None, int] = {None: 0}
    by_row = [numbers.setdefault(meaning_of(row), len(numbers)) for row in rows]
    TABLE.check_all_used()
    meanings = "".join(f"    {meaning or '{0}'},\n" for meaning in numbers)
    return (
        "/* Generated from tables/amdgpu/meanings.txt by tools/amdgpu_tables/meanings.py. */\n"
        f'#include "isa/amdgpu/run/translate.h"\n{COMPILER.in_c()}'
        f"const amd_meaning amd_meanings[] = {{\n{meanings}}};\n"
        f"const uint16_t amd_meaning_by_row[] = {{{', '.join(map(str, by_row))}}};\n"
    )


def coverage(rows: list[Row]) -> str:
    units = {
        "Scalar ALU": "sop.",
        "Vector ALU": "vop.*",
        "LDS and GDS": "ds",
        "Other memory": "smem|t?buffer|flat",
    }

    def names(chosen: list[Row]) -> set[str]:
        return {re.sub("_e(32|64)$", "", row.mnemonic) for row in chosen}

    compute = [row for row in rows if not re.fullmatch(GRAPHICS, row.format)]
    lines = [f"| Instruction set | {' | '.join(units)} |", "|---" * (len(units) + 1) + "|"]
    for isa in ISAS:
        cells = []
        for formats in units.values():
            own = [row for row in compute if isa in row.opcodes and re.match(formats, row.format)]
            cells.append(f"{len(names(list(filter(meaning_of, own))))} of {len(names(own))}")
        lines.append(f"| gfx{isa} | {' | '.join(cells)} |")
    missing = " ".join(sorted(names([row for row in compute if not meaning_of(row)])))
    return (
        "# Instructions that the AMD emulator runs\n\n"
        "`make docs` makes this page from `tables/amdgpu/meanings.txt`. It counts mnemonics.\n\n"
        + "\n".join(lines)
        + "\n\nImage, export and interpolation instructions stop a run by name. So do these:"
        + f"\n\n```\n{textwrap.fill(missing, 100)}\n```\n"
    )


if __name__ == "__main__":
    if sys.argv[1] == "--coverage":
        print(coverage(read_rows()), end="")
    else:
        (Path(sys.argv[1]) / "amdgpu_meanings.c").write_text(table_in_c(read_rows()))
