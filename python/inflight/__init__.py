"""Checks and runs GPU code with no GPU."""

from ._arrays import DeviceArray
from ._device import Device, Module, Stream
from ._errors import Error, OutOfMemoryError, Status
from ._jobs import check, run
from ._native import lib, text_of
from ._reports import Finding, Note, Place, Report

__all__ = [
    "Device",
    "DeviceArray",
    "Error",
    "Finding",
    "Module",
    "Note",
    "OutOfMemoryError",
    "Place",
    "Report",
    "Status",
    "Stream",
    "check",
    "run",
]
__version__: str = text_of(lib.ifl_version())
