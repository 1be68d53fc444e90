"""The state that a process inherits does not change the result."""

import itertools
import os
import sys
import unittest

from harness import CASES, EXAMPLES, INFLIGHT, InFolder, racy

IGNORING = sys.executable, CASES / "silent/ignored_sigchld.py", INFLIGHT, "check"


class Process(InFolder):
    def setUp(self):
        super().setUp()
        self.write("good.S", "#define A\n" + (EXAMPLES / "reduce.good.s").read_text())
        self.write("bad.S", "#define A\n" + (EXAMPLES / "reduce.bad.s").read_text())

    def test_ignored_sigchld(self):
        self.write("k.cu", racy("k"))
        for status, name in (2, CASES / "silent/stop.S"), (0, "good.S"), (1, "bad.S"), (1, "k.cu"):
            done = self.run_tool(*IGNORING, name, "--block", "64")
            self.assertEqual(done.returncode, status, done.stderr)

    def test_closed_descriptors(self):
        for count in 1, 2, 3:
            for closed in itertools.combinations(range(3), count):

                def close(closed=closed):
                    for descriptor in closed:
                        os.close(descriptor)

                with self.subTest(closed):
                    words = INFLIGHT, "as", "good.S", "-o", "k.co"
                    done = self.run_tool(*words, preexec_fn=close)
                    self.assertIn(done.returncode, (0, 2) if 1 in closed else (0,), done.stderr)
                    self.check(0, "k.co")
                    (self.folder / "k.co").unlink()
                    done = self.run_tool(INFLIGHT, "check", "bad.S", preexec_fn=close)
                    # A report that cannot be written is a failure.
                    self.assertEqual(done.returncode, 2 if 1 in closed else 1, done.stderr)


unittest.main()
