"""Compiles the mutation benchmark's sources, each once, and cuts their PTX into single kernels."""

import functools
import hashlib
import importlib.metadata
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "tests/kernels/ordering"
NVCC = ["nvcc", "-w", "-std=c++17", "-DNDEBUG", "-lineinfo", "--expt-relaxed-constexpr"]
# Inline asm has braces at the start of a line too, so a kernel ends where the next thing begins.
ENTRY = re.compile(
    r"^\.visible \.entry (\w+)\(.*?(?=^\.(?:visible|entry|func|weak)\b|^\s*\.file\b|\Z)",
    re.M | re.S,
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@functools.cache
def nvcc_version() -> str:
    return output_of("nvcc", "--version")


def cached(folder: Path, source: Path, settings: str, make: Callable[[Path], object]) -> Path:
    """Gives the folder that `make` has filled for this source, its own headers and `settings`."""
    text = source.read_text()
    headers = [(SOURCES / name).read_text() for name in re.findall(r'#include "(.*)"', text)]
    digest = hashlib.sha256(repr([text, headers, settings]).encode()).hexdigest()[:12]
    finished = folder / "compiled" / f"{source.stem}-{digest}"
    if not finished.exists():
        partial = finished.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        make(partial)
        partial.rename(finished)
    return finished


def cuda(folder: Path, stem: str, capability: str) -> str:
    source, command = SOURCES / f"{stem}.cu", [*NVCC, "-ptx", f"-arch=sm_{capability}"]

    def make(into: Path) -> None:
        output_of(*command, source, "-o", into / "kernels.ptx")

    return (cached(folder, source, f"{command} {nvcc_version()}", make) / "kernels.ptx").read_text()


def cutlass(folder: Path, stem: str, capability: str) -> tuple[str, Path]:
    """Gives the PTX, and the program that prints a launch."""
    package = importlib.metadata.distribution("nvidia-cutlass")
    headers = str(package.locate_file("cutlass_library/source/include"))
    source = SOURCES / f"{stem}.cu"
    command = [*NVCC, f"-gencode=arch=compute_{capability},code=compute_{capability}"]

    def make(into: Path) -> None:
        kept = into / "kept"
        kept.mkdir()
        output_of(*command, "-I", headers, source, "-o", into / stem, "-keep", "-keep-dir", kept)
        (kept / f"{stem}.ptx").rename(into / "kernels.ptx")
        shutil.rmtree(kept)

    made = cached(folder, source, f"{command} {nvcc_version()} {package.version}", make)
    return (made / "kernels.ptx").read_text(), made / stem


def triton(folder: Path) -> Path:
    source, version = SOURCES / "triton_tiles.py", importlib.metadata.version("triton")
    return cached(folder, source, version, lambda into: output_of(sys.executable, source, into))


def only_kernel(ptx: str, name: str) -> str:
    return ENTRY.sub(lambda entry: entry[0] if entry[1] == name else "", ptx)
