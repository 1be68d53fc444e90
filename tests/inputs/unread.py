"""GPU code in LLVM IR, templates and strings is unchecked, and a mere mention of it is not."""

import unittest

from harness import EXAMPLES, InFolder, racy

CUDA = racy("k")
OPENCL = "kernel void k(global int *o) { *o = 0; }"
PTX = (EXAMPLES / "stage.ptx").read_text()
# A file's name, its text, and the line of the note.
UNREAD = [
    ("amd.ll", '; IR\ntarget triple = "amdgcn-amd-amdhsa"\n', 2),
    ("nvidia.LL", 'target triple = "nvptx64-nvidia-cuda"\n', 1),
    ("k.cu.in", "#define N @N@\n" + CUDA, 2),
    ("k.cuh.j2", "__global__ void k_{{ name }}({{ type }} *o)\n{\n}\n", 1),
    ("asm.h.in", '__device__ void f()\n{ asm("membar.@SCOPE@;"); }\n', 2),
    ("k.cl.in", OPENCL, 1),
    ("k.ptx.in", ".entry k(.param .@TYPE@ p)\n{\nret;\n}\n", 1),
    ("k.s.in", "s_nop @COUNT@\ns_endpgm\n", 2),
    ("cupy.py", f'import cupy\nk = cupy.RawKernel(r"""\nextern "C" {CUDA}""", "k")\n', 2),
    ("format.py", "# It's here.\ns = f'''__global__ void {n}({t} *o) {{ }}'''", 2),
    ("percent.py", 's = "__global__ void %(name)s(int *o) {}" % names\n', 1),
    ("pieces.py", 's = ("__global__ void " + name +\n  "(int *o)\\n{"\n  "}")\n', 1),
    ("opencl.py", f"cl.Program(context, '{OPENCL}').build()\n", 1),
    ("ptx.py", f'PTX = """{PTX}"""\n', 1),
    ("raw.cpp", f'int n;\nconst char *source = R"cuda({CUDA})cuda";\n', 2),
    ("lines.c", 'char *s = "__kernel void k(\\n"\n"__global int *o)\\n" /* ; */ "{ }";\n', 1),
    ("macro.h", '#define SOURCE "template <class T> \\\n__global__ void k(T *o) {}"\n', 1),
    ("ptx.cc", f'auto ptx = R"({PTX})";\n', 1),
]
MENTIONS = {
    "host.ll": 'target triple = "x86_64-pc-linux-gnu"\n; not amdgcn\n',
    "Makefile.in": "all:\n\tgrep __global__ *.cu\n",
    "config.h.in": "#cmakedefine HAVE_CUDA\n#define KERNEL __global__\n",
    "comment.py": "# __global__ void k(int *o) {}\n",
    "docstring.py": f'def f():\n    r"""As in:\n{CUDA}"""\n    return 1\n',
    "words.py": 'WORDS = ["__global__", "void", "__kernel", ".entry"]\nprint("f() {")\n',
    "pattern.py": 'KERNEL = re.compile(r"__global__\\s+void\\s+(\\w+)\\(.*\\)\\s*{")\n',
    "declared.py": 's = "__global__ void k(int *o); void f() {}"\n',
    "metal.py": 's = "kernel void k(device int *o) {}"\n',
    "message.cpp": 'void f() { puts("write __global__ void before it"); if (g()) {} }\n',
    "comment.cpp": '// "__global__ void k() {}"\nconst char *entry = "table.entry (none)";\n',
}


class Unread(InFolder):
    def test_in_a_folder(self):
        for ending in "\n", "\r\n", "\r":
            for name, text, _ in UNREAD:
                self.write(name, "\ufeff" * (ending != "\n") + text.replace("\n", ending))
            for name, text in MENTIONS.items():
                self.write(name, text.replace("\n", ending))
            notes = self.check(1, ".").json["unchecked"]
            self.assertCountEqual(
                [(note["file"], note["line"]) for note in notes],
                [(f"./{name}", line) for name, _, line in UNREAD],
            )

    def test_named(self):
        for name, text, _ in UNREAD:
            if name in ("amd.ll", "cupy.py", "raw.cpp"):
                self.write(name, text)
                self.assertIn("none of its GPU code could be analysed", self.check(2, name).text)
                self.assert_unchecked(self.check(1, name, "--allow-unchecked"), "and check th")

    def test_with_no_dry_run_only_asm_is_missed(self):
        self.write("host.c", "")
        self.write("plain.py", f's = """{CUDA}"""')
        self.check(0, ".", "--no-dry-run")
        self.write("asm.py", """s = '__global__ void k() { asm("trap;"); }'""")
        self.assert_unchecked(self.check(1, ".", "--no-dry-run"), "in a string")


class OtherTargets(InFolder):
    def test_a_folder_tells_what_became_of_each_file(self):
        self.write("k.s", '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\ns_endpgm\n')
        module = ".version 8.0\n.target sm_%d\n.entry k() { ret; }\n"
        self.write("k.ptx", module % 90)
        for target, count in ("gfx900", 1), ("gfx90a", 2), ("sm_90", 1), ("sm_80", 2):
            report = self.check(0, ".", "--target", target)
            self.assertEqual(report.json["summary"]["other_targets"], count)
        text = self.make("inflight", "check", ".", "--target=gfx90a")
        self.assertIn("--target was not applied to 2 files", text)
        self.write("dump.ptx", module % 70 + module % 75)
        self.assert_unchecked(self.check(1, ".", "--target=sm_90"), "is for sm_70, sm_75")


unittest.main()
