"""Fills in the library's inputs and options."""

import operator
import os
from collections.abc import Sequence
from typing import Any

from ._native import Keeper, ffi

Source = str | bytes | os.PathLike[str]
Shape = int | Sequence[int]


def dimensions(shape: Shape) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1 or max(sizes) >= 2**32:
        raise ValueError(f"{shape} is not one to three positive 32-bit sizes")
    return sizes + (1,) * (3 - len(sizes))


def unsigned(name: str, number: int, bits: int = 32) -> int:
    if not 0 <= operator.index(number) < 2**bits:
        raise ValueError(f"{name} is {number}, which is not an unsigned {bits}-bit number")
    return operator.index(number)


def _is_code(source: str) -> bool:
    return "\n" in source or (any(mark in source for mark in ",;") and not os.path.exists(source))


class Request(Keeper):
    """The ifl_input array and the ifl_options of one job."""

    def __init__(
        self,
        sources: Sequence[tuple[Source, str | None]],
        *,
        target: str | None,
        kernel: str | None,
        wave_size: int,
        include_dirs: Sequence[str],
        defines: Sequence[str],
    ) -> None:
        super().__init__()
        self.inputs = ffi.new("ifl_input[]", [self._input(*source) for source in sources])
        self._options = {
            "target": self.string(target or None),
            "kernel": self.string(kernel or None),
            "wave_size": unsigned("wave_size", wave_size),
            "include_dirs": self._strings(include_dirs),
            "defines": self._strings(defines),
        }

    def options(self, **more: object) -> Any:
        return ffi.new("ifl_options *", self._options | more)

    def _strings(self, words: Sequence[str]) -> Any:
        return self.keep(ffi.new("char *[]", [*map(self.string, words), ffi.NULL]))

    def _input(self, source: Source, name: str | None) -> dict[str, object]:
        if isinstance(source, str) and _is_code(source):
            source = source.encode()
        if not isinstance(source, bytes):
            return {"path": self.string(source)}
        data = self.keep(ffi.from_buffer(source))
        return {"path": self.string(name or "<text>"), "data": data, "size": len(source)}
