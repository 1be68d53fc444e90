"""The kernels of the mutation benchmark: a small launch of each, and its result on the host."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import ordering_compile as compiled
from ordering_manifest import Kernel

Array = Any  # NumPy's, which the type checker does not have

# As in tests/kernels/ordering/kernel.cuh.
BLOCKS, THREADS, ITEMS, ROUNDS = 4, 128, 4, 2
TILES, TILE = BLOCKS * ROUNDS, THREADS * ITEMS
STATE_WORDS = 4096

# The library of each source that includes kernel.cuh, and the compute capability to compile for.
SOURCES = {
    "cub": ("CUB", "90"),
    "groups": ("cooperative groups", "90"),
    "large_groups": ("cooperative groups", "75"),
    "libcudacxx": ("libcu++", "90"),
}


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.random = np.random.RandomState(1)  # whose stream NumPy never changes
        self.numbers = self.random.randint(0, 4096, TILES * TILE).astype(np.int32)
        for name in "kernels", "data":
            (folder / name).mkdir(parents=True, exist_ok=True)

    def file(self, name: str, array: Array) -> str:
        path = self.folder / "data" / f"{name}.npy"
        np.save(path, array.ravel())
        return str(path)

    def kernel(
        self, library: str, name: str, ptx: str, arguments: list[str], results: dict[str, Array]
    ) -> Kernel:
        path = self.folder / "kernels" / f"{name}.ptx"
        path.write_text(ptx)
        check = [f"--expect={at}={self.file(f'{name}-{at}', it)}" for at, it in results.items()]
        return Kernel(name, library, str(path), arguments, check)

    def on_numbers(
        self,
        source: str,
        entry: str,
        result: Array,
        *options: str,
        blocks: int = BLOCKS,
        state: Array = (),
        in_place: Array = None,
    ) -> Kernel:
        """A kernel with the parameters of kernel.cuh. The result is all of `out`."""
        library, capability = SOURCES[source]
        name = f"{source}_{entry}"
        state = np.pad(np.int32(state), (0, STATE_WORDS - len(state)))
        arguments = [f"--grid={blocks}", f"--block={THREADS}", *options]
        arguments.append(f"--arg=@{self.file('numbers', self.numbers)}")
        arguments.append(f"--arg=i32[{result.size}]=0")
        arguments.append(f"--arg=@{self.file(f'{name}-state', state)}")
        results = {"1": result.astype(np.int32)} | ({} if in_place is None else {"0": in_place})
        ptx = compiled.only_kernel(compiled.cuda(self.folder, source, capability), entry)
        return self.kernel(library, name, ptx, arguments, results)

    def cub_collectives(self) -> Iterator[Kernel]:
        x, tiles = self.numbers, self.numbers.reshape(-1, TILE)
        odd_warps = x[: TILES * THREADS].reshape(-1, 32)[:, :24]
        scanned = odd_warps.cumsum(1) + odd_warps.sum(1, keepdims=True)
        warp_striped = x.reshape(TILES, -1, ITEMS, 32).transpose(0, 2, 1, 3)
        results = {
            "warp_scan": np.pad(scanned, [(0, 0), (0, 8)]),
            "warp_reduce": odd_warps.sum(1),
            "warp_merge_sort": np.sort(x.reshape(-1, 16 * ITEMS)),
            "warp_exchange": x.reshape(-1, ITEMS).cumsum(1),
            "block_scan_raking": tiles.cumsum(1),
            "block_scan_warps": tiles.cumsum(1),
            "block_reduce_raking": tiles.sum(1),
            "block_reduce_warps": tiles.sum(1),
            "block_radix_sort": np.sort(tiles),
            "block_merge_sort": np.sort(tiles),
            "block_exchange": warp_striped,
            "block_histogram": np.bincount(x % 256),
        }
        for entry, result in results.items():
            yield self.on_numbers("cub", entry, result)

    def cub_look_backs(self) -> Iterator[Kernel]:
        x = self.numbers
        # CUB's first kernel marks 32 tiles of padding as SCAN_TILE_OOB, and the rest as not ready.
        out_of_bounds, invalid = 0, 99
        flags = [out_of_bounds] * 32 + [invalid] * TILES
        packed = [word for status in flags for word in (status, 0)]
        yield self.on_numbers("cub", "device_scan", x.cumsum(), blocks=TILES, state=packed)

        quads = x.reshape(-1, 4).cumsum(0)
        yield self.on_numbers("cub", "device_scan_struct", quads, blocks=TILES, state=flags)

        odd = x[x % 2 == 1]
        count, after = np.array(odd.size), np.concatenate([odd, x[odd.size :]])
        yield self.on_numbers(
            "cub", "device_select", count, blocks=TILES, state=packed, in_place=after
        )

        counts = np.bincount(x % 256)
        ordered, starts = x[np.argsort(x % 256, kind="stable")], counts.cumsum() - counts
        yield self.on_numbers("cub", "device_onesweep", ordered, blocks=TILES, state=starts)

    def groups(self) -> Iterator[Kernel]:
        x, source = self.numbers, "groups"
        rows = x[: TILES * THREADS]
        yield self.on_numbers(source, "tile_tree", rows.reshape(-1, 16).sum(1))
        yield self.on_numbers("large_groups", "tile_reduce", rows.reshape(-1, 64).sum(1).repeat(64))
        yield self.on_numbers("large_groups", "tile_scan", rows.reshape(-1, 64).cumsum(1))
        yield self.on_numbers(source, "block_memcpy_async", x.reshape(-1, TILE)[:, ::-1])

        rotated = np.roll(x[: BLOCKS * THREADS], -ROUNDS * THREADS)
        yield self.on_numbers(source, "grid_sync", rotated, "--cooperative")

        swapped = rows.reshape(-1, 2, ROUNDS * THREADS)[:, ::-1]
        counts = np.bincount(x % (2 * THREADS))
        yield self.on_numbers(source, "cluster_swap", swapped, "--cluster=2")
        yield self.on_numbers(source, "cluster_histogram", counts, "--cluster=2")

    def libcudacxx(self) -> Iterator[Kernel]:
        x, source = self.numbers, "libcudacxx"
        for entry in "barrier_block", "barrier_memcpy_async":
            yield self.on_numbers(source, entry, x.reshape(-1, TILE)[:, ::-1])
        yield self.on_numbers(source, "pipeline", x.reshape(-1, THREADS)[:, ::-1])

        for entry, rounds in ("barrier_device", ROUNDS), ("latch", 1):
            rotated = np.roll(x[: BLOCKS * THREADS], -rounds * THREADS)
            yield self.on_numbers(source, entry, rotated, "--cooperative")

        for entry, rows in ("semaphore", TILES), ("ticket_lock", TILES), ("last_block", BLOCKS):
            yield self.on_numbers(source, entry, x.reshape(-1, THREADS)[:rows].sum(0))

    def matrices(self, name: str, *shapes: tuple[int, int]) -> tuple[list[Array], list[str]]:
        """Gives arrays and their specs. They hold small integers, so that products are exact."""
        arrays = [self.random.randint(-2, 3, shape).astype(np.float32) for shape in shapes]
        files = [self.file(f"{name}-in{i}", it.astype(np.float16)) for i, it in enumerate(arrays)]
        return arrays, [f"@{file}" for file in files]

    def cutlass(self) -> Iterator[Kernel]:
        # K is long enough for each stage of the pipeline to be used again.
        for entry, capability, m, n, k in [
            ("multistage", "80", 128, 64, 256),
            ("split_k", "80", 64, 64, 384),
            ("stream_k", "80", 64, 64, 768),
            ("tma_pingpong", "90a", 192, 64, 256),
            ("tma_cluster", "90a", 256, 128, 256),
        ]:
            name = f"cutlass_{entry}"
            ptx, program = compiled.cutlass(self.folder, f"cutlass_sm{capability[:2]}", capability)
            (a, b, c), specs = self.matrices(name, (m, k), (n, k), (m, n))
            launch = compiled.output_of(program, entry, str(m), str(n), str(k), *specs).splitlines()
            members = re.findall(r"tensormap{.*?}|[^;]+", launch[-1].removeprefix("--arg={"))
            d = next(i for i, member in enumerate(members) if f"f16[{m * n}]=0" in member)
            results = {f"0.{d}": (a @ b.T + c).astype(np.float16)}
            yield self.kernel("CUTLASS", name, compiled.only_kernel(ptx, entry), launch, results)

    def triton(
        self, entry: str, grid: str, specs: list[str], results: dict[str, Array], within: float = 0
    ) -> Kernel:
        made = compiled.triton(self.folder) / entry
        launch = {"grid": grid} | json.loads(made.with_suffix(".json").read_text())
        arguments = [f"--{option}={value}" for option, value in launch.items()]
        arguments += [f"--arg={spec}" for spec in specs]
        ptx = made.with_suffix(".ptx").read_text()
        kernel = self.kernel("Triton", f"triton_{entry}", ptx, arguments, results)
        kernel.check.append(f"--atol={within}")
        return kernel

    def triton_rows(self) -> Iterator[Kernel]:
        x, dy = self.random.rand(2, 4096).astype(np.float32)
        x_spec, dy_spec = f"@{self.file('x', x)}", f"@{self.file('dy', dy)}"
        results = {"1": softmax(x.reshape(4, -1))}
        yield self.triton("softmax", "4", [x_spec, "f32[4096]=0"], results, 1e-7)

        specs = [f"@{self.file('numbers', self.numbers)}", "i32[4096]=0"]
        sums = self.numbers.reshape(4, 32, 32).cumsum(1).cumsum(2).astype(np.int32)
        yield self.triton("cumsum", "4", specs, {"1": sums})

        x, dy = x.reshape(8, -1), dy.reshape(8, -1)
        deviation = x.std(1, keepdims=True)
        normal = (x - x.mean(1, keepdims=True)) / deviation
        through_mean = normal * (normal * dy).mean(1, keepdims=True) + dy.mean(1, keepdims=True)
        results = {"2": (dy - through_mean) / deviation, "3": (dy * normal).sum(0)}
        specs = [x_spec, dy_spec, "f32[4096]=0", "f32[512]=0", "i32[1]=0"]
        yield self.triton("layer_norm_backward", "8", specs, results, 1e-4)

    def triton_products(self) -> Iterator[Kernel]:
        m, n, k = 128, 64, 320
        (a, b), specs = self.matrices("triton_matmul", (m, k), (n, k))
        specs.append(f"f16[{m * n}]=0")
        product = (a @ b.T).astype(np.float16)
        yield self.triton("matmul", "2", [*specs, f"i32={k}"], {"2": product})

        # Triton passes a descriptor as a tensor map, and then the sizes and the strides.
        described = []
        for spec, (rows, columns) in zip(specs, [(m, k), (n, k), (m, n)], strict=True):
            described.append(f"tensormap{{{spec};dims={columns}x{rows};box=64x64;swizzle=128}}")
            described += [f"i32={rows}", f"i32={columns}", f"i64={columns}", "i64=1"]
        yield self.triton("matmul_tma", "2", [*described, f"i32={k}"], {"10": product})

        (a, b), specs = self.matrices("triton_split_k", (64, 384), (32, 384))
        specs += ["f32[2048]=0", "i32=384", "i32=128"]
        yield self.triton("split_k", "2,3", specs, {"2": a @ b.T})

        (q, keys, values), specs = self.matrices("attention", (128, 64), (256, 64), (256, 64))
        results = {"3": (softmax(q @ keys.T) @ values).astype(np.float16)}
        yield self.triton("attention", "2", [*specs, "f16[8192]=0", "i32=256"], results, 4e-3)


def softmax(rows: Array) -> Array:
    shares = np.exp(rows - rows.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


def build(folder: Path) -> list[Kernel]:
    corpus = Corpus(folder)
    return [
        *corpus.cub_collectives(),
        *corpus.cub_look_backs(),
        *corpus.groups(),
        *corpus.libcudacxx(),
        *corpus.cutlass(),
        *corpus.triton_rows(),
        *corpus.triton_products(),
    ]
