"""The kernels in kernels/*.cu, and the example. The argument is a folder for their PTX."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Launch, Row

HERE = Path(__file__).parent


def compile_once(source, folder, *options):
    """A folder that holds the PTX already needs no nvcc."""
    path = Path(folder) / f"{source.stem}.ptx"
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        subprocess.run(
            ["nvcc", "-ptx", "-w", "-lineinfo", "-arch=sm_90a", *options, "-o", path, source],
            check=True,
        )
    return path


def launches(folder):
    sources = [HERE / "kernels" / f"{name}.cu" for name in ("cub", "numbers", "language")]
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(lambda source: compile_once(source, folder), sources))
    for source, path in zip(sources, paths, strict=True):
        for name, comment in re.findall(
            r"^KERNEL\((\w+).*?(?:// (.*))?$", source.read_text(), re.M
        ):
            options = [word for word in comment.split() if word.startswith("--")]
            start = re.search(r" (=\d+)|$", comment)[1] or "=0"
            kind, *tolerances = [word for word in comment.split() if "=" not in word] or [""]
            row = Row(name, kind, *map(float, tolerances))
            yield Launch(
                path,
                [f"--kernel={name}", "--grid=4", "--block=128", *options],
                ["u32[16384]=random", f"u32[16384]{start}"],
                [row],
            )
    example = compile_once(HERE.parents[1] / "examples/add_with_carry.cu", folder)
    yield Launch(
        example,
        ["--grid=2", "--block=64"],
        ["u32[51200]=0", "i32=100"],
        [Row("add_with_carry")],
        ["0"],
    )
