"""Keeps a device safe to use, in whatever order its objects are closed or collected."""

import threading
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from ._native import lib, owned

_Result = TypeVar("_Result")
_Release = Callable[[Any], object]  # takes the ifl_device


class DeviceState:
    """The ifl_device that a Device, its streams and its arrays share."""

    def __init__(self, threads: int) -> None:
        self._device = owned(lib.ifl_device_new(threads), lib.ifl_device_free)
        self.copy_stream = owned(lib.ifl_stream_new(self._device), lib.ifl_stream_free)
        # Threads wait here and not in the library, so that Ctrl-C can end the wait.
        self._lock = threading.Lock()
        self._releases = deque[_Release]()

    def use(self, operation: Callable[[Any], _Result]) -> _Result:
        """Calls operation with the ifl_device, while no other thread uses it."""
        try:
            with self._lock:
                if self._device is None:
                    raise ValueError("the device is closed")
                self._release_all()
                return operation(self._device)
        finally:
            self._release_if_idle()

    def close(self) -> None:
        with self._lock:
            self._device = None
            self._releases.clear()

    def release_soon(self, release: _Release) -> None:
        """The garbage collector may call this in the middle of a launch, so it must not wait."""
        self._releases.append(release)
        self._release_if_idle()

    def _release_if_idle(self) -> None:
        if self._releases and self._lock.acquire(blocking=False):
            try:
                self._release_all()
            finally:
                self._lock.release()

    def _release_all(self) -> None:
        while self._releases:
            release = self._releases.popleft()
            if self._device is not None:
                release(self._device)


class Lease:
    """Memory on a device, which is released by end() or with the last reference to this."""

    def __init__(self, state: DeviceState, release: _Release) -> None:
        self.end = weakref.finalize(self, _end_lease, weakref.ref(state), release)
        # Exit handlers and daemon threads may still use the memory.
        self.end.atexit = False


def _end_lease(reference: "weakref.ref[DeviceState]", release: _Release) -> None:
    if state := reference():
        state.release_soon(release)


_Self = TypeVar("_Self", bound="Closable")


class Closable(ABC):
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
