"""Keeps clang's output, since several tests and both builds compile the same kernels."""

import hashlib
import os
import shutil
import subprocess
import threading
from pathlib import Path

TESTS = Path(__file__).resolve().parent
FOLDER = TESTS.parent / "build" / "tools" / "compiled"
HEADERS = sorted([*TESTS.glob("kernels/*.h"), *TESTS.glob("run/*.h")])


def compile_once(clang, flags, source, output):
    """The source may include only HEADERS and clang's own."""
    program = Path(shutil.which(clang)).resolve()
    key = hashlib.sha256(
        repr([program, program.stat().st_mtime, flags, Path(source).name]).encode()
    )
    for path in source, *HEADERS:
        key.update(Path(path).read_bytes())
    kept = FOLDER / key.hexdigest()
    if not kept.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{threading.get_native_id()}")
        subprocess.run([clang, *flags, source, "-o", partial], check=True)
        os.replace(partial, kept)
    shutil.copyfile(kept, output)
