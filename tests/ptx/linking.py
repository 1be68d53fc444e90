"""Gives pairs of modules to nvlink and to inflight. Both must link them, or both refuse."""

import subprocess
import sys
from pathlib import Path

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"
LOAD = "ld.global.u32 %r, [x];"
CALL = (
    "{ .param .b32 a; .param .b32 r; st.param.b32 [a], 1; call (r), x, (a); ld.param.b32 %r, [r]; }"
)
IMPORT = ".extern .func (.param .b32 r) x(.param .b32 a);\n"


def kernel(use, linkage=".visible"):
    return f"""{linkage} .entry k(.param .u64 out) {{ .reg .b32 %r; .reg .b64 %d;
        mov.u32 %r, 0; ld.param.u64 %d, [out]; {use} st.global.u32 [%d], %r; ret; }}\n"""


def function(linkage, result=1, parameter=".b32 a"):
    head = f"{linkage} .func (.param .b32 r) x(.param {parameter})"
    return f"{head} {{ st.param.b32 [r], {result}; ret; }}\n"


def variable(linkage, rest="", space=".global"):
    return f"{linkage} {space} .b32 x{rest};\n"


UNUSED_CALLER = f".visible .func unused() {{ .reg .b32 %r; {CALL} ret; }}\n"
SHARED_LOAD = "st.shared.u32 [x], 6; ld.shared.u32 %r, [x];"
ALIAS = function(".visible", 8).replace(" x(", " y(")
ALIAS += IMPORT.replace("extern", "visible") + ".alias x, y;"

# The first module, the second, and what the kernel stores if they link.
CASES = [
    (variable(".extern") + kernel(LOAD), variable(".visible", " = 5"), 5),
    (variable(".extern", "[]") + kernel(LOAD), variable(".visible", "[2] = {5, 6}"), 5),
    (variable(".extern", "[2]") + kernel(LOAD), variable(".visible", "[4]"), 0),
    (variable(".extern", "[8]") + kernel(""), variable(".visible", "[4]"), 0),
    (variable(".extern") + kernel(LOAD), variable(""), 0),
    (variable(".extern") + kernel(LOAD), variable(".visible", space=".const"), 0),
    (variable("", " = 1") + kernel(LOAD), variable(".visible", " = 2"), 1),
    (variable(".visible") + kernel(LOAD), variable(".visible"), 0),
    (variable(".weak", " = 1") + kernel(LOAD), variable(".visible", " = 2"), 2),
    (variable(".weak", " = 1") + kernel(LOAD), variable(".weak", " = 1"), 1),
    (variable(".weak", "[8]") + kernel(LOAD), variable(".weak", "[4]"), 0),
    (variable(".common", "[2]") + kernel(LOAD.replace("x", "x+12")), variable(".common", "[4]"), 0),
    (variable(".common") + kernel(LOAD), variable(".visible", " = 3"), 3),
    (variable(".common", "[2]") + kernel(LOAD), variable(".visible", "[4]"), 0),
    (variable(".extern", "[4]", ".shared") + kernel(SHARED_LOAD), "", 0),
    (
        variable(".extern", "[4]", ".shared") + kernel(SHARED_LOAD),
        variable(".visible", "[4]", ".shared"),
        6,
    ),
    (variable(".extern") + kernel(LOAD), function(".visible"), 0),
    (IMPORT + kernel(CALL), function(".visible", 4), 4),
    (IMPORT + kernel(CALL), function(".weak", 4), 4),
    (IMPORT + kernel(CALL), ALIAS, 8),
    (IMPORT + kernel(CALL), function(""), 0),
    (IMPORT + UNUSED_CALLER + kernel(""), "", 0),
    (function("", 1) + kernel(CALL), function("", 2), 1),
    (function(".weak", 1) + kernel(CALL), function(".visible", 2), 2),
    (function(".visible") + kernel(CALL), function(".visible"), 0),
    (function(".weak") + kernel(CALL), function(".visible", 1, ".b64 a"), 0),
    (IMPORT + kernel(CALL), function(".visible", 1, ".u32 a"), 1),
    (IMPORT + kernel(CALL), function(".visible", 1, ".f32 a"), 0),
    (IMPORT + kernel(CALL), function(".visible", 1, ".align 4 .b8 a[4]"), 0),
    (IMPORT + UNUSED_CALLER + kernel(""), function(".visible", 1, ".b64 a"), 0),
]

# With this in both, the modules of one text are plainly meant to be linked.
TIE = [".extern .global .b32 tie;\n", ".visible .global .b32 tie;\n"]


def call(*command):
    return subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)


def judge(first, second, stored):
    texts = [f"{HEADER}{TIE[0]}{first}\n", f"{HEADER}{TIE[1]}{second}\n"]
    for name, text in zip("ab", texts, strict=True):
        (FOLDER / f"{name}.ptx").write_text(text)
        assembled = call("ptxas", "-c", "-arch=sm_90", f"{name}.ptx", "-o", f"{name}.cubin")
        assert not assembled.returncode, assembled.stderr
    theirs = call("nvlink", "-arch=sm_90", "a.cubin", "b.cubin", "-o", "linked.cubin")

    (FOLDER / "both.ptx").write_text("".join(texts))
    ours = call("inflight", "run", "both.ptx", "--block=1", "--arg=u32[1]=9", "--print=0")
    said = ours.stdout + ours.stderr
    if theirs.returncode:
        is_right = ours.returncode == 2 and " x" in said
    else:
        is_right = ours.returncode == 0 and ours.stdout.startswith(f"{stored}\n")
    return None if is_right else f"{first}--\n{second}\nnvlink: {theirs.stderr}\ninflight: {said}"


FOLDER = Path(sys.argv[1])
FOLDER.mkdir(exist_ok=True)
faults = [fault for case in CASES if (fault := judge(*case))]
print(*faults, f"{len(CASES)} cases, {len(faults)} faults", sep="\n")
sys.exit(bool(faults))
