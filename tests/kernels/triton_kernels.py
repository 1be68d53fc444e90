"""Compiles a few Triton kernels for AMD targets or to PTX, with no GPU.

Usage: triton_kernels.py OUTPUT_FOLDER [ptx]
"""

import json
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201"]


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr, SUM: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, DEPTH)
    total = tl.zeros((TILE, TILE), SUM)
    for start in range(0, k, DEPTH):
        left = tl.load(a + rows[:, None] * k + start + inner[None, :], rows[:, None] < m, 0.0)
        right = tl.load(b + (start + inner[:, None]) * n + columns[None, :])
        total = tl.dot(left, right, total, out_dtype=SUM)
    tl.store(c + rows[:, None] * n + columns[None, :], total, columns[None, :] < n)


@triton.jit
def matmul_by_maps(a, b, c, m, n, k, TILE: tl.constexpr, SPECIALIZES: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in tl.range(0, k, 64, warp_specialize=SPECIALIZES):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def matmul_making_maps(a, b, c, m, n, k, TILE: tl.constexpr, SPECIALIZES: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, 64])
    right = tl.make_tensor_descriptor(b, [k, n], [n, 1], [64, TILE])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    matmul_by_maps(left, right, result, m, n, k, TILE, SPECIALIZES)


@triton.jit
def attention(q, keys, values, out, n, TILE: tl.constexpr):
    rows, inner = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, TILE)
    query = tl.load(q + rows[:, None] * TILE + inner[None, :])
    largest = tl.full((TILE,), -1e30, tl.float32)
    weight, total = tl.zeros((TILE,), tl.float32), tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        block = (start + inner[:, None]) * TILE + inner[None, :]
        scores = tl.dot(query, tl.trans(tl.load(keys + block)))
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        shares, rescale = tl.exp(scores - new_largest[:, None]), tl.exp(largest - new_largest)
        weight = weight * rescale + tl.sum(shares, 1)
        total = tl.dot(shares.to(query.dtype), tl.load(values + block), total * rescale[:, None])
        largest = new_largest
    tl.store(out + rows[:, None] * TILE + inner[None, :], total / weight[:, None])


@triton.jit
def layer_norm(x, gain, out, n, TILE: tl.constexpr):
    inner = tl.arange(0, TILE)
    row = tl.load(x + tl.program_id(0) * n + inner, inner < n, 0.0).to(tl.float32)
    centred = row - tl.sum(row) / n
    scaled = centred / tl.sqrt(tl.sum(centred * centred) / n + 1e-5)
    tl.store(out + tl.program_id(0) * n + inner, scaled * tl.load(gain + inner), inner < n)


@triton.jit
def sort_and_count(keys, counts, seed, TILE: tl.constexpr):
    inner = tl.program_id(0) * TILE + tl.arange(0, TILE)
    ordered = tl.sort(tl.load(keys + inner) + tl.randint(seed, inner).to(tl.int32))
    tl.store(keys + inner, tl.cumsum(ordered))
    tl.atomic_add(counts + (ordered & 255), 1)


JOBS = [
    (matmul, ["*fp16"] * 3 + ["i32"] * 3, {"TILE": 64, "DEPTH": 32, "SUM": tl.float32}),
    (matmul, ["*bf16"] * 3 + ["i32"] * 3, {"TILE": 128, "DEPTH": 64, "SUM": tl.float32}),
    (matmul, ["*fp32"] * 3 + ["i32"] * 3, {"TILE": 32, "DEPTH": 16, "SUM": tl.float32}),
    (attention, ["*fp16"] * 4 + ["i32"], {"TILE": 64}),
    (layer_norm, ["*fp16"] * 3 + ["i32"], {"TILE": 1024}),
    (sort_and_count, ["*i32"] * 2 + ["i32"], {"TILE": 512}),
    (matmul, ["*i8", "*i8", "*i32"] + ["i32"] * 3, {"TILE": 64, "DEPTH": 64, "SUM": tl.int32}),
    (
        matmul,
        ["*fp8e5", "*fp8e5", "*fp32"] + ["i32"] * 3,
        {"TILE": 64, "DEPTH": 64, "SUM": tl.float32},
    ),
    (matmul, ["*fp16"] * 3 + ["i32"] * 3, {"TILE": 16, "DEPTH": 32, "SUM": tl.float32}),
]


def mapped(tile):
    boxes = [f"tensordesc<fp16[{box}]>" for box in (f"{tile},64", f"64,{tile}", f"{tile},{tile}")]
    return matmul_by_maps, boxes + ["i32"] * 3, {"TILE": tile, "SPECIALIZES": False}


HOPPER_JOBS = [
    mapped(64),
    mapped(128),
    (matmul_making_maps, ["*fp16"] * 3 + ["i32"] * 3, {"TILE": 64, "SPECIALIZES": False}),
    (matmul_making_maps, ["*fp16"] * 3 + ["i32"] * 3, {"TILE": 128, "SPECIALIZES": True}),
]


def compile_job(number, job, gpu):
    kernel, types, constants = job
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    # Alignment lets Triton vectorise, and a small range lets it use buffer instructions.
    known = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
    hints = {
        (i,): known[: 1 + (kind[0] == "*")]
        for i, kind in enumerate(types)
        if number != 2 and kind[0] != "t"
    }
    # The driver that records the results has to know the version.
    options = {"ptx_version": 87} if gpu.backend == "cuda" else {}
    compiled = triton.compile(ASTSource(kernel, signature, constants, hints), gpu, options)
    launch = {
        "kernel": kernel.__name__,
        "tile": constants["TILE"],
        "shared": compiled.metadata.shared,
    }
    launch["kinds"] = [kind.lstrip("*") for kind in types]
    return compiled, launch | {"block": compiled.metadata.num_warps * gpu.warp_size}


def for_amd(folder):
    for target in TARGETS:
        for number, job in enumerate(JOBS):
            compiled, launch = compile_job(
                number, job, GPUTarget("hip", target, 64 if len(target) == 6 else 32)
            )
            stem = f"{launch['kernel']}{number}-{target}"
            (folder / f"{stem}.s").write_text(compiled.asm["amdgcn"])
            (folder / f"{stem}.hsaco").write_bytes(compiled.asm["hsaco"])
            yield launch | {"file": f"{stem}.hsaco"}


def for_nvidia(folder):
    for target, jobs in (80, JOBS), (90, JOBS + HOPPER_JOBS):
        for number, job in enumerate(jobs):
            compiled, launch = compile_job(number, job, GPUTarget("cuda", target, 32))
            name, facts = f"{launch['kernel']}{number}-sm_{target}.ptx", compiled.metadata
            (folder / name).write_text(compiled.asm["ptx"])
            yield launch | {
                "file": name,
                "maps": facts.tensordesc_meta,
                "scratch": facts.global_scratch_size,
                "cluster": facts.num_ctas,
            }


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    name, compile_all = ("ptx", for_nvidia) if sys.argv[2:] else ("launches", for_amd)
    (folder / f"{name}.json").write_text(json.dumps(list(compile_all(folder))))


main()
