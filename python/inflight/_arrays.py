"""Arrays in a device's memory. Only these need NumPy, so it is imported when one is used."""

import math
import operator
from typing import Any

from ._errors import check_status
from ._memory import Closable, DeviceState, Lease
from ._native import ffi, lib


class DeviceArray(Closable):
    """A C-contiguous array on a device, made by Device.zeros, Device.array or Device.variable.

    A slice is a view of the same memory, which a kernel gets as an interior pointer.
    """

    def __init__(
        self,
        state: DeviceState,
        lease: Lease,
        address: int,
        shape: tuple[int, ...],
        dtype: Any,
        *,
        is_view: bool,
    ) -> None:
        self.shape, self.dtype = shape, dtype
        self._state, self._address, self._is_view = state, address, is_view
        self._lease: Lease | None = lease

    @property
    def address(self) -> int:
        """The pointer that a kernel gets. A copy of it does not keep the array alive."""
        self._live_lease()
        return self._address

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * int(self.dtype.itemsize)

    def numpy(self) -> Any:
        """Copies the array to the host."""
        import numpy

        host = numpy.empty(self.shape, self.dtype)
        self._copy(lib.ifl_stream_read, host)
        return host

    def view(self, dtype: Any) -> "DeviceArray":
        """The same bytes, as one dimension of another type."""
        dtype = checked_dtype(dtype)
        return self._view_at(0, (count_in(self.nbytes, dtype),), dtype)

    def close(self) -> None:
        """Releases the memory, unless this is a view or a variable."""
        lease, self._lease = self._lease, None
        if lease and not self._is_view:
            lease.end()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("an array on a device cannot be read without a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no dimensions has no length")
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Gives a view, or the value of a single element."""
        part = self._select(index)
        return part if part.shape else part.numpy()[()]

    def __setitem__(self, index: Any, values: Any) -> None:
        import numpy

        part = self._select(index)
        host = numpy.broadcast_to(numpy.asarray(values, self.dtype), part.shape)
        part._copy(lib.ifl_stream_write, numpy.ascontiguousarray(host))

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, address={self._address:#x})"

    def _live_lease(self) -> Lease:
        if not self._lease or not self._lease.end.alive:
            raise ValueError("the array is closed, or its module is unloaded")
        return self._lease

    def _copy(self, function: Any, host: Any) -> None:
        stream, data = self._state.copy_stream, ffi.from_buffer(host.reshape(-1).view("u1"))
        status = self._state.use(lambda _: function(stream, self.address, data, self.nbytes))
        check_status(status, "copy the array")

    def _view_at(self, offset: int, shape: tuple[int, ...], dtype: Any) -> "DeviceArray":
        address = self._address + offset
        return DeviceArray(self._state, self._live_lease(), address, shape, dtype, is_view=True)

    def _select(self, index: Any) -> "DeviceArray":
        if index is Ellipsis:
            return self
        if not isinstance(index, tuple):
            return self._select_rows(index)
        if not all(hasattr(leading, "__index__") for leading in index[:-1]):
            raise IndexError("a view must be contiguous, so only the last index may be a slice")

        part = self
        for one in index:
            part = part._select(one)
        return part

    def _select_rows(self, index: Any) -> "DeviceArray":
        if not self.shape:
            raise IndexError("there are more indices than dimensions")
        rows, row_shape = range(self.shape[0]), self.shape[1:]
        row_bytes = math.prod(row_shape) * self.dtype.itemsize
        if not isinstance(index, slice):
            if not -len(rows) <= operator.index(index) < len(rows):
                raise IndexError(f"index {index} is outside a dimension of {len(rows)}")
            return self._view_at(rows[index] * row_bytes, row_shape, self.dtype)

        chosen = rows[index]
        if chosen.step != 1:
            raise IndexError("a view must be contiguous, so a slice cannot have a step")
        return self._view_at(chosen.start * row_bytes, (len(chosen), *row_shape), self.dtype)


def checked_dtype(given: Any) -> Any:
    import numpy

    dtype = numpy.dtype(given)
    if dtype.hasobject or dtype.shape or not dtype.itemsize or not dtype.isnative:
        raise ValueError(f"a device holds little-endian numbers and structs, and not {dtype}")
    return dtype


def count_in(size: int, dtype: Any) -> int:
    count, rest = divmod(size, int(dtype.itemsize))
    if rest:
        raise ValueError(f"{size} bytes are not a whole number of {dtype}")
    return count
