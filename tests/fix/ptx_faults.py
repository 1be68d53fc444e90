"""Repairs each faulty case in the PTX files given, and lists those that stay faulty. Whatever `fix`
calls clean must run with no finding.
"""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
import expect


def inflight(source, *arguments):
    return subprocess.run(["inflight", *arguments], input=source, text=True, capture_output=True)


repaired = 0
for path in sys.argv[1:]:
    for title, source, (command, *options) in expect.cases_in(Path(path), []):
        if command != "check":
            continue
        was_faulty = inflight(source, "check", *options).returncode
        done = inflight(source, "fix", "-o", "-", *options)
        assert was_faulty or done.stdout == source, title
        assert inflight(done.stdout, "fix", "-o", "-", *options).stdout == done.stdout, title
        if done.returncode:
            print("stays:", title.partition(" : ")[2])
        elif was_faulty:
            ran = inflight(done.stdout, "run", "--arg=u32[1024]=iota", *options)
            assert not ran.returncode, f"{title}\n{ran.stdout}"
            repaired += 1
print(repaired, "repaired")
