"""A kernel whose arguments are each padded to 16 bytes, so that the last lie far out."""

import subprocess

SCALARS = 20
LAST = 16 * SCALARS
ARGUMENTS = [("out", 0, 8, "global_buffer"), ("pad", 8, 8, "by_value")]
for offset in range(16, LAST + 16, 16):
    ARGUMENTS += [(f"n{offset}", offset, 4, "by_value"), ("pad", offset + 4, 12, "by_value")]
ENTRIES = ", ".join(
    f"{{.name: {name}, .offset: {offset}, .size: {size}, .value_kind: {kind}}}"
    for name, offset, size, kind in ARGUMENTS
)

# It stores its last argument, and races if the last two are 5 and 6.
SOURCE = f""".amdgcn_target "amdgcn-amd-amdhsa--gfx900"
k:
    s_load_dwordx2 s[4:5], s[0:1], 0
    s_load_dword s6, s[0:1], {LAST - 16}
    s_load_dword s7, s[0:1], {LAST}
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v2, s7
    global_store_dword v1, v2, s[4:5]
    s_cmp_eq_u32 s6, 5
    s_cbranch_scc0 out
    s_cmp_eq_u32 s7, 6
    s_cbranch_scc0 out
    ds_write_b32 v1, v0
    v_xor_b32 v1, 256, v1
    ds_read_b32 v2, v1
out:
    s_endpgm
.rodata
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
    .amdhsa_group_segment_fixed_size 512
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .vgpr_count: 4, .sgpr_count: 14, .wavefront_size: 64,
     .kernarg_segment_size: {LAST + 16}, .kernarg_segment_align: 8, .max_flat_workgroup_size: 128,
     .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .args: [{ENTRIES}]}}
.end_amdgpu_metadata
"""


def inflight(*words):
    done = subprocess.run(["inflight", *words, "-"], input=SOURCE, text=True, capture_output=True)
    return done.stdout + done.stderr


scalars = [f"--arg=u32={700 + i}" for i in range(1, SCALARS + 1)]
printed = inflight("run", "--grid=1", "--block=1", "--arg=u32[1]=0", *scalars, "--print=0")
assert str(700 + SCALARS) in printed, printed
assert f"takes {1 + SCALARS} arguments, not 1" in inflight("run", "--block=1", "--arg=u32[1]=0")
assert "barrier/lds-race" in inflight("check", "--block=128")

# By name, backwards, with the numbers counting only what is no padding.
named = [f"--arg=n{16 * i}=u32={700 + i}" for i in range(SCALARS, 0, -1)]
printed = inflight("run", "--block=1", *named, "--arg=u32[1]=0", "--print=out", "--print=2")
assert printed.startswith(f"{700 + SCALARS}\n702\n"), printed
printed = inflight("run", "--block=1", *named[:-1], "--arg=out=u32[1]=0")
assert "nothing is given for parameter n16\n" in printed, printed
