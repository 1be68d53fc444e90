"""Files of arrays, --expect and --save, against NumPy."""

import gzip
import unittest
from pathlib import Path

import numpy as np
from scratch import Scratch, kernel, write

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


class Arrays(Scratch):
    def setUp(self):
        super().setUp()
        write("k.ptx", kernel(".param .u64 p"))
        self.random = np.random.default_rng(13)

    def given(self, status, spec, *words, **how):
        return self.inflight(status, "run", "k.ptx", "--block=1", f"--arg={spec}", *words, **how)

    def expect(self, status, found, expected, *words, **how):
        if not isinstance(found, str):
            np.save("found.npy", found)
            found = "@found.npy"
        np.save("expected.npy", expected)
        self.given(status, found, "--expect=0=expected.npy", *words, **how)

    def stored_anyhow(self, values):
        dtype = values.dtype.newbyteorder(self.random.choice(["<", ">"]))
        return np.array(values, dtype, order=self.random.choice(["C", "F"]))

    def test_random_arrays_go_round(self):
        for dtype in DTYPES * 2:
            shape = self.random.integers(1, 5, self.random.integers(0, 5))
            values = np.array(self.random.integers(0, 100, shape)).astype(dtype)
            found = self.stored_anyhow(values)
            self.expect(0, found, self.stored_anyhow(values), "--save=0=saved.npy")
            saved = np.load("saved.npy")
            np.testing.assert_array_equal(saved, values, strict=True)
            self.assertEqual(np.isfortran(saved), np.isfortran(found))

            index = tuple(int(self.random.integers(size)) for size in shape)
            values[index] = not values[index]
            place = f"1 of {values.size} elements differ; the first is {list(index) or [0]}"
            self.expect(1, found, self.stored_anyhow(values), says=place)

    def test_closeness_is_numpy_s(self):
        reals = [0.0, -0.0, 1, 1.25, -1, 3e38, np.inf, -np.inf, np.nan]
        for values in np.float32(reals), np.complex64([*reals, 1j, 1 + 0.4j, 1.4 + 0.4j]):
            found, expected = (np.ravel(side) for side in np.meshgrid(values, values))
            for atol, rtol in (0, 0), (0.5, 0), (0, 0.2), (0, 2):
                wide = (side.astype("c16") for side in (found, expected))
                with np.errstate(invalid="ignore"):
                    wrong = np.sum(~np.isclose(*wide, rtol, atol, equal_nan=True))
                words = f"--atol={atol}", f"--rtol={rtol}"
                self.expect(1, found, expected, *words, says=f": {wrong} of {found.size} ")

    def test_wide_integers_are_exact(self):
        for one, other in (
            np.uint64([[2**64 - 1], [2**64 - 101]]),
            np.int64([[-(2**62)], [100 - 2**62]]),
        ):
            self.expect(1, one, other, "--atol=99.9")
            self.expect(0, one, other, "--atol=100")
        self.expect(1, np.int64([-(2**63)]), np.int64([2**63 - 1]), "--atol=2")

    def test_shape_and_type(self):
        matrix = np.arange(6, dtype="f4").reshape(2, 3)
        self.expect(0, "f32[6]=iota", matrix)
        self.expect(0, "f32[6]=iota", np.asfortranarray(matrix))
        self.expect(0, "f32[2]=1,2", np.complex64([1 + 2j]))
        self.expect(0, "bf16[1]=1", np.uint16([0x3F80]))
        self.expect(0, "bf16[1]=1", np.uint16([0x3F81]), "--rtol=0.01")
        self.expect(0, np.zeros((0, 3)), np.zeros((0, 3)))
        self.expect(1, matrix, matrix.ravel(), says="shape (2, 3), and the file has (6,)")
        self.expect(1, matrix, matrix.astype("f8"), says="holds f32, and the file holds f64")
        self.expect(1, "i16[1]=0", np.float16([0]), says="holds i16, and the file holds f16")
        np.save("columns.npy", np.asfortranarray(matrix))
        self.given(0, "@columns.npy", "--save=0=image", "--print=0", says="0 1 2 3 4 5\n")
        self.assertEqual(Path("image").read_bytes(), matrix.tobytes("F"))
        self.given(0, "@columns.npy", "--expect=0=image")

    def test_numpy_files_are_known_by_their_contents(self):
        for version in (1, 0), (2, 0), (3, 0):
            with open("a.bin", "wb") as file:
                np.lib.format.write_array(file, np.float32([1.5, 2]), version)
            self.given(0, "@a.bin", "--print=0", says="1.5 2\n")
        self.given(0, "@/dev/stdin", "--print=0", says="1.5 2\n", input=Path("a.bin").read_bytes())

    def test_other_formats_are_named(self):
        np.savez("a.npz", np.arange(4))
        np.savetxt("a.csv", np.eye(2), delimiter=",")
        for dtype, cause in (
            ("i4,f4", "structured"),
            ("O", "objects"),
            ("U2", "strings"),
            ("M8[s]", "astype"),
        ):
            np.save("odd.npy", np.zeros(2, dtype))
            self.given(2, "@odd.npy", says=cause)
        for contents, cause in [
            (Path("a.npz").read_bytes(), "zip archive"),
            (gzip.compress(b"1"), "compressed"),
            (Path("a.csv").read_bytes(), "text"),
            ("x;größe\r\n1,5;2,5\r\n3,5;4,5\r\n".encode("cp1252"), "text"),
            ("1\t2\r\n".encode("utf-16"), "text"),
            (b"1,2,3", "text"),
            (b"1\t2\t3", "text"),
        ]:
            self.given(2, "@/dev/stdin", says=cause, input=contents)
        self.given(2, "u8[1]=0", "--expect=0=a.csv", says="text")
        self.given(2, "u8[1]=0", "--save=0=b.npz", says="does not write this format")
        self.given(0, "raw:@a.csv", "--expect=0=raw:a.csv")
        write("lettered", np.float32([0.9, 0.7]).tobytes())
        self.given(0, "@lettered", "--print=0", says="102 102 102 63 51")

    def test_numbers_out_of_range(self):
        for spec in "f32[1]=1e39", "f16[1]=65520", "f64[1]=-1e309", "bool[1]=2", "u32[1]=-1":
            self.given(2, spec, says="out of range")
        self.given(2, "tensormap{u32[64]=0; dims=8x8; box=4x4x2}", says="more axes than dims")
        self.given(2, "f32[1]=0x3f800000", says="u32=0x3f800000")
        self.expect(0, "f16[4]=65519,-inf,nan,0x1p-2", np.float16([65504, -np.inf, np.nan, 0.25]))
        self.expect(0, "bool[3]=iota", np.arange(3).astype("?"))


unittest.main()
