"""Times `check` beside `llvm-objdump -d` on Debian's ROCm libraries, and on growing kernels.

Usage: speed.py INFLIGHT WORK_FOLDER [libraries|growth|unpack]

`unpack` only writes rocRAND's code objects into the folder.
"""

import json
import mmap
import os
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PACKAGES = {"rocRAND": "librocrand1", "rocSPARSE": "librocsparse0"}
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"


@dataclass
class Run:
    output: str
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float

    def __str__(self) -> str:
        times = f"{self.cpu_seconds:.2f} s of processor time, {self.wall_seconds:.2f} s in all"
        return f"{times}, {self.peak_mib:.0f} MiB"


def measure(command: list[str], through: list[str], worst_status: int = 0) -> Run:
    """The filter's own time is not counted."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    output = subprocess.run(through, stdin=process.stdout, capture_output=True, text=True).stdout
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if not 0 <= process.returncode <= worst_status:
        sys.exit(f"{command[0]} exited with {process.returncode}\n{output[:2000]}")
    return Run(
        output, usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024
    )


def check(inflight: str, path: Path, *options: str) -> tuple[Run, dict[str, int]]:
    command = [inflight, "check", "--strict", "--format", "json", *options, str(path)]
    run = measure(command, ["cat"], worst_status="--no-dry-run" not in options)
    return run, json.loads(run.output)["summary"]


def download(package: str, folder: Path) -> Path:
    root = folder / package
    if not root.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob(f"{package}_*.deb")), root], check=True)
    return next(path for path in root.rglob("*.so.*") if not path.is_symlink())


def code_objects(library: Path, folder: Path) -> list[str]:
    """llvm-objdump cannot read the library itself, so it is given the code objects."""
    folder.mkdir(exist_ok=True)
    paths: list[str] = []
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        start = data.find(BUNDLE)
        while start >= 0:
            (count,) = struct.unpack_from("<Q", data, start + len(BUNDLE))
            at = start + len(BUNDLE) + 8
            for _ in range(count if start % 8 == 0 and count < 1024 else 0):
                offset, size, name_size = struct.unpack_from("<QQQ", data, at)
                at += 24 + name_size
                if size:
                    paths.append(str(folder / f"{len(paths)}.co"))
                    Path(paths[-1]).write_bytes(data[start + offset : start + offset + size])
            start = data.find(BUNDLE, at)
    return paths


def libraries(inflight: str, folder: Path) -> None:
    paths = {name: download(package, folder) for name, package in PACKAGES.items()}
    # Before anything large is mapped here: a child's peak counts what it had as a copy of us.
    ours = {
        name: (
            check(inflight, path, "--no-dry-run", "--threads", "1"),
            check(inflight, path, "--no-dry-run")[0],
        )
        for name, path in paths.items()
    }
    for name, path in paths.items():
        whole, summary = check(inflight, path, "--threads", "1")
        share = summary["shared_resolved"] / summary["shared_accesses"]
        print(f"{name}, check with dry runs: {whole}; {share:.0%} of shared accesses resolved")
        print(f"  {summary['errors']} errors, {summary['warnings']} warnings")
        print(f"  {summary['dry_runs']} dry runs, {summary['unchecked']} unchecked")
    for name, ((alone, summary), together) in ours.items():
        objects = code_objects(paths[name], folder / f"{name}-objects")
        peer = measure(["llvm-objdump-22", "-d", *objects], ["grep", "-c", "// [0-9A-F]*:"])
        speed, peer_speed = (
            summary["instructions"] / alone.cpu_seconds,
            int(peer.output) / peer.cpu_seconds,
        )
        print(f"{name}: {summary}")
        print(f"  check --no-dry-run --threads 1: {alone}, {speed / 1e6:.2f} M instructions/s")
        print(f"  check on {os.cpu_count()} threads: {together}")
        print(f"  llvm-objdump -d: {peer}, {peer_speed / 1e6:.2f} M instructions/s")
        print(f"  ratio: {speed / peer_speed:.1f}")


WORK = """
global_load_dword v1, v0, s[0:1]
ds_read_b32 v2, v0
v_add_f32 v3, v0, v0
s_waitcnt vmcnt(0) lgkmcnt(0)
v_add_f32 v3, v1, v2
ds_write_b32 v0, v3
"""
SKIPPED = f"s_cmp_eq_u32 s2, 3\ns_cbranch_scc1 1f{WORK}1:\n"
FAR = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 12\ns_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]\n"
TOP = "s_getpc_b64 s[8:9]\n"
DESCRIPTOR = """s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 32
.end_amdhsa_kernel
"""
SHAPES: dict[str, Callable[[int], str]] = {
    "straight": lambda n: WORK * n,
    "branches": lambda n: SKIPPED * n,
    "loops": lambda n: f"1:{WORK}s_cmp_eq_u32 s2, 3\ns_cbranch_scc1 1b\n" * n,
    "one loop": lambda n: f"{TOP}{SKIPPED * n}s_cbranch_scc1 1f\ns_setpc_b64 s[8:9]\n1:\n",
    "long branches": lambda n: (WORK + FAR) * n,
    "calls": lambda n: f"s_call_b64 s[6:7], 1f\ns_branch 2f\n1:{WORK}s_setpc_b64 s[6:7]\n2:\n" * n,
}


def growth(inflight: str, folder: Path) -> None:
    path = folder / "grown.o"
    assemble = [
        "llvm-mc-22",
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu=gfx900",
        "-filetype=obj",
        "-o",
        str(path),
    ]
    for name, body in SHAPES.items():
        seconds = []
        for size in 10_000, 100_000:
            subprocess.run(assemble, input=f"k:\n{body(size)}{DESCRIPTOR}", text=True, check=True)
            runs = [check(inflight, path, "--no-dry-run", "--threads", "1") for _ in range(3)]
            seconds.append(min(run.cpu_seconds for run, _ in runs))
        run, summary = runs[0]
        print(f"{name}: {summary['instructions']} instructions: {run}")
        print(f"  {seconds[1] / seconds[0]:.1f} times as long as a tenth of them")


def main() -> None:
    inflight, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    if sys.argv[3:] == ["unpack"]:
        code_objects(download(PACKAGES["rocRAND"], folder), folder / "rocRAND-objects")
    for part in growth, libraries:
        if sys.argv[3:] in ([], [part.__name__]):
            part(inflight, folder)


if __name__ == "__main__":
    main()
