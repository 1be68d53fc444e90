"""Compares the features and quantities of AMD targets with LLVM's.

Usage: features.py PRINT_FEATURES

LLVM cannot list a processor's features, so there are two ways to ask. Its assembler takes a line
or refuses it. And its inliner puts a function into another only if the callee asks for no feature
that the caller lacks.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TRIPLE = "amdgcn-amd-amdhsa"
# The inliner pays no heed to these.
IGNORED_BY_INLINER = {"sramecc-support"}

# A line that assembles just where there is the feature.
PROBES = {
    "NULL_REGISTER": "s_mov_b32 null, 0",
    "TRAP_BASE_REGISTERS": "s_mov_b64 s[0:1], tba",
    "VSKIP": "s_setvskip s0, s1",
    "DPP_WAVE_SHIFTS": "v_mov_b32 v0, v1 wave_shl:1",
    "DPP_NEW_BROADCAST": "v_mov_b32 v0, v1 row_newbcast:1",
    "DPP_ROW_SHARE": "v_mov_b32 v0, v1 row_xmask:1",
    "DPP_FETCH_INACTIVE": "v_mov_b32 v0, v1 row_shl:1 fi:1",
    "SMEM_SIGNED_OFFSET": "s_load_dword s0, s[0:1], -4",
    "SWIZZLE_ROTATE_FFT": "ds_swizzle_b32 v0, v1 offset:swizzle(FFT,1)",
    "DLC_BIT": "buffer_load_dword v0, off, s[0:3], s4 dlc",
    "SC_BITS": "buffer_load_dword v0, off, s[0:3], s4 sc1",
    "TEMPORAL_HINTS": "buffer_load_dword v0, off, s[0:3], s4 th:TH_LOAD_NT",
    "SPLIT_COUNTERS": "s_wait_kmcnt 0",
    "SPLIT_BARRIERS": "s_barrier_signal -1",
    "DEPCTR": "s_waitcnt_depctr 0xfffe",
    "DEPCTR_HOLD_COUNT": "s_waitcnt_depctr depctr_hold_cnt(0)",
    "DEALLOC_VGPRS": "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
}
# A setting that a kernel descriptor takes just where there is the feature.
SETTINGS = {
    "WAVE32": "wavefront_size32 1",
    "SHARED_VGPRS": "shared_vgpr_count 0",
    "TG_SPLIT": "tg_split 0",
    "WGP_MODE": "workgroup_processor_mode 1",
    "MEM_ORDERED": "memory_ordered 1",
    "FORWARD_PROGRESS": "forward_progress 1",
    "ROUND_ROBIN": "round_robin_scheduling 1",
    "IEEE_MODE": "ieee_mode 1",
    "FP16_OVERFLOW": "fp16_overflow 1",
}


def run(command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def read_ours(program, targets):
    lines = subprocess.check_output([program, *targets], text=True).splitlines()
    return {
        name: dict(word.partition("=")[::2] for word in words)
        for name, *words in map(str.split, lines)
    }


def ask_assembler(target, ours):
    """Yields each question, our answer and LLVM's."""
    lines = [(line, name in ours) for name, line in PROBES.items()]
    for counter in ("vmcnt", "lgkmcnt"):
        most = int(ours[counter])
        lines += [(f"s_waitcnt {counter}({count})", count == most) for count in (most, most + 1)]
    # A directive that is refused spoils the rest of its descriptor, so each has its own.
    for name, setting in SETTINGS.items():
        lines += [(f".amdhsa_kernel {name}", None), (f".amdhsa_{setting}", name in ours)]
        lines += [(".end_amdhsa_kernel", None)]

    source = "".join(f"{line}\n" for line, _ in lines)
    messages = run(["llvm-mc", f"-triple={TRIPLE}", f"-mcpu={target}"], source).stderr
    refused = {int(line) for line in re.findall(r"^<stdin>:(\d+):\d+: error", messages, re.M)}
    for number, (line, expected) in enumerate(lines, 1):
        if expected is not None:
            yield line, expected, number not in refused


def ask_inliner(target, ours, llvm_names):
    """Yields likewise. Each set of features is slow to set up, so all that we claim go in one."""
    claimed = [llvm_name for name, llvm_name in llvm_names.items() if name in ours]
    claimed.append(f"addressablelocalmemorysize{ours['lds']}")
    questions = [(claimed, True)]
    questions += [([llvm], False) for name, llvm in llvm_names.items() if name not in ours]

    module = ""
    for number, (features, _) in enumerate(questions):
        asked = ",".join(f"+{feature}" for feature in features)
        module += f'define void @callee{number}() "target-features"="{asked}" {{ ret void }}\n'
        module += f"define void @caller{number}() {{ call void @callee{number}() ret void }}\n"
    result = run(["opt", f"-mtriple={TRIPLE}", f"-mcpu={target}", "-passes=inline", "-S"], module)
    assert result.returncode == 0 and not result.stderr, result.stderr
    for number, (features, expected) in enumerate(questions):
        yield " ".join(features), expected, f"call void @callee{number}(" not in result.stdout


def main():
    formats = (ROOT / "tables/amdgpu/formats.txt").read_text()
    targets = [f"gfx{isa}" for isa in re.search(r"^isas (.*)", formats, re.M)[1].split()]
    definitions = (ROOT / "src/isa/amdgpu/features.def").read_text()
    llvm_names = {
        name: llvm_name
        for name, llvm_name in re.findall(r'^FEATURE\((\w+), "(.+)"\)', definitions, re.M)
        if llvm_name not in IGNORED_BY_INLINER
    }
    assert llvm_names

    faults = []
    for target, ours in read_ours(sys.argv[1], targets).items():
        answers = [*ask_assembler(target, ours), *ask_inliner(target, ours, llvm_names)]
        for question, expected, found in answers:
            if expected != found:
                faults.append(f"{target}: {question}: we say {expected}, and LLVM {found}")
    sys.exit("\n".join(faults) or None)


main()
