"""Measures the time and memory that race checks cost, on access patterns that strain them.

Usage: patterns.py INFLIGHT WORK_FOLDER [OTHER_INFLIGHT]

Each kernel runs on one thread with and without its checks. Another build runs beside it, if given.
"""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from speed import Run, measure

SOURCE = Path(__file__).resolve().parent / "kernels" / "patterns.cl"
THREADS = 1 << 21
# These do more work in each thread.
FEWER_THREADS = {
    "table": 1 << 17,
    "naive_product": 1 << 19,
    "within_warps": 1 << 19,
    "own_counters": 1 << 19,
    "shared_histogram": 1 << 19,
}


def compile_for(target: str, folder: Path) -> Path:
    if target.startswith("sm_"):
        output = folder / "patterns.ptx"
        command = ["nvcc", "-x", "cu", "-ptx", f"-arch={target}"]
    else:
        output = folder / f"patterns-{target}.o"
        command = ["clang-22", "-O2", "-x", "cl", "-target", "amdgcn-amd-amdhsa", "-nogpulib"]
        command += [f"-mcpu={target}", "-c"]
    subprocess.run([*command, "-w", str(SOURCE), "-o", str(output)], check=True)
    return output


def run(inflight: str, code: Path, kernel: str, *options: str) -> Run:
    count = FEWER_THREADS.get(kernel, THREADS)
    command = [inflight, "run", str(code), f"--kernel={kernel}", "--threads=1", *options]
    command += [f"--grid={count // 256}", "--block=256", f"--arg=u32[{count}]=1"]
    command += [f"--arg=u32[{count}]=0", f"--arg=u32={count}"]
    return min((measure(command, ["cat"]) for _ in range(3)), key=lambda each: each.cpu_seconds)


def main() -> None:
    inflight, folder, others = os.path.abspath(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    folder.mkdir(parents=True, exist_ok=True)
    for target in "sm_90", "gfx942":
        code = compile_for(target, folder)
        ratios = []
        print(f"{target}: time, against --no-checks; shadow memory, against the buffers")
        for kernel in re.findall(r"^PATTERN\((\w+)\)", SOURCE.read_text(), re.MULTILINE):
            checked, bare = run(inflight, code, kernel), run(inflight, code, kernel, "--no-checks")
            buffers = 8 * FEWER_THREADS.get(kernel, THREADS) / 2**20
            line = f"  {kernel:17} {checked.cpu_seconds:.2f} s, "
            line += f"{checked.cpu_seconds / bare.cpu_seconds:.1f} times; "
            line += f"{max(checked.peak_mib - bare.peak_mib, 0) / buffers:.2f} times"
            for other in others:
                ratios.append(checked.cpu_seconds / run(other, code, kernel).cpu_seconds)
                line += f"; {ratios[-1]:.2f} of the other build's time"
            print(line, flush=True)
        if ratios:
            print(f"  geometric mean: {statistics.geometric_mean(ratios):.2f} of the other's time")


if __name__ == "__main__":
    main()
