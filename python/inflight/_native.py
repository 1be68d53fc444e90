"""The C library. Its structures are read from its own header, so the two cannot differ."""

import ctypes
import itertools
import re
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_HEADER = re.sub(r"/\*.*?\*/", "", (_HERE / "inflight.h").read_text("utf-8"), flags=re.S)

constants: dict[str, int] = {}
types: dict[str, Any] = {
    "bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "double": ctypes.c_double,
    "float": ctypes.c_float,
    "int": ctypes.c_int,
    "size_t": ctypes.c_size_t,
    "unsigned": ctypes.c_uint,
} | {
    f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}")
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
}


def _members(declaration: str) -> list[tuple[str, Any]]:
    if function := re.search(r"\(\*(\w+)\)", declaration):
        return [(function[1], ctypes.c_void_p)]
    base, names = re.sub(r"\b(const|struct)\b", "", declaration).split(None, 1)
    members = []
    kind: Any
    for stars, name, length in re.findall(r"([*\s]*)(\w+)(?:\[(\w+)\])?", names):
        depth = stars.count("*")
        if depth and base in ("char", "void"):
            kind, depth = ctypes.c_char_p if base == "char" else ctypes.c_void_p, depth - 1
        elif depth and base not in types:
            kind, depth = ctypes.c_void_p, depth - 1
        else:
            kind = types[base]
        for _ in range(depth):
            kind = ctypes.POINTER(kind)
        members.append((name, kind * int(length) if length else kind))
    return members


for _keyword, _name, _body in re.findall(r"typedef (enum|struct) (\w+) \{(.*?)\}", _HEADER, re.S):
    if _keyword == "enum":
        types[_name] = ctypes.c_int
        if "=" not in _body:
            constants.update(zip(re.findall(r"\w+", _body), itertools.count()))
    else:
        types[_name] = type(_name, (ctypes.Structure,), {})
        types[_name]._fields_ = [one for line in _body.split(";")[:-1] for one in _members(line)]

library = ctypes.CDLL(str(_HERE / "libinflight.so"))
library.ifl_version.restype = ctypes.c_char_p
library.ifl_check.restype = library.ifl_run.restype = ctypes.POINTER(types["ifl_report"])
library.ifl_report_free.restype = None

Write = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Collector:
    """An ifl_writer that keeps what it is given."""

    def __init__(self) -> None:
        # The callback must not refer to self, or the cycle would delay freeing.
        parts = self._parts = list[bytes]()
        self._write = Write(lambda _, text, size: parts.append(ctypes.string_at(text, size)))
        self.writer = types["ifl_writer"](ctypes.cast(self._write, ctypes.c_void_p))

    def text(self) -> str:
        return b"".join(self._parts).decode(errors="replace")
