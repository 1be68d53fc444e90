"""Source that a compiler reads: what it may open, and what is reported of it."""

import os
import unittest

from harness import INFLIGHT, RACE, InFolder, racy

OPENCL = """kernel void k(global int *o) {
    local int s[128];
    s[get_local_id(0)] = o[get_local_id(0)];
    %s
    o[get_local_id(0)] = s[127 - get_local_id(0)];
}
"""


class Compiled(InFolder):
    def test_fifo_in_a_header_or_a_folder(self):
        self.write("include/a.h", '#include "fifo.h"\n')
        os.mkfifo(self.folder / "include/fifo.h")
        for line in '#include "include/a.h"', "#include <fifo.h>":
            self.write("k.cu", racy("k", line + "\n"))
            self.assert_unchecked(self.check(2, "k.cu", "-I", "include"), "not a regular file")

    def test_fifo_that_a_macro_names(self):
        os.mkfifo(self.folder / "fifo")
        self.write("k.cu", racy("k", "#define S(x) #x\n#include S(fifo)\n"))
        self.assert_unchecked(self.check(2, "k.cu"), "it only waited")
        # No reader is left behind.
        with self.assertRaisesRegex(OSError, "No such device"):
            os.open(self.folder / "fifo", os.O_WRONLY | os.O_NONBLOCK)

    def test_inline_asm_reads_no_file(self):
        marker = self.outside / "marker"
        marker.write_text("v_mov_b32 v200, 0x12345678\n")
        name = rf"\"{marker}\""
        for template in f'.inc" "bin {name}', rf".irp d,clude\n.in\\d {name}\n.endr":
            self.write("k.cl", f'kernel void k() {{ __asm__ volatile("{template}"); }}\n')
            report = self.check(1, "k.cl", "--allow-unchecked")
            self.assertEqual(report.rules, [])
            self.assertRegex(report.unchecked[-1], "may read a file outside")

    def test_findings_name_the_source_line(self):
        self.write("k.cl", OPENCL % "")
        for name, how in ("k.cl", {}), ("-", {"input": OPENCL % ""}):
            done = self.run_tool(INFLIGHT, "check", "--block", "128", name, **how)
            shown = name.replace("-", "<stdin>")
            self.assertRegex(done.stdout, rf"^{shown}:5:\d+: error: .*{RACE}")
            self.assertRegex(done.stdout, rf"{shown}:3:\d+: note: wave . writes it here")
            self.assertIn("ds_read_b32", done.stdout)

    def test_unrolled_line_is_one_finding(self):
        self.write(
            "k.cl",
            """kernel void k(global int *o) {
                volatile local int s[4][128];
                for (int i = 0; i < 4; i++) s[i][get_local_id(0)] = i;
                for (int i = 0; i < 4; i++) o[get_local_id(0)] += s[i][127 - get_local_id(0)];
            }""",
        )
        self.assertEqual(self.check(1, "k.cl", "--block", "128").rules, [RACE])

    def test_comments_silence_findings(self):
        for status, rule in (0, RACE), (1, "wait/early-read"):
            self.write("k.cl", OPENCL % f"// inflight: ignore[{rule}]")
            self.check(status, "k.cl", "--block", "128")

    def test_fix_admits_the_kernels_that_it_does_not_read(self):
        self.write("k.cu", racy("k"))
        for status, words in (0, []), (1, ["--strict"]):
            done = self.run_tool(INFLIGHT, "fix", "k.cu", *words)
            self.assertEqual(done.returncode, status)
            self.assertRegex(done.stdout, r"1 kernel \(k\) not analysed: .*inflight check")

    def test_types_of_an_unmangled_kernel(self):
        self.write(
            "k.cu",
            """#define REAL float
            typedef float scale;
            extern "C" __global__ void __launch_bounds__(4)
            k(const REAL *__restrict__ in, double out[], /* a, b */ scale by, unsigned int) {
                out[0] = in[0] * by;
            }""",
        )
        right = ["f32[1]=3", "f64[1]=0", "f32=2", "u32=1"]
        for index, spec, shown in (
            (0, "f32[1]=3", "^6\n"),
            (0, "f64[1]=3", r"declares it as float const\*"),
            (1, "f32[2]=0", r"declares it as double\*"),
            (2, "i32=2", "declares it as float,"),
        ):
            specs = [*right[:index], spec, *right[index + 1 :]]
            words = [f"--arg={one}" for one in specs]
            done = self.run_tool(INFLIGHT, "run", "k.cu", "--block=1", "--print=1", *words)
            self.assertRegex(done.stdout + done.stderr, shown)
            self.assertEqual(done.returncode, 0 if specs == right else 2)


unittest.main()
