"""Asks LLVM 22 which machine opcodes an instruction set has, and what their operands are."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

Opcode = dict[str, Any]

# LLVM ends an opcode's name with the encoding families that have it. Images before gfx10 have none.
OLD_IMAGES = r"^IMAGE.*_V[0-9]+$"
NAME_ENDINGS = {
    "600 700": rf"_(si|ci|gfx6|gfx7)(_|$)|{OLD_IMAGES}",
    "803 810 900 904 906 908 90a 942 950": rf"_(vi|gfx8|gfx9)|{OLD_IMAGES}",
    "1010 1011 1013 1030": "_gfx10|^V_ILLEGAL",
    "1100 1150": "_gfx11|^V_ILLEGAL",
    "1200": "_gfx12(_|$)|^V_ILLEGAL",
}

# A sample has every immediate 0, which some instructions refuse without one of these.
SAMPLE_ENDINGS = ["", " glc", " sc0", " th:TH_ATOMIC_RETURN"]


def build_probe(folder: Path) -> None:
    def config(*words: str) -> list[str]:
        return subprocess.check_output(["llvm-config-22", *words], text=True).split()

    source = str(Path(__file__).with_name("probe.cpp"))
    command = ["clang++-22", "-O2", *config("--cxxflags"), source, "-o", str(folder / "probe")]
    subprocess.run(command + config("--ldflags", "--libs"), check=True)


def assemble(isa: str, features: str, lines: list[str]) -> list[str]:
    """Returns for each line the opcode that it assembles to, or the assembler's complaint."""
    command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu=gfx{isa}", f"-mattr={features}"]
    done = subprocess.run(
        [*command, "-show-inst"], input="\n".join(lines), text=True, capture_output=True
    )
    errors = dict(re.findall(r"<stdin>:(\d+):\d+: (error: .*)", done.stderr))
    names = iter(re.findall(r"<MCInst #\d+ (\w+)", done.stdout))
    return [errors.get(str(number + 1)) or next(names) for number in range(len(lines))]


def accepts(opcode: Opcode, answer: str) -> bool:
    # The operands of these depend on each other, so it is enough that the mnemonic is known.
    if opcode["name"].startswith(("IMAGE", "V_DUAL", "EXP")):
        return not re.search("not supported on this GPU|invalid instruction|requires wave", answer)
    # These complaints come after the instruction has been matched.
    if re.search("constant bus|must be null|invalid op_sel", answer):
        return True
    return bool(answer == opcode["name"])


def sample(opcode: Opcode) -> str:
    first_line = str(opcode["text"]).split("\n")[0]
    return re.sub(r"/\* DP ALU.*\*/", "row_newbcast:0", first_line)


def survey(folder: Path, isa: str, wave: int) -> list[Opcode]:
    """Returns the probe's description of each opcode of the set. Probes are kept in folder."""
    features = f"+wavefrontsize{wave}" + (",+real-true16" if isa[:2] in ("11", "12") else "")
    cache = folder / f"{isa}-{wave}.json"
    if not cache.exists():
        names = next(value for key, value in NAME_ENDINGS.items() if isa in key.split())
        output = subprocess.check_output([folder / "probe", f"gfx{isa}", features, names])
        cache.write_bytes(b"[" + b",".join(output.splitlines()) + b"]")
    opcodes = json.loads(cache.read_text())
    # 16-bit instructions of gfx11 on come twice: naming register halves, and whole ("fake16").
    whole = re.compile(f"_fake16.*_gfx{isa[:2]}$")
    valid = {o["name"]: o for o in opcodes if whole.search(o["name"])}
    for ending in SAMPLE_ENDINGS:
        left = [
            o for o in opcodes if o["name"] not in valid and (not ending or "_RTN" in o["name"])
        ]
        answers = assemble(isa, features, [sample(opcode) + ending for opcode in left])
        valid |= {o["name"]: o for o, a in zip(left, answers, strict=True) if accepts(o, a)}
    return list(valid.values())
