"""Every block of PTX or SASS in a file is read, and --target has to suit it."""

import re
import unittest

from harness import EXAMPLES, INFLIGHT, InFolder

FAULTY = (EXAMPLES / "stage.ptx").read_text()
HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
CLEAN = ".visible .entry clean()\n{\n    ret;\n}\n"
KERNEL = FAULTY[FAULTY.index(".visible") :]
BLOCK = "--block", "128"


class Ptx(InFolder):
    def test_blocks_and_modules(self):
        rules = self.check(1, EXAMPLES / "stage.ptx", *BLOCK).rules
        start, rest = KERNEL.split("    ld.shared", 1)
        for text in (
            f"```ptx\n{HEAD}{CLEAN}```\nAnd in dir/*:\n```\n{FAULTY}```\n",
            f"~~~\n{HEAD}{CLEAN}~~~\nIt prints:\n```\nok\n```\nThen:\n```\n{KERNEL}```\nThe end.",
            f"```\n{HEAD}{start}```\nIt goes on:\n```\n    ld.shared{rest}```\n",
            f"{HEAD}{CLEAN}/* Use:\n```\n.version 1.0\n```\n*/\n{KERNEL}",
            f"/*\n```\n.version 1.0\n```\n*/\n{FAULTY}",
            f"{HEAD}{CLEAN}{FAULTY}{HEAD}{CLEAN}",
        ):
            with self.subTest(text):
                report = self.check(1, "-", *BLOCK, input=text)
                self.assertEqual(report.rules, rules)
                place = report.json["findings"][0]
                self.assertEqual(text.split("\n")[place["line"] - 1], place["text"])

    def test_each_line_is_printed_once(self):
        text = f"{HEAD}{CLEAN}{HEAD}{CLEAN.replace('clean', 'other')}"
        self.assertEqual(self.make(INFLIGHT, "dis", self.write("k.ptx", text)), text)

    def test_a_fault_that_only_a_later_module_has_twice(self):
        twice = FAULTY + KERNEL.replace(re.search(r"\.entry (\w+)", KERNEL)[0], ".entry other")
        count = len(self.check(1, "-", *BLOCK, input=FAULTY).rules)
        self.assertEqual(len(self.check(1, "-", *BLOCK, input=FAULTY + twice).rules), 2 * count)

    def test_targets_are_those_that_ptxas_takes(self):
        for own in "sm_80", "sm_90a", "sm_100f":
            self.write("k.ptx", HEAD.replace("8.0", "8.8").replace("sm_80", own) + CLEAN)
            for asked in "sm_75", "sm_80", "sm_90", "sm_90a", "sm_100a", "sm_103f", "sm_120f":
                with self.subTest(own=own, asked=asked):
                    refused = self.run_tool("ptxas", f"-arch={asked}", "k.ptx").returncode
                    self.check(2 if refused else 0, "k.ptx", "--target", asked)

    def test_a_target_for_other_files(self):
        self.write("k.ptx", FAULTY)
        self.check(2, "k.ptx", "--target", "gfx900")
        self.check(1, ".", "--target", "sm_52", *BLOCK)
        self.write(".inflight.json", '{"version": 1, "target": "gfx900"}')
        self.check(1, "k.ptx", *BLOCK)


class Sass(InFolder):
    def test_two_blocks(self):
        lines = (EXAMPLES / "overlap.sass").read_text().splitlines()
        code = "\n".join([line for line in lines if "/* 0x" in line][:8])
        counts = [
            self.check(0, "-", "--no-dry-run", input=f"Look:\n```\n{code}\n```\n" * n).json[
                "summary"
            ]
            for n in (1, 2)
        ]
        self.assertEqual(counts[1]["instructions"], 2 * counts[0]["instructions"])

    def test_target(self):
        self.check(2, EXAMPLES / "overlap.sass", "--target", "sm_75")
        (tesla,) = EXAMPLES.glob("*.cubin")
        self.assertIn("no code object", self.check(2, tesla, "--target", "sm_90").text)


unittest.main()
