"""Turns Python's numbers and arrays into the arguments of a kernel."""

import ctypes
import functools
import re
import struct
from typing import Any

from ._arrays import DeviceArray
from ._memory import DeviceState
from ._native import ffi, lib

# By the codes of the struct module, in which the buffer protocol describes an item.
_FLOATS = {"e": "F16", "f": "F32", "d": "F64", "Zf": "F32", "Zd": "F64"}
_SIGNED, _UNSIGNED = "bhilqn", "BHILQN"
_REFUSED = {"O": "Python objects", "g": "long doubles", "Zg": "long doubles"}


def bind_argument(value: Any, argument: Any, device: DeviceState | None) -> object:
    """Fills in an ifl_value, and returns what owns or pins its memory."""
    if isinstance(argument, DeviceArray):
        if argument._state is not device:
            raise ValueError("the array is on another device; pass array.numpy()")
        value.kind, value.address = lib.IFL_BUFFER, argument.address
        value.type = _type_of_dtype(argument.dtype)
        return argument

    view = _view(argument)
    value.type = lib.IFL_TYPE_RAW if isinstance(argument, bytes) else _type(view)
    if view.ndim == 0 or isinstance(argument, bytes):
        return _point_to(value, lib.IFL_SCALAR, bytearray(view))
    if not view.c_contiguous:
        raise ValueError("the array is not C-contiguous; pass numpy.ascontiguousarray of it")
    if view.readonly:
        raise ValueError("the array is read-only, and a kernel needs a writable one; pass a copy")
    return _point_to(value, lib.IFL_BUFFER, view)


def bind_variable(value: Any, given: Any, device: DeviceState | None) -> object:
    """Likewise for a variable. An array of the host is its contents, and not a pointer to them."""
    if isinstance(given, DeviceArray):
        return bind_argument(value, given, device)

    view = _view(given)
    value.type = lib.IFL_TYPE_RAW if isinstance(given, bytes) else _type(view)
    if not view.readonly and not view.c_contiguous:
        raise ValueError("the array is not C-contiguous; pass numpy.ascontiguousarray of it")
    return _point_to(value, lib.IFL_SCALAR, bytearray(view) if view.readonly else view)


def _point_to(value: Any, kind: int, memory: bytearray | memoryview) -> object:
    pinned = ffi.from_buffer(memory)
    value.kind, value.data, value.size = kind, pinned, len(pinned)
    return pinned


def _view(argument: Any) -> memoryview:
    if argument is None:
        return memoryview(ctypes.c_void_p())
    if type(argument) is float:
        try:
            struct.pack("<f", argument)
        except OverflowError:
            raise ValueError(f"{argument} does not fit in 32 bits; pass numpy.float64") from None
        return memoryview(ctypes.c_float(argument))
    if isinstance(argument, int):
        if not -(2**31) <= argument < 2**32:
            raise ValueError(f"{argument} does not fit in 32 bits; pass numpy.int64")
        return memoryview(ctypes.c_int32(argument))
    try:
        return memoryview(argument)
    except TypeError:
        kind = type(argument).__name__
        raise TypeError(f"a {kind} is no number, array or buffer; pass a NumPy array") from None


def _type(view: memoryview) -> int:
    return _type_of_format(view.format, view.itemsize, view.ndim > 0)


@functools.cache
def _type_of_dtype(dtype: Any) -> int:
    import numpy

    return _type(memoryview(numpy.empty(1, dtype)))


@functools.cache
def _type_of_format(item: str, size: int, is_array: bool) -> int:
    return int(getattr(lib, f"IFL_TYPE_{_type_name(item, size, is_array)}"))


def _type_name(item: str, size: int, is_array: bool) -> str:
    """A struct has a type only if all its fields are floats of that type."""
    described = re.sub(r":[^:]*:|T\{", "", item)
    codes = set(re.findall(r"Z?[a-zA-Z?]", described)) - {"x"}
    for code in codes & _REFUSED.keys():
        raise ValueError(f"it holds {_REFUSED[code]}, which no kernel can read; use astype")
    if re.search("[>!]", described) and size > 1:
        raise ValueError(
            "it is big-endian, and a GPU is little-endian; "
            "pass array.astype(array.dtype.newbyteorder('<'))"
        )
    if len(codes) != 1:
        return "RAW"

    code = codes.pop()
    if item.startswith("T") or code.startswith("Z"):
        # By value, several floats may stand for any struct.
        return _FLOATS.get(code, "RAW") if is_array else "RAW"
    if code in _SIGNED + _UNSIGNED:
        return f"{'I' if code in _SIGNED else 'U'}{8 * size}"
    return "BOOL" if code == "?" else _FLOATS.get(code, "RAW")
