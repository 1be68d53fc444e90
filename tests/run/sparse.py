"""Compares v_smfmac with NumPy's product of the dense matrices.

The layouts for gfx942 are those of AMD's matrix instruction calculator. The forms that gfx950 adds
keep A whole in each lane's registers, and B in runs of 16 bytes, as AMD's rocjitsu has them.
"""

import itertools
import subprocess

import numpy as np

random = np.random.default_rng(1)
PAIRS = np.array(list(itertools.combinations(range(4), 2)))


def encode(values, kind, target):
    """Small integers, which every format holds exactly."""
    if kind == "i8":
        return values.astype(np.int8)
    if kind == "f16":
        return values.astype(np.float16)
    if kind == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    fraction_bits, bias = (3, 7) if kind == "fp8" else (2, 15)
    bias += target == "gfx942"  # its formats have one zero, and a bias that is one higher
    fraction, exponent = np.frexp(np.abs(values))
    bits = (exponent - 1 + bias << fraction_bits) + ((2 * fraction - 1) * 2**fraction_bits)
    return np.where(values == 0, 0, bits + 128 * (values < 0)).astype(np.uint8)


def in_lanes(matrix, run):
    """Lane = row + rows * (run number mod groups); later runs go to later registers."""
    rows = len(matrix)
    runs = matrix.reshape(rows, -1, 64 // rows, run)
    return np.ascontiguousarray(runs.transpose(2, 0, 1, 3)).reshape(64, -1)


def settings(first, words):
    for number, column in enumerate(words.view(np.uint32).T, first):
        yield f"--set=v{number}={','.join(map(str, column))}"


def check(target, side, depth, kinds, modifiers="", index_set=0):
    stored = random.integers(-4, 5, (side, depth // 2))
    places = PAIRS[random.integers(len(PAIRS), size=(side, depth // 4))].reshape(side, -1)
    b = random.integers(-4, 5, (depth, side))
    c = random.integers(-99, 99, (side, side))
    dense = np.zeros((side, depth), int)
    np.put_along_axis(dense, np.arange(depth // 2) // 2 * 4 + places, stored, axis=1)

    each = side * depth // 2 // 64
    sums = np.int32 if kinds[0] == "i8" else np.float32
    a_words = in_lanes(encode(stored, kinds[0], target), each)
    b_encoded = encode(b.T, kinds[-1], target)
    b_words = in_lanes(b_encoded, 16 // b_encoded.itemsize)
    indices = (in_lanes(places, each) << 2 * np.arange(each)).sum(axis=1) << 2 * each * index_set
    last = 31 + side * side // 64
    name = f"v_smfmac_{sums.__name__[0]}32_{side}x{side}x{depth}_{'_'.join(kinds)}"
    a_last, b_last = 7 + a_words[0].nbytes // 4, 15 + b_words[0].nbytes // 4
    command = ["inflight", "run", "-", f"--target={target}", f"--print=v[32:{last}]:{name[9:12]}"]
    command += [*settings(8, a_words), *settings(16, b_words)]
    command += [*settings(1, indices.astype(np.uint32)[:, None])]
    command += [*settings(32, in_lanes(c.T.astype(sums), 4))]
    source = f"{name} v[32:{last}], v[8:{a_last}], v[16:{b_last}], v1 {modifiers}"
    printed = subprocess.run(command, input=source, text=True, capture_output=True, check=True)
    lines = printed.stdout.splitlines()[: 4 * (last - 31)]
    got = np.array([line.split()[-16:] for line in lines], float).reshape(-1, 64).T
    assert (got == in_lanes((dense @ b + c).T, 4)).all(), (target, source)


for target, wide in ("gfx942", 1), ("gfx950", 1), ("gfx950", 2):
    check(target, 16, 64 * wide, ["fp8", "bf8"])
    check(target, 32, 32 * wide, ["bf8", "fp8"])
    check(target, 32, 32 * wide, ["i8"])
    check(target, 16, 32 * wide, ["f16"], "abid:1", 1)
    check(target, 32, 16 * wide, ["bf16"], "cbsz:1 abid:1")
check("gfx942", 16, 64, ["fp8", "fp8"], "abid:1", 1)
check("gfx942", 32, 16, ["f16"], "abid:3", 3)
check("gfx950", 16, 128, ["bf8", "bf8"], "abid:1")
print("all agree")
