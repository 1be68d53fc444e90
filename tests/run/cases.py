"""Runs each case whose fault a run can show, and its correct twin. Usage: cases.py FOLDER..."""

import json
import re
import subprocess
import sys
from pathlib import Path

FAMILIES = {"wait", "barrier", "fence", "m0", "lds-size"}


def found_in(path):
    """With a count of 0 and of 3, so that each way of a branch on it is taken."""
    found = set()
    kinds = re.findall(r"\.value_kind: (global_buffer|by_value)", path.read_text())
    for count in 0, 3:
        specs = ["u32[65536]=iota" if kind == "global_buffer" else f"u32={count}" for kind in kinds]
        command = ["inflight", "run", path, "--format=json", *(f"--arg={spec}" for spec in specs)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode < 2, done.stderr
        for finding in json.loads(done.stdout)["findings"]:
            if finding["severity"] != "note":
                found.add((finding["line"], finding["rule"].split("/")[0]))
    return found


faulty = 0
for path in (path for folder in sys.argv[1:] for path in sorted(Path(folder).glob("*.s"))):
    lines = enumerate(path.read_text().split("\n"), 1)
    marked = {(n, rule) for n, line in lines for rule in line.partition("expect:")[2].split()}
    if all(rule in FAMILIES for _, rule in marked):
        assert found_in(path) == marked, (path, found_in(path), marked)
        faulty += bool(marked)
print(faulty, "faulty cases")
