"""Checks the Tahiti kernels of Multi2Sim's m2s-bench-amdsdk-2.5, puts each one's disassembly back
into its file, and runs some against NumPy.

Usage: multi2sim.py CHECKOUT
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT, random = Path(sys.argv[1]), np.random.default_rng(1)
scratch = tempfile.TemporaryDirectory()
WORK = Path(scratch.name)


def inflight(*arguments):
    done = subprocess.run(["inflight", *map(str, arguments)], capture_output=True, text=True)
    assert not done.returncode, f"{arguments}\n{done.stdout[:1500]}{done.stderr}"
    return done.stdout


def code_of(path):
    kernels = json.loads(inflight("info", "--format=json", path))["kernels"]
    ranges = {kernel["name"]: kernel["settings"][0] for kernel in kernels}
    return {name: path.read_bytes()[at["offset"] :][: at["value"]] for name, at in ranges.items()}


def run(program, kernel, grid, block, *arguments, checks=True):
    """Arrays are changed in place."""
    options = [f"--kernel={kernel}", f"--grid={grid}", f"--block={block}"]
    options += [] if checks else ["--no-checks"]
    arrays = {i: value for i, value in enumerate(arguments) if isinstance(value, np.ndarray)}
    for i, value in enumerate(arguments):
        if i in arrays:
            np.save(WORK / f"{i}.npy", value)
            options += [f"--arg=@{WORK}/{i}.npy", f"--save={i}={WORK}/out{i}.npy"]
        else:
            options.append(f"--arg=u32={value}" if isinstance(value, int) else f"--arg={value}")
    inflight("run", ROOT / program / f"{program}_Kernels.bin", *options)
    for i, value in arrays.items():
        value[...] = np.load(WORK / f"out{i}.npy").reshape(value.shape)


def numbers(shape, kind=np.float32):
    return random.integers(0, 100, shape).astype(kind)


def copy():
    source, out = numbers(256), numbers(256)
    run("DeviceFission", "copy", 4, 64, source, out)
    return out, source


def bitonic_sort():
    keys = numbers(128, np.uint32)
    expected = np.sort(keys)
    for stage in range(7):
        for step in range(stage + 1):
            run("BitonicSort", "bitonicSort", 1, 64, keys, stage, step, 128, 1)
    return keys, expected


def walsh_transform():
    values = numbers(128)
    signs = np.array([[(-1) ** (i & j).bit_count() for i in range(128)] for j in range(128)])
    expected = signs @ values
    for step in range(7):
        run("FastWalshTransform", "fastWalshTransform", 1, 64, values, 1 << step)
    return values, expected


def shortest_paths():
    """With no checks, since each thread stores again, unchanged, what others read."""
    distances = (numbers((8, 8), np.uint32) + 1) * (1 - np.eye(8, dtype=np.uint32))
    expected, ways = distances.copy(), distances * 0
    for k in range(8):
        expected = np.minimum(expected, expected[:, [k]] + expected[k])
        run("FloydWarshall", "floydWarshallPass", 8, 8, distances, ways, 8, k, checks=False)
    return distances, expected


def transpose():
    source, out = numbers((32, 32)), numbers((32, 32))
    run(
        "MatrixTranspose", "matrixTranspose", "2,2", "16,16", out, source, "shared=1024", 32, 32, 16
    )
    return out, source.T


def reduction():
    source, out = numbers((2, 256, 4), np.uint32), numbers((2, 4), np.uint32)
    run("Reduction", "reduce", 2, 256, source, out, "shared=4096")
    return out, source.sum(1)


def product():
    a, b, out = numbers((32, 32)), numbers((32, 32)), numbers((32, 32))
    run("MatrixMultiplication", "mmmKernel", 1, "8,8", a, b, out, 32, 32)
    return out, a @ b


def product_through_lds():
    a, b, out = numbers((32, 32)), numbers((32, 32)), numbers((32, 32))
    run("MatrixMultiplication", "mmmKernel_local", 1, "8,8", a, b, out, 32, "shared=4096")
    return out, a @ b


def prefix_sum():
    source, out = numbers(128), numbers(128)
    run("PrefixSum", "prefixSum", 1, 64, out, source, "shared=512", 128)
    return out, source.cumsum() - source


def block_addition():
    sums, out = numbers(4), numbers((4, 128))
    expected = out + sums[:, None]
    run("ScanLargeArrays", "blockAddition", 4, 128, sums, out)
    return out, expected


def block_scan():
    source, out, sums = numbers((2, 128)), numbers((2, 128)), numbers(2)
    run("ScanLargeArrays", "ScanLargeArrays", 2, 64, out, source, "shared=512", 128, 256, sums)
    return out, source.cumsum(1) - source


def cosine_transform():
    """The sample's source does not transpose between its two passes."""
    source, basis, out = numbers((8, 8)), numbers((8, 8)) % 8, numbers((8, 8))
    run("DCT", "DCT", 1, "8,8", out, source, basis, "shared=256", 8, 8, 0)
    return out, basis.T @ basis.T @ source


