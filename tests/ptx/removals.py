"""Takes one wait, barrier or fence at a time out of Triton's kernels, and counts what is reported.

Usage: removals.py FOLDER, which triton_kernels.py has filled
"""

import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import tiles

KINDS = r"(?:cp.async|cp.async.bulk|wgmma).wait_group|fence.proxy.async|bar.sync|mbarrier.try_wait"
# A guard goes too, or it would fall to the next instruction.
REMOVED = rf"(?:@!?%\w+\s+)?({KINDS})\S*\s*(\w*).*?;"


def judge(job):
    launch, found = job
    text = found.string
    always = f"setp.eq.u32 {found[2]}, 0, 0;" if "try_wait" in found[1] else ""
    text = text[: found.start()] + always + text[found.end() :]
    given = [f"--arg={argument}" for argument in launch.arguments]
    statuses = [
        subprocess.run(
            ["inflight", *command, "-"], input=text.encode(), capture_output=True
        ).returncode
        for command in (["run", *launch.options, *given], ["check"])
    ]
    assert set(statuses) <= {0, 1}
    if statuses != [1, 1]:
        print(f"{launch.source}:{text.count(chr(10), 0, found.start()) + 1}", found[1], *statuses)
    return found[1], *statuses


jobs = [
    (launch, found)
    for launch in tiles.launches(sys.argv[1])
    for found in re.finditer(REMOVED, launch.source.read_text())
]
with ThreadPoolExecutor(2) as pool:
    outcomes = list(pool.map(judge, jobs))
for kind, count in Counter(kind for kind, _, _ in outcomes).items():
    ran, checked = (sum(o[i] for o in outcomes if o[0] == kind) for i in (1, 2))
    print(f"{kind}: {count} removed; run reports {ran}, and check {checked}")
