"""Compares the race checks of `inflight run` with the reference, on the programs of programs.py.

Usage: agreement.py BUILD FOLDER FIRST-LAST

The program of a seed on which they disagree is left in the folder.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from programs import Program

RACE_RULES = re.compile(
    r"barrier/.*-race|fence/(release|acquire|scope|read-only|proxy)"
    r"|wait/pending-(copy|at-barrier|at-flag)|uninitialized/mbarrier"
)
# The programs copy shared memory that nothing has written, and leave a barrier by exiting.
SLOPPY_RULES = {"uninitialized/lds", "barrier/divergent"}
# A weakened program may also have these faults, which are no races.
WEAKENED_RULES = re.compile(r"wait/.*|fence/.*|barrier/(arrival|peer-lifetime)")
BEFORE_REPEAT = "order before a repeated value"
EXCUSED_LACKS = {BEFORE_REPEAT, "proxy fence, but for a store between them"}
# A weakening to a restricted fence, in a program whose copies end at an mbarrier.
TWO_WEAK_EDGES = re.compile(r"(?s)\A(?=.*sync_restrict\S* // was).*(complete_tx|async\.mbarrier)")
RACE = re.compile(r"line (\d+) \((.*)\), line (\d+) \((.*)\): no (.*)")


def is_excused(roles, lack, text, program_text):
    """By the severities and limits of docs/ordering.md, these races may get no warning."""
    if lack == "proxy fence":
        return any(role.endswith("global load") for role in roles) and "bulk.global" in text
    if any(role.endswith("global load") for role in roles) and TWO_WEAK_EDGES.search(program_text):
        return True
    kinds = {role.split()[-1] for role in roles}
    return lack in EXCUSED_LACKS or kinds == {"load", "compare-and-swap"}


def find_races(build, command, lines):
    """Gives each racing pair of lines with whether it has to be reported, and what they lack."""
    done = subprocess.run(
        [build / "tests/reference_races", *command], capture_output=True, text=True
    )
    if done.returncode != bool(done.stdout) or done.stderr:
        raise RuntimeError(f"the reference fails on {command}: {done.stdout}{done.stderr}")
    races = {}
    for a, a_role, b, b_role, lack in RACE.findall(done.stdout):
        pair = frozenset({int(a), int(b)})
        text = "".join(lines[it] for it in pair)
        races[pair] = races.get(pair) or not is_excused(
            (a_role, b_role), lack, text, "\n".join(lines.values())
        )
    return races, {lack for *_, lack in RACE.findall(done.stdout)}


def run(build, command, threads):
    command = [build / "inflight", "run", *command, "--format=json", f"--threads={threads}"]
    done = subprocess.run(command, capture_output=True, text=True)
    report = json.loads(done.stdout)
    findings = [it for it in report["findings"] if it["severity"] != "note"]
    return done.returncode, findings, report


def is_of_race(finding, races, lines):
    """A finding names both accesses, in its own place or in its notes."""
    named = {it["line"] for it in [finding, *finding.get("notes", [])] if "line" in it}
    if any(pair <= named for pair in races):
        return True
    # Volatile data gets a warning although it is no data race.
    is_warning = finding["severity"] == "warning"
    return is_warning and any("st.volatile" in lines[it].split("//")[0] for it in named)


def compare(build, path, program):
    """Gives whether the program has a race, and what is wrong."""
    command = [str(path), *program.arguments()]
    lines = dict(enumerate(path.read_text().splitlines(), 1))
    races, lacks = find_races(build, command, lines)
    status, findings, report = run(build, command, 1)
    reported = [it for it in findings if RACE_RULES.fullmatch(it["rule"])]

    problems = [f"failed: {it['message']}" for it in report["failures"]]
    # A relaxed flag may well be what keeps a warp from arriving at a barrier too soon.
    gaps = [it["message"] for it in report["unchecked"]]
    problems += [f"unchecked: {it}" for it in gaps if "only a flag with no release" not in it]
    for it in findings:
        is_possible = (
            it["rule"] in SLOPPY_RULES
            or program.weakenings
            and WEAKENED_RULES.fullmatch(it["rule"])
        )
        if not (is_of_race(it, races, lines) if it in reported else is_possible):
            problems.append(f"false alarm: line {it['line']}: {it['rule']}: {it['message']}")
    if any(races.values()) and not reported:
        problems.append(f"missed: {[sorted(pair) for pair in races]}")

    if program.groups > 1:
        other_status, others, _ = run(build, command, 4)
        rules, other_rules = ({it["rule"] for it in each} for each in (findings, others))
        # Groups that wait for each other overlap by chance, and may meet a race from either side.
        # Of stores with one value only the first is compared with the past, so that can decide.
        may_be_missed = program.groups_wait and BEFORE_REPEAT in lacks
        may_differ = may_be_missed or program.groups_wait and reported
        if may_differ and rules != other_rules:
            print(f"{path}: the rules differ, as they may: {sorted(rules ^ other_rules)}")
        if status != other_status and not may_be_missed or rules != other_rules and not may_differ:
            problems.append(f"threads: {sorted(rules)} with one, {sorted(other_rules)} with four")
    return bool(races), problems


def main():
    build, folder = Path(sys.argv[1]), Path(sys.argv[2])
    first, last = map(int, sys.argv[3].split("-"))
    folder.mkdir(parents=True, exist_ok=True)
    counts = Counter()
    for seed in range(first, last + 1):
        program, path = Program(seed), folder / f"{seed}.ptx"
        path.write_text(program.text())
        is_racy, problems = compare(build, path, program)
        counts["racy" if is_racy else "clean"] += 1
        counts["wrong"] += bool(problems)
        for problem in problems:
            print(f"{path}: {problem}", flush=True)
        if not problems:
            path.unlink()

    print(f"{counts['racy']} racy, {counts['clean']} clean, {counts['wrong']} disagreements")
    is_lopsided = 4 * min(counts["racy"], counts["clean"]) < last - first
    return bool(counts["wrong"]) or is_lopsided


if __name__ == "__main__":
    sys.exit(main())