def histogram():
    data, bins = random.integers(0, 256, 128 * 256, np.uint32), numbers(256, np.uint32)
    run("Histogram", "histogram256", 1, 128, data, "shared=32768", bins)
    return bins, np.bincount(data, minlength=256)


def eigenvalue_counts():
    diagonal, beside, counts = numbers(64), numbers(64) + 1, numbers(64, np.uint32)
    matrix = np.diag(diagonal) + np.diag(beside[:63], 1) + np.diag(beside[:63], -1)
    edges = np.linspace(-300.3, 400.3, 65, dtype=np.float32)
    intervals = np.stack([edges[:-1], edges[1:]], 1)
    run("EigenValue", "calNumEigenValueInterval", 1, 64, counts, intervals, diagonal, beside, 64)
    return counts, np.histogram(np.linalg.eigvalsh(matrix), edges)[0]


def fourier_transform():
    real, imaginary = numbers(1024), numbers(1024)
    expected = np.fft.fft(real + 1j * imaginary)
    run("FFT", "kfft", 1, 64, real, imaginary)
    return np.abs(real + 1j * imaginary - expected) < 0.05, np.full(1024, True)


def summed_rows():
    source, out = numbers((16, 16, 4), np.uint32), numbers((16, 16, 4), np.uint32)
    run("BoxFilter", "horizontalSAT", 1, "16,16", source, out, 0, 16, 16)
    return out, source.cumsum(1)


def product_of_two_tiles():
    a, b, out = numbers((32, 32)), numbers((32, 32)), numbers((32, 32))
    tiles = ["shared=4096"] * 2
    run("MatrixMultiplication", "mmmKernel_local2", 1, "8,8", a, b, out, 32, *tiles)
    return out, a @ b


count = 0
for path in sorted(ROOT.glob("*/*_Kernels.bin")):
    # Two of its kernels rely on the workgroup being one wave, which the file does not say.
    inflight("check", "--strict", path, *["--block=8,8"] * ("MatrixMultiplication" in str(path)))
    for name in (before := code_of(path)):
        (WORK / "k.s").write_text(inflight("dis", path, "--kernel", name))
        inflight("as", WORK / "k.s", "--into", path, "--kernel", name, "-o", WORK / "k.bin")
        assert code_of(WORK / "k.bin") == before, f"{path}: {name}"
        count += 1
print(count, "kernels are clean, and come back byte for byte")
CASES = [copy, bitonic_sort, walsh_transform, shortest_paths, transpose, reduction, product]
CASES += [product_through_lds, prefix_sum, block_addition, block_scan, cosine_transform, histogram]
CASES += [eigenvalue_counts, fourier_transform, summed_rows, product_of_two_tiles]
for case in CASES:
    assert np.array_equal(*case()), case.__name__
print(len(CASES), "kernels compute what NumPy does")
