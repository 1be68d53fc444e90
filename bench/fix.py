"""Times `fix` on a long kernel with no waits, beside llvm-mc.

Usage: fix.py INFLIGHT WORK_FOLDER
"""

import random
import sys
from pathlib import Path

from speed import measure

LINES, REPEATS = 20_000, 5
HEAD = """.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
long:
    s_load_dwordx4 s[4:7], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 0
"""
TAIL = """    global_store_dword v1, v2, s[6:7]
    s_endpgm
.rodata
.amdhsa_kernel long
    .amdhsa_group_segment_fixed_size 1024
    .amdhsa_kernarg_size 16
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 16
    .amdhsa_next_free_sgpr 10
.end_amdhsa_kernel
"""


def loop(number: int, source: random.Random) -> list[str]:
    lines = ["s_mov_b32 s8, 2", f".Lloop{number}:", "s_load_dword s9, s[4:5], 0"]
    lines += [f"global_load_dword v{v}, v1, s[4:5] offset:{4 * v}" for v in range(4, 12)]
    lines += ["ds_write_b32 v1, v2", "s_barrier", "ds_read_b32 v12, v1", "s_barrier"]
    lines += [f"v_fma_f32 v2, v{source.randrange(4, 13)}, s9, v2" for _ in range(22)]
    return [*lines, "s_sub_u32 s8, s8, 1", "s_cmp_lg_u32 s8, 0", f"s_cbranch_scc1 .Lloop{number}"]


def main() -> None:
    inflight, path = sys.argv[1], Path(sys.argv[2]) / "no-waits.s"
    path.parent.mkdir(parents=True, exist_ok=True)
    source, lines = random.Random(1), list[str]()
    while len(lines) < LINES:
        lines += loop(len(lines), source)
    path.write_text(HEAD + "".join(f"    {line}\n" for line in lines) + TAIL)
    fixed = path.with_name("fixed.s")
    assembler = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj"]
    commands = [
        [*assembler, str(path), "-o", str(path.with_suffix(".o"))],
        [inflight, "fix", str(path), "-o", str(fixed)],
    ]
    theirs, ours = (
        min(measure(command, ["cat"]).wall_seconds for _ in range(REPEATS)) for command in commands
    )
    waits = fixed.read_text().count("s_waitcnt")
    print(f"{len(lines)} lines, {waits} waits written")
    print(f"llvm-mc {theirs:.3f} s, fix {ours:.3f} s: {ours / theirs:.1f} times as long")


if __name__ == "__main__":
    main()
