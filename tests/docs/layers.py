"""Checks that a folder of src includes only those in the layers below its own."""

import re
from pathlib import Path

LAYERS = [
    {"base"},
    {"diag", "ir", "cxx"},
    {"container", "timing", "annotate"},
    {"emu", "analysis", "inline", "fix", "report", "job", "runtime", "isa", "api"},
]
SOURCE = Path(__file__).resolve().parents[2] / "src"

allowed = {}
for height, layer in enumerate(LAYERS):
    allowed |= {folder: set().union(*LAYERS[: height + 1]) for folder in layer}
assert set(allowed) == {folder.name for folder in SOURCE.iterdir()}

faults = [
    f"{file.relative_to(SOURCE)} includes {other}/"
    for folder, below in allowed.items()
    for file in (SOURCE / folder).rglob("*.[ch]")
    for other in re.findall(r'^#include "(\w+)/', file.read_text(), re.M)
    if other not in below
]
assert not faults, "\n".join(faults)
