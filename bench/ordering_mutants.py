"""Makes mutants of PTX: each has one piece of its synchronisation weakened or removed.

A mutant keeps the line numbers of its original, so that findings in the two can be compared.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

KINDS = ["scope", "semantics", "fence", "barrier", "mbarrier", "syncwarp"]

# Inline asm may put a brace or a label before an instruction, or several instructions on a line.
INSTRUCTION = re.compile(
    r"(?:^|(?<=[{;])|(?<=\w: ))[ \t]*(?P<whole>(?P<guard>@!?[%\w]+\s+)?"
    r"(?P<opcode>(?:ld|st|atom|red|fence|membar|bar|barrier|mbarrier)\.[\w.:]+)"
    r"(?P<operands>[^;\n]*);)",
    re.M,
)
ACCESS = r"(ld|st|atom|red)\."
MBARRIER = r"mbarrier\.(arrive(_drop)?(\.expect_tx)?|(try|test)_wait(\.parity)?)(?=\.)"

# The kind, the opcodes that it applies to, and a substitution. The first fit of a kind counts.
WEAKENINGS = [
    ("scope", ACCESS + r"|mbarrier|fence\.(?!proxy|mbarrier)", r"\.(gpu|sys|cluster)\b", ".cta"),
    ("scope", r"membar", r"\.(gl|sys)\b", ".cta"),
    # An atomic that names no scope has .gpu.
    ("scope", r"(atom|red)(?!.*\.(cta|shared)\b)", r"^\w+(\.relaxed)?", r"\g<0>.cta"),
    (
        "semantics",
        ACCESS + r"|mbarrier|barrier\.cluster\.arrive",
        r"\.(acquire|release|acq_rel)\b",
        ".relaxed",
    ),
    # These release or acquire unless they say otherwise.
    ("semantics", r"barrier\.cluster\.arrive(?!\.relaxed)", r"arrive", "arrive.relaxed"),
    ("semantics", r"(?!.*\.(relaxed|noComplete|cta|cluster)\b)", MBARRIER, r"\g<0>.relaxed.cta"),
]
REMOVALS = [
    ("fence", r"fence|membar"),
    ("barrier", r"(bar|barrier)(\.cta)?\.sync"),
    ("syncwarp", r"bar\.warp\.sync"),
]

Instruction = re.Match[str]


@dataclass
class Mutant:
    kind: str
    edits: list[tuple[Instruction, str]]  # in the order of the text

    @property
    def site(self) -> Instruction:
        return self.edits[0][0]

    @property
    def line(self) -> int:
        return self.site.string.count("\n", 0, self.site.start("whole")) + 1

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.line}"

    @property
    def ptx(self) -> str:
        text = self.site.string
        for old, new in reversed(self.edits):
            text = text[: old.start("whole")] + new + text[old.end("whole") :]
        return text


def weakened(instruction: Instruction) -> Iterator[Mutant]:
    guard, opcode = instruction["guard"] or "", instruction["opcode"]
    kinds = set()
    for kind, applies, old, new in WEAKENINGS:
        if kind not in kinds and re.match(applies, opcode) and re.search(old, opcode):
            kinds.add(kind)
            text = f"{guard}{re.sub(old, new, opcode)}{instruction['operands']};"
            yield Mutant(kind, [(instruction, text)])


def removed(instruction: Instruction, later: list[Instruction]) -> Iterator[Mutant]:
    opcode = instruction["opcode"]
    for kind, applies in REMOVALS:
        if re.match(applies, opcode):
            yield Mutant(kind, [(instruction, "")])

    # A wait for an mbarrier is a loop round a test, so the test is made to succeed at once.
    if re.match(r"mbarrier\.(try|test)_wait", opcode):
        is_complete = instruction["operands"].split(",")[0].strip()
        text = f"{instruction['guard'] or ''}setp.eq.u32 {is_complete}, 0, 0;"
        yield Mutant("mbarrier", [(instruction, text)])

    # An arrival goes with the waits up to the next one, of which each path has its own.
    if opcode.startswith("barrier.cluster.arrive"):
        edits = [(instruction, "")]
        for other in later:
            if other["opcode"].startswith("barrier.cluster.arrive"):
                break
            if other["opcode"].startswith("barrier.cluster.wait"):
                edits.append((other, ""))
        yield Mutant("barrier", edits)


def all_mutants(ptx: str) -> list[Mutant]:
    instructions = list(INSTRUCTION.finditer(ptx))
    return [
        mutant
        for i, instruction in enumerate(instructions)
        for mutant in (*weakened(instruction), *removed(instruction, instructions[i + 1 :]))
    ]


def with_probes(ptx: str, mutants: list[Mutant]) -> str:
    """Gives PTX that sets byte N of the variable `reached` where it runs the site of mutant N."""
    for number, mutant in reversed(list(enumerate(mutants))):
        at, guard = mutant.site.start("whole"), mutant.site["guard"] or ""
        ptx = f"{ptx[:at]}{guard}st.global.u8 [reached+{number}], 1; {ptx[at:]}"
    declaration = f".global .u8 reached[{len(mutants)}];"
    return ptx.replace(".address_size 64", f".address_size 64\n{declaration}", 1)


def sample(kernel: str, mutants: list[Mutant], cap: int, seed: int) -> list[Mutant]:
    """Takes at most `cap` of each kind. A mutant's rank does not depend on the others."""
    ranked = sorted(
        mutants, key=lambda it: hashlib.sha256(f"{seed} {kernel} {it.name}".encode()).digest()
    )
    chosen = [it for kind in KINDS for it in [it for it in ranked if it.kind == kind][:cap]]
    return sorted(chosen, key=lambda it: it.line)
