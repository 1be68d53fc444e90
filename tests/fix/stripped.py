"""Strips what a compiler wrote, has `fix` write it anew, and compares the counts.

Usage: stripped.py waits|nops CLANG FOLDER SOURCE TARGET...   compiles, and runs against the host
       stripped.py waits|nops FOLDER                          rewrites Triton's files
"""

import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "run"))
import against_host

KINDS = {"waits": r"s_wait(?!cnt_depctr)(cnt|_\w+cnt)\w*", "nops": "s_nop"}
LINE = re.compile(rf"^\s*{KINDS[sys.argv[1]]} .*\n", re.MULTILINE)
counts = []


def strip_and_fix(path):
    original = path.read_text()
    path.with_suffix(".llvm").write_text(original)
    path.write_text(LINE.sub("", original))
    done = subprocess.run(["inflight", "fix", path], capture_output=True, text=True)
    assert not done.returncode, f"{path}: {done.stdout[:1000]}{done.stderr}"
    fixed = path.read_text()
    again = subprocess.run(["inflight", "fix", "--diff", path], capture_output=True, text=True)
    assert "@@" not in again.stdout, f"a second run changes {path}"
    counts.append((len(LINE.findall(original)), len(LINE.findall(fixed))))


def build(clang, source, target, output):
    assembly = output.with_suffix(".s")
    against_host.compile_for_gpu(clang, source, target, assembly)
    strip_and_fix(assembly)
    against_host.assemble(clang, assembly, target, output)


def rewrite_triton(folder):
    for path in sorted(folder.glob("*.s")):
        strip_and_fix(path)
    launches = folder / "launches.json"
    launches.write_text(launches.read_text().replace(".hsaco", ".s"))


def main():
    if len(sys.argv) == 3:
        rewrite_triton(Path(sys.argv[2]))
    elif not against_host.compare(sys.argv[2:], build):
        sys.exit(1)
    theirs, ours = map(sum, zip(*counts, strict=True))
    print(f"{sys.argv[1]}: {theirs} from LLVM, {ours} from fix")
    sys.exit(ours > theirs)


main()
