"""Turns Python's numbers and arrays into the arguments of a kernel."""

import ctypes
import re
import struct
from typing import Any

from ._native import constants

# By the codes of the struct module, in which the buffer protocol describes an item.
_FLOATS = {"e": "F16", "f": "F32", "d": "F64", "Zf": "F32", "Zd": "F64"}
_SIGNED, _UNSIGNED = "bhilqn", "BHILQN"
_REFUSED = {"O": "Python objects", "g": "long doubles", "Zg": "long doubles"}


def bind(value: Any, index: int, argument: object) -> object:
    """Fills in an ifl_value, and returns what owns or pins its memory."""
    try:
        return _bind(value, argument)
    except (TypeError, ValueError) as error:
        raise type(error)(f"argument {index}: {error}") from None


def _bind(value: Any, argument: Any) -> object:
    view = _view(argument)
    array = ctypes.c_char * view.nbytes
    value.type = constants[f"IFL_TYPE_{'RAW' if isinstance(argument, bytes) else _type(view)}"]
    if view.ndim == 0 or isinstance(argument, bytes):
        value.kind, memory = constants["IFL_SCALAR"], array.from_buffer_copy(view)
    elif not view.c_contiguous:
        raise ValueError("the array is not C-contiguous; pass numpy.ascontiguousarray of it")
    elif view.readonly:
        raise ValueError("the array is read-only, and a kernel needs a writable one; pass a copy")
    else:
        value.kind, memory = constants["IFL_BUFFER"], array.from_buffer(view)
    value.data, value.size = ctypes.addressof(memory), view.nbytes
    return memory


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


def _type(view: memoryview) -> str:
    """The name of an ifl_type. A struct has one only if all its fields are floats of one type."""
    described = re.sub(r":[^:]*:|T\{", "", view.format)
    codes = set(re.findall(r"Z?[a-zA-Z?]", described)) - {"x"}
    for code in codes & _REFUSED.keys():
        raise ValueError(f"it holds {_REFUSED[code]}, which no kernel can read; use astype")
    if re.search("[>!]", described) and view.itemsize > 1:
        raise ValueError(
            "it is big-endian, and a GPU is little-endian; "
            "pass array.astype(array.dtype.newbyteorder('<'))"
        )
    if len(codes) != 1:
        return "RAW"
    code = codes.pop()
    if view.format.startswith("T") or code.startswith("Z"):
        # By value, several floats may stand for any struct.
        return _FLOATS.get(code, "RAW") if view.ndim else "RAW"
    if code in _SIGNED + _UNSIGNED:
        return f"{'I' if code in _SIGNED else 'U'}{8 * view.itemsize}"
    return "BOOL" if code == "?" else _FLOATS.get(code, "RAW")
