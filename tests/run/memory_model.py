"""Runs memory_model.cl as clang compiles it, which has to be clean. Then it removes or weakens one
wait, invalidate, write-back or cache bit at a time, which has to be reported if it is needed.

Usage: memory_model.py N, to try every Nth mutant.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".cl")
BUILDS = {
    "gfx803": [],
    "gfx900": [],
    "gfx90a": [],
    "gfx90a tgsplit": ["-mtgsplit", "-DTGSPLIT"],
    "gfx942": [],
    "gfx942 tgsplit": ["-mtgsplit", "-DTGSPLIT"],
    "gfx950": [],
    "gfx1030": [],
    "gfx1030 cumode": ["-mcumode"],
    "gfx1100": [],
    "gfx1100 cumode": ["-mcumode"],
    "gfx1200": [],
    "gfx1200 cumode": ["-mcumode"],
}
WEAKER = [
    (r"^(buffer|global)_(wb|inv|gl._inv).*", "s_nop 0"),
    (r"^s_wait(cnt_vscnt|_storecnt |_loadcnt |cnt vmcnt\(0\)$).*", "s_nop 0"),
    (r"^s_waitcnt vmcnt\(0\) ", "s_waitcnt "),
    (r"^s_wait_(load|store)cnt_dscnt 0x0", "s_wait_dscnt 0x0"),
    (r"(_load.*) glc", r"\1"),
    (r"(_load.*) dlc", r"\1"),
    (r" sc1", " sc0"),
    (r"((?:_load|_inv).*) sc0", r"\1"),
    (r"SCOPE_DEV", "SCOPE_SE"),
    (r" scope:SCOPE_SE", ""),
]


Mutant = namedtuple("Mutant", "kernel text weaker offset size")


def is_needed(build, mutant):
    """By the text of AMDGPUUsage. A compiler also emits what no access of a kernel depends on."""
    text, kernel = mutant.text, mutant.kernel
    is_wait = text.startswith("s_wait")
    is_split = "tgsplit" in build or re.fullmatch("gfx1...", build)
    if kernel == "consumed":  # it has no store to write back, and no load that could be stale
        return "_load" in text or "_store_" in text or bool(re.search("vmcnt|loadcnt", text))
    if kernel in ("barrier_in_group", "flag_in_group", "flag_in_lds"):  # one CU needs no action
        return bool(is_split or re.search("vscnt|storecnt", text)) and "loadcnt" not in text
    if kernel in ("group_message", "grid_barrier", "last_group"):  # each barrier has its own fence
        is_for_group = re.search("gl0|SCOPE_SE|inv sc0", text) or (is_split and "wbinvl1" in text)
        return not is_wait and not is_for_group
    return True


def output_of(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def kernels_in(path):
    listing = output_of("llvm-objdump", "-d", path)
    for name, body in re.findall(r"<([a-z]\w+)>:\n(.*?)(?=\n\n|\Z)", listing, re.DOTALL):
        yield name, re.findall(r"^\t(.*?)\s*// (\w+): ((?:\w{8} ?)+)", body, re.MULTILINE)


def findings(path, kernel):
    command = ["inflight", "run", path, f"--kernel={kernel}", "--grid=3", "--block=128"]
    command += ["--arg=u32[512]=0"] * 3 + ["--format=json", "--max-steps=100000"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    report = json.loads(done.stdout)
    return [f["message"] for f in report["findings"] if f["severity"] != "note"]


def mutants_in(path):
    sections = output_of("llvm-readelf", "-S", path)
    address, offset = (int(n, 16) for n in re.search(r"text +\w+ +(\w+) (\w+)", sections).groups())
    for kernel, code in kernels_in(path):
        for text, at, words in code:
            place, size = int(at, 16) - address + offset, 4 * len(words.split())
            for pattern, weaker in WEAKER:
                if re.search(pattern, text):
                    yield Mutant(kernel, text, re.sub(pattern, weaker, text), place, size)


def judge(build, folder, stride, counts):
    cpu = f"-mcpu={build.split()[0]}"
    path, changed = folder / "whole.co", folder / "changed.co"
    flags = ["-O2", "-nogpulib", "--target=amdgcn-amd-amdhsa", cpu, *BUILDS[build]]
    output_of("clang", *flags, SOURCE, "-o", path)
    for kernel, _ in kernels_in(path):
        counts["kernels"] += 1
        for message in findings(path, kernel):
            yield f"{build}, {kernel}: {message}"

    whole = path.read_bytes()
    mutants = [mutant for mutant in mutants_in(path) if is_needed(build, mutant)][::stride]
    source = "\n".join(mutant.weaker for mutant in mutants)
    listing = output_of("llvm-mc", "-triple=amdgcn-amd-amdhsa", cpu, "-show-encoding", text=source)
    for mutant, encoding in zip(mutants, re.findall(r"encoding: \[(.*)\]", listing), strict=True):
        code = bytes(int(byte, 16) for byte in encoding.split(","))
        code *= mutant.size // len(code)
        changed.write_bytes(whole[: mutant.offset] + code + whole[mutant.offset + mutant.size :])
        counts["mutants"] += 1
        if not findings(changed, mutant.kernel):
            yield f"{build}: no finding for {mutant}"


def main():
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        stride = int(sys.argv[1])
        faults = [fault for b in BUILDS for fault in judge(b, Path(folder), stride, counts)]
    summary = f"{counts['kernels']} kernels, {counts['mutants']} mutants, {len(faults)} faults"
    print(*faults, summary, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
