"""The jobs that take a source and keep nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._inputs import Request, Shape, Source, dimensions, unsigned
from ._launch import Launch
from ._native import lib
from ._reports import Report, report_of


def check(
    source: Source,
    *,
    name: str | None = None,
    target: str | None = None,
    kernel: str | None = None,
    wave_size: int = 0,
    include_dirs: Sequence[str] = (),
    defines: Sequence[str] = (),
    pedantic: bool = False,
    block: Shape | None = None,
    shared_bytes: int | None = None,
    deep: bool = False,
) -> Report:
    """Checks a file, a folder, bytes or text.

    name is the file name of text or bytes, whose ending tells the language if they do not.
    block and shared_bytes give the launch to the dry run, and deep gives that to binaries too.
    """
    request = Request(
        [(source, name)],
        target=target,
        kernel=kernel,
        wave_size=wave_size,
        include_dirs=include_dirs,
        defines=defines,
    )
    options = request.options(
        pedantic=bool(pedantic),
        deep=bool(deep),
        has_shared_bytes=shared_bytes is not None,
        shared_bytes=unsigned("shared_bytes", shared_bytes or 0),
        block=() if block is None else dimensions(block),
    )

    def job(cancellation: Any) -> Any:
        options.cancellation = cancellation
        return lib.ifl_check(request.inputs, 1, options)

    return report_of(job)


def run(
    source: Source,
    grid: Shape,
    block: Shape,
    /,
    *arguments: object,
    shared_bytes: int | None = None,
    cluster: Shape | None = None,
    cooperative: bool = False,
    symbols: Mapping[str, object] | None = None,
    max_steps: int = 0,
    name: str | None = None,
    target: str | None = None,
    kernel: str | None = None,
    wave_size: int = 0,
    include_dirs: Sequence[str] = (),
    defines: Sequence[str] = (),
    **named_arguments: object,
) -> Report:
    """Runs grid workgroups of block threads on the CPU, and changes the arrays in place.

    An int or a float has 32 bits, a NumPy or ctypes scalar its own size, and None is NULL.
    A type that contradicts the kernel's raises Error; bytes and arrays of uint8 fit any type.
    symbols sets the module's variables by name, and an array there gets their final value.
    """
    launch = Launch(
        grid,
        block,
        shared_bytes=shared_bytes,
        cluster=cluster,
        cooperative=cooperative,
        max_steps=max_steps,
    )
    launch.bind(arguments, named_arguments, symbols or {})
    request = Request(
        [(source, name)],
        target=target,
        kernel=kernel,
        wave_size=wave_size,
        include_dirs=include_dirs,
        defines=defines,
    )
    options = request.options()
    return launch.start(lambda pointer: lib.ifl_run(request.inputs, options, pointer))
