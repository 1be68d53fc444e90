"""The C library. cffi reads the library's own header, so the two cannot differ."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cffi

_HERE = Path(__file__).parent
# cffi has no preprocessor, and knows the standard types by itself.
_DIRECTIVES = re.compile(r"^#ifdef __cplusplus$.*?^#endif$|^#[^\n]*", re.M | re.S)

ffi: Any = cffi.FFI()
ffi.cdef(_DIRECTIVES.sub("", (_HERE / "inflight.h").read_text("utf-8")))
lib: Any = ffi.dlopen(str(_HERE / "libinflight.so"))


def owned(pointer: Any, free: Callable[[Any], None]) -> Any:
    """Frees the pointer with its last reference, so that a call in progress keeps it valid."""
    getpid, maker = os.getpid, os.getpid()

    def free_in_maker(handle: Any) -> None:
        # A forked child has none of a device's threads, and could not join them.
        if getpid() == maker:
            free(handle)

    return ffi.gc(pointer, free_in_maker)


def text_of(string: Any) -> str:
    return str(ffi.string(string), errors="replace")


def optional_text_of(string: Any) -> str | None:
    return text_of(string) if string else None


class Keeper:
    """Keeps what a C struct points to, which cffi would otherwise free at once."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def keep(self, memory: Any) -> Any:
        self._kept.append(memory)
        return memory

    def string(self, text: str | bytes | os.PathLike[str] | None) -> Any:
        if text is None:
            return ffi.NULL
        encoded = os.fsencode(text)
        if b"\0" in encoded:
            raise ValueError(f"{text!r} has a null byte in it")
        return self.keep(ffi.new("char[]", encoded))


class Collector:
    """An ifl_writer that keeps what it is given."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._is_full = [False]
        # The handle must not refer to self, or the cycle would delay freeing.
        self._handle = ffi.new_handle((self._bytes, self._is_full))
        self.writer = (_collect, self._handle)

    def text(self) -> str:
        if self._is_full[0]:
            raise MemoryError
        return self._bytes.decode(errors="replace")


def _append(handle: Any, text: Any, size: int) -> None:
    collected, is_full = ffi.from_handle(handle)
    try:
        if not is_full[0]:
            collected += ffi.buffer(text, size)
    except MemoryError:
        # An exception cannot pass through the library.
        collected.clear()
        is_full[0] = True


_collect = ffi.callback("void(void *, const char *, size_t)", _append)
