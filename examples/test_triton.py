"""Tests a Triton kernel's PTX and AMD code with no GPU. Run it with pytest."""

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import inflight

TARGETS = [GPUTarget("cuda", 80, 32), GPUTarget("hip", "gfx942", 64)]


@triton.jit
def row_sums(rows, sums, width, TILE: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, TILE)
    values = tl.load(rows + row * width + column, mask=column < width, other=0.0)
    tl.store(sums + row, tl.sum(values))


@pytest.fixture(params=TARGETS, ids=lambda target: target.backend, scope="module")
def launch(request):
    target = request.param
    signature = {"rows": "*fp32", "sums": "*fp32", "width": "i32", "TILE": "constexpr"}
    compiled = triton.compile(ASTSource(row_sums, signature, {"TILE": 512}), target)
    code = compiled.asm["ptx" if target.backend == "cuda" else "hsaco"]
    block, shared = compiled.metadata.num_warps * target.warp_size, compiled.metadata.shared
    # Triton adds two scratch pointers of its own to the arguments.
    return lambda grid, *given: inflight.run(
        code, grid, block, *given, None, None, shared_bytes=shared
    )


def test_sums_match_numpy(launch):
    rows = np.random.default_rng(0).random((8, 500), np.float32)
    sums = np.zeros(8, np.float32)
    report = launch(8, rows, sums, 500)
    assert report.ok, str(report)
    np.testing.assert_allclose(sums, rows.sum(axis=1), rtol=1e-5)


def test_a_short_output_is_found(launch):
    report = launch(8, np.ones((8, 500), np.float32), np.zeros(7, np.float32), 500)
    assert any("bounds" in finding.rule for finding in report.findings), str(report)
