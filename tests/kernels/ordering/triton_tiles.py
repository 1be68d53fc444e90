"""Compiles Triton kernels that synchronise in different ways to PTX, with no GPU.

Usage: triton_tiles.py OUTPUT_FOLDER. Beside each NAME.ptx, NAME.json has what its launch needs.
"""

import json
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def softmax(x, out, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    row = tl.load(x + at)
    shares = tl.exp(row - tl.max(row))
    tl.store(out + at, shares / tl.sum(shares))


@triton.jit
def cumsum(x, out, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE * TILE + tl.arange(0, TILE)[:, None] * TILE + tl.arange(0, TILE)
    tl.store(out + at, tl.cumsum(tl.cumsum(tl.load(x + at), 0), 1))


@triton.jit
def layer_norm_backward(x, dy, dx, dw, lock, TILE: tl.constexpr):
    """Each row adds its share to the gradient of the weights under a spin lock, in the manner of
    Triton's tutorial. The weights are ones."""
    inner = tl.arange(0, TILE)
    at = tl.program_id(0) * TILE + inner
    row, slope = tl.load(x + at), tl.load(dy + at)
    centred = row - tl.sum(row) / TILE
    scale = 1 / tl.sqrt(tl.sum(centred * centred) / TILE)
    normal = centred * scale
    tl.store(dx + at, (slope - (normal * tl.sum(normal * slope) + tl.sum(slope)) / TILE) * scale)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(dw + inner, tl.load(dw + inner) + slope * normal)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def partial_product(a, b, k, first, last, TILE: tl.constexpr):
    """One tile of A B over a range of K. B is stored by columns, and has one tile of them."""
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(first, last, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows[:, None] * k + inner[None, :])
        total = tl.dot(left, tl.load(b + columns[None, :] * k + inner[:, None]), total)
    return total, rows[:, None] * TILE + columns[None, :]


@triton.jit
def matmul(a, b, out, k, TILE: tl.constexpr):
    total, at = partial_product(a, b, k, 0, k, TILE)
    tl.store(out + at, total.to(tl.float16))


@triton.jit
def split_k(a, b, out, k, depth, TILE: tl.constexpr):
    first = tl.program_id(1) * depth
    total, at = partial_product(a, b, k, first, first + depth, TILE)
    tl.atomic_add(out + at, total)


@triton.jit
def matmul_tma(a, b, out, k, TILE: tl.constexpr):
    row = tl.program_id(0) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([0, start]).T, total)
    out.store([row, 0], total.to(tl.float16))


@triton.jit
def attention(q, keys, values, out, n, TILE: tl.constexpr):
    tile = tl.arange(0, TILE)[:, None] * TILE + tl.arange(0, TILE)[None, :]
    query = tl.load(q + tl.program_id(0) * TILE * TILE + tile)
    largest = tl.full((TILE,), -1e30, tl.float32)
    weight, total = tl.zeros((TILE,), tl.float32), tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        scores = tl.dot(query, tl.load(keys + start * TILE + tile).T)
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        shares, rescale = tl.exp(scores - new_largest[:, None]), tl.exp(largest - new_largest)
        weight = weight * rescale + tl.sum(shares, 1)
        value = tl.load(values + start * TILE + tile)
        total = tl.dot(shares.to(tl.float16), value, total * rescale[:, None])
        largest = new_largest
    tl.store(out + tl.program_id(0) * TILE * TILE + tile, total / weight[:, None])


# The kernel, its compute capability, the types of its arguments, and its tile.
JOBS = [
    (softmax, 90, ["*fp32"] * 2, 1024),
    (cumsum, 90, ["*i32"] * 2, 32),
    (layer_norm_backward, 90, ["*fp32"] * 4 + ["*i32"], 512),
    (matmul, 80, ["*fp16"] * 3 + ["i32"], 64),
    (split_k, 80, ["*fp16", "*fp16", "*fp32", "i32", "i32"], 32),
    (matmul_tma, 90, ["tensordesc<fp16[64,64]>"] * 3 + ["i32"], 64),
    (attention, 90, ["*fp16"] * 4 + ["i32"], 64),
]


def main():
    folder = Path(sys.argv[1])
    for kernel, capability, types, tile in JOBS:
        signature = dict(zip(kernel.arg_names, [*types, "constexpr"], strict=True))
        # Alignment lets Triton vectorise, and copy asynchronously.
        hints = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(types) if kind[0] != "t"}
        source = ASTSource(kernel, signature, {"TILE": tile}, hints)
        # The driver that runs them under compute-sanitizer has to know the version.
        compiled = triton.compile(source, GPUTarget("cuda", capability, 32), {"ptx_version": 87})
        launch = {"block": compiled.metadata.num_warps * 32, "shared": compiled.metadata.shared}
        (folder / f"{kernel.__name__}.ptx").write_text(compiled.asm["ptx"])
        (folder / f"{kernel.__name__}.json").write_text(json.dumps(launch))


main()
