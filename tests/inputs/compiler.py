"""What reaches nvcc, and what comes back from it."""

import os
import unittest

from harness import CASES, INFLIGHT, RACE, InFolder, racy

ODD = "$(touch marker)`touch marker`;touch marker,' a"
BLOCK = "--block", "64"


class Names(InFolder):
    def tearDown(self):
        self.assertEqual(list(self.outside.rglob("marker")), [])

    def test_links_folders_and_definitions(self):
        self.write(
            f"w{ODD}/k{ODD}.txt", '#include "i.h"\n#include <j.h>\nauto s = S;\n' + racy("k")
        )
        self.write(f"w{ODD}/i.h", "")
        self.write(f"i{ODD}/j.h", "")
        work = self.folder / f"w{ODD}"
        (work / "k.cu").symlink_to(f"k{ODD}.txt")
        (work / "@inc").symlink_to(f"../i{ODD}")
        (self.folder / "tmp").symlink_to(work)
        for temporary in work, self.folder / "tmp":
            words = "k.cu", "-I", "@inc", f'-DS="{ODD}"', *BLOCK
            report = self.check(1, *words, cwd=work, env={"TMPDIR": str(temporary)})
            self.assertEqual((report.rules, report.unchecked), ([RACE], []))

    def test_names_that_an_include_cannot_spell(self):
        name = f'-"{ODD}\\\n.cu'
        self.write("i.h", "")
        self.write(name, '#include "i.h"\n' + racy("k"))
        report = self.check(1, *BLOCK, "--", "./" + name)
        self.assertEqual((report.rules, report.unchecked), ([RACE], []))

    def test_flags(self):
        self.write("k.cu", racy("k"))
        self.write("flags", "-Xcompiler ';touch marker'")
        self.write(f"d{ODD}/a", "")
        (self.folder / "link").symlink_to(f"d{ODD}")
        for flag in "-Xcompiler=;touch marker", f"-Xptxas={ODD}", "-optf=flags", "-odir=link":
            self.assertIn("shell", self.check(2, "k.cu", f"--compiler-flag={flag}").text)


class Flags(InFolder):
    def run_kernel(self, path, *words):
        return self.make(INFLIGHT, "run", path, "--block", "1", "--arg", "i32[1]=0", "--print", "0",
                         *words).split()  # fmt: skip

    def test_commas(self):
        self.assertIn("3", self.run_kernel(CASES / "values/define_comma.cu", "-D", "V=1,2,3"))

    def test_a_flag_reaches_the_compiler(self):
        self.write(
            "k.cu", "__global__ void k(int *o) { *o = __cplusplus / 100 + __CUDA_ARCH__ + N; }"
        )
        flags = [
            f"--compiler-flag={flag}" for flag in ("-std=c++14", "-arch=sm_80", "-D", "N=(0,1)")
        ]
        self.assertIn("2815", self.run_kernel("k.cu", *flags))

    def test_either_standard(self):
        kernel = "__global__ void k(int *o) { *o = 77; }"
        self.write("new.cu", "template <class T> concept always = true;\n" + kernel)
        self.write("old.cu", "int concept, requires;\n" + kernel)
        self.assertIn("77", self.run_kernel("new.cu"))
        self.assertIn("77", self.run_kernel("old.cu"))


class Includes(InFolder):
    def test_nothing_from_outside_is_quoted(self):
        (self.outside / "secret").write_text('#define KEY "MARKER"\n')
        text = '#include "../secret"\nstatic_assert(false, KEY);\n__global__ void k() {}\n'
        self.write(".inflight.json", '{"version": 1, "include": [".."]}')
        for name in "k.cu", "k.hip":
            self.write(name, text)
            report = self.check(2, name)
            self.assertNotIn("MARKER", report.text)
            self.assertIn("pass -I", report.text)
        self.assertIn("MARKER", self.check(2, "k.hip", "--no-project", "-I", "..").text)

    def test_nor_what_clang_reads_in_other_ways(self):
        (self.outside / "secret").write_text("MARKER\n")
        embed = 'template <char...> struct A;\nA<\n#embed "../secret"\n> a;\n__global__ void k() {}'
        self.write("embed.hip", embed)
        self.write(
            "asm.cl", f'__asm__(".include \\"{self.outside}/secret\\"");\nkernel void k() {{}}'
        )
        for name in "embed.hip", "asm.cl":
            self.assertNotRegex(self.check(2, name).text, "(?i)MARKER|'M'")

    def test_a_fifo(self):
        os.mkfifo(self.folder / "fifo.h")
        self.write("k.cu", '#include "fifo.h"\n' + racy("k"))
        self.assertIn("not a regular file", self.check(2, "k.cu").text)


unittest.main()
