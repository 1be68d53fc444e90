"""No output takes the place of an input or of source, and no named pipe hangs a command."""

import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scratch import EXAMPLES, Scratch, kernel, write

FAULTY = (EXAMPLES / "hoist.s").read_text().replace("    s_waitcnt vmcnt(0)\n", "")
RUN = "run", "k.ptx", "--block=1"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Outputs(Scratch):
    def setUp(self):
        super().setUp()
        write("k.ptx", kernel(".param .u64 p"))
        write("k.s", (EXAMPLES / "neighbour.s").read_bytes())

    def refuses(self, cause, *words, **how):
        before = snapshot()
        self.inflight(2, *words, says=cause, **how)
        self.assertEqual(snapshot(), before)

    def test_inputs_by_any_name(self):
        write("in.bin", bytes(4))
        os.link("in.bin", "hard.bin")
        os.symlink("in.bin", "soft.bin")
        for name in "./in.bin", "hard.bin", "soft.bin":
            self.refuses("the input in.bin", *RUN, "--arg=@in.bin", f"--save=0={name}")
        self.refuses("the input", *RUN, "--arg=u8[4]=1", "--expect=0=in.bin", "--save=0=in.bin")
        self.refuses("twice", *RUN, "--arg=u8[4]=1", "--save=0=a.bin", "--save=0=a.bin")
        self.refuses("the input", "as", "k.s", "--into=in.bin", "-o", "in.bin")
        self.inflight(0, "as", "k.s", "-o", "k.co")
        self.refuses("the input", "info", "k.co", "--set=lds=512", "-o", "k.co")
        with open("k.co", "rb") as given:
            self.refuses("the input", "info", "-", "--set=lds=512", "-o", "k.co", stdin=given)

    def test_includes_and_the_project(self):
        write("top.s", '.include "first.inc"\n' + FAULTY)
        write("lib/first.inc", '.include "second.inc"\n.incbin "table.bin"\n')
        write("lib/second.inc", "; macros\n")
        write("lib/table.bin", bytes(4))
        write(".inflight.json", '{"version": 1, "include": ["lib"], "baseline": "known.json"}')
        write("known.json", '{"version": 1, "findings": []}')
        for name in "lib/second.inc", ".inflight.json", "known.json":
            self.refuses("the input", "fix", "top.s", "-o", name)
        self.refuses("the input", "as", "top.s", "-o", "lib/table.bin")
        self.refuses("the input", "check", "k.s", "--write-baseline=.inflight.json")

    def test_includes_that_a_macro_names(self):
        include = '.irp name, {}\n{} "\\name"\n.endr\n'.format
        write("empty.S", "")
        write("table.bin", bytes(4))
        write("symbols.json", ".set X, 1\n")
        write("top.S", '#define NAME "empty.S"\n#include NAME\n' + FAULTY)
        write("top.s", include("empty.S", ".include") + FAULTY)
        for name in "top.S", "top.s":
            self.refuses("the input", "fix", name, "-o", "empty.S")
            self.inflight(0, "fix", name, "-o", f"repaired-{name}")

        good = Path("k.s").read_text()
        write("data.s", good + include("table.bin", ".incbin"))
        launch = "run", "data.s", "--block=64", "--arg=u32[64]=0"
        self.refuses("the input", "as", "data.s", "-o", "table.bin")
        self.refuses("the input", *launch, "--save=0=table.bin")
        self.inflight(0, *launch, "--save=0=other.bin")
        write("sets/k.s", include("symbols.json", ".include") + good)
        self.refuses("the input", "check", "sets", "--write-baseline=symbols.json")
        for _ in range(2):
            self.inflight(0, "check", "sets", "--write-baseline=sets/known.json")

    def test_a_header_that_only_the_compiler_finds(self):
        write("values.bin", "1, 2\n")
        text = '#define NAME "values.bin"\n__device__ int table[] = {\n#include NAME\n};\n'
        write("k.cu", text + "__global__ void k(int *o) { *o = table[1]; }\n")
        launch = "run", "k.cu", "--block=1", "--arg=i32[1]=0"
        self.refuses("the input", *launch, "--save=0=values.bin")

    def test_source_stays_source(self):
        write("kernel", FAULTY)
        write("wide", FAULTY.encode("utf-16"))
        os.symlink("new.cu", "link")
        os.link(write("other.s", FAULTY), "twin.bin")
        for name in "kernel", "wide", "NEW.S", "link", "twin.bin":
            self.refuses("a binary would take", "as", "k.s", "-o", name)
            self.refuses("an array would take", *RUN, "--arg=u8[4]=1", f"--save=0={name}")
            self.refuses("a baseline would take", "check", "k.ptx", f"--write-baseline={name}")
        os.link("other.s", "twin.json")
        self.refuses("holds something else", "check", "k.ptx", "--write-baseline=twin.json")
        write("package.json", '{"version": "1.0"}')
        self.refuses("holds something else", "check", "k.ptx", "--write-baseline=package.json")

    def test_a_repair_replaces_no_file_of_another_kind(self):
        write("bad.s", FAULTY)
        write("other.c", "int main(void)\n{\n}\n")
        write("Makefile", "all:\n")
        write("k.co", bytes(64))
        os.symlink("other.c", "link.s")
        write("sibling.txt", FAULTY.replace(".amdhsa_kernel ", ".amdhsa_kernel other_"))
        write("stub.txt", "s_endpgm\n")
        for name in "other.c", "Makefile", "k.co", "k.ptx", "link.s", "sibling.txt", "stub.txt":
            self.refuses("of another kind", "fix", "-o", name, "bad.s")
        self.refuses("of another kind", "fix", "-", "-o", "k.s", input=FAULTY.encode())
        self.inflight(0, "fix", "bad.s", "-o", write("empty.txt", ""))
        self.inflight(0, "fix", "bad.s", "-o", write("last.s", "s_endpgm\n"))
        for edit in "", "; edited\n":
            self.inflight(0, "fix", write("bad.s", FAULTY + edit), "-o", "copy.txt")
        self.assertIn("; edited", Path("copy.txt").read_text())

    def test_outputs_are_written_again(self):
        write("bad.s", FAULTY)
        write("known", '{"version": 1, "findings": [\n<<<<<<< ours\n')
        for _ in range(2):
            self.inflight(0, "as", "k.s", "-o", "object")
            self.inflight(0, *RUN, "--arg=f32[4]=0.9", "--save=0=array", "--save=0=array.npy")
            self.inflight(0, "check", "bad.s", "--baseline=known", "--write-baseline=known")
            self.inflight(0, "fix", "bad.s", "-o", "good.s")
        self.inflight(0, "fix", "bad.s", "-o", "./bad.s")
        self.assertEqual(Path("bad.s").read_text(), Path("good.s").read_text())
        self.inflight(0, "check", "k.ptx", "--write-baseline=/dev/stdout", says='"findings"')

    def test_links_out_of_the_folder(self):
        write("outside/bad.s", FAULTY)
        write("work/k.ptx", kernel())
        os.symlink("../outside/bad.s", "work/link.s")
        os.symlink("../outside/new.json", "work/known.json")
        os.symlink("../outside", "work/ci")
        self.refuses("leads out", "fix", "work")
        for name in "known.json", "ci/known.json":
            self.refuses("leads out", "check", "k.ptx", f"--write-baseline={name}", cwd="work")
        self.inflight(0, "check", "k.ptx", "--write-baseline=../outside/known.json", cwd="work")
        self.inflight(0, "fix", "work", "outside")
        self.assertNotEqual(Path("outside/bad.s").read_text(), FAULTY)

    def test_attributes_are_kept(self):
        path = write("bad.s", FAULTY)
        os.setxattr(path, "user.origin", b"a\0b")
        self.inflight(0, "fix", path)
        self.assertEqual(os.getxattr(path, "user.origin"), b"a\0b")

    def test_named_pipes(self):
        os.mkdir("project")
        for name in "read", "written", "project/.inflight.json":
            os.mkfifo(name)
        lonely = [
            ("check", "k.ptx", "--baseline=read"),
            ("check", "k.ptx", "--project=read"),
            ("check", "k.ptx", "--write-baseline=written"),
            (*RUN, "--arg=@read"),
        ]
        with ThreadPoolExecutor(len(lonely)) as pool:
            list(pool.map(lambda words: self.inflight(2, *words, says="it is a pipe"), lonely))
        self.inflight(2, "check", "../k.ptx", cwd="project", says="not a regular file")
        self.inflight(2, "explain", "k.s", "--gpu=read", says="not a file")
        with subprocess.Popen(["sh", "-c", """echo '{"version": 1}' > read"""]):
            self.inflight(0, "check", "k.ptx", "--project=read")


unittest.main()
