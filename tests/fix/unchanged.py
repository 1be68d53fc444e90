"""Has `fix` work on random kernels with each option, and runs every build before and after.

The edits that `fix` lists must also be all that it made. With some waits taken out, `fix` must give
back the results of the whole kernel.

Usage: unchanged.py FOLDER FIRST_SEED LAST_SEED [PROGRAM]
PROGRAM is the `inflight` whose `fix` is tried; the one on the PATH runs the kernels.
"""

import functools
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from programs import BUILDS, CACHE_MARK, OUTPUTS, THREADS, Program

OPTIONS = [[], ["--pedantic"], ["--tighten"], ["--hoist"], ["--tighten", "--hoist"]]
LENGTH = 30
folder, first, last = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
fixer = sys.argv[4] if len(sys.argv) > 4 else "inflight"
edits_made = Counter()


@functools.cache
def results(text, build):
    """Gives the findings of the run, and what the kernel stored."""
    (folder / "run.s").write_text(text)
    command = [
        "inflight",
        "run",
        folder / "run.s",
        *BUILDS[build],
        f"--block={THREADS}",
        "--print=1",
    ]
    command += ["--arg=u32[512]=iota", f"--arg=u32[{THREADS * OUTPUTS}]=0"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, [line for line in done.stdout.splitlines() if line[:1].isdigit()]


def replayed(text, edits):
    """Applies the listed edits, to lines without their indentation."""
    gone = {edit["line"] for edit in edits if edit["before"] is not None}
    lines = [line.strip() for n, line in enumerate(text.splitlines(), 1) if n not in gone]
    for edit in sorted(edits, key=lambda edit: edit["new_line"]):
        if edit["after"] is not None:
            lines.insert(edit["new_line"] - 1, edit["after"])
    return lines


def fixed(text, *options):
    source, output = folder / "before.s", folder / "after.s"
    source.write_text(text)
    command = [fixer, "fix", source, "-o", output, f"--block={THREADS}", "--format=json", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    after, edits = output.read_text(), json.loads(done.stdout).get("edits")
    if edits is not None or fixer == "inflight":
        assert replayed(text, edits) == [line.strip() for line in after.splitlines()], options
    edits_made[" ".join(options[:1])] += after != text
    return after


def cache_waits(text):
    return sum(line.endswith(CACHE_MARK) and "s_wait" in line for line in text.splitlines())


def without_some_waits(text, seed):
    """Leaves those that order memory, which are the author's once a file has a wait."""
    source, lines = random.Random(seed), text.splitlines(keepends=True)
    return "".join(
        line
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
        if CACHE_MARK in line
        or not ("s_wait" in line and "v_mul_u32_u24" in following and source.random() < 0.5)
    )


def faults_of(seed):
    text, builds = Program(seed).text(LENGTH), range(len(BUILDS))
    for build in builds:
        status, stored = results(text, build)
        assert stored and not status, f"seed {seed} is faulty as it stands, in build {build}"

    versions = {" ".join(options): fixed(text, *options) for options in OPTIONS}
    repaired = without_some_waits(text, seed)
    for defines in BUILDS:
        repaired = fixed(repaired, *defines)
    versions["with waits missing"] = repaired
    for name, after in versions.items():
        broken = [BUILDS[n] for n in builds if results(after, n) != results(text, n)]
        if broken or cache_waits(after) != cache_waits(text):
            (folder / f"{seed}.s").write_text(text)
            (folder / f"{seed} {name}.s").write_text(after)
            yield f"seed {seed}: fix {name} breaks {broken or 'a wait for the cache'}"


folder.mkdir(parents=True, exist_ok=True)
faults = [fault for seed in range(first, last + 1) for fault in faults_of(seed)]
print(*faults, f"{len(faults)} broken; texts changed: {dict(edits_made)}", sep="\n")
sys.exit(bool(faults) or not all(edits_made[name] for name in ("", "--tighten", "--hoist")))
