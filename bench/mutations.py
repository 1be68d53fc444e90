"""Takes one wait or s_nop at a time out of compiler output, and counts how often that is reported.

Usage: mutations.py INFLIGHT COUNT FOLDER... [--show KIND]
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

WAIT = re.compile(r"\s+s_wait(cnt|cnt_vscnt|_\w+cnt)\b")
PAUSE = re.compile(r"\s+(s_nop|v_nop|s_waitcnt_depctr|s_wait_alu)\b")
INSTRUCTION = re.compile(r"\s+([a-z]\w+.*?)\s*(;.*)?$")
MEMORY = re.compile(r"(buffer|global|flat|scratch|s)_(load|store|atomic)")
FENCE = re.compile(r"s_barrier|buffer_(wb|gl._)?inv|buffer_wbl2|global_(inv|wb)|s_dcache")


@dataclass(frozen=True)
class Change:
    path: Path
    line: int  # from 0


def findings(inflight: str, lines: list[str], *options: str) -> set[tuple[str, int]]:
    command = [inflight, "check", "--format", "json", "--threads", "1", *options, "-"]
    done = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return {(found["rule"], found["line"]) for found in json.loads(done.stdout)["findings"]}


def nearest(lines: list[str]) -> str:
    """The first instruction that is not itself a wait."""
    for line in lines:
        found = INSTRUCTION.match(line)
        if found and not WAIT.match(line) and not PAUSE.match(line):
            return found[1]
    return ""


def function_so_far(lines: list[str], at: int) -> str:
    start = next((n for n in range(at, 0, -1) if re.match(r"[a-zA-Z_]\w*:", lines[n])), 0)
    return "\n".join(lines[start:at])


def kind_of_miss(lines: list[str], at: int) -> str:
    removed, before, after = lines[at], nearest(lines[at::-1]), nearest(lines[at:])
    if "s_trap 2" in function_so_far(lines, at) or after == "s_trap 2":
        return "in a function that aborts first"
    if WAIT.match(removed):
        if FENCE.match(after) or FENCE.match(before) or "atomic" in before + after:
            return "orders memory for other waves"
        if not nearest(function_so_far(lines, at).split("\n")):
            return "on entry, for counters that the function's registers do not depend on"
        if re.match("s_setpc|s_swappc", after):
            return "before a return, with only stores in flight"
        return "covered by another wait, a full counter or a later barrier"
    if "s_wait_alu" in removed:
        return "gfx12: after an SGPR write that no path reads in time"
    if re.search("sdst|va_vcc", removed):
        return "gfx11 wave64: LLVM 22's wider lane-mask rule"
    if before.startswith("v_writelane") and after.startswith("v_writelane"):
        return "between the halves of an SGPR spill"
    if MEMORY.match(before) and MEMORY.match(after):
        return "splits a run that is safe to replay"
    return "unexplained"


def judge(inflight: str, change: Change) -> str:
    lines = change.path.read_text().split("\n")
    changed = [*lines[: change.line], "", *lines[change.line + 1 :]]
    # The dry runs of a file of unoptimised code take ten times as long as all its other checks.
    options = ["--no-dry-run"] if change.path.stem.endswith("-O0") else []
    if findings(inflight, changed, *options):
        return "reported"
    options.append("--pedantic")
    if findings(inflight, changed, *options) - findings(inflight, lines, *options):
        return "reported with --pedantic"
    return kind_of_miss(lines, change.line)


def choose(folders: list[Path], pattern: re.Pattern[str], count: int) -> list[Change]:
    """Takes evenly from the files, so that a few long ones do not drown the rest."""
    chooser = random.Random(1)
    ranked: list[tuple[int, float, Change]] = []
    for path in sorted(path for folder in folders for path in folder.glob("*.s")):
        places = [n for n, line in enumerate(path.read_text().split("\n")) if pattern.match(line)]
        chooser.shuffle(places)
        ranked += [(rank, chooser.random(), Change(path, n)) for rank, n in enumerate(places)]
    return [change for _, _, change in sorted(ranked, key=lambda item: item[:2])[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inflight")
    parser.add_argument("count", type=int, help="of waits, and again of s_nops")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--show", help="list the changes of this kind")
    options = parser.parse_args()
    for title, pattern in ("waits", WAIT), ("s_nop and hazard waits", PAUSE):
        changes = choose(options.folders, pattern, options.count)
        with ThreadPoolExecutor() as pool:
            kinds = list(pool.map(lambda change: judge(options.inflight, change), changes))
        print(f"{len(changes)} {title} removed")
        for kind, count in Counter(kinds).most_common():
            print(f"{count:6} {count / len(changes):6.1%}  {kind}")
        for change, kind in zip(changes, kinds, strict=True):
            if options.show and re.search(options.show, kind):
                print(f"{change.path}:{change.line + 1}: {kind}")


if __name__ == "__main__":
    main()
