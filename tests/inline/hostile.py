"""Broken and runaway source ends with a report, and damage to the cases never crashes a command.

Usage: hostile.py CASES SCRATCH
"""

import json
import random
import subprocess
import sys
from pathlib import Path

cases, scratch = map(Path, sys.argv[1:])
N = 3000
doubling = '#define M0 "trap;"\n' + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
chain = "".join(f"#define M{i + 1} M{i}\n" for i in range(N))
RUNAWAYS = {
    "unclosed": 'asm("mov.u32 %0, 1;" : "=r"(' * N,
    "unclosed string": 'asm("mov.u32 %0, 1;',
    "unclosed raw string": 'asm(R"x(trap;',
    "unclosed call": "#define F(x) asm(x)\n" + "F(" * N,
    "doubling": doubling + "void f() { asm(M60); }",
    "long chain": "#define M0 asm\n" + chain + f'void f() {{ M{N}("trap;"); }}',
    "nested calls": "#define F(x) x\nvoid f() { asm(" + "F(" * N + '"trap;"' + ")" * N + "); }",
    "recursion": "#define A(x) B(x) B(x)\n#define B(x) A(x x)\nvoid f() { asm(A(1)); }",
    "variants": "void f() { asm("
    + "".join(f'\n#if C{i}\n"trap;"\n#endif' for i in range(99))
    + "\n); }",
    "nested PTX": 'void f() { asm("mov.u32 a, ' + "(" * N + '1;"); }',
    "operands": 'void f() { asm("trap;" :: ' + '"r"(x), ' * N + '"r"(x)); }',
}


def run(*arguments):
    done = subprocess.run(["inflight", *arguments], capture_output=True, timeout=120)
    assert done.returncode in (0, 1, 2), (arguments, done.stderr[-2000:])
    return done


for name, text in RUNAWAYS.items():
    (scratch / "runaway.cu").write_text(text)
    report = json.loads(
        run("check", "--format", "json", "--no-dry-run", scratch / "runaway.cu").stdout
    )
    assert report["unchecked"], name

pieces = [
    '"',
    "(",
    ")",
    "{",
    "}",
    ":",
    ",",
    ";",
    "%",
    "\\",
    "#",
    "##",
    "[",
    "]",
    "/*",
    "\n",
    " asm",
]
pieces += ["\n#if A\n", "\n#else\n", "\n#endif\n", "\n#define ", 'R"(', "'", "%0", "@", "<", "::"]
chance = random.Random(1)
texts = [
    path.read_text()
    for folder in (cases, Path(__file__).parent)
    for path in sorted(folder.iterdir())
    if path.suffix in (".cu", ".hip")
]
damaged = scratch / "damaged"
damaged.mkdir(exist_ok=True)
for number in range(1500):
    text = chance.choice(texts)
    for _ in range(chance.randint(1, 1 + len(text) // 60)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice([*pieces, ""]) + text[at + chance.choice([0, 0, 1, 5]) :]
    (damaged / f"{number}.cu").write_text(text)
    if number % 50 == 0:
        run("explain", damaged / f"{number}.cu")
assert (
    run("check", "--threads", "1", damaged).stdout == run("check", "--threads", "4", damaged).stdout
)
run("fix", "--pedantic", damaged)
assert not run("fix", "--pedantic", "--diff", damaged).stdout
