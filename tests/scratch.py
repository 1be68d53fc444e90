"""A test case that runs the command in a folder of its own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def kernel(parameters="", body="", directives="", version="8.2", target="sm_90", name="k"):
    head = f".version {version}\n.target {target}\n.address_size 64\n"
    return f"{head}.visible .entry {name}({parameters}) {directives}\n{{\n{body}\nret;\n}}\n"


def write(name, contents):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


class Scratch(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def inflight(self, status, *words, says="", **how):
        """Gives the standard output. says is a part of either output."""
        done = subprocess.run(["inflight", *words], capture_output=True, timeout=120, **how)
        both = (done.stdout + done.stderr).decode(errors="replace")
        self.assertEqual(done.returncode, status, f"{words}: {both[:2000]}")
        self.assertIn(says, both)
        return done.stdout
