"""Each kernel in a binary, or in a dump of one, ends as analysed or as unchecked."""

import unittest

from harness import CASES, EXAMPLES, INFLIGHT, RACE, InFolder

BY_TARGET = CASES / "silent/fatbin_other_ptx.cu"
BLOCK = "--block", "64"
HIP = "clang", "-xhip", "-nogpuinc", "-nogpulib", "-O2", "--offload-arch=gfx90a", "-c"


class Nvidia(InFolder):
    def compile(self, name, *entries, flags=("-fatbin",)):
        codes = [f"-gencode=arch=compute_{own},code={code}" for own, code in entries]
        self.make("nvcc", *flags, *codes, BY_TARGET, "-o", name)

    def test_every_ptx_entry(self):
        self.compile("x.fatbin", (75, "compute_75"), (80, "compute_80"), (90, "compute_90"))
        self.assertEqual(self.check(1, "x.fatbin", *BLOCK).rules, [RACE])
        self.check(0, "x.fatbin", "--target", "sm_90", *BLOCK)
        self.check(2, "x.fatbin", EXAMPLES / "reduce.good.s", "--target", "sm_89")
        self.write("dump.txt", self.make("cuobjdump", "-ptx", "x.fatbin"))
        self.assertEqual(self.check(1, "dump.txt", *BLOCK).rules, [RACE])

    def test_sass_needs_its_own_ptx(self):
        self.compile("x.fatbin", ("90a", "sm_90a"), (80, "[sm_86,compute_80]"))
        self.write("dump.txt", self.make("cuobjdump", "-ptx", "-sass", "x.fatbin"))
        for name in "x.fatbin", "dump.txt":
            report = self.check(1, name, *BLOCK)
            self.assertEqual(report.rules, [RACE])
            self.assert_unchecked(report, r"1 kernel \(k\) with shared memory")
        self.check(0, "x.fatbin", "--no-dry-run")
        self.check(2, "x.fatbin", "--target", "sm_90")
        self.assert_unchecked(self.check(1, "x.fatbin", "--target", "sm_90a"), "no dry run")

    def test_sass_from_older_ptx(self):
        self.compile("x.fatbin", (80, "[sm_86,compute_80]"))
        self.write("dump.txt", self.make("cuobjdump", "-ptx", "-sass", "x.fatbin"))
        for name in "x.fatbin", "dump.txt":
            self.assert_unchecked(self.check(1, name, *BLOCK))

    def test_lto(self):
        self.compile("x.fatbin", (90, "lto_90"), flags=("-fatbin", "-rdc=true"))
        self.assertIn("LTO-IR", self.check(2, "x.fatbin").text)
        self.assert_unchecked(self.check(1, "."), "LTO-IR")

    def test_a_relocatable_cubin(self):
        self.make("nvcc", "-arch=sm_90a", "-rdc=true", "-cubin", CASES / "values/rdc.cu")
        self.assertEqual(self.check(0, "rdc.cubin", "--no-dry-run").json["summary"]["kernels"], 1)
        for target in "sm_90", "sm_80", "gfx90a":
            self.assertIn("is for sm_90a", self.check(2, "rdc.cubin", "--target", target).text)
        self.make("ar", "rc", "x.a", "rdc.cubin")
        self.assert_unchecked(self.check(1, "x.a", "--target", "sm_90a"), "no dry run")
        bare = {"PATH": "", "CUDA_HOME": "/nowhere"}
        self.check(2, "x.a", env=bare)
        self.assert_unchecked(self.check(1, "rdc.cubin", "--allow-unchecked", env=bare), "nvdisasm")


class Amd(InFolder):
    def compile(self, name, *flags):
        self.make(*HIP, *flags, CASES / "silent/bitcode_only.hip", "-o", name)

    def test_bitcode(self):
        self.compile("new.o", "-fgpu-rdc", "--offload-new-driver")
        self.compile("old.o", "-fgpu-rdc", "--no-offload-new-driver")
        self.compile("device.bc", "--cuda-device-only", "-emit-llvm")
        self.make("ar", "rc", "new.a", "new.o")
        self.make("ar", "rc", "old.a", "old.o")
        self.make("clang", "-c", "-flto", self.write(".host.c", "int n;"), "-o", "host.o")
        self.assert_unchecked(self.check(1, "."), *["bitcode"] * 5)
        self.check(2, "new.o")
        self.check(1, "new.o", "--allow-unchecked")

    def test_a_thin_archive(self):
        (self.folder / "lib").mkdir()
        self.compile("lib/a member with a long name.o")
        self.make("ar", "rcT", "thin.a", "lib/a member with a long name.o")
        self.assertIn("wait/early-read", self.check(1, "thin.a").rules)
        self.check(2, "thin.a", "--target", "gfx942")
        (self.folder / "lib/a member with a long name.o").unlink()
        self.assert_unchecked(self.check(1, "."), "cannot be read")

    def test_a_target_that_contradicts_a_code_object(self):
        self.compile("k.co", "--cuda-device-only", "--no-gpu-bundle-output")
        self.check(1, "k.co", "--target", "gfx90a:xnack+")
        self.check(1, ".", "--target", "gfx942")
        for target in "gfx942", "sm_90":
            self.assertIn("is for gfx90a", self.check(2, "k.co", "--target", target).text)

    def test_more_sections_than_the_header_can_count(self):
        padding = "".join(f'.section .pad{n},"",@progbits\n' for n in range(65300))
        source = (EXAMPLES / "reduce.bad.s").read_text()
        source = source.replace(".text", '.section .text.k,"ax"').replace(
            ".rodata", '.section .k,"a"'
        )
        self.write("k.s", padding + source)
        target = source.partition("amdhsa--")[2].partition('"')[0]
        self.make("llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj",
                  "k.s", "-o", "k.o")  # fmt: skip
        self.write("host.s", '.data\n.incbin "k.o"\n')
        self.make("clang", "-c", "host.s")
        expected = self.check(1, EXAMPLES / "reduce.bad.s").rules
        for name in "k.o", "host.o":
            report = self.check(1, name, "--deep")
            self.assertEqual((report.rules, report.json["summary"]["kernels"]), (expected, 1))
        self.make(INFLIGHT, "info", "k.o", "--set", "lds=2048", "-o", "set.o")
        self.assertIn("2048 bytes", self.make(INFLIGHT, "info", "set.o"))


unittest.main()
