"""Text from outside the project reaches no output, and the message says how to have it read."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from common import EARLY_READ, TARGET, InFolder, write

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MARKER = "MARKER"


class Outside(InFolder):
    def setUp(self):
        super().setUp()
        write({"outside/text": f"first {MARKER}\nsecond {MARKER}\n", "project/.git/config": MARKER})
        os.chdir("project")

    def hides(self, status, words, **more):
        output = self.says(status, words, "outside the project", **more)
        self.assertNotIn(MARKER, output)
        return output

    def guards(self, status, words):
        """The same command shows the text once it is allowed to, so the test can fail."""
        advice = "its folder with -I" if "explain" in words else f"-I {self.top}/outside"
        self.assertIn(advice, self.hides(status, words))
        shown = subprocess.run(["inflight", *words.split(), "-I../outside"], capture_output=True)
        self.assertIn(MARKER.encode(), shown.stdout + shown.stderr, words)

    def test_include(self):
        os.symlink("../outside/text", "link")
        for code in (
            '.include "../outside/text"',
            f'.INCLUDE "{self.top}/outside/text"',
            '.include "link"',
            '.include "\\056./outside/text"',
            '.macro get name\n.include "../outside/\\name"\n.endm\nget text',
            '#include "../outside/text"',
            '#define NAME "link"\n#include NAME',
        ):
            write({"k.s": f"{TARGET}{code}\n"})
            self.guards(2, "check . --format json")

    def test_directive_that_a_macro_makes(self):
        write({"k.s": f'{TARGET}.irp word, clude\n.in\\word "../outside/text"\n.endr\n'})
        self.assertNotIn(MARKER, self.says(2, "check k.s", "the line itself says .include"))

    def test_bytes(self):
        write({"k.s": f'{TARGET}s_endpgm\n.rodata\n.incbin "../outside/text"\n'})
        self.hides(2, "as k.s -o k.co")
        self.assertFalse(Path("k.co").exists())
        self.says(0, "as k.s -o k.co -I ../outside")
        self.assertIn(MARKER.encode(), Path("k.co").read_bytes())
        write({"k.S": f'{TARGET}.byte \\\n#em\\\nbed "../outside/text"\n'})
        self.says(2, "dis k.S", "#embed is not supported")
        library = '.section .deplibs,"MS",@llvm_dependent_libraries,1\n.asciz "../outside/text"\n'
        write({"k.s": f"{TARGET}s_endpgm\n{library}"})
        self.assertNotIn(MARKER, self.says(0, "as k.s -o k.co"))

    def test_macros_of_a_header(self):
        write({"../outside/macros.h": f'#define WORD {MARKER}\n#define CODE "{MARKER}.b32 %3;"\n'})
        write({"k.S": f'{TARGET}#include "near.h"\nWORD\n'})
        write({"near.h": '\n#include "../outside/macros.h"\n'})
        self.assertIn("near.h:2:", self.hides(2, "check k.S"))
        self.guards(2, "check k.S --format sarif")
        write({"k.cuh": '#include "near.h"\n__device__ void f() { asm(CODE ::); }\n'})
        self.guards(1, "check k.cuh --strict --format json")

    def test_line_markers(self):
        for marker in '#line 1 "../outside/text"', '# 1 "../outside/text" 1':
            write({"near.h": f"{marker}\n{EARLY_READ}", "k.S": f'{TARGET}#include "near.h"\n'})
            self.assertNotIn(MARKER, self.says(1, "check k.S", "near.h:3:"))
            write({"near.h": f"{marker}\n#error stop\n"})
            self.assertNotIn(MARKER, self.says(2, "check k.S", "stop"))

    def test_line_tables(self):
        table = '.file 1 "../outside/text"\n'
        write({"k.s": f"{TARGET}{table}.loc 1 2 1\n{EARLY_READ}"})
        assemble = "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj k.s -o k.o"
        subprocess.run(assemble.split(), check=True)
        ptx = (EXAMPLES / "stage.ptx").read_text().replace("\n.visible", f"\n{table}.visible")
        write({"k.ptx": ptx.replace("    ld.shared", ".loc 1 2 1\nld.shared")})
        for name in "k.s", "k.o", "k.ptx":
            self.guards(1, f"check {name} --format json")
        self.guards(0, "explain k.o")
        listing = (EXAMPLES / "overlap.sass").read_text()
        comment = '//## File "../outside/text", line 2\n'
        write({"k.sass": listing.replace("/*0000*/", f"{comment}/*0000*/")})
        self.guards(0, "explain k.sass --kernel fmas_120 --format json")

    def test_link_in_a_folder(self):
        write({"k.s": f"{TARGET}s_endpgm\n", "../outside/v.s": f"{TARGET}{MARKER}\n"})
        os.symlink("../outside/v.s", "link.s")
        self.guards(1, "check . --strict")
        self.says(2, "check link.s", MARKER)

    def test_what_the_project_is(self):
        write({"inc/ok.inc": "s_endpgm\n", "src/k.s": f'{TARGET}.include "../inc/ok.inc"\n'})
        self.says(0, "check k.s", cwd="src")
        self.says(0, f"check {self.top}/project/src/k.s", cwd="/")
        write({"k.s": f'{TARGET}.include ".git/config"\n'})
        self.hides(2, "check k.s")

        write({"k.s": f'{TARGET}.include "{self.top}/outside/text"\n'})
        at_home = {"cwd": self.top, "env": os.environ | {"HOME": str(self.top)}}
        self.says(2, "check project/k.s", MARKER, cwd=self.top)
        self.hides(2, f"check {self.top}/project/k.s", cwd="/")
        self.hides(2, "check project/k.s", **at_home)
        write({"../.git/HEAD": "", "../.hidden": MARKER, "../ok.inc": "s_endpgm\n"})
        write({"../a.s": f'{TARGET}.include "ok.inc"\n', "../b.s": '.include ".hidden"\n'})
        self.says(0, "check a.s", **at_home)
        self.hides(2, "check b.s --target gfx90a", **at_home)

    def test_project_file_does_not_widen(self):
        for folder, name in ("../outside", "text"), ("/", f"{self.top}/outside/text"[1:]):
            write({".inflight.json": json.dumps({"version": 1, "include": [folder]})})
            write({"k.s": f'{TARGET}.include "{name}"\n', "k.S": f"{TARGET}#include <{name}>\n"})
            self.guards(2, "check k.s")
            self.guards(2, "fix k.S")

    def test_project_file_that_is_a_link(self):
        settings = json.dumps({"version": 1, MARKER: 1})
        write({"../outside/settings": settings, ".git/settings": settings, "ci/own": settings})
        write({"k.s": f"{TARGET}s_endpgm\n"})
        for target in "../outside/settings", ".git/settings":
            os.symlink(target, ".inflight.json")
            self.hides(2, "check k.s")
            self.says(2, "check k.s --project .inflight.json", MARKER)
            self.says(0, "check k.s --no-project")
            os.remove(".inflight.json")
        os.symlink("ci/own", ".inflight.json")
        self.says(2, "check k.s", MARKER)

    def test_baseline_is_not_quoted(self):
        write({".inflight.json": '{"version": 1, "baseline": "../outside/word"}'})
        write({"../outside/word": f"{MARKER}\n", "k.s": f"{TARGET}s_endpgm\n"})
        self.assertNotIn(MARKER, self.says(2, "check k.s", "not valid JSON"))

    def test_special_files(self):
        os.mkfifo("pipe")
        write({"near.h": '#if __has_include("pipe")\n#endif\n'})
        for code in (
            '.include "pipe"',
            '.incbin "pipe"',
            '.irp name, pipe\n.include "\\name"\n.endr',
            '#include "pipe"',
            '#include "/dev/zero"',
            '#include "near.h"',
            '#define NAME "pipe"\n#include NAME',
        ):
            write({"k.s": f"{TARGET}{code}\n"})
            self.says(2, "check k.s", "not a file that can be read")
        write({"k.s": f'{TARGET}.file 1 "pipe"\n.loc 1 1 1\n{EARLY_READ}'})
        self.says(1, "check k.s")


unittest.main()
