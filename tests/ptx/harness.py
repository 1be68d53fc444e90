"""Compares runs on the CPU with an H100's results, or records those.

Usage: harness.py [--record] [--keep FOLDER] SUITE [ARGUMENT]

A suite is a module here, whose launches() gives the launches. h100/SUITE.txt has a line for each
row of their results: a checksum, or samples where the GPU's result is not exactly defined.
"""

import argparse
import base64
import importlib
import json
import math
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

HEAD = ".version 8.7\n.target sm_90a\n.address_size 64\n"
SAMPLES = 96
CODES = {"f16": "e", "bf16": "H", "f32": "f", "f64": "d"}


@dataclass
class Row:
    name: str
    kind: str = ""  # of its floats, if it has a tolerance
    relative: float = 0
    absolute: float = 0
    tidy: object = None  # removes from the bytes what is not defined


@dataclass
class Launch:
    source: str | Path  # PTX, or a file
    options: list[str]
    arguments: list[str | bytes]
    rows: list[Row]  # share the output equally
    outputs: list[str] = field(default_factory=lambda: ["1"])


def execute(launch, device):
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), launch.source
        if isinstance(source, str):
            source = folder / "kernel.ptx"
            source.write_text(launch.source)
        command = [
            "inflight",
            "run",
            source,
            "--format=json",
            f"--device={device}",
            *launch.options,
        ]
        for index, argument in enumerate(launch.arguments):
            if isinstance(argument, bytes):
                (folder / f"in{index}").write_bytes(argument)
                argument = f"@{folder}/in{index}"
            command.append(f"--arg={argument}")
        command += [f"--save={index}={folder}/out{index}" for index in launch.outputs]
        limit = ["timeout", "20"] if device == "cuda" else []
        done = subprocess.run(limit + command, capture_output=True, text=True)
        if done.returncode:
            found = json.loads(done.stdout)["findings"] if done.stdout[:1] == "{" else []
            faults = [f"{f.get('line')}: {f['message']}" for f in found if f["severity"] != "note"]
            print(launch.rows[0].name, "fails:", (done.stderr or done.stdout)[:1500], *faults[:3])
            return []
        data = b"".join((folder / f"out{index}").read_bytes() for index in launch.outputs)
    size = len(data) // len(launch.rows)
    return [(row, data[i * size : (i + 1) * size]) for i, row in enumerate(launch.rows)]


def numbers(data, kind):
    values = struct.unpack(f"<{len(data) // struct.calcsize(CODES[kind])}{CODES[kind]}", data)
    if kind == "bf16":
        return [struct.unpack("<f", struct.pack("<I", bits << 16))[0] for bits in values]
    return values


def summary_of(row, data):
    data = row.tidy(data) if row.tidy else data
    if not row.kind:
        return f"{zlib.crc32(data):08x}"
    size = struct.calcsize(CODES[row.kind])
    step = (len(data) // size // SAMPLES | 1) * size
    return base64.b64encode(
        b"".join(data[i : i + size] for i in range(0, len(data), step))
    ).decode()


def error_in(row, ours, theirs):
    """As a share of the tolerance."""
    if not row.kind:
        return 0 if ours == theirs else math.inf
    worst = 0
    for a, b in zip(*(numbers(base64.b64decode(s), row.kind) for s in (ours, theirs)), strict=True):
        if a != b and not (math.isnan(a) and math.isnan(b)):
            share = abs(a - b) / (row.relative * abs(b) + row.absolute + 1e-320)
            worst = max(worst, math.inf if math.isnan(share) else share)
    return worst


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for each row's whole result")
    parser.add_argument("suite")
    parser.add_argument("given", nargs="*")
    options = parser.parse_args()
    launches = list(importlib.import_module(options.suite).launches(*options.given))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        device = "cuda" if options.record else "cpu"
        runs = list(pool.map(lambda launch: execute(launch, device), launches))
    results = [result for run in runs for result in run]
    for row, data in results if options.keep else []:
        options.keep.mkdir(parents=True, exist_ok=True)
        (options.keep / row.name).write_bytes(data)
    path = Path(__file__).parent / "h100" / f"{options.suite}.txt"
    if options.record:
        query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
        gpu = subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()
        lines = [f"{row.name} {summary_of(row, data)}\n" for row, data in results]
        path.write_text(
            f"# tests/ptx/harness.py --record {options.suite}: {gpu}\n" + "".join(lines)
        )
        return not all(runs)
    recorded = dict(line.split() for line in path.read_text().splitlines()[1:])
    errors = {
        row.name: error_in(row, summary_of(row, data), recorded[row.name])
        if row.name in recorded
        else math.inf
        for row, data in results
    }
    wrong = [f"{name} ({error:.2g})" for name, error in errors.items() if error > 1]
    exact = sum(not row.kind for row, _ in results)
    print(f"{len(results)} results, {exact} compared exactly; {len(wrong)} differ", *wrong)
    return bool(wrong) or not all(runs)


if __name__ == "__main__":
    sys.exit(main())
