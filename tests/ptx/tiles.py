"""Triton's kernels for sm_80 and sm_90. The argument is the folder of triton_kernels.py."""

import json
from pathlib import Path

from harness import Launch, Row

TYPES = {"fp16": "f16", "fp32": "f32", "fp8e5": "u8"}
M, N, K = 200, 256, 320


def buffer(kind, count, contents="random"):
    if kind == "fp8e5" and contents == "random":
        contents = ",".join(str(i * 37 % 16 + 48 + i % 3 // 2 * 128) for i in range(251))
    return f"{TYPES.get(kind, kind)}[{count}]={contents}"


def described(spec, rows, columns, layout):
    """A descriptor is a tensor map, and then the sizes and the strides."""
    box = "x".join(map(str, reversed(layout["block_size"])))
    settings = f"dims={columns}x{rows}; box={box}; swizzle={16 << layout['swizzle']}"
    return [
        f"tensormap{{{spec}; {settings}}}",
        f"i32={rows}",
        f"i32={columns}",
        f"i64={columns}",
        "i64=1",
    ]


def launch_for(job):
    """Gives the grid, the arguments, the output's index, and its tolerance."""
    kinds, tile = job["kinds"], job["tile"]
    if "matmul" in job["kernel"]:
        shapes, sizes = [(M, K), (K, N), (256, N)], [f"i32={size}" for size in (M, N, K)]
        kinds = ["fp16"] * 3 if job["maps"] else kinds
        specs = [
            buffer(kinds[i], rows * columns, "random" if i < 2 else "0")
            for i, (rows, columns) in enumerate(shapes)
        ]
        grid = f"{-(-M // tile) * job['cluster']},{N // tile}"
        if job["maps"]:
            groups = [
                described(spec, *shape, layout)
                for spec, shape, layout in zip(specs, shapes, job["maps"], strict=True)
            ]
            return grid, [spec for group in groups for spec in group] + sizes, "10", ()
        return grid, specs + sizes + ["u8[65536]=0"] * (job["scratch"] > 0), "2", ()
    if job["kernel"] == "attention":
        return (
            "4",
            [*[buffer("fp16", 256 * tile)] * 3, buffer("fp16", 256 * tile, 0), "i32=256"],
            "3",
            ("f16", 2e-3),
        )
    if job["kernel"] == "layer_norm":
        return (
            "3",
            [*[buffer("fp16", 3072)] * 2, buffer("fp16", 3072, 0), "i32=1008"],
            "2",
            ("f16", 2e-3),
        )
    return "1", [buffer("i32", tile), buffer("i32", 256, 0), "i32=16"], "0", ()


def launches(folder):
    for job in json.loads((Path(folder) / "ptx.json").read_text()):
        grid, arguments, output, tolerance = launch_for(job)
        options = [f"--grid={grid}", f"--shared={job['shared']}", f"--cluster={job['cluster']}"]
        yield Launch(
            Path(folder) / job["file"], options, arguments, [Row(job["file"], *tolerance)], [output]
        )
