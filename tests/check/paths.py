"""An unwritten value is found though many paths that cannot use it come first."""

import subprocess

HEAD = """.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
k:
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_waitcnt lgkmcnt(0)
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 .Lset
    s_cmp_eq_u32 s%d, 0
    s_cbranch_scc1 .Lset
    v_mov_b32 v5, 1
.Lset:
"""
DIAMOND = "s_bitcmp1_b32 s6, {0}\ns_cbranch_scc1 .L{0}\ns_nop 0\n.L{0}:\n"
TAIL = """    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 .Lend
    global_store_dword v0, v5, s[0:1]
.Lend:
    s_endpgm
.rodata
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"""

LOOP = """.Lagain{0}:
s_add_u32 s7, s7, 1
s_cmp_lt_u32 s7, s6
s_cbranch_scc1 .Lagain{0}
"""
# s4 is cleared wherever the first way is taken, which is the one that the search tries first.
CLEAR = "s_bitcmp1_b32 s6, {0}\ns_cbranch_scc1 .Lc{0}\ns_branch .Ld{0}\n"
CLEAR += ".Lc{0}:\ns_mov_b32 s4, 0\n.Ld{0}:\n"


def check(text):
    words = ["inflight", "check", "--strict", "-"]
    return subprocess.run(words, input=text, capture_output=True, text=True)


for count in 0, 5, 30:
    for second_test, status in (4, 0), (5, 1):
        text = HEAD % second_test + "".join(map(DIAMOND.format, range(count))) + TAIL
        done = check(text)
        assert done.returncode == status, (count, done.stdout, done.stderr)
        assert ("nothing has written" in done.stdout) == bool(status), (count, done.stdout)

# Loops have more paths than any search tries, and the store is still seen to be guarded.
done = check(HEAD % 4 + "".join(LOOP.format(n) + DIAMOND.format(n) for n in range(30)) + TAIL)
assert done.returncode == 0, done.stdout

# The unwritten value is stored only if s4 is never cleared, and the search need not come to that.
done = check(HEAD % 5 + "".join(map(CLEAR.format, range(30))) + TAIL)
assert done.returncode == 1, done.stdout
assert "nothing has written" in done.stdout or "too many paths" in done.stdout, done.stdout
