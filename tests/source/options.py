"""Fences, and options that agree or disagree with the file."""

import unittest
from pathlib import Path

from common import EARLY_READ, TARGET, InFolder, write

CASES = Path(__file__).resolve().parents[1] / "cases" / "silent"
OLDER = TARGET.replace("gfx90a", "gfx900")
WAVE32 = TARGET.replace("gfx90a", "gfx1030") + (
    "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n"
    ".amdhsa_next_free_sgpr 1\n.amdhsa_wavefront_size32 1\n.end_amdhsa_kernel\n"
)


class Options(InFolder):
    def test_cases(self):
        found = "wait/early-read"
        self.says(1, "check -I cfg src/k.s", found, cwd=CASES / "include_order")
        self.says(1, "check target_macro.bad.S", found, cwd=CASES)
        self.says(1, "check --target gfx90a fence_in_comment.bad.s", found, "3 instr", cwd=CASES)

    def test_fences(self):
        two = f"See src/*.s:\n```\ns_endpgm\n```\ns_waitcnt is it?\n~~~\n{EARLY_READ}~~~\n"
        write({"two.s": two, "stray.s": f"{EARLY_READ}```\ns_nop 0\n```\n"})
        self.says(1, "check --target gfx90a two.s", "two.s:8:", "3 instructions")
        self.says(2, "check --target gfx90a stray.s", "stray.s:1:", "outside the file's ``` fences")
        write({"open.s": f"s_nop 0\n/* {EARLY_READ}"})
        self.says(2, "check --target gfx90a open.s", "open.s:2:", "never closed")

    def test_contradicting_target(self):
        write({"k.s": f"{TARGET}s_endpgm\n", "off.s": TARGET.replace('a"', 'a:xnack-"')})
        for job in "check", "fix", "dis", "info", "explain", "run", "as -o k.co":
            self.says(
                2, f"{job} k.s --target gfx942", "is for gfx90a, and --target asks for gfx942"
            )
        self.says(2, "check k.s --target sm_90", "is for gfx90a")
        self.says(2, "check off.s --target gfx90a:xnack+", "is for gfx90a:xnack-")
        self.says(0, "as k.s --target gfx90a:xnack+ -o k.co")
        self.says(2, "check k.co --target gfx942", "is for gfx90a")
        self.says(0, "check k.co --target gfx90a")

    def test_defaults_yield_to_the_file(self):
        bad = "v_accvgpr_read_b32 v0, a0\n" + EARLY_READ
        write({"mixed/own.s": TARGET + bad, "mixed/bare.s": "s_endpgm\n"})
        self.says(1, "check mixed --target gfx900", "checked 2 files", "1 error")
        write({".inflight.json": '{"version": 1, "target": "gfx900"}'})
        self.says(1, "check mixed/own.s mixed/bare.s", "checked 2 files", "1 error")
        self.says(0, "fix mixed --target gfx900")

    def test_conditional_targets(self):
        write({"k.s": f".ifdef OLD\n{OLDER}.else\n{TARGET}.endif\ns_endpgm\n"})
        self.says(0, "dis k.s", "gfx90a")
        self.says(0, "dis k.s -DOLD", "gfx900")
        self.says(2, "check k.s --target gfx900", "is for gfx90a")
        write({"k.s": f".ifdef OLD\n{OLDER}.endif\ns_endpgm\n", "both.s": OLDER + TARGET})
        self.says(0, "dis k.s --target gfx942", "gfx942")
        self.says(2, "check both.s", "both.s:2:", "names the target")

    def test_target_in_a_header(self):
        source = '#include "target.h"\n#ifndef __gfx90a__\n#error unsupported\n#endif\ns_endpgm\n'
        write({"k.S": source, "target.h": TARGET})
        self.says(0, "check k.S", "1 instruction")

    def test_host_assembly_in_a_folder(self):
        write({"k.s": f"{TARGET}s_endpgm\n", "host.S": "#include <absent.h>\nmovl $1, %eax\n"})
        self.says(0, "check .", "checked 1 file")
        write({"unread.S": "#include <absent.h>\nKERNEL\n"})
        self.says(2, "check .", "unread.S:1:")

    def test_wave_size(self):
        write({"k.s": WAVE32, "old.s": f"{TARGET}s_endpgm\n"})
        self.says(2, "check k.s --wave-size 64", "waves of 32 lanes")
        self.says(2, "check old.s --wave-size 32", "waves of 64 lanes")
        self.says(0, "check k.s --wave-size 32")
        self.says(0, "check . --wave-size 32", "checked 2 files")


unittest.main()
