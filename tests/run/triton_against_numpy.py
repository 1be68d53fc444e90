"""Runs what tests/kernels/triton_kernels.py compiled, and compares it with NumPy.

Usage: triton_against_numpy.py FOLDER

Matrices hold small integers, so every order of summation gives the same bits.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(sys.argv[1])
TYPES = {"fp16": np.float16, "fp32": np.float32, "i8": np.int8, "i32": np.int32}
TYPES |= {"fp64": np.float64}


def stored(values, kind):
    if kind == "bf16":
        bits = values.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)
    if kind == "fp8e5":
        return (values.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8)
    return values.astype(TYPES[kind])


def matmul(random, kinds, tile):
    m, n, k = 2 * tile - 16, 2 * tile, 192
    a, b = random.integers(-4, 5, (m, k)), random.integers(-4, 5, (k, n))
    product = np.vstack([a @ b, np.zeros((16, n))])
    buffers = map(stored, [a, b, np.ones_like(product)], kinds)
    return "2,2", [*buffers, m, n, k], {2: stored(product, kinds[2])}, 0


def attention(random, kinds, tile):
    q, keys, values = (stored(random.normal(size=(3 * tile, tile)) / 2, kinds[0]) for _ in "qkv")
    shares = np.exp(q.astype(float) @ keys.T)
    out = stored(shares / shares.sum(1, keepdims=True) @ values, kinds[0])
    return "3", [q, keys, values, out * 0, 3 * tile], {3: out}, 2e-3


def layer_norm(random, kinds, tile):
    x, gain = (stored(random.normal(size=(rows, tile)), kinds[0]) for rows in (3, 1))
    centred = x - x.mean(1, float, keepdims=True)
    out = stored(centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5) * gain, kinds[0])
    return "3", [x, gain, out * 0, tile], {2: out}, 2e-3


def philox(seed, counters):
    words, key = [counters.astype(np.uint64), *[np.uint64(0)] * 3], [seed, 0]
    for _ in range(10):
        low, high = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [high >> 32 ^ words[1] ^ key[0], high, low >> 32 ^ words[3] ^ key[1], low]
        words = [word & 0xFFFFFFFF for word in words]
        key = [key[0] + 0x9E3779B9, key[1] + 0xBB67AE85]
    return words[0].astype(np.int32)


def sort_and_count(random, kinds, tile):
    keys = random.integers(0, 1000, 2 * tile, np.int32)
    ordered = np.sort((keys + philox(32, np.arange(2 * tile))).reshape(2, tile))
    counts = np.bincount(ordered.ravel() & 255, minlength=256).astype(np.int32)
    return "2", [keys, counts * 0, 32], {0: ordered.cumsum(1, np.int32).ravel(), 1: counts}, 0


def saved(name, array):
    np.save(FOLDER / name, array)
    return f"{FOLDER / name}.npy"


def fault_of(job):
    case = globals()[job["kernel"]](np.random.default_rng(1), job["kinds"], job["tile"])
    grid, arguments, expected, tolerance = case
    command = ["inflight", "run", FOLDER / job["file"], f"--grid={grid}"]
    command += [f"--block={job['block']}", f"--shared={job['shared']}"]
    command += [f"--atol={tolerance}", f"--rtol={tolerance}"]
    for i, value in enumerate(arguments):
        command += ["--arg", f"i32={value}" if np.isscalar(value) else "@" + saved(f"in{i}", value)]
    command += ["--arg=u64=0"] * 2  # Triton's own scratch buffers
    command += [f"--expect={i}={saved(f'out{i}', value)}" for i, value in expected.items()]
    done = subprocess.run([*command, "--format=json"], capture_output=True, text=True)
    findings = json.loads(done.stdout or '{"findings": []}')["findings"]
    faults = [f for f in findings if f["severity"] != "note"]
    # For gfx12, Triton gives its buffer atomics no scope.
    known = ("warning", "fence/scope/cache-bits") if "gfx12" in job["file"] else None
    messages = [f["message"] for f in faults if (f["severity"], f["cause"]) != known]
    if messages or done.returncode != bool(faults) or "is not as in" in done.stderr:
        return f"{job['file']}: {done.stderr}{messages[:2]}"
    return None


jobs = json.loads((FOLDER / "launches.json").read_text())
faults = [fault for fault in map(fault_of, jobs) if fault]
print(*faults, f"{len(jobs)} runs, {len(faults)} faults", sep="\n")
sys.exit(bool(faults) or not jobs)
