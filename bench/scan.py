"""Times `check` on source trees, beside `grep`, which only reads them.

Usage: scan.py INFLIGHT TREE...
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ENDINGS = {".cu", ".cuh", ".hip", ".h", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inl", ".inc"}


def median_seconds(command: list[str]) -> float:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(command, capture_output=True)
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


def main() -> None:
    inflight, *trees = sys.argv[1:]
    for tree in trees:
        files = [
            path for path in Path(tree).rglob("*") if path.suffix in ENDINGS and path.is_file()
        ]
        megabytes = sum(path.stat().st_size for path in files) / 1e6
        check = [inflight, "check", "--no-dry-run"]  # for the asm statements alone
        report = subprocess.run([*check, "--format", "json", tree], capture_output=True)
        print(f"{tree}: {megabytes:.1f} MB, {json.loads(report.stdout)['summary']}")
        for name, command in {
            "check --threads 1": [*check, "--threads", "1", tree],
            f"check on {os.cpu_count()} threads": [*check, tree],
            "grep -rc asm": ["grep", "-rc", "asm", f"{tree}/"],
        }.items():
            print(f"  {name}: {megabytes / median_seconds(command):.0f} MB/s")


if __name__ == "__main__":
    main()
