"""Compiles kernels for the host and for GPUs, and compares what they compute, bit for bit.

Usage: against_host.py CLANG FOLDER SOURCE TARGET...

SOURCE is a file, or FIRST-LAST for the random programs with those seeds. A TARGET is like gfx900,
gfx1100-wave64 or gfx942-O0; `all` stands for one of each generation.
"""

import array
import ctypes
import json
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import random_programs

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from compiler_cache import compile_once  # noqa: E402

GROUPS, WORDS = 4, 4096
ALL = "600 700 803 900 906 908 90a 942 950 1010 1030 1100 1150 1201"
ALL += " 1030-wave64 1100-wave64 1201-wave64"
EDGES = [0, 1, 2, 31, 64, 0xFFFF, 0x10000, 0x7FFFFF, 0x800000, 0x3C000000, 0x3F800000, 0x3FF00000]
EDGES += [0x7BFF0000, 0x7C000000, 0x7F7FFFFF, 0x7F800000, 0x7FEFFFFF, 0x7FF00000, 0x7FFFFFFF]


def input_words():
    source = random.Random(1)

    def word():
        edge = source.choice(EDGES) | source.getrandbits(1) << 31
        return edge if source.random() < 0.2 else source.getrandbits(32)

    return array.array("I", (word() for _ in range(WORDS)))


def defines(target):
    generation = int(re.match(r"gfx(\d+)..(-|$)", target)[1])
    wave = 64 if generation < 10 or "wave64" in target else 32
    # Before gfx8 the compiler keeps halves in floats, and skips the rounding between operations.
    machine = [f"-DWAVE={wave}", f"-DHAS_HALF={int(generation >= 8)}"]
    return [*machine, f"-DGENERATION={generation}", f"-I{HERE}", "-w", "-ffp-contract=off"]


def compile_for_gpu(clang, source, target, output):
    processor, *variants = target.split("-")
    flags = ["-x", "cl", "-cl-std=CL1.2" if processor == "gfx600" else "-cl-std=CL2.0", "-O2"]
    flags += ["-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib"]
    flags += ["-cl-fp32-correctly-rounded-divide-sqrt", "-Xclang", "-fdenormal-fp-math-f32=ieee"]
    flags += ["-mllvm", "-amdgpu-atomic-optimizer-strategy=DPP"]
    flags += [{"wave64": "-mwavefrontsize64", "O0": "-O0"}[variant] for variant in variants]
    compile_once(clang, [*flags, *defines(target), "-S"], source, output)


def assemble(clang, assembly, target, output):
    flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target.split('-')[0]}"]
    flags += ["-mwavefrontsize64"] * ("wave64" in target)
    subprocess.run([clang, *flags, "-c", assembly, "-o", output], check=True)


def build_object(clang, source, target, output):
    compile_for_gpu(clang, source, target, output.with_suffix(".s"))
    assemble(clang, output.with_suffix(".s"), target, output)


def compile_for_host(clang, source, target, output):
    flags = ["-O1", "-shared", "-fPIC", "-fwrapv", "-fno-strict-aliasing", "-fsigned-char"]
    flags += ["-Xclang", "-ffloat16-excess-precision=none", *defines(target), "-DGENERATION=99"]
    command = [clang, *flags, HERE / "host.c", "-x", "c", source, "-lm", "-o", output]
    subprocess.run(command, check=True)
    return ctypes.CDLL(str(output))


def kernels_in(path):
    info = subprocess.run(["inflight", "info", "--format", "json", path], capture_output=True)
    return re.findall(r'"name": ?"(\w+)",\s*"demangled"', info.stdout.decode())


def launch(path, name, *options):
    command = ["inflight", "run", path, "--kernel", name, "--format", "json", f"--grid={GROUPS}"]
    command += ["--arg", f"@{path.parent}/in", "--arg", f"u32[{2 * WORDS}]=0"]
    return subprocess.run([*command, *options], capture_output=True, text=True)


def judge(folder, target, name, expected):
    saved = folder / f"{target}.out"
    done = launch(folder / f"{target}.o", name, "--save", f"1={saved}")
    if done.returncode:
        findings = json.loads(done.stdout or '{"findings": []}')["findings"]
        messages = [f["message"] for f in findings if f["severity"] != "note"]
        return f"{target} {name}: {done.stderr}{messages[:2]}"
    found = array.array("I", saved.read_bytes())
    wrong = [i for i in range(len(found)) if found[i] != expected[i]]
    if wrong:
        at = wrong[0]
        return f"{target} {name}: word {at} is {found[at]:#x}, not {expected[at]:#x}"
    return None


def compare(arguments, build=build_object):
    """Returns whether all is well."""
    clang, folder, source = arguments[0], Path(arguments[1]), arguments[2]
    every = [f"gfx{target}" for target in ALL.split()]
    targets = [t for word in arguments[3:] for t in (every if word == "all" else [word])]
    folder.mkdir(parents=True, exist_ok=True)
    if seeds := re.fullmatch(r"(\d+)-(\d+)", source):
        source = folder / "random.cl"
        source.write_text(random_programs.source(range(int(seeds[1]), int(seeds[2]) + 1)))
    words = input_words()
    (folder / "in").write_bytes(words.tobytes())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda t: build(clang, source, t, folder / f"{t}.o"), targets))
    hosts, expected, jobs = {}, {}, {target: [] for target in targets}
    for target in targets:
        wave = "".join(defines(target)[:2])
        if wave not in hosts:
            hosts[wave] = compile_for_host(clang, source, target, folder / f"host{wave}.so")
        for name in kernels_in(folder / f"{target}.o"):
            if (wave, name) not in expected:
                out = expected[wave, name] = (ctypes.c_uint32 * (2 * WORDS))()
                hosts[wave].host_launch(hosts[wave][name], GROUPS, words.tobytes(), out)
                assert any(out), f"{name} writes nothing"
            jobs[target].append((folder, target, name, expected[wave, name]))
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda own: [judge(*job) for job in own], jobs.values()))
    faults = [fault for own in verdicts for fault in own if fault]
    print(*faults, f"{sum(map(len, verdicts))} runs, {len(faults)} faults", sep="\n")
    return not faults and all(verdicts)


if __name__ == "__main__":
    sys.exit(not compare(sys.argv[1:]))
