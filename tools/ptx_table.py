"""Compiles tables/ptx/instructions.txt to C. Usage: ptx_table.py OUTPUT_FOLDER"""

import re
import sys
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "tables/ptx/instructions.txt"
OPERAND = re.compile(r"(<\?>|>)?(\d+|[TUW*])([+/])?")
ACCESS = {None: "PTX_READ", ">": "PTX_WRITE", "<?>": "PTX_ACCUMULATE"}
WIDTH = {"T": "PTX_AS_TYPE", "U": "PTX_AS_SECOND_TYPE", "W": "PTX_AS_DOUBLE_TYPE", "*": "0"}
FIT = {None: "PTX_EXACT", "+": "PTX_OR_WIDER", "/": "PTX_SPLIT"}


def main() -> None:
    rows: list[tuple[str, str]] = []
    words: dict[str, list[str]] = {".": [], "%": []}
    for line in TABLE.read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        pattern, *rest = line.split()
        matches = [match for word in rest if (match := OPERAND.fullmatch(word))]
        operands = ", ".join(
            f"{{{ACCESS[m[1]]}, {FIT[m[3]]}, {WIDTH.get(m[2], m[2])}}}" for m in matches
        )
        effects = " | ".join(f"EFFECT_{w.upper()}" for w in rest[len(matches) :] if w != "-") or "0"
        if pattern[0] in words:
            words[pattern[0]] += [f'{{"{name}", {effects}}}' for name in pattern[1:].split("|")]
            continue
        bases, *needs = pattern.split(".")
        needed = ", ".join(f'"{need}"' for need in needs) or "NULL"
        rows += [
            (
                base,
                f'{{"{base}", {{{needed}}}, {effects}, {len(matches)}, {{{operands or "{0}"}}}}}',
            )
            for base in bases.split("|")
        ]
    rows.sort(key=lambda row: row[0])
    text = '#include "isa/nvidia/ptx/table.h"\n'
    for kind, name, items in (
        ("ptx_row", "ptx_row", [row for _, row in rows]),
        ("ptx_word", "ptx_modifier", words["."]),
        ("ptx_word", "ptx_special", words["%"]),
    ):
        text += f"const {kind} {name}s[] = {{\n" + ",\n".join(items) + "};\n"
        text += f"const size_t {name}_count = {len(items)};\n"
    (Path(sys.argv[1]) / "ptx_table.c").write_text(text)


if __name__ == "__main__":
    main()
