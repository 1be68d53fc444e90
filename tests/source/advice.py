"""Advice on syntax assembles, and fix applies it where the meaning is plain."""

import json
import subprocess
import unittest
from pathlib import Path

from common import InFolder, write

CASE = Path(__file__).resolve().parents[1] / "cases" / "repairs" / "advice_does_not_assemble.s"
PLAIN = {
    "ds_read_b32 v3, v1, v9, v9 offset0:4": "ds_read_b32 v3, v1 offset:4",
    "ds_read_b32 v4, v1 offset0:4 offset1:1 gds": "ds_read_b32 v4, v1 offset:260 gds",
    "ds_write_b32 V0, V1, V2, V0 offset1:2": "ds_write_b32 v1, v2 offset:512",
    "ds_write2_b32 v0, v1, v2, v8 offset0:1 offset1:2": (
        "ds_write2_b32 v1, v2, v8 offset0:1 offset1:2"
    ),
    "s_mov_b64 S[0-1], EXEC": "s_mov_b64 s[0:1], exec",
    "s_mov_b32 M0, $FFFF": "s_mov_b32 m0, 0xFFFF",
    "v_add_f32 V5, S1, v0": "v_add_f32 v5, S1, v0",
}
GUESSES = {"v_mov_b32 v1, b8": "v_mov_b32 v1, v8"}
BEYOND_ADVICE = [
    "ds_read_b64 v3, v1, v9, v9",
    "ds_write_b32 v1, v2, v3, offset:4",
    "s_mov_b64 s[1-2], 0",
    "v_mov_b32 V300, 0",
]
START = ".set S1, 2\n"


class Advice(InFolder):
    def advice(self, lines):
        write({"k.s": START + "".join(f"{line}\n" for line in lines)})
        done = subprocess.run(
            ["inflight", "check", "k.s", "--target", "tahiti", "--format", "json"],
            capture_output=True,
        )
        self.assertEqual(done.returncode, 2)
        found = json.loads(done.stdout)["findings"]
        return {lines[each["line"] - 2]: (each.get("fix") or {}).get("code") for each in found}

    def test_what_is_shown_assembles(self):
        refused = [line for line in PLAIN if not line.startswith("v_add")]
        given = self.advice(refused + BEYOND_ADVICE)
        self.assertEqual(given, {line: PLAIN.get(line) for line in refused + BEYOND_ADVICE})
        self.assertEqual(self.advice(list(GUESSES)), GUESSES)
        source = START + "\n".join([*PLAIN.values(), *GUESSES.values(), ""])
        assemble = "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=tahiti -filetype=null"
        subprocess.run(assemble.split(), input=source, text=True, check=True)

    def test_fix_applies_it_and_goes_on(self):
        def text(lines, wait):
            body = "".join(f"at{n}:\t{line} ; why\r\n" for n, line in enumerate(lines))
            return f"{START.strip()}\r\ns_mov_b32 m0, $FFFF\r\n{body}{wait}v_mov_b32 v7, v3\r\n"

        write({"k.s": text(PLAIN, "")})
        self.says(0, "fix k.s --target tahiti", "ds_read_b32 v3, v1 offset:4")
        lines = Path("k.s").read_bytes().decode()
        self.assertIn("s_waitcnt", lines)
        for line in PLAIN.values():
            self.assertIn(f"\t{line} ; why\r\n", lines)
        self.assertNotIn("$", lines)

    def test_aliases_and_arguments_stay(self):
        source = "#define V3 v4\n.macro get V1\nds_read_b32 V3, \\V1, V9, V9\n.endm\n"
        write({"k.s": f"{source}s_mov_b32 m0, -1\nget v1\nget v2\n"})
        self.says(0, "fix k.s --target tahiti")
        self.assertIn("ds_read_b32 V3, \\V1\n", Path("k.s").read_text())

    def test_fix_leaves_what_is_in_doubt(self):
        for source in (
            "\n".join([*GUESSES, ""]),
            "\n".join([*BEYOND_ADVICE, ""]),
            '.include "missing.inc"\ns_mov_b64 S[0:1], 0\n',
        ):
            write({"k.s": source})
            self.says(2, "fix k.s --target tahiti")
            self.assertEqual(Path("k.s").read_text(), source)

    def test_case(self):
        write({"k.s": CASE.read_bytes()})
        self.says(2, "check k.s --target tahiti", "    ds_read_b32 v3, v1 offset:4\n")
        self.says(0, "fix k.s --target tahiti")
        self.assertIn("\nds_read_b32 v3, v1 offset:4\n", Path("k.s").read_text())


unittest.main()
