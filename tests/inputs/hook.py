"""The pre-commit hook passes what is no fault of GPU code, and fails on what is."""

import re
import unittest

from harness import EXAMPLES, TESTS, InFolder, racy

HOOK = (TESTS.parent / ".pre-commit-hooks.yaml").read_text()
ENTRY = re.search(r"entry: (.*)", HOOK)[1].split()
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n'
FOREIGN = {
    "x86.s": ".text\nf:\n    movq %rdi, %rax\n    ret\n",
    "x86.S": "#include <linux/absent.h>\nENTRY(f)\n    movq %rdi, %rax\n",
    "nasm.asm": "section .text\nglobal f\nf: mov rax, rdi ; copy\n    ret\n",
    "style.sass": "$grey: #333\nbody\n  color: $grey\n",
    "empty.sass": "",
    "empty.s": "",
}
LACKING = {
    "macros.s": ".macro drain\n    s_waitcnt vmcnt(0)\n.endm\n",
    "fragment.s": "v_mov_b32 v0, 0\n",
    "include.s": TARGET + '.include "generated.inc"\n    drain\n',
    "include.S": TARGET + '#include "generated.h"\n    s_endpgm\n',
    "count.s": TARGET + ".rept TRIPS\n    s_nop 0\n.endr\n",
    "symbol.s": TARGET + "    s_mov_b32 s0, TILE_SIZE\n    s_endpgm\n",
    "demand.S": TARGET + "#ifndef N\n#error give N\n#endif\n",
    "kernel.cu": "#include <torch/absent.h>\n" + racy("k"),
    "kernel.hip": "#include <hip/absent.h>\n" + racy("k"),
}
FAULTY = {
    "wait.s": (EXAMPLES / "reduce.bad.s").read_text(),
    "mnemonic.s": TARGET + "    v_move_b32 v0, 0\n",
    "number.s": TARGET + "    s_mov_b32 s0, $FFFF\n",
    "register.s": TARGET + "    v_mov_b32 v0, vl\n",
    "copy.ptx": (EXAMPLES / "stage.ptx").read_text(),
    "asm.cu": "#include <absent.h>\n" + (EXAMPLES / "timer.cu").read_text(),
}


class Hook(InFolder):
    def each(self, files):
        for name, text in files.items():
            self.write(name, text)
            yield name, self.run_tool(*ENTRY, name)

    def test_what_is_not_for_a_gpu(self):
        for name, done in self.each(FOREIGN):
            self.assertEqual((name, done.returncode, done.stdout + done.stderr), (name, 0, ""))

    def test_what_lacks_its_flags(self):
        for name, done in self.each(LACKING):
            with self.subTest(name):
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertIn("unchecked/kernel", done.stdout)

    def test_faults(self):
        for name, done in self.each(FAULTY):
            self.assertNotEqual(done.returncode, 0, name)


unittest.main()
