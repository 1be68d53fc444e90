"""Checks that a folder of src includes only those in the layers below its own."""

import re
from pathlib import Path

LAYERS = [
    {"base"},
    {"ir", "cxx"},
    {"container", "check", "timing", "annotate"},
    {"run"},
    {"amdgpu", "ptx", "sass", "tesla"},
    {"inline"},
    {"fix", "report"},
    {"driver"},
]
SOURCE = Path(__file__).resolve().parents[2] / "src"

# The command knows only the public header.
allowed = {"cli": {"cli"}}
for height, layer in enumerate(LAYERS):
    allowed |= {folder: {folder}.union(*LAYERS[:height]) for folder in layer}
assert set(allowed) == {folder.name for folder in SOURCE.iterdir()}

faults = [
    f"{file.relative_to(SOURCE)} includes {other}/"
    for folder, below in allowed.items()
    for file in (SOURCE / folder).rglob("*.[ch]")
    for other in re.findall(r'^#include "(\w+)/', file.read_text(), re.M)
    if other not in below
]
assert not faults, "\n".join(faults)
