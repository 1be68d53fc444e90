"""Under any cap on addresses, a job gives its usual result or IFL_STATUS_NO_MEMORY.

Usage: memory.py INFLIGHT [GROWTH [PATTERN]]

Each case runs in forked children, whose cap grows by GROWTH until the case has enough.
"""

import mmap
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
import traceback
import zlib
from pathlib import Path

from kernels import HEAD

import inflight

GROWTH = float(sys.argv[2]) if len(sys.argv) > 2 else 1.5
PATTERN = sys.argv[3] if len(sys.argv) > 3 else ""
ENOUGH, SHORT = 0, 3
MIB = 1 << 20


def ptx(body, variables="", count=1):
    registers = ".reg .b32 %r; .reg .b64 %d; .reg .pred %p; mov.u32 %r, %tid.x;\n"
    kernels = (f".entry k{n}(.param .u64 p) {{ {registers}{body}\nret; }}\n" for n in range(count))
    return (HEAD + variables + "".join(kernels)).encode()


def code_object(body):
    with tempfile.TemporaryDirectory() as folder:
        source, made = Path(folder, "k.s"), Path(folder, "k.co")
        source.write_text(
            f'.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\nk:\n{body}\ns_endpgm\n.rodata\n'
            ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 3\n.amdhsa_next_free_sgpr 4\n"
            ".end_amdhsa_kernel\n"
        )
        subprocess.run([sys.argv[1], "as", source, "-o", made], check=True, capture_output=True)
        return made.read_bytes()


def compressed_bundle(code, size):
    name = b"hipv4-amdgcn-amd-amdhsa--gfx900"
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 4096, len(code), len(name)) + name
    packed = zlib.compress((head.ljust(4096, b"\0") + code).ljust(size, b"\0"), 1)
    return struct.pack("<4sHHQQQ", b"CCOB", 3, 0, 32 + len(packed), size, 0) + packed


def checks(source, findings=0, **options):
    def case():
        report = inflight.check(source, **options)
        assert len(report.findings) == findings and report.ok == (not findings), str(report)[:999]

    return case


def runs(source, grid=1, block=1, size=4, **options):
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)

    def case():
        report = inflight.run(source, grid, block, memory, kernel="k0", **options)
        assert report.ok, str(report)

    return case


ADD = "add.u32 %r, %r, 1;\n"
ONE_STORE_A_PAGE = """.reg .b32 %block; mov.u32 %block, %ctaid.x; mad.lo.u32 %r, %block, 256, %r;
ld.param.u64 %d, [p]; mad.wide.u32 %d, %r, 4096, %d; st.global.u8 [%d], %r;"""
GRID_BARRIER = """ld.param.u64 %d, [p]; red.global.add.u32 [%d], 1;
again: ld.acquire.gpu.global.u32 %r, [%d]; setp.lt.u32 %p, %r, 1000; @%p bra again;"""
LOCAL = ".local .b32 a[{}]; st.local.b32 [a], %r;"
PRINT = """{ .param .b64 format; .param .b64 values; .param .b32 result; .reg .b32 %i;
mov.u64 %d, text; cvta.global.u64 %d, %d; mov.u32 %i, 0; again:
st.param.b64 [format], %d; st.param.b64 [values], %d; call (result), vprintf, (format, values);
add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 25000; @%p bra again; }"""
PRINTED = """.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);
.global .align 8 .b8 text[8] = {37, 49, 48, 48, 48, 100}; // "%1000d"
"""
CLOCK = 'asm("mov.u32 %0, %%clock;" : "=r"(t));\n'

CASES = {
    "large buffer": runs(ptx(ONE_STORE_A_PAGE), grid=256, block=256, size=256 * MIB),
    "large variable": runs(ptx("st.global.u32 [a], %r;", ".global .b8 a[1073741824];\n")),
    "large grid": runs(ptx(""), grid=100_000),
    "resident blocks": runs(ptx(LOCAL.format(300) + GRID_BARRIER), grid=1000, cooperative=True),
    "large stacks": runs(ptx(LOCAL.format(16384)), block=1024),
    "much output": runs(ptx(PRINT, PRINTED)),
    "run of a long kernel": runs(ptx(ADD * 50_000)),
    "run in a large module": runs(ptx(ADD * 100, count=8000)),
    "long kernel": checks(ptx(ADD * 50_000)),
    "many kernels": checks(ptx(ADD * 20, count=2000)),
    "many findings": checks(f"__device__ void f(int t) {{\n{CLOCK * 20_000}}}", 20_000, name="a.h"),
    "code object": checks(code_object(".rept 80000\nv_mov_b32 v1, v0\n.endr")),
    "assembly": checks("v_mov_b32 v1, v0\n" * 1000, target="gfx900"),
    "bundle": checks(compressed_bundle(code_object(""), 64 * MIB)),
}


def outcome_with(case, room):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (mapped + room, mapped + room))
        case()
        os._exit(ENOUGH)
    except MemoryError:
        os._exit(SHORT)
    finally:
        traceback.print_exc()
        os._exit(1)


faults = []
for name, case in CASES.items():
    if not re.search(PATTERN, name):
        continue
    room = 24 * MIB
    while (outcome := outcome_with(case, room)) == SHORT and room < 16 << 30:
        room = int(room * GROWTH)
    print(f"{name}: status {outcome} with {room // MIB} MiB", flush=True)
    if outcome != ENOUGH:
        faults.append(name)
assert not faults, faults
