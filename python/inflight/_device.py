"""Modules, devices and streams, for several launches."""

import math
import operator
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import DeviceArray, checked_dtype, count_in
from ._errors import Status, check_status
from ._inputs import Request, Shape, Source, unsigned
from ._launch import Launch
from ._memory import Closable, DeviceState, Lease
from ._native import Keeper, ffi, lib, owned
from ._reports import Report, report_of


class Module(Closable):
    """Code that can be launched. It never changes, so threads and devices may share it.

    Several sources are linked. name is the file name of text or bytes, or a list with one for each
    source. report has what loading found.
    """

    def __init__(
        self,
        source: Source | Sequence[Source],
        *,
        name: str | Sequence[str | None] | None = None,
        target: str | None = None,
        kernel: str | None = None,
        wave_size: int = 0,
        include_dirs: Sequence[str] = (),
        defines: Sequence[str] = (),
        pedantic: bool = False,
    ) -> None:
        sources = [source] if isinstance(source, str | bytes | os.PathLike) else list(source)
        names = [name] * len(sources) if name is None or isinstance(name, str) else name
        if not sources or len(names) != len(sources):
            raise ValueError("a module needs at least one source, and a list of names one for each")
        request = Request(
            list(zip(sources, names, strict=True)),
            target=target,
            kernel=kernel,
            wave_size=wave_size,
            include_dirs=include_dirs,
            defines=defines,
        )

        self._module: Any = None
        self._lock = threading.RLock()
        self._leases = weakref.WeakKeyDictionary[DeviceState, Lease]()

        def job(cancellation: Any) -> Any:
            options = request.options(pedantic=bool(pedantic), cancellation=cancellation)
            loaded = ffi.new("ifl_module **")
            report = lib.ifl_module_load(request.inputs, len(sources), options, loaded)
            self._module = owned(loaded[0], lib.ifl_module_free)
            return report

        self.report: Report = report_of(job)

    def close(self) -> None:
        """Frees the code, and its variables on all devices."""
        with self._lock:
            self._module = None
            for state in list(self._leases):
                self._unload_from(state)

    def _load_on(self, state: DeviceState) -> tuple[Any, Lease]:
        """Gives the ifl_module, and the lease of its variables on that device."""
        with self._lock:
            module = self._module
            if module is None:
                raise ValueError("the module is closed")
            if state not in self._leases:
                self._leases[state] = Lease(state, lambda at: lib.ifl_device_unload(at, module))
            return module, self._leases[state]

    def _unload_from(self, state: DeviceState) -> None:
        with self._lock:
            if lease := self._leases.pop(state, None):
                lease.end()


class Stream(Closable):
    """A sequence of launches on a device. Each is over when its call returns."""

    def __init__(self, device: "Device") -> None:
        self._state = device._state
        self._stream = owned(self._state.use(lib.ifl_stream_new), lib.ifl_stream_free)

    def launch(
        self,
        module: Module,
        kernel: str | None,
        grid: Shape,
        block: Shape,
        /,
        *arguments: object,
        shared_bytes: int | None = None,
        cluster: Shape | None = None,
        cooperative: bool = False,
        symbols: Mapping[str, object] | None = None,
        max_steps: int = 0,
        **named_arguments: object,
    ) -> Report:
        """Runs a kernel, which None chooses if the module has only one.

        It takes the arguments that inflight.run does, and arrays of its device.
        """
        stream, state = self._stream, self._state
        if stream is None:
            raise ValueError("the stream is closed")
        launch = Launch(
            grid,
            block,
            shared_bytes=shared_bytes,
            cluster=cluster,
            cooperative=cooperative,
            max_steps=max_steps,
        )
        launch.bind(arguments, named_arguments, symbols or {}, state)
        name = launch.string(kernel)

        def start(_: Any) -> Report:
            code, _ = module._load_on(state)
            return launch.start(lambda asked: lib.ifl_stream_launch(stream, code, name, asked))

        return state.use(start)

    def close(self) -> None:
        self._stream = None


class Device(Closable):
    """An emulated GPU, whose workgroups run on so many threads; 0 gives one for each processor."""

    def __init__(self, threads: int = 0) -> None:
        self._state = DeviceState(unsigned("threads", threads))
        # Launches on the device's default stream.
        self.launch = Stream(self).launch

    def stream(self) -> Stream:
        return Stream(self)

    def zeros(self, shape: Shape, dtype: Any, *, name: str | None = None) -> DeviceArray:
        """Allocates an array. name is what findings call it."""
        sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if any(size < 0 for size in sizes):
            raise ValueError(f"the shape {shape} has a negative size")
        dtype = checked_dtype(dtype)
        size = math.prod(sizes) * dtype.itemsize

        keeper, found = Keeper(), ffi.new("uint64_t *")
        label = keeper.string(name)
        status = Status.NO_MEMORY
        if size < 2**64:
            status = self._state.use(lambda at: lib.ifl_device_allocate(at, size, label, found))
        check_status(status, f"allocate {size} bytes")

        address = found[0]
        lease = Lease(self._state, lambda at: lib.ifl_device_release(at, address))
        return DeviceArray(self._state, lease, address, sizes, dtype, is_view=False)

    def array(self, values: Any, dtype: Any = None, *, name: str | None = None) -> DeviceArray:
        """Allocates a copy of anything that numpy.asarray takes."""
        import numpy

        host = numpy.asarray(values, dtype)
        array = self.zeros(host.shape, host.dtype, name=name)
        array[...] = host
        return array

    def variable(self, module: Module, name: str, dtype: Any = "uint8") -> DeviceArray:
        """A __device__ or __constant__ variable, as an array of one dimension."""
        dtype = checked_dtype(dtype)
        keeper, found = Keeper(), ffi.new("uint64_t[2]")

        def find(device: Any) -> Lease:
            code, lease = module._load_on(self._state)
            status = lib.ifl_device_find_symbol(device, code, keeper.string(name), found, found + 1)
            check_status(status, f"find the variable {name}")
            return lease

        lease = self._state.use(find)
        address, size = found
        shape = (count_in(size, dtype),)
        return DeviceArray(self._state, lease, address, shape, dtype, is_view=True)

    def unload(self, module: Module) -> None:
        """Releases the module's variables. A later launch starts from their initial values."""
        module._unload_from(self._state)

    def close(self) -> None:
        """Waits for a launch of another thread, and releases all the device's memory."""
        self._state.close()
