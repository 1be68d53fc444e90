"""Makes a listing from lines such as `LDG.E R0, [R2] ; W0 R1 wait2 stall4`, in a file."""

import re
import sys
from pathlib import Path


def second_word(fields):
    def field(name, usual):
        return int(found[1]) if (found := re.search(rf"\b{name}(\d+)", fields)) else usual

    waits = sum(1 << int(number) for number in re.findall(r"wait(\d)", fields))
    return (
        field("stall", 1) | 1 << 4 | field("W", 7) << 5 | field("R", 7) << 8 | waits << 11
    ) << 41


def listing(text):
    address = 0
    for line in text.splitlines():
        code, is_instruction, fields = line.partition("//")[0].partition(" ;")
        if is_instruction:
            comment = line.partition("//")[2]
            yield f"/*{address:04x}*/ {code} ; /* 0x{0:016x} */ {comment}"
            yield f"/* 0x{second_word(fields):016x} */"
        else:
            yield line
        address = 0 if line.startswith("Function") else address + 16 * bool(is_instruction)


print(*listing(Path(sys.argv[1]).read_text()), sep="\n")
