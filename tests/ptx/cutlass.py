"""CUTLASS's Hopper GEMMs, from a program's PTX. The arguments are a folder and the headers."""

import re
import subprocess
from pathlib import Path

from harness import Launch, Row

KINDS = {
    "plain": ("KernelTma", "NoSmemWarpSpecialized", 64, 1),
    "specialized": ("KernelTmaWarpSpecialized", "TmaWarpSpecialized", 64, 2),
    "cooperative": ("KernelTmaWarpSpecializedCooperative", "TmaWarpSpecializedCooperative", 128, 2),
    "pingpong": ("KernelTmaWarpSpecializedPingpong", "TmaWarpSpecialized", 64, 1),
}


def build(program, headers, settings):
    names = ["SCHEDULE", "EPILOGUE", "TILE_M", "CLUSTER"]
    command = [
        "nvcc",
        "-w",
        "-std=c++17",
        "-DNDEBUG",
        "--expt-relaxed-constexpr",
        "-I",
        headers,
        "-o",
        program,
    ]
    command += [
        "-gencode=arch=compute_90a,code=compute_90a",
        Path(__file__).parent / "kernels/cutlass_gemm.cu",
    ]
    subprocess.run(
        command + [f"-D{n}={v}" for n, v in zip(names, settings, strict=True)], check=True
    )
    program.with_suffix(".txt").write_bytes(
        subprocess.run([program], capture_output=True, check=True).stdout
    )


def launches(folder, headers=None):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, settings in KINDS.items():
        program = Path(folder).resolve() / name
        if not program.with_suffix(".txt").exists():
            build(program, headers, settings)
        options = program.with_suffix(".txt").read_text().split()
        members = re.findall(r"tensormap{.*?}|[^;]+", options[-1].removeprefix("--arg={"))
        result = next(i for i, member in enumerate(members) if "]=0" in member)
        yield Launch(program, options, [], [Row(name)], [f"0.{result}"])
