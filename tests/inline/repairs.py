"""Checks each pair of repairs.txt in place, a second time, and as a patch. Usage: FILE SCRATCH"""

import subprocess
import sys
from pathlib import Path

lines = Path(sys.argv[1]).read_text().splitlines()
texts = [
    b"\xef\xbb\xbf" + line[2:].replace("\\r", "\r").replace("\\t", "\t").replace("⏎", "\n").encode()
    for line in lines
    if line[:2] in ("- ", "+ ")
]
folder = Path(sys.argv[2])
path = folder / "a file.cu"


def run(*command, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, **options)


for before, after in zip(texts[::2], texts[1::2], strict=True):
    path.write_bytes(before)
    patch = run("inflight", "fix", "--pedantic", "--diff", path).stdout
    assert path.read_bytes() == before and bool(patch) == (before != after), before
    if patch:
        run("git", "apply", input=patch, check=True)
        assert path.read_bytes() == after, path.read_bytes()
    path.write_bytes(before)
    for _ in range(2):
        assert run("inflight", "fix", "--pedantic", path).returncode < 2
        assert path.read_bytes() == after, path.read_bytes()
