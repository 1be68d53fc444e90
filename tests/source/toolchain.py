"""What `inflight as` writes has the bytes that clang, for .S, or llvm-mc makes of the source."""

import random
import re
import struct
import subprocess
import unittest
from pathlib import Path

from common import TARGET, InFolder, write

CLANG = ["clang", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-w"]


def sections(path):
    data = Path(path).read_bytes()
    start, count, names = struct.unpack_from("<Q12xHH", data, 40)
    headers = [struct.unpack_from("<I20xQQ", data, start + 64 * n) for n in range(count)]
    found = {
        data[headers[names][1] + name :].split(b"\0")[0]: data[offset : offset + size]
        for name, offset, size in headers
    }
    return {name: found.get(name, b"").hex(" ", -4) for name in (b".text", b".rodata")}


def random_lines(generator, has_cpp):
    """Statements among every kind of comment, each of which holds what could start another."""
    traps = ["```", "/* a", "// b", "; c", "it's", '"', "$ make", "# d", "\\", ".endif", "*.s"]
    lines = []
    for n in range(150):
        code, trap = f"s_movk_i32 s0, {n}", generator.choice(traps)
        # To the preprocessor these would open a comment, or join two lines.
        calm = "e" if has_cpp and trap in ("/* a", "\\") else trap
        forms = [
            f"{code} ; {calm}",
            f"{code.upper().replace('S0', 's0')} // {calm}",
            f"# - {calm}\n{code}",
            f"/*\n{trap}\ns_nop 1\n*/ {code}",
            f"/* {trap} */ {code} /* {trap}\n{trap} */",
            f"s_movk_i32 s0, /* {trap}\n*/ {n}",
            f"here{n}: {code}\ns_branch here{n}",
            f".if 0\n```\ns_nop 2\n.else\n{code}\n.endif",
            f".rept 2\n{code}\n.endr",
            f"s_movk_i32 s0, '{generator.choice(';#/')}' ; {calm}",
        ]
        lines.append(generator.choice(forms))
    return "\n".join(lines) + "\n"


class Toolchain(InFolder):
    def agrees(self, name, files, options="", target="gfx90a"):
        write(files)
        if name.endswith(".S"):
            command = [*CLANG, "-c", *options.split()]
        else:
            command = ["llvm-mc", "-triple=amdgcn-amd-amdhsa", "-filetype=obj"]
            command += options.replace("-D", "--defsym=").split()
        subprocess.run([*command, f"-mcpu={target}", name, "-o", "theirs.o"], check=True)
        self.says(0, f"as {name} -o ours.co --target {target} {options}")
        self.assertTrue(sections("theirs.o")[b".text"])
        self.assertEqual(sections("ours.co"), sections("theirs.o"))

    def test_include_order(self):
        files = {"src/k.s": "".join(f'.include "{name}.inc"\n' for name in "abcd")}
        places = {"a": ". one two src", "b": "one two src", "c": "two src", "e": "one src two"}
        for name, folders in places.items():
            for folder in folders.split():
                files[f"{folder}/{name}.inc"] = f"s_movk_i32 s0, {len(files)}\n"
        files["two/d.inc"] = '.include "e.inc"\n#if 0\ns_nop 3\n#endif\n'
        files["c.inc/is_a_folder"] = ""
        self.agrees("src/k.s", files, "-Ione -Itwo")

    def test_header_order(self):
        source = '#include "a.h"\n#include <a.h>\n#include "sub/b.h"\n#include <next.h>\n'
        source += '#if __has_include("only.h")\ns_nop 1\n#endif\n'
        files = {"src/k.S": source, "src/sub/b.h": '#include "a.h"\n', "src/only.h": ""}
        files |= {"one/next.h": "s_nop 2\n#include_next <next.h>\n", "two/next.h": "s_nop 3\n"}
        for n, folder in enumerate([".", "src", "one", "two"]):
            files[f"{folder}/a.h"] = f"s_movk_i32 s0, {n}\n"
        self.agrees("src/k.S", files, "-Ione -Itwo")
        self.agrees("src/k.S", {"src/k.S": '#define NAME "a.h"\n#include NAME\n'}, "-Ione")

    def test_includes_in_macros(self):
        source = r"""
            .macro load name, value
            .include "\name\().inc"
            .endm
            .macro fixed value
            .rept 1
            .include "defines.inc"
            .endr
            .endm
            load first, 1
            load second, 2
            fixed 3
            again 4
            .irp name, first, second
            .include "\name\().inc"
            .endr
            last: .include "f\151rst.inc"
            s_branch last
        """
        defines = ".macro again value\nat\\@_\\value\\():\ns_movk_i32 s0, \\value\n.endm\n"
        files = {"first.inc": "s_nop 1\n", "second.inc": "s_nop 2\nload first, 5\n"}
        self.agrees("k.s", files | {"k.s": source, "defines.inc": defines})

    def test_incbin(self):
        source = r"""
            s_endpgm
            .rodata
            .set SKIP, 250
            .incbin "bytes"
            .incbin "bytes", 3
            .incbin "bytes",, 010
            .incbin "bytes", 0x10, 999
            .incbin "bytes", SKIP, SKIP - 247
            .incbin "empty"
            .macro part name, skip
            .incbin "\name", \skip
            .endm
            part bytes, 200
        """
        self.agrees("k.s", {"k.s": source, "bytes": bytes(range(256)), "empty": b""})

    def test_what_the_preprocessor_does_to_comments(self):
        source = r"""
            #define COUNT 1 ; all that follows a use is a comment
            #define NAME(x) \
                #x
            #define TWO s_nop 1; s_nop 2
            s_movk_i32 s0, COUNT + 2
            ; this comment goes on \
            s_nop 3
            ; and this one /* opens another
            s_nop 4
            */
            TWO
            # if 0
            ```
            # endif
            #if defined(linux) || defined(__x86_64__) || defined(__unix__) || !__clang__
            s_nop 5
            #endif
            s_movk_i32 s0, __LINE__
            .rodata
            .ascii NAME(word), __FILE__
        """
        self.agrees("k.S", {"k.S": source})

    def test_definitions(self):
        source = 's_movk_i32 s0, A\n.include "sees.inc"\n'
        files = {"k.S": source, "k.s": source, "sees.inc": ".ifdef A\ns_nop 1\n.endif\n"}
        self.agrees("k.S", files, "-DA=5")
        self.agrees("k.s", files, "-DA=0b11")

    def test_lines_that_are_taken_out(self):
        source = f'.file 1 "k.cl"\ns_nop 0\na: .loc 1 2 3\ns_nop 1\nb: {TARGET}.print "hello"\n'
        source += ".macro Disassembly a:vararg\ns_nop 2\n.endm\nDisassembly format elf\n"
        source += "s_branch a\ns_branch b\n.rodata\n.ascii \"a\xa0; b // c\"\n.byte '\\'', '\"'\n"
        self.agrees("k.s", {"k.s": source + ".end\n```\n"})

    def test_random_comments(self):
        generator = random.Random(1)
        for name in "k.s", "k.S", "k.s", "k.S":
            self.agrees(name, {name: random_lines(generator, name == "k.S")})

    def test_values_of_macros(self):
        write({"empty.S": ""})
        for target in "gfx90a:sramecc-:xnack+", "gfx10-3-generic":
            listed = subprocess.check_output([*CLANG, f"-mcpu={target}", "-E", "-dM", "empty.S"])
            names = re.findall(r"^#define (\w+) ", listed.decode(), re.M)
            source = "#define TEXT(...) #__VA_ARGS__\n#define VALUE(x) TEXT(x)\ns_nop 0\n.rodata\n"
            # The version's parts and the distribution's name vary from machine to machine.
            varying = [
                "__VERSION__",
                "__clang_version__",
                "__clang_minor__",
                "__clang_patchlevel__",
            ]
            source += "".join(f".asciz VALUE({name})\n" for name in names if name not in varying)
            self.agrees("k.S", {"k.S": source}, target=target)


unittest.main()
