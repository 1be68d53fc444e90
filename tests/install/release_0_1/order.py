"""Today's header starts each struct and enum as release 0.1 did, and keeps its functions."""

from pathlib import Path

import cffi

import inflight
from inflight._native import ffi as new
from inflight._native import lib

text = Path(__file__).with_name("declarations.h").read_text()
old = cffi.FFI()
old.cdef(text)


def members_of(kind):
    if kind.kind == "enum":
        return sorted(kind.elements.items())
    return [(name, field.type.cname) for name, field in kind.fields]


types = old.list_types()[0]
for name in types:
    before, now = members_of(old.typeof(name)), members_of(new.typeof(name))
    assert now[: len(before)] == before, (name, before, now)

old_lib = old.dlopen(str(Path(inflight.__file__).with_name("libinflight.so")))
functions = [name for name in dir(old_lib) if name.startswith("ifl_")]
for name in functions:
    assert old.typeof(getattr(old_lib, name)).cname == new.typeof(getattr(lib, name)).cname, name
assert len(types) > 20 and len(functions) > 15
