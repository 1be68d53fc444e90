"""Measures each subcommand on an input of a usual size, and on one ten times as large.

Usage: scale.py INFLIGHT WORK_FOLDER [PATTERN]

Prints the table of docs/measurements.md, or those rows whose command and input match the pattern.
"""

import multiprocessing
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

PIECES, PIECES_IN_A_SMALL_KERNEL = 1000, 5  # a piece is about ten lines

AMD_PIECE = """    v_sqrt_f32 v2, v2
    v_add_f32 v2, 1.0, v2
    global_load_dword v3, v1, s[4:5]
    s_waitcnt vmcnt(0)
    ds_write_b32 v1, v3
    ds_read_b32 v4, v1
    s_waitcnt vmcnt(0) lgkmcnt(0)
    v_add_f32 v2, v2, v4
"""
AMD_KERNEL = """.text
.p2align 8
{name}:
    s_load_dwordx2 s[4:5], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 0
    s_waitcnt lgkmcnt(0)
{body}    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
    .amdhsa_group_segment_fixed_size 4096
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 16
.end_amdhsa_kernel
"""
PTX_PIECE = """    ld.global.u32 %r{n}, [%in];
    add.u32 %sum, %sum, %r{n};
    cp.async.ca.shared.global [%own], [%in], 4;
    cp.async.commit_group;
    cp.async.wait_group 0;
    ld.shared.u32 %r{n}, [%own];
    mul.lo.u32 %sum, %sum, %r{n};
    bar.sync 0;
"""
PTX_KERNEL = """.visible .entry {name}(.param .u64 in) .reqntid 64
{{
    .shared .align 4 .b32 tile[64];
    .reg .b32 %r<1000000>, %own, %sum;
    .reg .b64 %in;
    .reg .pred %skip;
    ld.param.u64 %in, [in];
    mov.u32 %sum, %tid.x;
    mov.u32 %own, tile;
    mad.lo.u32 %own, %sum, 4, %own;
{body}    ret;
}}
"""
CXX_PIECE = """    {{
        unsigned low{n}, high{n};
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(low{n}) : "l"(in) : "memory");
        asm volatile("add.cc.u32 %0, %2, %2; addc.u32 %1, 0, 0;"
                     : "=r"(low{n}), "=r"(high{n}) : "r"(low{n}));
        sum += low{n} + high{n};
    }}
"""
CXX_KERNEL = "__device__ void {name}(const unsigned *in, unsigned &sum)\n{{\n{body}}}\n"
# After each semicolon: the counter that the instruction sets, and the set that it waits for.
SASS_PIECE = """LDG.E R0, desc[UR4][R2.64] ; 0 0
FADD R4, R4, R4 ; 7 0
FFMA R4, R0, R4, R4 ; 7 1
LDS R5, [R6] ; 1 0
FADD R4, R5, R4 ; 7 2
"""


