"""Runs a Tesla kernel on the host's arrays."""

import subprocess
import tempfile
from array import array
from pathlib import Path


def inflight(*arguments):
    return subprocess.run(
        ["inflight", *map(str, arguments)], capture_output=True, text=True, check=False
    )


def launch(source, options, *arguments):
    """The source is a path, or the text of a listing. Arrays are changed in place."""
    with tempfile.TemporaryDirectory() as folder:
        work, words = Path(folder), options.split()
        if isinstance(source, str):
            (work / "kernel").write_text(source)
        arrays = {i: value for i, value in enumerate(arguments) if isinstance(value, array)}
        for i, value in enumerate(arguments):
            if i in arrays:
                (work / str(i)).write_bytes(value.tobytes())
                words += [f"--arg=@{work}/{i}", f"--save={i}={work}/{i}.bin"]
            else:
                words.append(f"--arg={value}")
        done = inflight("run", work / "kernel" if isinstance(source, str) else source, *words)
        for i, value in arrays.items():
            value[:] = array(value.typecode, (work / f"{i}.bin").read_bytes())
    return done


def run(source, options, *arguments):
    done = launch(source, options, *arguments)
    assert not done.returncode, (source, done.stdout, done.stderr)


def zeros(kind, count):
    return array(kind, [0] * count)
