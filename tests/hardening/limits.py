"""Input past each limit of docs/limits.md is refused by name, with 4 GiB of addresses."""

import os
import resource
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

NEIGHBOUR = str(Path(__file__).resolve().parents[2] / "examples" / "neighbour.s")
RUN = ["run", NEIGHBOUR, "--block", "64", "--arg"]
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n'
PTX = ".version 8.0\n.target sm_90\n.address_size 64\n{}\n.entry k()\n{{\n{}\nret;\n}}\n"
# The sanitizer reserves terabytes of addresses.
IS_CAPPED = b"__asan_init" not in Path(shutil.which("inflight")).read_bytes()


def cap(size):
    if IS_CAPPED:
        resource.setrlimit(resource.RLIMIT_AS, (size, size))


def sparse(name, size, start=b"x" * 5000):
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(size)
    return name


def written(name, contents):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


class Limits(unittest.TestCase):
    def setUp(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        os.chdir(folder)

    def says(self, text, *words, status=2, memory=4 << 30):
        done = subprocess.run(
            ["inflight", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            preexec_fn=lambda: cap(memory),
        )
        self.assertIn(text, done.stdout, words)
        self.assertEqual(done.returncode, status, done.stdout)

    def source_says(self, text, code, status=2):
        self.says(text, "check", written("k.s", f"{TARGET}{code}\ns_endpgm\n"), status=status)

    def test_file_size(self):
        for name in "k.s", "k.ptx", "k.cu", "k.sass":
            for command in "check", "fix":
                self.says("limited to 256 MiB", command, sparse(name, 257 << 20))

    def test_endless_input(self):
        self.says("limited to 256 MiB", "check", "/dev/zero")
        self.says("limited to 256 MiB", *RUN, "@/dev/zero")
        self.source_says("not a file that can be read", '.include "/dev/zero"')
        os.mkfifo("pipe.s")
        os.symlink("/dev/zero", "zero.ptx")
        shutil.copy(NEIGHBOUR, "k.s")
        self.says("checked 1 file", "check", ".", status=0)

    def test_claimed_sizes(self):
        packed = zlib.compress(bytes(100))
        for method in 0, 1:
            for size, text in (1 << 40, "the limit is 2048 MiB"), (1 << 30, "corrupt"):
                header = struct.pack("<4sHHQQQ", b"CCOB", 3, method, 32 + len(packed), size, 0)
                self.says(text, "check", written("k.hipfb", header + packed))
        for lz4_or_zstd in 0x2000, 0x8000:
            entry = struct.pack("<HHIQI8xI8xQ8xQ8x", 1, 0, 64, 8, 8, 90, lz4_or_zstd, 1 << 40)
            whole = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry
            self.says("larger than 2048 MiB", "check", written("k.fatbin", whole))
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (4000000000, 4000000000)}"
        written("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
        self.says("does not match the array's shape", *RUN, "@a.npy")

    def test_expansion(self):
        refusal = "error: this takes the source past its limit of 10 million statements"
        runaway = ".rept 2000000000\ns_nop 0\n.endr"
        self.source_says(f"k.s:2:1: {refusal}", runaway)
        self.source_says(refusal, ".rept 10000\n.rept 0x10000\ns_nop 0\n.endr\n.endr")
        self.source_says(refusal, ".fill 2000000000, 4, 0")
        macros = ".macro level0\ns_nop 0\n.endm\n" + "".join(
            f".macro level{n + 1}\n" + f"level{n}\n" * 4 + ".endm\n" for n in range(18)
        )
        self.source_says(refusal, f"{macros}level18")
        self.source_says("17 instructions", f"{macros}level2", status=0)
        self.source_says("1 instruction", f".if 0\n{runaway}\n.endif", status=0)
        self.source_says("1 instruction", f".macro m\n.exitm\n{runaway}\n.endm\nm", status=0)
        self.source_says("256 MiB of output", ".space 2000000000")

    def test_depth(self):
        self.source_says("includes itself", '.include "k.s"')
        self.source_says("#include nested", '#include "k.s"')
        self.source_says("nested more than 20", ".macro m\nm\n.endm\nm")
        for n in range(70):
            written(f"{n}.inc", f'.include "{n + 1}.inc"\n')
        self.source_says("deeper than 64", '.include "0.inc"')
        doubling = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(50))
        written("k.hip", f'#include "k.hip"\n#define A0 " "\n{doubling}void f() {{ asm(A50); }}')
        self.says("too many tokens", "check", "--strict", "k.hip", status=1)

    def test_ptx(self):
        for text, variables, body in (
            ("a billion registers", "", ".reg .b32 %r<2000000000>;"),
            ("512 KiB", "", ".local .b32 a[1000000000]; st.local.b32 [a], 1;"),
            ("49152", "", ".shared .b32 a[2000000000]; st.shared.b32 [a], 1;"),
            ("in 4 GiB", ".global .b32 a[2000000000];", "st.global.b32 [a], 1;"),
            ("nested too deeply", "", "{" * 1000 + "}" * 1000),
            ("stack overflows", ".func f() { .local .b32 a[99]; call f; ret; }", "call f;"),
        ):
            self.says(text, "run", "--block", "1", written("k.ptx", PTX.format(variables, body)))

    @unittest.skipUnless(IS_CAPPED, "a buffer is limited only by memory")
    def test_buffers(self):
        self.says("fit in memory", *RUN, "u8[5000000000]=0")
        self.says("fit in memory", *RUN, "@" + sparse("a.bin", 5 << 30))

    def test_launch(self):
        self.says("more than the 65536", *RUN, "u32[64]=0", "--shared", "4000000000")
        self.says("fewer than 2^31", *RUN, "u32[64]=0", "--grid", "65536,65536")
        written("k.ptx", PTX.format("", "again: bra again;"))
        self.says("step-limit", "run", "k.ptx", "--block", "32", "--max-steps", "99999", status=1)

    @unittest.skipUnless(IS_CAPPED, "needs the cap")
    def test_memory(self):
        self.says("do not fit in memory", "check", sparse("k.co", 5 << 30))
        self.says("has to fit in memory", *RUN, "u8[2000000000]=0", memory=1 << 30)
        written("k.ptx", PTX.format("", "ret;\n" * 2_000_000))
        self.says("out of memory", "check", "k.ptx", memory=128 << 20)

    def test_many_threads(self):
        many = ["--threads", "256"]
        self.says("2000 workgroups", *RUN, "u32[64]=0", "--grid", "2000", *many, status=0)
        for n in range(300):
            written(f"{n}.ptx", PTX.format("", ".reg .b32 %r;" + "mov.b32 %r, 1;" * 100))
        self.says("checked 300 files", "check", ".", *many, status=0)


unittest.main()
