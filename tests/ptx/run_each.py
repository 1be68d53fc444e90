"""Runs each kernel of a PTX file. Those named *_bad must have a finding, and the others none.

Usage: run_each.py FILE OPTION...
"""

import re
import subprocess
import sys
from pathlib import Path


def main():
    path, *options = sys.argv[1:]
    kernels = re.findall(r"\.entry (\w+)", Path(path).read_text())
    faults = 0
    for kernel in kernels:
        command = ["inflight", "run", path, "--kernel", kernel, *options]
        done = subprocess.run(command, text=True, capture_output=True)
        if done.returncode != kernel.endswith("_bad"):
            print(f"{kernel}: exit status {done.returncode}\n{done.stdout}{done.stderr}")
            faults += 1
    print(f"{len(kernels)} kernels, {faults} faults")
    sys.exit(bool(faults) or not kernels)


if __name__ == "__main__":
    main()