class Language:
    def __init__(self, head: str, kernel: str, piece: str, branch: str, fault: tuple[str, str]):
        self.head, self.kernel = head, kernel
        self.pieces = {
            "long kernel": piece,
            "many kernels": piece,
            "many branches": branch.replace("PIECE", piece),
            "many findings": re.sub(*fault, piece),
            "many faulty kernels": re.sub(*fault, piece),
            "one line": piece.replace("\n", " "),
        }

    def text(self, shape: str, count: int) -> str:
        each = PIECES_IN_A_SMALL_KERNEL if shape.endswith("kernels") else count
        body = "".join(self.pieces[shape].format(n=n) for n in range(each))
        kernels = (self.kernel.format(name=f"k{n}", body=body) for n in range(count // each))
        return self.head + "".join(kernels)


LANGUAGES = {
    "s": Language(
        '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n',
        AMD_KERNEL,
        AMD_PIECE,
        "    s_cmp_eq_u32 s4, {n}\n    s_cbranch_scc1 .L{n}\nPIECE.L{n}:\n",
        (r".*s_waitcnt.*\n", ""),
    ),
    "ptx": Language(
        ".version 8.0\n.target sm_80\n.address_size 64\n",
        PTX_KERNEL,
        PTX_PIECE,
        "    setp.eq.u64 %skip, %in, {n};\n    @%skip bra L{n};\nPIECEL{n}:\n",
        ("wait_group 0", "wait_group 1"),
    ),
    "cu": Language(
        "", CXX_KERNEL, CXX_PIECE, "    if (sum != {n})\nPIECE", (' volatile| : "memory"', "")
    ),
    "sass": Language(
        ".target sm_90\n",
        "Function : {name}\n{body}EXIT ; 7 0\n",
        SASS_PIECE,
        "@P0 BRA `(.L_x_{n}) ; 7 0\nPIECE.L_x_{n}:\n",
        ("; 7 1", "; 7 0"),
    ),
}


def guarded(access: str) -> Callable[[int], str]:
    """Each access is behind a branch of its own, so that all of them may be in flight together."""
    piece = "s_cmp_eq_u32 s4, {n}\ns_cbranch_scc1 .L{n}\n" + access + "\n.L{n}:\n"
    return lambda count: "".join(
        piece.format(n=n, v=1 + n % 250, s=8 + n % 45 * 2) for n in range(count * 21 // 10)
    )


def in_a_loop(count: int) -> str:
    back = "s_getpc_b64 s[8:9]\n.Lpc:\ns_add_u32 s8, s8, .Ltop-.Lpc\ns_addc_u32 s9, s9, -1\n"
    body = guarded("global_load_dword v{v}, v0, s[0:1]")(count)
    return f".Ltop:\n{body}{back}s_cbranch_vccz .Lend\ns_setpc_b64 s[8:9]\n.Lend:\n"


def nested_calls(count: int) -> str:
    """Each subroutine calls the next twice. There are 22 of them, and at ten times the size 44."""
    last = 8 + 2 * (22 if count == PIECES else 44)
    text = "s_call_b64 s[8:9], f8\ns_endpgm\n"
    for link in range(8, last, 2):
        call = f"s_call_b64 s[{link + 2}:{link + 3}], f{link + 2}\n"
        body = 2 * call if link + 2 < last else AMD_PIECE
        text += f"f{link}:\n{body}s_setpc_b64 s[{link}:{link + 1}]\n"
    return text


# Fragments whose graphs are hard on memory, with their targets. At 10× there are 21,000 accesses.
GRAPHS = {
    "guarded loads": ("gfx900", guarded("global_load_dword v{v}, v0, s[0:1]")),
    "guarded loads in a loop": ("gfx900", in_a_loop),
    "guarded LDS reads": ("gfx900", guarded("ds_read_b32 v{v}, v0")),
    "guarded scalar loads": ("gfx900", guarded("s_load_dword s{s}, s[0:1], 0")),
    "guarded hazards": ("gfx1010", guarded("global_load_dword v{v}, v0, s[{s}:{s}+1]")),
    "nested calls": ("gfx900", nested_calls),
}
# What a function does that every kernel calls. At 10× it has 10,000 lines, and 1,000 callers.
CALLERS = {"many callers": "", "many callers that share": "st.shared.u32 [s], 0; bar.sync 0;"}


def many_callers(work: str, count: int) -> str:
    head = ".version 8.0\n.target sm_90\n.address_size 64\n.shared .u32 s;\n"
    body = "add.u32 %r, %r, 1;\n" * count
    kernels = "".join(f".entry k{n}() {{ call f; ret; }}\n" for n in range(count // 10))
    return f"{head}.func f() {{ .reg .b32 %r; mov.u32 %r, 0;\n{body}{work} ret; }}\n{kernels}"


NAMES = {"s": "AMD source", "co": "code object", "ptx": "PTX", "cu": "inline asm", "sass": "SASS"}

SIZES = ["long kernel", "many kernels", "many branches"]
FAULTS = [*SIZES, "many findings"]
REPAIRS = ["many findings", "many faulty kernels"]
RUN = "run --kernel k0 --block 64 --arg u32[64]=iota"
JOBS = [
    ("check", "s", FAULTS),
    ("check", "s", list(GRAPHS)),
    ("check", "co", FAULTS),
    ("check", "ptx", [*FAULTS, "one line"]),
    ("check", "ptx", list(CALLERS)),
    ("check", "cu", [*FAULTS, "one line"]),
    ("check", "sass", FAULTS),
    ("check --pedantic", "s", SIZES),
    ("check --format sarif", "s", ["many findings"]),
    ("check --format sarif", "cu", ["many findings"]),
    ("fix --diff", "s", REPAIRS),
    ("fix --diff", "ptx", ["many faulty kernels"]),
    ("fix --diff", "cu", REPAIRS),
    ("fix --diff --tighten", "s", SIZES),
    ("fix --diff --hoist", "s", SIZES),
    (RUN, "s", FAULTS),
    (RUN, "ptx", FAULTS),
    ("explain --kernel k0", "s", SIZES),
    ("explain --kernel k0", "sass", SIZES),
    ("explain", "cu", SIZES),
    ("dis", "co", SIZES),
    ("dis --annotate", "co", SIZES),
    ("dis --annotate", "ptx", SIZES),
    ("dis --annotate", "sass", SIZES),
    ("as -o /dev/null", "s", SIZES),
    ("info", "co", SIZES[:2]),
    ("info", "ptx", SIZES[:2]),
]


def sass_listing(text: str) -> str:
    lines, address = [], 0
    for line in text.splitlines():
        code, _, fields = line.partition(" ; ")
        if fields:
            sets, waits = map(int, fields.split())
            control = (4 | 1 << 4 | sets << 5 | 7 << 8 | waits << 11) << 41
            line = f"/*{address:04x}*/ {code} ; /* 0x{0:016x} */\n/* 0x{control:016x} */"
        address = 0 if line.startswith("Function") else address + 16 * bool(fields)
        lines.append(line + "\n")
    return "".join(lines)


def generate(inflight: str, path: Path, shape: str, count: int) -> None:
    ending = path.suffix[1:]
    if shape in GRAPHS:
        target, body = GRAPHS[shape]
        text = f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\n{body(count)}s_endpgm\n'
    elif shape in CALLERS:
        text = many_callers(CALLERS[shape], count)
    else:
        text = LANGUAGES["s" if ending == "co" else ending].text(shape, count)
    if ending == "co":
        command = [inflight, "as", "-", "-o", str(path)]
        subprocess.run(command, input=text, text=True, stdout=subprocess.DEVNULL)
    else:
        path.write_text(sass_listing(text) if ending == "sass" else text)


def apart(work: Callable[..., None], *arguments: object) -> None:
    """A child's peak counts what it had as a copy of us, so we stay small."""
    process = multiprocessing.Process(target=work, args=arguments)
    process.start()
    process.join()


def measure(command: list[str]) -> tuple[float, float]:
    """Gives seconds of processor time and the peak in MiB, with the programs that it starts."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    inflight, folder = sys.argv[1], Path(sys.argv[2]) / "scale"
    folder.mkdir(parents=True, exist_ok=True)
    made = set[Path]()
    print("| Command | Input | Shape | Seconds | At 10× | MiB | At 10× |\n" + "|---" * 7 + "|")
    for command, ending, shapes in JOBS:
        shown = re.sub(r" --diff| (--kernel|-o) .*", "", command)
        for shape in shapes:
            row = f"| `{shown}` | {NAMES[ending]} | {shape} |"
            if not re.search("".join(sys.argv[3:]), row):
                continue
            results = []
            for count in PIECES, 10 * PIECES:
                path = folder / f"{shape.replace(' ', '-')}-{count}.{ending}"
                if path not in made:
                    apart(generate, inflight, path, shape, count)
                    made.add(path)
                words = [inflight, *command.split(), str(path)]
                results.append(min(measure(words) for _ in range(3 if count == PIECES else 1)))
            (seconds, peak), (more_seconds, higher) = results
            print(
                f"{row} {seconds:.2f} | {more_seconds:.2f} | {peak:.0f} | {higher:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
