"""Times `run`, with every check on, beside `oclgrind --data-races` on the same kernels.

Usage: emulator.py INFLIGHT WORK_FOLDER [TARGET...]

Both run the same launch, and must give the same result. Times are of the whole process.
"""

import array
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from speed import Run, measure

SOURCE = Path(__file__).resolve().parent / "kernels" / "kernels.cl"
ROUNDS = 64


@dataclass
class Launch:
    kernel: str
    grid: tuple[int, int]
    block: tuple[int, int]
    element: str
    buffers: int  # the last is the result
    scalar: int

    @property
    def length(self) -> int:
        return self.grid[0] * self.grid[1] * self.block[0] * self.block[1]


def sgemm(size: int, taller: int = 1) -> Launch:
    return Launch("sgemm", (size // 16, taller * size // 16), (16, 16), "f32", 3, size)


def hash_of(groups: int) -> Launch:
    return Launch("hash", (groups, 1), (256, 1), "u32", 2, ROUNDS)


def compile_for(target: str, folder: Path) -> Path:
    output = folder / f"kernels-{target}.o"
    flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-c"]
    if target.startswith("sm_"):
        output = output.with_suffix(".ptx")
        flags = ["-target", "nvptx64-nvidia-cuda", f"-march={target}", "-S"]
    subprocess.run(["clang-22", "-w", "-O2", "-x", "cl", *flags, SOURCE, "-o", output], check=True)
    return output


def ours(inflight: str, code: Path, launch: Launch, *options: str) -> Run:
    command = [inflight, "run", str(code), f"--kernel={launch.kernel}", *options]
    command += ["--grid={},{}".format(*launch.grid), "--block={},{}".format(*launch.block)]
    command += [f"--arg={launch.element}[{launch.length}]=1,2,3,4,5,6,7"] * launch.buffers
    runs = [measure([*command, f"--arg=u32={launch.scalar}"], ["cat"]) for _ in range(3)]
    return min(runs, key=lambda run: run.wall_seconds)


def oclgrind(launch: Launch, folder: Path) -> tuple[Run, bytes]:
    kind = {"f32": "float", "u32": "uint"}[launch.element]
    values = " ".join(str(i % 7 + 1) for i in range(launch.length))
    lines = [str(SOURCE), launch.kernel]
    lines += [f"{launch.grid[0] * launch.block[0]} {launch.grid[1] * launch.block[1]} 1"]
    lines += ["{} {} 1".format(*launch.block)]
    lines += [f"<size={4 * launch.length} {kind}> {values}"] * (launch.buffers - 1)
    lines += [f"<size={4 * launch.length} {kind} fill=0 dump>", f"<size=4 uint> {launch.scalar}"]
    script = folder / "launch.sim"
    script.write_text("\n".join(lines) + "\n")
    run = measure(["oclgrind-kernel", "--data-races", "--num-threads", "1", str(script)], ["cat"])
    numbers = map(int, re.findall(r"\] = (\d+)", run.output))
    return run, array.array("f" if kind == "float" else "I", numbers).tobytes()


def beside_peer(inflight: str, codes: dict[str, Path], launch: Launch, folder: Path) -> None:
    peer, expected = oclgrind(launch, folder)
    print(f"{launch.kernel}, {launch.length} threads\n  oclgrind --data-races: {peer}")
    for target, code in codes.items():
        saved = folder / "result"
        run = ours(inflight, code, launch, "--threads=1", f"--save={launch.buffers - 1}={saved}")
        if saved.read_bytes() != expected:
            sys.exit(f"{target} and Oclgrind differ")
        print(f"  {target}: {run}; {peer.wall_seconds / run.wall_seconds:.0f} times as fast")


def at_scale(inflight: str, target: str, code: Path, launch: Launch) -> None:
    one, two = (ours(inflight, code, launch, f"--threads={count}") for count in (1, 2))
    unchecked = ours(inflight, code, launch, "--threads=1", "--no-checks")
    buffers = 4 * launch.length * launch.buffers / 2**20
    print(f"{launch.kernel} on {target}, {launch.length} threads, {buffers:.0f} MiB of buffers")
    print(f"  one thread: {one}\n  --no-checks: {unchecked}")
    print(f"  two threads: {two}; {one.wall_seconds / two.wall_seconds:.2f} times as fast")


def main() -> None:
    inflight, folder = os.path.abspath(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    codes = {
        target: compile_for(target, folder)
        for target in sys.argv[3:] or ["gfx900", "gfx1100", "sm_90"]
    }
    # First, as a child's peak memory counts what it had as a copy of us.
    for target, code in codes.items():
        for launch in sgemm(384), sgemm(384, 10), hash_of(4096), hash_of(40960):
            at_scale(inflight, target, code, launch)
    for launch in sgemm(256), hash_of(1024):
        beside_peer(inflight, codes, launch, folder)


if __name__ == "__main__":
    main()
