"""Runs kernels that have a timed region through the CUDA driver.

A kernel takes (data, ring, sink, times, rounds). data is there to read, and sink to write. Each
word of ring points to another. Each thread stores its last two clock readings in times.
"""

import array
import ctypes
import statistics
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

ROUNDS, LAUNCHES = 4, 12
BUFFER_BYTES, LARGER_THAN_L2 = 1 << 21, 1 << 28
RING_STEP = 4096 + 128
BUFFER_SHIFT = 17 * 4096


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, name = c_void_p(), ctypes.create_string_buffer(100)
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), 0)
        self.name = name.value.decode()
        self.data, self.ring, self.sink, self.times = (self.allocate(BUFFER_BYTES) for _ in "1234")
        self.flood = self.allocate(LARGER_THAN_L2)
        self.call("cuMemsetD32_v2", c_uint64(self.data), 0x3F800000, c_size_t(BUFFER_BYTES // 4))
        places = range(RING_STEP, RING_STEP + BUFFER_BYTES, 8)
        links = array.array("Q", (self.ring + at % BUFFER_BYTES for at in places)).tobytes()
        self.call("cuMemcpyHtoD_v2", c_uint64(self.ring), links, c_size_t(len(links)))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gives {status}")

    def allocate(self, size: int) -> int:
        address = c_uint64()
        self.call("cuMemAlloc_v2", byref(address), c_size_t(size))
        return address.value

    def load(self, cubin: bytes) -> c_void_p:
        module = c_void_p()
        self.call("cuModuleLoadData", byref(module), cubin)
        return module

    def readings(self, module: c_void_p, name: str, warps: int, shift: int) -> list[list[int]]:
        """Each warp's two readings, with the buffers moved by shift, since L2 is not uniform."""
        function = c_void_p()
        self.call("cuModuleGetFunction", byref(function), module, name.encode())
        if name.endswith("dram"):
            self.call("cuMemsetD32_v2", c_uint64(self.flood), shift, c_size_t(LARGER_THAN_L2 // 4))
        buffers = [self.data + shift, self.ring + shift, self.sink + shift, self.times]
        values = [*map(c_uint64, buffers), c_uint64(ROUNDS)]
        arguments = (c_void_p * len(values))(*map(ctypes.addressof, values))
        self.call("cuLaunchKernel", function, 1, 1, 1, 32 * warps, 1, 1, 0, None, arguments, None)
        times = (c_uint32 * (64 * warps))()
        self.call("cuMemcpyDtoH_v2", times, c_uint64(self.times), c_size_t(256 * warps))
        return [times[64 * warp : 64 * warp + 2] for warp in range(warps)]

    def cycles(self, module: c_void_p, name: str, warps: int) -> float:
        """The mean over the warps, and over the launches but for the two at each extreme."""
        launches = [self.readings(module, name, warps, BUFFER_SHIFT * i) for i in range(LAUNCHES)]
        means = [statistics.fmean((end - start) % 2**32 for start, end in one) for one in launches]
        return round(statistics.fmean(sorted(means)[2:-2]), 1)
