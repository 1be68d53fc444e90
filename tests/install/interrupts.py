"""A real SIGINT raises KeyboardInterrupt within a second, and nothing goes on running."""

import os
import signal
import tempfile
import threading
import time
import unittest
from array import array
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from kernels import HEAD, KERNELS

import inflight

# A shell starts a job in the background with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Interrupts(unittest.TestCase):
    @contextmanager
    def interrupted_when(self, is_busy):
        sent = []

        def interrupt():
            while not is_busy():
                time.sleep(0.01)
            sent.append(time.monotonic())
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            yield
        self.assertLess(time.monotonic() - sent[0], 1)

        spent = time.process_time()
        time.sleep(0.1)
        self.assertLess(time.process_time() - spent, 0.02)

    def test_run(self):
        trips = array("I", [0])
        with self.interrupted_when(lambda: trips[0]):
            inflight.run(KERNELS, 8, 32, trips, kernel="endless", max_steps=2**63)
        trips.append(0)  # fails while the library holds the buffer

    def test_launch(self):
        module, device, trips = inflight.Module(KERNELS), inflight.Device(4), array("I", [0])
        with self.interrupted_when(lambda: trips[0]):
            device.launch(module, "endless", 8, 32, trips, max_steps=2**63)
        self.assertTrue(device.launch(module, "count", 100, 1, 1).ok)
        self.assertEqual(device.variable(module, "counter", "u4")[0], 105)

    def test_check(self):
        body = "st.shared.u32 [%own], %own; bar.sync 0;\n" * 200
        kernel = (
            ".reqntid 1024 { .shared .b32 tile[1024]; .reg .b32 %own, %t; mov.u32 %t, %tid.x;\n"
            f"mov.u32 %own, tile; mad.lo.u32 %own, %t, 4, %own;\n{body}}}\n"
        )
        source = HEAD + "".join(f".entry k{n}() {kernel}" for n in range(1000))
        for seconds in 0.05, 0.8:
            end = time.process_time() + seconds
            with self.interrupted_when(lambda end=end: time.process_time() > end):
                inflight.check(source)

    def test_outside_program_is_stopped(self):
        with tempfile.TemporaryDirectory() as folder:
            # It is deaf to SIGINT, and would not end by itself.
            assembler, started = Path(folder, "llvm-mc-40"), Path(folder, "started")
            script = f"trap '' INT; echo $$ > {started}; while :; do sleep 0.1; done"
            assembler.write_text(f"#!/bin/sh\n{script}\n")
            assembler.chmod(0o755)
            with (
                mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"),
                self.interrupted_when(lambda: started.exists() and started.read_text()),
            ):
                inflight.Module("s_endpgm\n", target="gfx900")
            self.assertFalse(Path("/proc", started.read_text().strip()).exists())


unittest.main()
