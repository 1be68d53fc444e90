"""Moves and deletes a compiler's waits at random. What `run` then catches, `check` must report, and
what `fix` writes must compute what the host does.

Usage: agreement.py SEED FIX_OPTION CLANG FOLDER SOURCE TARGET...
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "run"))
import against_host

WAIT = re.compile(r"\s*s_wait(?!cnt_depctr)(cnt|_\w+cnt)")
# An address that counts from s_getpc leaves no room for another instruction.
PASSABLE = re.compile(r"\s+(v_|ds_|global_|buffer_|flat_|s_barrier|s_load|s_mov_)")
caught = []


def disturbed(lines, source):
    for i in reversed(range(len(lines))):
        if WAIT.match(lines[i]) and source.random() < 0.1:
            wait, step = lines.pop(i), source.choice([-1, 0, 1])
            for _ in range(source.randint(1, 4)):
                i += step * bool(PASSABLE.match(lines[i - (step < 0)]))
            lines[i:i] = [wait] * bool(step)
    return "".join(lines)


def inflight(*arguments):
    command = ["inflight", *arguments, "--format=json"]
    return subprocess.run(command, capture_output=True, text=True)


def routines_with_findings(assembly):
    """Those that call one count too."""
    findings = json.loads(inflight("check", "--pedantic", assembly).stdout)["findings"]
    doubts = [finding for finding in findings if finding["rule"] == "wait/unproved-order"]
    faulty = {found["line"] for found in findings if found["severity"] != "note" or found in doubts}
    reported, routine = set(), None
    for number, line in enumerate(assembly.read_text().splitlines(), 1):
        routine = (re.findall(r"^(\w+):", line) or [routine])[0]
        if number in faulty or reported & set(re.findall(r"(\w+)@", line)):
            reported.add(routine)
    return reported


def build(clang, source, target, output):
    assembly = output.with_suffix(".s")
    against_host.compile_for_gpu(clang, source, target, assembly)
    lines = assembly.read_text().splitlines(keepends=True)
    assembly.write_text(disturbed(lines, random.Random(sys.argv[1] + target)))
    against_host.assemble(clang, assembly, target, output)
    reported = routines_with_findings(assembly)
    for name in against_host.kernels_in(output):
        if against_host.launch(output, name).returncode:
            caught.append(name)
            assert name in reported, f"{assembly}: only run finds fault with {name}"
    assembly.with_suffix(".before").write_text(assembly.read_text())
    done = inflight("fix", "--pedantic", sys.argv[2], assembly)
    assert not done.returncode, f"{assembly}: {done.stdout[:1500]}{done.stderr}"
    against_host.assemble(clang, assembly, target, output)


is_right = against_host.compare(sys.argv[3:], build)
print(f"run caught {len(caught)} kernels")
sys.exit(not is_right or not caught)
