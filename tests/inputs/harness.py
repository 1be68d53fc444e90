"""What the tests of inputs share: a folder to work in, and the report of a check."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
CASES = TESTS / "cases"
EXAMPLES = TESTS.parent / "examples"
INFLIGHT = shutil.which("inflight")
RACE = "barrier/lds-race"

BODY = """{
    __shared__ int s[64];
    s[threadIdx.x] = threadIdx.x;
    o[threadIdx.x] = s[63 - threadIdx.x];
}
"""


def racy(name, head=""):
    return f"{head}__global__ void __launch_bounds__(64) {name}(int *o) {BODY}"


class Report:
    def __init__(self, done):
        self.status, self.text = done.returncode, done.stdout + done.stderr
        self.json = json.loads(done.stdout)
        self.rules = [found["rule"] for found in self.json["findings"]]
        self.unchecked = [found["message"] for found in self.json["unchecked"]]


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.outside = Path(folder.name).resolve()
        self.folder = self.outside / "project"
        (self.folder / ".git").mkdir(parents=True)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run_tool(self, *words, **how):
        how.setdefault("cwd", self.folder)
        how["env"] = os.environ | how.get("env", {})
        return subprocess.run(words, capture_output=True, text=True, timeout=120, **how)

    def make(self, *words):
        done = self.run_tool(*words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def check(self, status, *words, **how):
        done = self.run_tool(INFLIGHT, "check", "--strict", "--format", "json", *words, **how)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return Report(done)

    def assert_unchecked(self, report, *patterns):
        self.assertEqual(len(report.unchecked), len(patterns), report.text)
        for message, pattern in zip(report.unchecked, patterns, strict=True):
            self.assertRegex(message, pattern)
