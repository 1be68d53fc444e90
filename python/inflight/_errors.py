"""The library's failures, as exceptions."""

from enum import IntEnum

from ._native import lib, text_of


class Status(IntEnum):
    INVALID = lib.IFL_STATUS_INVALID
    NOT_FOUND = lib.IFL_STATUS_NOT_FOUND
    UNSUPPORTED = lib.IFL_STATUS_UNSUPPORTED
    NO_MEMORY = lib.IFL_STATUS_NO_MEMORY
    CANCELLED = lib.IFL_STATUS_CANCELLED


class Error(Exception):
    """The code could not be read, assembled or run. status tells why."""

    status = Status.INVALID


class OutOfMemoryError(Error, MemoryError):
    status = Status.NO_MEMORY


def error_for(status: int, message: str) -> Error:
    error = OutOfMemoryError(message) if status == Status.NO_MEMORY else Error(message)
    error.status = Status(status)
    return error


def check_status(status: int, action: str) -> None:
    if status != lib.IFL_STATUS_OK:
        raise error_for(status, f"cannot {action}: {text_of(lib.ifl_status_text(status))}")
