"""Checks the layout that docs/architecture.md describes.

A folder of src includes only those in lower layers, no file outside src/isa names an instruction
set, and the programs in apps see only the public header.
"""

import re
import sys
from pathlib import Path

LAYERS = [
    {"base"},
    {"diag", "ir", "cxx"},
    {"container", "timing", "annotate"},
    {"emu"},
    {"analysis"},
    {"inline"},
    {"fix", "report"},
    {"job"},
    {"runtime"},
    {"isa"},
    {"api"},
]
HEIGHTS = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
INTERFACE = Path("isa/frontend.h")
LIST_OF_FRONT_ENDS = Path("isa/frontends.c")

# "disassemble" has no name in it, and is_sass, nvptx and AMDGPU have one each.
NAME_OF_SET = re.compile(
    r"(?<![a-z])(amd(?!64)|gfx|gcn|[rc]dna|catalyst|(nv)?ptx|sass|cubin|tesla|sm_\d)", re.I
)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.M)


def public_names(root):
    """The identifiers of the public headers, which JSON has as members too."""
    text = "".join(path.read_text() for path in (root / "include").rglob("*.h"))
    return set(re.findall(r"\w+", re.sub(r"/\*.*?\*/", "", text, flags=re.S)))


def front_end_of(source, path):
    """The folder of the front end that has a path in isa, or a maker's common one."""
    if len(path.parts) < 3:
        return None
    maker = Path(*path.parts[:2])
    has_several = (source / maker / "common").is_dir()
    return Path(*path.parts[:3]) if has_several else maker


def may_include(source, path, included):
    folder, other = path.parts[0], included.parts[0]
    if other != "isa":
        return other == folder or HEIGHTS[other] < HEIGHTS[folder]
    if included == INTERFACE:
        return HEIGHTS[folder] >= HEIGHTS["isa"]
    if path == LIST_OF_FRONT_ENDS:
        return True
    own = front_end_of(source, path) if folder == "isa" else None
    return own is not None and front_end_of(source, included) in (own, own.parent / "common")


def resolve(source, file, name):
    """The path from src of what an #include names, or None if that is not in src."""
    for folder in (file.parent, source):
        found = (folder / name).resolve()
        if found.is_file() and found.is_relative_to(source):
            return found.relative_to(source)
    return None


def faults_of_source(source, file, public):
    path, text = file.relative_to(source), file.read_text()
    if path.parts[0] not in HEIGHTS:
        yield f"src/{path} is in no layer"
        return
    for _, name in INCLUDE.findall(text):
        included = resolve(source, file, name)
        if included and included.parts[0] in HEIGHTS and not may_include(source, path, included):
            yield f"src/{path} includes {included}"

    if path == LIST_OF_FRONT_ENDS or (path.parts[0] == "isa" and len(path.parts) > 2):
        return
    if NAME_OF_SET.search(str(path)):
        yield f"src/{path} is named after an instruction set"
    for number, line in enumerate(text.splitlines(), 1):
        for word in re.findall(r"\w+", line):
            if word not in public and NAME_OF_SET.search(word):
                yield f"src/{path}:{number} names an instruction set: {word}"


def faults_of_program(root, file):
    for bracket, name in INCLUDE.findall(file.read_text()):
        found = (file.parent / name).resolve()
        is_own = found.is_file() and found.is_relative_to(root / "apps")
        if resolve(root / "src", file, name) or (bracket == '"' and not is_own):
            yield f"{file.relative_to(root)} includes {name}"


def faults(root):
    """A sentence for each breach of the layout in the project at root."""
    root = root.resolve()
    public = public_names(root)
    found = []
    for file in sorted((root / "src").rglob("*")):
        if file.is_file():
            found += faults_of_source(root / "src", file, public)
    for file in sorted((root / "apps").rglob("*.[ch]")):
        found += faults_of_program(root, file)
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parents[2])) or None)
