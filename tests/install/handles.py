"""Modules, devices, streams and arrays in the Python package."""

import gc
import itertools
import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from kernels import CALLEE, CALLER, KERNELS

import inflight


def mapped_gib():
    return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE") >> 30


class Handles(unittest.TestCase):
    def setUp(self):
        self.module, self.device = inflight.Module(KERNELS), inflight.Device(threads=2)

    def launch(self, *arguments, **options):
        report = self.device.launch(self.module, *arguments, **options)
        self.assertTrue(report.ok, str(report))

    def test_slices_are_interior_pointers(self):
        array = self.device.array(np.arange(8, dtype="f4"), name="ramp")
        self.launch("add", 1, 2, array[6:], array[1:3], 0.5)
        self.assertEqual(array.numpy().tolist(), [0, 1, 2, 3, 4, 5, 1.5, 2.5])
        overrun = self.device.launch(self.module, "add", 1, 3, array[6:], array, 0.5)
        self.assertIn("ramp", overrun.findings[0].message)

    def test_indexing_agrees_with_numpy(self):
        random = np.random.default_rng(1)
        host = np.arange(60, dtype="i2").reshape(5, 4, 3)
        array = self.device.array(host)
        for trial in range(200):
            leading = [random.integers(-size, size) for size in host.shape[: random.integers(3)]]
            index = (*leading, slice(*random.integers(-7, 7, 2)) if trial % 3 else -1)
            host[index] = array[index] = trial
            np.testing.assert_array_equal(np.asarray(array[index]), host[index], strict=True)
            np.testing.assert_array_equal(array, host)
        for wrong in 5, np.s_[::2], np.s_[:, 0], (0, 0, 0, 0):
            self.assertRaises(IndexError, array.__getitem__, wrong)

    def test_nested_pointers(self):
        first, second = self.device.zeros(2, "i4"), self.device.zeros(2, "i4")
        table = self.device.array([second[1:].address, first.address], np.uint64)
        self.launch("scatter", 1, 2, table)
        self.assertEqual((list(first), list(second)), ([2, 0], [0, 1]))
        first.close()
        self.assertFalse(self.device.launch(self.module, "scatter", 1, 2, table).ok)

    def test_types_are_checked(self):
        integers = self.device.zeros(4, "i4")
        with self.assertRaisesRegex(inflight.Error, "a buffer of i32"):
            self.launch("add", 1, 1, integers, integers, 1.0)
        self.launch("add", 1, 1, integers.view("u1"), integers.view("f4"), 1.0)
        self.assertEqual(integers[0], 0x3F800000)
        self.assertRaisesRegex(ValueError, "little-endian", self.device.zeros, 1, ">f4")
        with self.assertRaisesRegex(ValueError, "argument 0: the array is on another device"):
            self.launch("weigh", 1, 1, inflight.Device().zeros(1, "f4"))

    def test_arguments_by_name(self):
        out = np.zeros(1, "f4")
        self.launch("add", 1, 1, np.ones(1, "f4"), by=2.0, to=out)
        self.assertEqual(out[0], 3)
        assert inflight.run(KERNELS, 1, 1, out, out, by=1.0, kernel="add").ok
        self.assertEqual(out[0], 4)
        with self.assertRaisesRegex(inflight.Error, "amount"):
            self.launch("add", 1, 1, out, out, amount=2.0)

    def test_variables_last(self):
        counter = self.device.variable(self.module, "counter", "u4")
        self.launch("count", 3, 1, 10)
        self.assertEqual(counter[0], 35)
        counter[0] = 100
        with self.device.stream() as stream:
            stream.launch(self.module, "count", 1, 2, 1)
        self.assertEqual(counter[0], 102)
        self.assertEqual(inflight.Device().variable(self.module, "counter", "u4")[0], 5)

        self.device.unload(self.module)
        self.assertRaisesRegex(ValueError, "unloaded", counter.numpy)
        self.assertEqual(self.device.variable(self.module, "counter", "u4")[0], 5)

    def test_symbols_of_a_run(self):
        counter, out = np.array([7], "u4"), np.zeros(1, "f4")
        inflight.run(KERNELS, 2, 1, 1, kernel="count", symbols={"counter": counter})
        inflight.run(KERNELS, 1, 1, out, kernel="weigh", symbols={"weights": np.float32([1, 2])})
        self.assertEqual((counter[0], out[0]), (9, 2))

    def test_shape_of_a_launch(self):
        out = np.zeros(2, "u4")
        self.launch("describe", 4, 1, out, cluster=2, shared_bytes=48)
        self.assertEqual(list(out), [2, 48])
        inflight.run(KERNELS, 4, 1, out, kernel="describe", cluster=4, cooperative=True)
        self.assertEqual(list(out), [4, 0])
        with self.assertRaisesRegex(inflight.Error, "cooperative"):
            inflight.run(KERNELS, 10**6, 1, out, kernel="describe", cooperative=True)

    def test_sources_are_linked(self):
        out = np.zeros(1, "u4")
        self.device.launch(inflight.Module([CALLER, CALLEE.encode()]), None, 1, 1, out)
        self.assertEqual(out[0], 42)

    def test_errors_have_codes(self):
        for status, call in (
            ("NOT_FOUND", lambda: self.launch("absent", 1, 1)),
            ("NOT_FOUND", lambda: self.device.variable(self.module, "absent")),
            ("INVALID", lambda: inflight.Module("absent.ptx")),
            ("NO_MEMORY", lambda: self.device.zeros(2**60, "u1")),
            ("NO_MEMORY", lambda: self.device.zeros((2**40, 2**40), "u1")),
        ):
            with self.assertRaises(inflight.Error) as caught:
                call()
            self.assertEqual(caught.exception.status.name, status)
            self.assertEqual(isinstance(caught.exception, MemoryError), status == "NO_MEMORY")

    def test_threads_share_a_device(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: self.launch("count", 2, 1, 1), range(40)))
        self.assertEqual(self.device.variable(self.module, "counter", "u4")[0], 85)

    def test_any_order_of_ending(self):
        for order, closes in itertools.product(itertools.permutations(range(5)), (True, False)):
            module, device = inflight.Module(KERNELS), inflight.Device()
            stream, array = device.stream(), device.zeros(1, "f4")
            stream.launch(module, "weigh", 1, 1, array)
            objects = [module, device, stream, array, device.variable(module, "counter", "u4")]
            del module, device, stream, array
            for index in order:
                if closes:
                    objects[index].close()
                    with self.assertRaisesRegex(ValueError, "closed"):
                        objects[2].launch(objects[0], "weigh", 1, 1, objects[3])
                        objects[4].numpy()
                    continue
                objects[index] = None
                self.assertTrue(objects[3] is None or objects[3][0] == 0.25)
                self.assertTrue(objects[4] is None or objects[4][0] == 5)

    def test_memory_goes_with_the_last_reference(self):
        gc.disable()
        self.addCleanup(gc.enable)
        before = mapped_gib()
        view = self.device.zeros(4 << 30, "u1")[-1:]
        self.assertGreaterEqual(mapped_gib(), before + 3)
        del view
        self.assertLessEqual(mapped_gib(), before + 1)

    def test_exit_with_all_in_use(self):
        program = """if True:
            import atexit, os, threading, numpy
            atexit.register(lambda: print(device.variable(module, "counter", "u4")[0]))
            import inflight
            from kernels import KERNELS
            module, device, busy = inflight.Module(KERNELS), inflight.Device(2), inflight.Device()
            device.launch(module, "count", 1000, 1, 1)
            if not os.fork():
                device.launch(module, "count", 1000, 1, 1)
                raise SystemExit
            assert os.wait()[1] == 0
            trips = numpy.zeros(1, "u4")
            endless = lambda: busy.launch(module, "endless", 1, 1, trips, max_steps=2**63)
            threading.Thread(target=endless, daemon=True).start()
            while not trips[0]:
                pass
        """
        command = [sys.executable, "-W", "ignore", "-c", program]
        done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, timeout=60)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, b"2005\n1005\n", b""))


unittest.main()
