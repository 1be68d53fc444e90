"""Checks NVIDIA's libraries, clears single wait bits in them, and times explain beside nvdisasm.

Usage: sass.py INFLIGHT WORK_FOLDER LIBRARY...

Needs nvcc, nvdisasm and cuobjdump.
"""

import json
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from speed import measure

CUBINS_OF_EACH, LARGEST_CUBIN, TRIALS = 12, 3_000_000, 1000
SECOND_WORD = re.compile(r"^\s+/\* 0x([0-9a-f]{16}) \*/", re.M)
FIRST_WAIT_BIT = 52
LONG_KERNEL = """extern "C" __global__ void k(float *p) {
    float a = p[threadIdx.x], b = 1;
    unsigned start = clock();
    #pragma unroll
    for (int i = 1; i <= 552; i++) {
        a = a * b + __ldcg(p + threadIdx.x + 512 * i);
        b = __expf(a) + __shfl_xor_sync(~0u, b, 1) * a;
    }
    p[threadIdx.x] = a + b + (unsigned)(clock() - start);
}"""


def listings_of(library: Path, target: str, folder: Path) -> list[str]:
    listed = subprocess.check_output(["cuobjdump", "-lelf", library], text=True)
    names = re.findall(rf"\S+\.{target}\.cubin", listed)
    chosen = names[:: len(names) // CUBINS_OF_EACH + 1]
    if not chosen:
        return []
    command = ["cuobjdump", "-xelf", ",".join(chosen), str(library.absolute())]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    cubins = [folder / name for name in chosen if (folder / name).stat().st_size < LARGEST_CUBIN]
    return [subprocess.check_output(["nvdisasm", "-c", "-hex", c], text=True) for c in cubins]


def summary_of(inflight: str, listing: str) -> dict[str, int]:
    command = [inflight, "check", "--format=json", "-"]
    done = subprocess.run(command, input=listing, text=True, capture_output=True)
    summary: dict[str, int] = json.loads(done.stdout)["summary"]
    assert not summary["failed"], done.stdout
    return summary


def functions_in(listing: str) -> list[str]:
    head, *functions = re.split(r"(?m)^(?=\s+\.section)", listing)
    return [head + function for function in functions if SECOND_WORD.search(function)]


def share_reported(inflight: str, functions: list[str], trials: int) -> float:
    """Each wait bit is as likely to be cleared as any other."""
    bits = [
        (function, word, bit)
        for function in functions
        for word in SECOND_WORD.finditer(function)
        for bit in range(FIRST_WAIT_BIT, FIRST_WAIT_BIT + 6)
        if int(word[1], 16) >> bit & 1
    ]

    def is_reported(choice: tuple[str, re.Match[str], int]) -> bool:
        text, word, bit = choice
        changed = f"{text[: word.start(1)]}{int(word[1], 16) ^ 1 << bit:016x}{text[word.end(1) :]}"
        summary = summary_of(inflight, changed)
        return summary["errors"] + summary["warnings"] > 0

    with ThreadPoolExecutor() as pool:
        return 100 * sum(pool.map(is_reported, random.Random(1).sample(bits, trials))) / trials


def time_explain(inflight: str, folder: Path) -> None:
    source, cubin, listing = (folder / f"long.{ending}" for ending in ("cu", "cubin", "sass"))
    source.write_text(LONG_KERNEL)
    subprocess.run(["nvcc", "-cubin", "-arch=sm_90", source, "-o", cubin], check=True)
    disassemble = ["nvdisasm", "-c", "-hex", str(cubin)]
    listing.write_bytes(subprocess.check_output(disassemble))
    print(summary_of(inflight, listing.read_text())["instructions"], "instructions")
    for command in disassemble, [inflight, "explain", "--warps=16", str(listing)]:
        runs = [measure(command, ["wc", "-l"]) for _ in range(5)]
        print(f"  {Path(command[0]).name}: {min(runs, key=lambda run: run.wall_seconds)}")


def main(inflight: str, folder: Path, libraries: list[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    time_explain(inflight, folder)
    for target in ["sm_80", "sm_90"] * bool(libraries):
        listings = [text for path in libraries for text in listings_of(path, target, folder)]
        functions = [function for listing in listings for function in functions_in(listing)]
        summaries = [summary_of(inflight, text) for text in listings if SECOND_WORD.search(text)]
        keys = ["instructions", "errors", "warnings", "unchecked"]
        counts = [f"{sum(summary[key] for summary in summaries)} {key}" for key in keys]
        print(f"{target}: {', '.join(counts)}")
        print(f"  {share_reported(inflight, functions, TRIALS):.1f}% of cleared wait bits reported")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), [*map(Path, sys.argv[3:])])
