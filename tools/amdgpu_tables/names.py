"""Asks llvm-mc for the symbolic names of hardware registers, messages and buffer formats."""

import re
import subprocess
from collections import defaultdict

from tables import ISAS, spell_isas

# kind: an instruction that takes the number, how many numbers there are, and the name in print
QUESTIONS = {
    "hwreg": ("s_getreg_b32 s0, hwreg({})", 64, r"hwreg\((HW\w+)\)"),
    "message": ("s_sendmsg {}", 1024, r"sendmsg\((MSG.*)\)"),
    "format": (
        "tbuffer_load_format_x v0, off, s[0:3], s4 format:{}",
        128,
        r"format:\[(.*)\]",
    ),
}


def printed(isa: str, lines: list[str]) -> dict[int, str]:
    command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu=gfx{isa}"]
    done = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    refused = {int(number) - 1 for number in re.findall(r"<stdin>:(\d+):\d+: error", done.stderr)}
    accepted = [number for number in range(len(lines)) if number not in refused]
    return dict(zip(accepted, re.findall(r"^\t[a-z].*", done.stdout, re.M), strict=True))


def name_lines() -> list[str]:
    names: dict[tuple[str, int, str], set[str]] = defaultdict(set)
    for kind, (template, count, pattern) in QUESTIONS.items():
        for isa in ISAS:
            for number, text in printed(isa, [template.format(n) for n in range(count)]).items():
                if found := re.search(pattern, text):
                    names[kind, number, found[1]].add(isa)
    return [
        f"{kind} {spell_isas(isas)} {number} {name}\n"
        for (kind, number, name), isas in sorted(names.items())
    ]
