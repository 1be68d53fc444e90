"""Decodes the Tesla files of laanwj/decuda and Jerc007/Open-GPGPU-FlexGrip-, and runs those that
are self-contained. A cubin is compared with the PTX beside it, worked out on the host, and a
listing with its algorithm.

Usage: public.py DECUDA_CHECKOUT FLEXGRIP_CHECKOUT
"""

import itertools
import math
import operator
import random
import re
import sys
from array import array
from collections import defaultdict
from pathlib import Path

from launch import inflight, launch, run, zeros
from old_ptx import Thread, Undetermined, bits_of, value_of

DECUDA, FLEXGRIP = Path(sys.argv[1]), Path(sys.argv[2]) / "applications"
BUFFER_WORDS = 128
GREY_WEIGHTS = (0x4C84, 0x9645, 0x12DF)
INPUTS = [
    lambda: random.randrange(40),
    lambda: random.randrange(-6, 6) % 2**32,
    lambda: random.getrandbits(32),
    lambda: bits_of(random.uniform(-3, 9), "f32"),
]
# The PTX of these is under another name, or was edited after they were built.
OTHER_SOURCES = {
    "sev1mul": ("sev1mul", "mul24.lo.u32", "mul24.lo.s32"),
    "sev1mulu": ("sev1mul", "", ""),
    "test8div": ("test8div", "div.f32", "div.s32"),
    "test20a": ("test20", "", ""),
}


def disassembly(path):
    done = inflight("dis", path)
    assert not done.returncode and "unknown" not in done.stdout, path
    return done.stdout


def is_close(got, wanted):
    return math.isclose(got, wanted, rel_tol=2e-6, abs_tol=2e-6)


def make_arguments(thread, draw):
    arguments, buffers = [], {}
    for name, kind in thread.parameters:
        bits = (INPUTS[-1] if kind == "f32" else draw)()
        if kind == "u64":
            bits = len(arguments) + 1 << 28
            buffers[bits] = array("I", [draw() for _ in range(BUFFER_WORDS)])
            for i, word in enumerate(buffers[bits]):
                thread.store("global", bits + 4 * i, "u32", word)
        thread.store("param", thread.names[name], kind, bits)
        arguments.append(buffers.get(bits) or f"{kind.replace('s', 'i')}={value_of(bits, kind)}")
    return arguments, buffers


