"""Makes the fuzz targets' first inputs, from the examples, the tests and their generators.

Usage: seeds.py FOLDER STRIDE [TARGET...]

Of the long series it keeps one seed in STRIDE. Each target gets a folder of its own.
"""

import itertools
import random
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
sys.path += [
    str(TESTS / name) for name in (".", "ptx", "tesla", "decoder", "../tools/amdgpu_tables")
]

import copies  # noqa: E402
import expect  # noqa: E402
import forms  # noqa: E402
import kernels as tesla_kernels  # noqa: E402
import matrices  # noqa: E402
from samples import Sampler  # noqa: E402

from tables import read_formats, read_rows  # noqa: E402

FOLDER, STRIDE = Path(sys.argv[1]), int(sys.argv[2])
ASSEMBLE = ["llvm-mc", "-triple=amdgcn-amd-amdhsa", "-filetype=obj"]
MACHINES = {"600": 0x20, "700": 0x22, "803": 0x2A, "900": 0x2C, "90a": 0x3F, "950": 0x4F}
MACHINES |= {"1010": 0x33, "1030": 0x36, "1100": 0x41, "1200": 0x48}
IS_FRAGMENT, IS_COMPILED = 2, 4


def some(series):
    return itertools.islice(series, 0, None, STRIDE)


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def output(*command, text=""):
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def cases(*patterns):
    return [case for path in files(*patterns) for case in expect.cases_in(path, [])]


def parts_of(test):
    """The files that split-file would make of a test."""
    pieces = re.split(r"(?m)^;--- (.*)\n", (TESTS / test).read_text())
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def assembler_runs():
    for _, source, arguments in some(cases("tests/*/*.s", "tests/cases/*/*.s", "examples/*.s")):
        target = re.search(r"gfx\w+", " ".join([*arguments, source, "gfx600"]))[0]
        wide = "-mattr=+wavefrontsize64" if "--wave-size=64" in arguments else "-no-warn"
        yield source, [*ASSEMBLE, f"-mcpu={target}", wide]


def sections_of(elf):
    (table,), (count, names) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<HH", elf, 60)
    heads = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]
    strings = elf[heads[names][1] :]
    return {strings[name:].split(b"\0")[0]: elf[at : at + size] for name, at, size in heads}


def assembled_code():
    """With the head that code_object.c reads."""
    for source, command in assembler_runs():
        elf = subprocess.run(command, input=source.encode(), capture_output=True).stdout
        if elf:
            sections = sections_of(elf)
            settings = sections.get(b".rodata", b"")[44:60]
            head = struct.pack("<2sBB16s", elf[48:50], IS_FRAGMENT * (not settings), 4, settings)
            yield head + sections[b".text"]


