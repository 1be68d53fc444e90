"""Lets Ctrl-C stop the library.

Python runs signal handlers only on its main thread, and only between its own instructions. So the
main thread hands each long call to a worker, and waits. If a handler raises, it cancels the call,
and lets the exception go on only when the library has left the caller's buffers.
"""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ._native import ffi, lib

# A signal that another thread receives does not end the main thread's wait.
_POLL_SECONDS = 0.05


class _Task:
    def __init__(self, call: Callable[[Any], Any]) -> None:
        self.call = call
        self.cancellation = ffi.gc(lib.ifl_cancellation_new(), lib.ifl_cancellation_free)
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_withdrawn = False
        self.running = threading.Lock()
        self.unfinished = threading.Lock()
        self.unfinished.acquire()

    def run(self) -> None:
        with self.running:
            try:
                if not self.is_withdrawn:
                    self.result = self.call(self.cancellation)
            except BaseException as error:
                self.error = error
            # The call pins the caller's buffers, which must be free when the caller goes on.
            del self.call
        self.unfinished.release()

    def withdraw(self) -> None:
        while True:
            with suppress(KeyboardInterrupt):
                self.is_withdrawn = True
                lib.ifl_cancel(self.cancellation)
                with self.running:
                    return


class _Worker:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.tasks = queue.SimpleQueue[_Task]()
        self._has_thread = False

    def is_available(self) -> bool:
        """No thread can start or run once the interpreter is shutting down."""
        if not self._has_thread and not sys.is_finalizing():
            with suppress(RuntimeError):
                threading.Thread(target=self._serve, name="inflight", daemon=True).start()
                self._has_thread = True
        return self._has_thread and not sys.is_finalizing()

    def _serve(self) -> None:
        while True:
            self.tasks.get().run()


_worker = _Worker()
os.register_at_fork(after_in_child=_worker.reset)


def call_interruptibly(call: Callable[[Any], Any]) -> Any:
    """Gives the result of call, which takes an ifl_cancellation or NULL."""
    if threading.get_ident() != threading.main_thread().ident or not _worker.is_available():
        return call(ffi.NULL)

    task = _Task(call)
    try:
        _worker.tasks.put(task)
        while not task.unfinished.acquire(timeout=_POLL_SECONDS):
            pass
    except BaseException:
        task.withdraw()
        raise
    if task.error:
        raise task.error
    return task.result
