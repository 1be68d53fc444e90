"""Runs small Tesla kernels from each kind of file, and compares with the host's results."""

import struct
import subprocess
import sys
from pathlib import Path

# out[threadIdx.x] = threadIdx.x + n, for the threads below n.
OFFSET = [
    (0xA0000005, 0x04000780, "cvt.u32.u16 $r1, $r0.lo", "I2I.U32.U16 R1, R0L"),
    (
        0x3001CDFD,
        0x6C20C7C8,
        "set.le.s32 $p0|$o127, s[0x0018], $r1",
        "ISET.S32.C0 o[0x7f], g [0x6], R1, LE",
    ),
    (0x30000003, 0x00000280, "@$p0.ne return", "RET C0.NE"),
    (0x30020201, 0xC4100780, "shl.u32 $r0, $r1, 0x00000002", "SHL R0, R1, 0x2"),
    (0x2000C801, 0x04200780, "add.u32 $r0, s[0x0010], $r0", "IADD R0, g [0x4], R0"),
    (0x2000CC05, 0x04204780, "add.u32 $r1, s[0x0018], $r1", "IADD R1, g [0x6], R1"),
    (0xD00E0005, 0xA0C00781, "mov.end.u32 g[$r0], $r1", "GST.U32 global14[R0], R1"),
]
BARE = "\n".join(row[2] for row in OFFSET)
WORDS = " ".join(f"{a:#010x} {b:#010x}" for a, b, _, _ in OFFSET)
CUBIN = (
    f"architecture {{sm_10}}\ncode {{\nname = k\nsmem = 28\nreg = 2\nbincode {{\n{WORDS}\n}}\n}}\n"
)

START = "cvt.u32.u16 $r1, $r0.lo\nshl.u32 $r2, $r1, 0x2\nadd.u32 $r3, s[0x0010], $r2\n"
END = "mov.end.u32 g[$r3], $r4\n"
LOOP = """mov.b32 $r4, 0x0
join.label label1
label0: add.u32 $r4, $r4, $r1
add.u32 $p0|$r1, $r1, 0xffffffff
@$p0.gt bra.label label0
label1: nop.join
bar.sync.u32 0x0
"""
REVERSE = """movsh.b32 $ofs1, $r1, 0x2
mov.b32 s[$ofs1+0x0020], $r1
bar.sync.u32 0x0
subr.u32 $r5, $r1, 0x3f
movsh.b32 $ofs2, $r5, 0x2
mov.b32 $r4, s[$ofs2+0x0020]
"""
THIRDS = """cvt.rn.f32.u32 $r4, $r1
mul.rn.f32 $r4, $r4, 0x3eaaaaab
cvt.rzi.u32.f32 $r4, $r4
"""


def elf() -> bytes:
    names = b"\0.text.k\0.symtab\0.strtab\0"
    code = b"".join(struct.pack("<II", a, b) for a, b, _, _ in OFFSET)
    symbols = bytes(16) + struct.pack("<IIIBBH", 7, 0, len(code), 0x12, 0x10, 1)
    body, headers = b"", bytes(40)
    for name, kind, data, link, size in (
        (1, 1, code, 0, 0),
        (9, 2, symbols, 3, 16),
        (17, 3, names + bytes(3), 0, 0),
    ):
        headers += struct.pack(
            "<10I", name, kind, 0, 0, 52 + len(body), len(data), link, 0, 4, size
        )
        body += data
    head = struct.pack("<HHIIIII6H", 2, 190, 1, 0, 0, 52 + len(body), 10, 52, 0, 0, 40, 4, 3)
    return b"\x7fELF\1\1\1" + bytes(9) + head + body + headers


def inflight(source: str | bytes, command: str, status: int = 0) -> str:
    FILE.write_bytes(source.encode() if isinstance(source, str) else source)
    done = subprocess.run(
        ["inflight", *command.split(), str(FILE)], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, (source, command, done.stdout, done.stderr)
    return done.stdout + done.stderr


def expect(source: str | bytes, wanted: list[int], more: str = "") -> None:
    size = len(wanted)
    out = inflight(source, f"run --block {size} --arg i32[{size}]=0 {more} --print 0")
    assert out.split()[:size] == [str(value) for value in wanted], (source, out)
    assert "0 errors, 0 warnings" in out, out


def forms_of_offset() -> list[str | bytes]:
    rows = list(enumerate(OFFSET))
    return [
        CUBIN,
        "\ufeff" + CUBIN.replace("\n", "\r\n"),
        elf(),
        "\ufeffwhat does this do?\r\n" + BARE.replace(" ", "\t") + "\r\nThanks.\r\n",
        "\n".join(f"/*{8 * i:04x}*/ {t}; /* 0x{b:08x}{a:08x} */" for i, (a, b, _, t) in rows),
        "\n".join(f"/*{8 * i:04x}*/ /*0x{a:08x}{b:08x}*/ {t};" for i, (a, b, _, t) in rows),
        "\n".join(row[3] + ";" for row in OFFSET),
    ]


def test_formats() -> None:
    wanted = [i + 5 if i < 5 else 0 for i in range(8)]
    for source in *forms_of_offset(), inflight(CUBIN, "dis --annotate"):
        expect(source, wanted, "--arg i32=5")
        assert "[unchecked/" not in inflight(source, "check")
        assert "sm_10" in inflight(source, "info")
    expect(BARE.replace("0x0018", "0x0014"), wanted, "--arg i32=5 --pointer-size 4")
    assert "where threadIdx.x is at least the argument at byte 8" in inflight(
        CUBIN, "dis --annotate"
    )


def test_kernels() -> None:
    expect(START + LOOP + END, [sum(range(i + 1)) for i in range(40)])
    expect(START + REVERSE + END, list(reversed(range(64))))
    expect(START + THIRDS + END, [i // 3 for i in range(32)])


def test_faults() -> None:
    run = "run --block 64 --arg i32[64]=0"
    racy = START + REVERSE.replace("bar.sync.u32 0x0\n", "") + END
    assert "race" in inflight(racy, run, 1)
    assert "race" in inflight(racy, "check --block 64", 1)
    assert "2-way bank conflict" in inflight(START + REVERSE.replace(", 0x2", ", 0x3") + END, run)
    assert "argument 0" in inflight(CUBIN, "run --block 8 --arg i32[4]=0 --arg i32=8", 1)
    odd = CUBIN.replace("0xc4100780", "0xc4104780")
    assert "unchecked/undecoded" in inflight(odd, "check")
    assert "0x0000400000000000" in inflight(odd, run + " --arg i32=1", 2)
    assert "cut short" in inflight(CUBIN[:-4], "dis", 2)
    stray = CUBIN + f"kode {{\nbincode {{\n{WORDS}\n}}\n}}\n"
    assert "belongs directly in a code block" in inflight(stray, "check", 2)
    assert "cannot be for sm_13 too" in inflight(CUBIN + "architecture {sm_13}\n", "check", 2)
    assert "within an instruction" in inflight(CUBIN.replace("0xa0c00781", ""), "dis", 2)
    for command in "explain", "fix":
        assert "this is Tesla code" in inflight(CUBIN, command, 2)
    assert "no label" in inflight(START + "bra.label label7\n", "dis", 2)


if __name__ == "__main__":
    FILE = Path(sys.argv[1])
    test_formats()
    test_kernels()
    test_faults()