def compiled_code():
    """Each function has a section, and all get the first kernel's settings."""
    paths = files("tests/kernels/*.cl", "tests/run/lanes.cl")
    for path, isa in some(itertools.product(paths, ["700", "900", "950", "1100", "1200"])):
        command = ["clang", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", f"-mcpu=gfx{isa}"]
        command += ["-nogpulib", "-O2", "-ffunction-sections", "-c", "-o-", path]
        elf = subprocess.run(command, capture_output=True).stdout
        sections = sections_of(elf) if elf else {}
        for name, code in sections.items():
            if name.startswith(b".text.") and b".rodata" in sections:
                settings = sections[b".rodata"][44:60]
                yield struct.pack("<2sBB16s", elf[48:50], IS_COMPILED, 16, settings) + code[:1000]


def sampled_code(together):
    """Every row of the tables, with random operands."""
    rows = read_rows()
    for isa, machine in MACHINES.items():
        sampler = Sampler(random.Random(isa), isa)
        formats = {format.name: format for format in read_formats() if isa in format.isas}
        own = [row for row in rows if isa in row.opcodes and row.format in formats]
        for first in some(range(0, len(own), together)):
            code = struct.pack("<BBBB16x", machine, 0, IS_FRAGMENT, 4)
            for row in own[first : first + together]:
                format = formats[row.format]
                extensions = [name for name, isas in row.extensions.items() if isa in isas]
                extension = sampler.random.choice(["", "", *extensions])
                words = format.words + bool(extension) + (extension == "scale")
                code += sampler.sample(row, format, extension, None, 0.1)[: 4 * words]
            yield code


def amd_code():
    yield from assembled_code()
    yield from compiled_code()
    yield from sampled_code(16)


def amd_run():
    yield from assembled_code()
    yield from compiled_code()
    yield from sampled_code(6)


def amd_source():
    for source, command in itertools.islice(assembler_runs(), 0, None, 5):
        lines = source.strip().split("\n")[:60]
        tagged = "".join(f"{line.partition(';')[0]} ;@{i}\n" for i, line in enumerate(lines))
        broken = tagged.replace(", v", " v", 1).replace(", s", ", q", 1).encode()
        answer = subprocess.run(command, input=broken, capture_output=True).stderr.decode()
        yield "\n".join([f'.amdgcn_target "{command[-2][6:]}"', *lines]) + "\f" + answer[:500]
    complaint = "a.s:1:3: error: bad\nv_mov_b32 v0 v1 ;@1\n^\na.s:2:1: note: in macro\nm ;@2\n^\n"
    for text in [*parts_of("command/source.test").values(), *parts_of("fix/source.test").values()]:
        yield f"{text}\f{complaint}"
    yield (TESTS / "cases/first-kernel/pasted.S").read_text()
    yield '.include "in.s"\n'
    yield '#define A 1\ns_nop A\n\f# 1 "<main>"\n\ns_nop 1\n# 1 "in.s" 1\ns_nop 2\n'
    yield "#if 1\n#error no\n\f<main>:2: error: #error no\n"
    yield ".amdhsa_inst_pref_size instprefsize(a)"
    yield "v_dual_add_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v1"


def catalyst():
    source = parts_of("binary/catalyst.test")["neighbour.s"]
    for shape in itertools.product(["32", "64"], ["1", "2"]):
        output(sys.executable, "-B", TESTS / "binary/catalyst.py", SCRATCH / "empty", *shape)
        yield (SCRATCH / "empty").read_bytes()
        into = ["--into", SCRATCH / "empty", "--kernel=first", "-o", SCRATCH / "full"]
        subprocess.run(["inflight", "as", "-", *into], input=source.encode(), capture_output=True)
        yield (SCRATCH / "full").read_bytes()


def cubin(target):
    """An object for the host, with a cubin's sections, machine and flags."""
    text = """.section .text.k,"ax"; .type k,@function; k: .long 0x10008001, 0x3, 0x30000003, 0x781
    .section .nv.info.k; .byte 3, 0x19, 16, 0, 4, 0x2f, 8, 0; .long 1, 8
    .section .nv.shared.k; .zero 16; .section .nv.constant1.k; .long 1, 2"""
    elf = bytearray(output("llvm-mc", "-triple=x86_64-linux-gnu", "-filetype=obj", text=text))
    elf[18], elf[48] = 190, target
    elf[elf.index(sections_of(bytes(elf))[b".symtab"]) + 24 + 5] = 0x10
    return bytes(elf)


def fat_binary(*entries):
    body = b""
    for kind, flags, plain, packed in entries:
        sizes = len(packed), len(packed)
        body += struct.pack("<HHIQI8xI8xQ8xQ", kind, 0x101, 64, *sizes, 80, flags, len(plain))
        body += packed
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def container():
    script = (TESTS / "command/containers.sh").read_text()
    small = script.replace("=4096", "=8").replace("p2align 12", "p2align 3")
    subprocess.run(["sh", "-c", small], cwd=SCRATCH, check=True)
    output("llvm-ar", "rcT", SCRATCH / "thin.a", SCRATCH / "host.o")
    rdc = ["-xhip", "-nogpuinc", "-nogpulib", "-fgpu-rdc", "--offload-new-driver", "-c", "-o", "-"]
    yield output("clang", *rdc, "--offload-arch=gfx90a", TESTS / "cases/silent/bitcode_only.hip")
    for pattern in "*.o", "*.hsaco", "*.hipfb", "*.so", "*.a":
        yield from (path.read_bytes() for path in sorted(SCRATCH.glob(pattern)))
    table = parts_of("binary/code_object.test")["table.cl"]
    for options in ["amdhsa", "-gdwarf-4"], ["amdhsa", "-gz"], ["mesa3d"], ["amdhsa", "-fpic"]:
        target = ["-target", f"amdgcn-amd-{options[0]}", "-mcpu=gfx803", "-nogpulib", *options[1:]]
        yield output("clang", "-x", "cl", *target, "-O2", "-c", "-", "-o", "-", text=table)
    yield output(*ASSEMBLE, "-mcpu=gfx600", text=parts_of("binary/code_object.test")["stray.s"])
    ptx = (TESTS / "ptx/small.ptx").read_bytes()
    as_lz4 = b"\xf0" + b"\xff" * ((len(ptx) - 15) // 255) + bytes([(len(ptx) - 15) % 255]) + ptx
    as_zstd = b"\x28\xb5\x2f\xfd\0\0" + (len(ptx) << 3 | 1).to_bytes(3, "little") + ptx
    yield from (cubin(13), cubin(90))
    yield fat_binary((1, 0x2000, ptx, as_lz4), (2, 0, b"", cubin(90)))
    yield fat_binary((1, 0x8000, ptx, as_zstd)) + fat_binary((2, 0, b"", cubin(13)))
    inner = zlib.compress((SCRATCH / "gfx900.o").read_bytes())
    yield b"CCOB" + struct.pack("<HHIQ", 1, 0, (SCRATCH / "gfx900.o").stat().st_size, 0) + inner


def cxx():
    for path in some(files("tests/*/inline/*.[ch][ui]*", "tests/inline/*.[ch]*", "examples/*.cu")):
        text = path.read_text()
        yield from [text] if len(text) < 2000 else text.split("\n\n")
    for line in some(re.findall(r"(?m)^- (.*)", (TESTS / "inline/repairs.txt").read_text())):
        yield line.replace("⏎", "\n").replace("\\r", "\r").replace("\\t", "\t")
    header = (TESTS / "inline/tree/include/lib/macros.h").read_text()
    for path in files("tests/inline/tree/*.cu"):
        yield '#include "in.h"\n' + path.read_text() + "\f" + header


def launches():
    text = (TESTS / "dry/launches.cu").read_text()
    host = text[text.index("void choose") :]
    for name in [
        "variable_bad(int*, int)",
        "void sized<128>(int*)",
        "void a::typed<float>(float*)",
    ]:
        yield f"{host}\f{name}"
    yield "const int n = 4; dim3 b(n << 2, (int)n); f() { k<<<1, {b.x, n}, sizeof(int)>>>(n); }\fk"
    yield (
        'namespace a { extern "C" { __attribute__((device)) int n[2] = {1}, *p; }\n# 1 "k.cu"\n'
        "template <> __attribute__((global)) void b::k<1>(p<int, 2> x, int (*f)(), T... t) {} }"
    )


def ptx():
    def short(text):
        return re.sub(r"; ", ";\n", re.sub(r"\s*//.*|\n+(?=\n)", "", text))

    singles = [*forms.table_forms(), *forms.comparisons(), *forms.videos(), *forms.exchanges()]
    yield (TESTS / "ptx/small.ptx").read_text()
    yield from some(sorted({short(source) for _, source, _ in cases("tests/ptx/faults/*.ptx")}))
    for first in some(range(0, len(singles), 8)):
        yield short(forms.kernel(singles[first : first + 8 : 2]))
    for launch in some([*copies.launches(), *matrices.launches()]):
        text = short(launch.source).replace(f"%i, {copies.SHARED // 4};", "%i, 96;")
        yield re.sub(r"(?<=[ \[])in\b", "map", text) if "tensor" in text else text
    for path in some(files("tests/kernels/[acs]*.cl")):
        command = ["clang", "-target", "nvptx64", "-march=sm_80", "-nogpulib", "-O1", "-S", "-o-"]
        yield short(subprocess.run([*command, path], capture_output=True, text=True).stdout)
    yield (TESTS / "fuzz/module.ptx").read_text()
    yield (TESTS / "fuzz/linked.ptx").read_text()


def sass():
    texts = [
        output(sys.executable, "-B", TESTS / "timing/assemble.py", path).decode()
        for path in files("tests/timing/*.txt")
    ]
    functions = [
        "code for sm_90\nFunction" + part for t in texts for part in t.split("Function")[1:]
    ]
    yield from some(functions)
    for path in files("tests/timing/*.sass"):
        for part in some(re.split(r"(?m)^(?=\s\.section)", path.read_text())[1:]):
            lines = [" ".join(line.split()) for line in part.split("\n")]
            ends = [i + 1 for i, line in enumerate(lines) if line.startswith("/* 0x")]
            yield "\n".join([".target sm_90", *lines[: max(ends[:50], default=0)]])
    for table, function in zip(files("tables/timing/*.txt") * 2, functions[::-1], strict=False):
        yield function + "\f" + re.sub(r"#.*\n| (?= )", "", table.read_text())


def tesla():
    """The tests' kernels, and random words of each opcode, as words and as text."""
    parts = tesla_kernels.LOOP, tesla_kernels.REVERSE, tesla_kernels.THIRDS
    yield from tesla_kernels.forms_of_offset()
    yield from (tesla_kernels.START + part + tesla_kernels.END for part in parts)
    yield tesla_kernels.CUBIN + "consts {\nsegnum = 0\noffset = 0\nbytes = 4\nmem { 0x1 }\n}\n"
    draw = random.Random(1).getrandbits
    for opcode, sub, kind in some(itertools.product(range(16), range(8), [1, 3])):
        words = []
        for _ in range(4):
            noise = draw(64) & draw(64) & draw(64) & 0x1FFFF0700FFFFFFC
            words.append(noise | kind | opcode << 28 | sub << 61 | 15 << 39)
        text = "".join(f"{word & 0xFFFFFFFF:08x} {word >> 32:08x}\n" for word in words)
        listing = output("inflight", "dis", "-", text=tesla_kernels.START + text).decode()
        yield listing
        yield re.sub(r"(?m)^(\w{6}: )\w{8} \w{8} ", r"\1", listing)


def command():
    def numpy(kind, shape, data):
        header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
        return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data

    for options in [
        "arg=f32[16]=iota print=0 set=s4=7 set=v0:f32=0.5,1 trace=v[0:1]:f64,exec,s4 print=v1:i16",
        "arg={i32=-5,f16[]=1,2.5;{u64=0xff,bf16[4]=random},shared=64} arg=&0.1 print=0.1 trace=all",
        "arg=u8[9]=0 set=%r1=iota trace=%r1,%d:f64,%p print=%r2 block=33,2 trace-wave=1 shared=8",
        "arg=tensormap{f16[3200]=0;dims=80x40;box=16x24;swizzle=32;strides=160;steps=1x2;fill=nan}",
        "arg=&{(f32[8]=iota)+2,&0.0-4B,*i16[3]=1,&{i8=1,&0}} print=0.3.1.0:u8 symbol=n=u32=1",
        "arg=a=&table+4B symbol=table=f32[2]=random symbol=p=&u8[4] print=::table print=p print=a",
        "target=gfx900:xnack+ define=A=1 kernel=.text wave-size=64 cluster=1,1 format=json",
    ]:
        yield "".join(f"--{option}\n" for option in options.split())
    given = b"--arg=@a.npy\n--print=0\n--expect=0=a.npy\n--atol=0.5\n\f"
    yield given + numpy(">f4", "(2, 2)", bytes(range(16)))
    columns = numpy("<c8", "(2, 1, 2)", bytes(range(32))).replace(b"False", b"True ")
    yield given + columns
    yield b"--arg={raw:@a.npy,raw:f32=1}\n--expect=0.0=raw:a.npy\n\f1,2\r\n3,4\r\n"
    yield b"--arg=i16[4]=1\n--expect=0=a.npy\n--rtol=1e-3\n\f" + numpy("<i2", "(4,)", bytes(8))
    yield b"--arg=tensormap{@a.npy;dims=16;box=16;type=u8}\n\f" + numpy("|b1", "(16,)", bytes(16))
    yield "\f" + re.search(r"```json\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
    yield '\f{"version": 1, "findings": [{"file": "k", "rule": "a/b", "text": "c", "count": 2}]}'


TARGETS = [amd_code, amd_run, amd_source, catalyst, command, container, cxx, ptx, sass, tesla]
TARGETS += [launches]

for target in TARGETS:
    if target.__name__ in sys.argv[3:] or not sys.argv[3:]:
        (FOLDER / target.__name__).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as name:
            SCRATCH = Path(name)
            for number, seed in enumerate(filter(None, target())):
                contents = seed.encode() if isinstance(seed, str) else seed
                (FOLDER / target.__name__ / f"seed-{number}").write_bytes(contents)
