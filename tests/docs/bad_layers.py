"""Checks that layers.py passes a small project, and rejects each way to spoil it."""

import tempfile
from pathlib import Path

from layers import faults

GOOD = {
    "include/inflight/inflight.h": "/* Counts PTX too. */ struct s { int sass_functions; };",
    "src/base/text.h": "void disassemble(void); /* for amd64 */",
    "src/diag/rules.h": '#include "base/text.h"\nint n = s.sass_functions;',
    "src/ir/insn.h": "#include <stdint.h>",
    "src/isa/frontend.h": '#include "ir/insn.h"',
    "src/isa/frontends.c": '#include "isa/amdgpu/a.h"\n#include "isa/nvidia/ptx/p.h"',
    "src/isa/amdgpu/a.h": '#include "isa/frontend.h"\n#include "isa/amdgpu/run/r.h"',
    "src/isa/amdgpu/run/r.h": "/* gfx90a */",
    "src/isa/nvidia/common/c.h": "",
    "src/isa/nvidia/ptx/p.h": '#include "isa/nvidia/common/c.h"',
    "src/api/load.h": '#include "isa/frontend.h"',
    "apps/tool/cli.h": "#include <inflight/inflight.h>",
    "apps/tool/main.c": '#include "cli.h"\n/* A program may speak of PTX. */',
}

# A file to add or replace, its text, and how the one complaint about it ends.
BAD = [
    ("src/base/up.c", '#include "ir/insn.h"', "includes ir/insn.h"),
    ("src/base/up.c", "#include <ir/insn.h>", "includes ir/insn.h"),
    ("src/base/up.c", '#include "../ir/insn.h"', "includes ir/insn.h"),
    ("src/ir/across.c", '#include "diag/rules.h"', "includes diag/rules.h"),
    ("src/job/job.c", '#include "isa/frontend.h"', "includes isa/frontend.h"),
    ("src/api/run.c", '#include "isa/nvidia/common/c.h"', "includes isa/nvidia/common/c.h"),
    ("src/isa/frontend.h", '#include "isa/nvidia/common/c.h"', "includes isa/nvidia/common/c.h"),
    ("src/isa/amdgpu/b.c", '#include "api/load.h"', "includes api/load.h"),
    ("src/isa/amdgpu/b.c", '#include "isa/nvidia/common/c.h"', "includes isa/nvidia/common/c.h"),
    ("src/isa/nvidia/ptx/q.c", '#include "isa/amdgpu/a.h"', "includes isa/amdgpu/a.h"),
    ("src/isa/nvidia/sass/s.c", '#include "isa/nvidia/ptx/p.h"', "includes isa/nvidia/ptx/p.h"),
    ("src/isa/nvidia/common/d.c", '#include "isa/nvidia/ptx/p.h"', "includes isa/nvidia/ptx/p.h"),
    ("src/misc/odd.c", "", "is in no layer"),
    ("src/emu/for_ptx.c", "", "is named after an instruction set"),
    ("src/emu/step.c", "bool is_amd;", ": is_amd"),
    ("src/emu/step.def", 'ROW("gfx942")', ": gfx942"),
    ("src/emu/step.c", "/* as in PTX */", ": PTX"),
    ("src/isa/frontend.h", "void (*visit_sass)(void);", ": visit_sass"),
    ("apps/tool/peek.c", '#include "base/text.h"', "includes base/text.h"),
    ("apps/tool/peek.c", "#include <base/text.h>", "includes base/text.h"),
]


def faults_of(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return faults(Path(folder))


assert not faults_of(GOOD), faults_of(GOOD)
for name, text, ending in BAD:
    found = faults_of(GOOD | {name: text})
    assert len(found) == 1, (name, text, found)
    assert found[0].startswith(name) and found[0].endswith(ending), (name, text, found)
