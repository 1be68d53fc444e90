"""For every target, a .S file has the macros that clang defines, and no others."""

import re
import subprocess
import unittest

from common import InFolder, write


def macros_of(*options):
    command = ["clang", *options, "-x", "assembler-with-cpp", "-E", "-dM", "-"]
    listed = subprocess.run(command, input="", capture_output=True, text=True)
    return dict(re.findall(r"^#define (\w+)\S* ?(.*)", listed.stdout, re.M))


class Macros(InFolder):
    def test_every_target(self):
        write({"k.S": ""})
        known = self.says(2, "check k.S --target gfx0").partition("known targets are")[2]
        theirs = {
            target: macros_of("-target", "amdgcn-amd-amdhsa", "-nogpulib", f"-mcpu={target}")
            for target in re.findall(r"gfx[\w-]+", known)
        }
        self.assertEqual([target for target in theirs if not theirs[target]], ["gfx940", "gfx941"])
        every_name = set(macros_of()).union(*theirs.values())
        varying = "__clang_minor__", "__clang_patchlevel__"
        for target, macros in theirs.items():
            wrong = [f"defined({name})" for name in sorted(every_name - set(macros))]
            for name, value in macros.items():
                wrong.append(f"!defined({name})")
                if value.isdigit() and name not in varying:
                    wrong.append(f"{name} != {value}")
            source = "".join(f"#if {test}\n#error {test}\n#endif\n" for test in wrong)
            # The last line saves running the assembler.
            write({"k.S": f"{source}#error all agree\n"})
            if macros:
                self.says(2, f"check k.S --target {target}", "all agree")


unittest.main()
