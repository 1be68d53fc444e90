"""Builds the microbenchmarks, and times cubins on a GPU.

Usage: measure.py build FOLDER TARGET    needs ptxas and nvdisasm
       measure.py time FOLDER            needs the GPU

Each NAME.cubin has its listing in NAME.sass, and gets NAME.cycles.
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import benchmarks
from gpu import Gpu

WARPS = [1, 8, 16]
KERNELS_IN_MODULE = 50


def write_listing(cubin: Path) -> None:
    text = subprocess.check_output(["nvdisasm", "-c", "-hex", cubin], text=True)
    cubin.with_suffix(".sass").write_text(re.sub(r"[ \t]+", " ", text))


def build(folder: Path, target: str) -> None:
    kernels = benchmarks.all_kernels()
    folder.mkdir(parents=True, exist_ok=True)

    def build_module(first: int) -> None:
        source, cubin = (folder / f"{first:04}.{ending}" for ending in ("ptx", "cubin"))
        source.write_text(benchmarks.module(kernels[first : first + KERNELS_IN_MODULE], target))
        subprocess.run(["ptxas", f"-arch={target}", source, "-o", cubin], check=True)
        write_listing(cubin)

    with ThreadPoolExecutor() as pool:
        list(pool.map(build_module, range(0, len(kernels), KERNELS_IN_MODULE)))


def time(folder: Path) -> None:
    gpu = Gpu()
    for cubin in sorted(folder.glob("*.cubin")):
        if not cubin.with_suffix(".sass").exists():
            write_listing(cubin)
        module = gpu.load(cubin.read_bytes())
        lines = [f"# tools/timing/measure.py time, at {WARPS} warps: {gpu.name}"]
        for name in re.findall(r"^\.text\.(\w+):", cubin.with_suffix(".sass").read_text(), re.M):
            lines.append(" ".join([name, *(str(gpu.cycles(module, name, n)) for n in WARPS)]))
        cubin.with_suffix(".cycles").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", folder, target]:
            build(Path(folder), target)
        case ["time", folder]:
            time(Path(folder))
        case _:
            sys.exit(__doc__)
