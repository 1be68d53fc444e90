"""Checks that no C file outside the tables of targets compares a generation.

Code asks for a named feature or quantity instead, so that a new GPU is a row of such a table.
"""

import re
import sys
from pathlib import Path

# These hold the rows, which are for sets of targets.
TABLES = {
    "amdgpu/features.c",
    "amdgpu/target.c",
    "amdgpu/tables.h",
    "amdgpu/hazards/rows.h",
    "amdgpu/hazards/wait_states.c",
    "amdgpu/hazards/matrix.c",
    "amdgpu/hazards/rdna.c",
    "amdgpu/inline/targets.c",
}
ORDER = r"\s(?:[<>]=?|[=!]=)\s+"
NAMES_A_SET = re.compile(r"\bISA_\d|\bISAS?\(")
COMPARISONS = re.compile(
    rf"{ORDER}ISA_\d|\bISA_\d\w*{ORDER}|\b(?:isa|generation){ORDER}\d"
    rf"|\b(?:architecture|(?:module|self)->version){ORDER}\d"
    rf"|(?:->|\.)target{ORDER}[1-9]\d"
    r'|processor->name,\s*"gfx'
)
COMMENT = re.compile(r"/\*.*?\*/", re.S)

FAULTY = [
    "if (insn->isa >= ISA_1010)",
    "amd_isa_in(isa, ISAS(90A, 950))",
    "isa == 3",
    "module->architecture < 13",
    "self->module->version >=\n 63",
    "function->target >= 100",
    'g_str_equal(processor->name, "gfx802")',
]
SOUND = ["isa < ISA_COUNT", "/* isa >= ISA_900 */", "module->version < needed.version"]


def faulty_lines(text, is_table=False):
    code = COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    patterns = [COMPARISONS] if is_table else [COMPARISONS, NAMES_A_SET]
    matches = (match for pattern in patterns for match in pattern.finditer(code))
    return sorted({code.count("\n", 0, match.start()) + 1 for match in matches})


def main():
    assert all(faulty_lines(text) for text in FAULTY)
    assert not any(faulty_lines(text) for text in SOUND)
    assert faulty_lines(FAULTY[0], is_table=True)

    folder = Path(__file__).parents[2] / "src" / "isa"
    faults = []
    for file in sorted(folder.rglob("*.[ch]")):
        path = str(file.relative_to(folder))
        for line in faulty_lines(file.read_text(), path in TABLES):
            faults.append(f"src/isa/{path}:{line} compares a generation; ask for a feature")
    sys.exit("\n".join(faults) or None)


main()
