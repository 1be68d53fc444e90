"""Passes NumPy's arrays and scalars through the Python package."""

import ctypes
from unittest import TestCase

import numpy as np

import inflight

raises = TestCase().assertRaisesRegex
# void scale(float *x, float by)
SCALE = """.version 8.0
.target sm_80
.address_size 64
.visible .entry _Z5scalePff(.param .u64 x, .param .f32 by) {
    .reg .b64 %a; .reg .f32 %x, %by;
    ld.param.u64 %a, [x]; ld.param.f32 %by, [by];
    ld.global.f32 %x, [%a]; mul.f32 %x, %x, %by; st.global.f32 [%a], %x;
}
"""


def scale(*arguments, **options):
    assert inflight.run(SCALE, 1, 1, *arguments, **options).ok


ones = np.ones(4, "f4")
for same in ones, ones.view("u1"), ones.view("c8"), ones.view("f4,f4"), ones.reshape(2, 2):
    scale(same, 2.0)
for two in np.float32(2), ctypes.c_float(2), np.float32(2).tobytes():
    scale(ones, two)
assert list(ones) == [256, 1, 1, 1]

for array, kind, cause in [
    (np.ones(4), inflight.Error, "a buffer of f64, but scale declares it as float\\*"),
    (np.ones(4, "i4"), inflight.Error, "a buffer of i32"),
    (np.ones(4, "?"), inflight.Error, "a buffer of bool"),
    (np.ones(4, "c16"), inflight.Error, "a buffer of f64"),
    (np.ones((), "f8"), inflight.Error, "give a buffer"),
    (np.ones(4, ">f4"), ValueError, "argument 0: it is big-endian"),
    (np.ones(4, "<f4,>f4"), ValueError, "big-endian"),
    (np.ones(4, object), ValueError, "Python objects"),
    (np.ones((2, 2), "f4").T, ValueError, "not C-contiguous"),
    (np.frombuffer(bytes(16), "f4"), ValueError, "read-only"),
    ([1.0], TypeError, "a list is no number"),
]:
    with raises(kind, cause):
        scale(array, 2.0)
for number, kind, cause in [
    (2, inflight.Error, "a scalar of type i32, but scale declares it as float"),
    (1e39, ValueError, "does not fit"),
    (np.array(2, ">f4"), ValueError, "argument 1: it is big-endian"),
]:
    with raises(kind, cause):
        scale(ones, number)
with raises(ValueError, "shared_bytes"):
    scale(ones, 2.0, shared_bytes=2**32)
assert list(ones) == [256, 1, 1, 1]
