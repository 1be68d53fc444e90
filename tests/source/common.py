"""A folder for each test, and the command run in it."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n'
EARLY_READ = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n"


def write(files):
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name).resolve()
        os.chdir(self.top)

    def says(self, status, words, *texts, **more):
        """Gives the output, which must have each of the texts."""
        done = subprocess.run(
            ["inflight", *words.split()],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=300,
            **more,
        )
        self.assertEqual(done.returncode, status, f"{words}\n{done.stdout}")
        for text in texts:
            self.assertIn(text, done.stdout, words)
        return done.stdout