def compare(cubin, thread, buffers):
    """Gives the number of stored bytes that the source determines."""
    compared = 0
    for base, buffer in buffers.items():
        for address, byte in enumerate(buffer.tobytes(), base):
            if thread.memory["global", address] is None:
                continue
            compared += address in thread.stored
            got = buffer[(address - base) // 4]
            wanted = thread.load("global", address // 4 * 4, "u32")
            assert byte == thread.memory["global", address] or (
                thread.stored.get(address) == "f32"
                and is_close(value_of(got, "f32"), value_of(wanted, "f32"))
            ), (cubin, hex(address), got, wanted)
    return compared


def without_words(listing):
    listing = re.sub(r"/\* *0x[0-9a-f]{8,16} *\*/", "", listing)
    return re.sub(r"(?m)^(\w{6}: )\w{8} [\w ]{8} ", r"\1", listing)


def against_source(cubin, listing, source, findings):
    # A listing does not say where __device__ variables are.
    forms = [cubin] if "c14[" in listing else [cubin, listing, without_words(listing)]
    options = "--block=1 --shared=1024" if ".extern" in source else "--block=1"
    compared = 0
    for form, draw in itertools.product(forms, INPUTS):
        thread = Thread(source)
        arguments, buffers = make_arguments(thread, draw)
        try:
            thread.run()
        except Undetermined:
            continue
        done = launch(form, options, *arguments)
        assert done.returncode < 2, (cubin, done.stderr)
        for rule in re.findall(r"(?m)(?:error|warning): .* \[(\S+)\]$", done.stdout):
            findings[rule].add(cubin.stem)
        compared += compare(cubin, thread, buffers)
    return compared


def source_of(cubin):
    name, old, new = OTHER_SOURCES.get(cubin.stem, (cubin.stem, "", ""))
    return cubin.with_name(f"{name}.ptx").read_text().replace(old, new)


def long_chain(cubin):
    """The source has since been edited to use its macro many times."""
    steps = cubin.with_suffix(".cu").read_text().count("(x + 10)^15")
    data, x = array("i", [7] * 10), 7
    for _ in range(steps):
        x = (x + 10) ^ 15
    run(cubin, "--block=1", data)
    assert list(data) == [x + i for i in range(10)], data


def copied_arguments(cubin):
    """It has no source of its own. That of test22 stores each argument in turn."""
    values, out = numbers("i", 11), zeros("i", 11)
    run(cubin, "--block=1", out, *(f"i32={value}" for value in values))
    assert out == values, out


def decuda():
    outcomes, findings = defaultdict(list), defaultdict(set)
    without_ptx = {"test29": long_chain, "test22a": copied_arguments}
    for cubin in sorted(DECUDA.glob("*/*.cubin")):
        listing, outcome = disassembly(cubin), "agree with their source"
        if " tex." in listing:
            outcome = "need textures"
        elif "c0[" in listing and "segnum" not in cubin.read_text():
            outcome = "read constants that they do not hold"
        elif cubin.stem in without_ptx:
            without_ptx[cubin.stem](cubin)
        elif not against_source(cubin, listing, source_of(cubin), findings):
            outcome = "run, but store nothing that their source determines"
        outcomes[outcome].append(cubin.stem)
    for outcome, names in outcomes.items():
        print(f"{len(names)} cubins {outcome}", *names if len(names) < 20 else [])
    for rule, names in sorted(findings.items()):
        print(f"{rule}:", *sorted(names))


def numbers(kind, count, bound=1000):
    return array(kind, [random.randrange(1, bound) for _ in range(count)])


def vector_sum(listing, kind="f"):
    a, b, out = numbers(kind, 256), numbers(kind, 256), zeros(kind, 256)
    run(listing, "--grid=4 --block=64", a, b, out)
    return out, map(operator.add, a, b)


def elementwise(function):
    def check(listing):
        values, out = array("f", [random.uniform(0.1, 9) for _ in range(64)]), zeros("f", 64)
        run(listing, "--grid=2 --block=32", *["u64=0"] * 7, out, "u64=0", values)
        return out, map(function, values)

    return check


def distances(listing):
    places, out = numbers("f", 200), zeros("f", 100)
    run(listing, "--grid=2,2 --block=32", places, out, "i32=100", "f32=30", "f32=90")
    return out, [math.dist(places[2 * i :][:2], (30, 90)) for i in range(100)]


# The next three have no barrier, so they are right only within one warp.
def reduction(listing):
    values = numbers("i", 32)
    wanted = sum(values)
    run(listing + literals(1), "--block=32", values, zeros("i", 32), "i32=16")
    return values[:1], [wanted]


def scalar_product(listing):
    a, b, out = numbers("i", 32), numbers("i", 32), zeros("i", 32)
    run(listing + literals(1), "--block=32 --pointer-size=4", out, a, b, "i32=16")
    return out[:1], [sum(map(operator.mul, a, b))]


def sort(listing):
    keys = numbers("i", 64)
    wanted = sorted(keys)
    run(listing + literals(4), "--block=32", keys, "i32=64")
    return keys, wanted


def matrix_product(listing):
    """The CUDA sample, with tiles of 32 by 32: a block that is too large for Tesla. Half of one
    computes the upper rows of a tile, from the upper rows of each tile of the second factor."""
    a, b, out = numbers("f", 32 * 64, 50), numbers("f", 64 * 64, 50), zeros("f", 32 * 64)
    options = "--grid=2 --block=32,16 --no-checks"
    run(listing + literals(0x3FF), options, out, a, b, "i32=64", "i32=64")
    inner = [k for k in range(64) if k % 32 < 16]
    return out[: 16 * 64], [
        sum(a[64 * row + k] * b[64 * k + column] for k in inner)
        for row in range(16)
        for column in range(64)
    ]


def fourier(listing):
    """A radix-2 transform on integers. Only that of 4 points has whole factors."""
    values = numbers("i", 8)
    points = [complex(*values[2 * i :][:2]) for i in (0, 2, 1, 3)]
    wanted = [sum(x * (-1j) ** (i * k) for i, x in enumerate(points)) for k in range(4)]
    options = "--block=2 --pointer-size=4"
    run(listing + literals(0x3FF), options, values, array("i", [1, 0, 0, -1]), "i32=4")
    return values, [part for x in wanted for part in (x.real, x.imag)]


def from_argument(line):
    return re.sub(r"(R\d+), c \[0x1\] \[0x2\]", r"g [0x8], \1", without_words(line[0]))


def edges(listing):
    """The address of the grey image is a constant of FlexGrip's. A further argument replaces it."""
    image, out, grey = numbers("B", 3 * 256, 256), zeros("B", 256), zeros("B", 256)
    shades = {
        divmod(i, 16): sum(image[3 * i + c] * weight >> 16 for c, weight in enumerate(GREY_WEIGHTS))
        for i in range(256)
    }
    listing = re.sub(r"(?m)^.*c \[0x1\] \[0x2\].*$", from_argument, listing)
    run(
        listing + literals(0x3FF, 255),
        "--block=32 --pointer-size=4",
        image,
        out,
        "u32=16",
        "u32=16",
        grey,
    )
    sides = ((0, 1), (1, 0), (0, -1), (-1, 0))
    return out, [
        min(max(sum(shades.get((y + i, x + j), 0) for i, j in sides) - 4 * shade, 0), 255)
        for (y, x), shade in shades.items()
    ]


def literals(*words):
    """cuobjdump leaves them out. They are numbers of the source, or the mask of threadIdx.y."""
    return "\n// segment: const (1:0000)\n0000:" + "".join(f" {word:08x}" for word in words) + "\n"


def flexgrip():
    checks = {
        "VectorAdd_float/kernel.sass": vector_sum,
        "VectorAdd_float/multiblock/kernel.sass": vector_sum,
        "VectorAdd_integer/kernel.sass": lambda listing: vector_sum(listing, "i"),
        "exp/sass.txt": elementwise(lambda x: 2**x),
        "rsqrt/sass.txt": elementwise(lambda x: x**-0.5),
        "nn/SASS nearest neighbor (nn).txt": distances,
        "Reduction/kernel.sass": reduction,
        "Scalar_product_vectors/kernel.sass": scalar_product,
        "Sort/version_1/kernel.sass.txt": sort,
        "Sort/version_2/kernel.sass.txt": sort,
        "MxM_optimized_Float/mxm(original).sass.txt": matrix_product,
        "FFT/OK_FFT64.sass": fourier,
        "edge/sass code/EdgeDetection.sass": edges,
    }
    for name, check in checks.items():
        disassembly(FLEXGRIP / name)
        listing = (FLEXGRIP / name).read_text()
        for form in listing, without_words(listing):
            got, wanted = check(form)
            assert all(is_close(*pair) for pair in zip(got, wanted, strict=True)), (name, got)
    print(f"{len(checks)} listings agree with their algorithm, with and without their words")


random.seed(1)
flexgrip()
decuda()
