"""Launches on either side of each limit. Those of PTX are what an H100 took and refused."""

import unittest

from scratch import Scratch, kernel, write

# The kernel's directives, the options, and a part of the refusal.
PTX = [
    ("", "--block=16,1,64", ""),
    ("", "--block=1,1,65", "64 threads along z"),
    ("", "--block=1 --grid=1,65535 --no-checks", ""),
    ("", "--block=1 --grid=1,65536", "65535 blocks along y"),
    ("", "--block=1 --grid=1,1,65536", "65535 blocks along z"),
    ("", "--block=1 --grid=2147483648", "fewer than 2^31"),
    ("", "--block=1 --shared=232448", ""),
    ("", "--block=1 --shared=232449", "that a block can have"),
    ("", "--block=1 --grid=16 --cluster=16", ""),
    ("", "--block=1 --grid=17 --cluster=17", "at most 16 blocks"),
    ("", "--block=1 --grid=3 --cluster=2", "multiple of the cluster"),
    (".maxntid 8,8,1", "--block=1,64", ""),
    (".maxntid 8,8,1", "--block=65", "at most 64 threads"),
    (".reqntid 8,8,1", "--block=8,8", ""),
    (".reqntid 8,8,1", "--block=64", "requires --block 8,8,1"),
    (".reqnctapercluster 2,1,1", "--block=1 --grid=4,2 --cluster=2", ""),
    (".reqnctapercluster 2,1,1", "--block=1 --grid=4,2 --cluster=1,2", "requires --cluster 2,1,1"),
    (".reqnctapercluster 2,1,1", "--block=1 --grid=3", "multiple of the cluster"),
    (".explicitcluster", "--block=1 --cluster=1", ""),
    (".explicitcluster", "--block=1", "with --cluster"),
    (".explicitcluster .reqnctapercluster 2,1,1", "--block=1 --grid=4", ""),
    (".maxclusterrank 2", "--block=1 --grid=4,2 --cluster=1,2", ""),
    (".maxclusterrank 2", "--block=1 --grid=4,2 --cluster=4", "at most 2 blocks"),
]
AMD = """.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.globl k
.type k,@function
k: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr 1
.amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4, .sgpr_count: 1,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .vgpr_count: 1, .max_flat_workgroup_size: 256 MORE}
.end_amdgpu_metadata
"""


class Launches(Scratch):
    def launch(self, path, options, refusal):
        self.inflight(2 if refusal else 0, "run", path, *options.split(), says=refusal)

    def test_ptx_shapes(self):
        for directives, options, refusal in PTX:
            self.launch(write("k.ptx", kernel(directives=directives)), options, refusal)

    def test_check_refuses_what_no_gpu_takes(self):
        write("k.ptx", kernel(body=".shared .b8 s[1024]; st.shared.u8 [s], 0;"))
        write("k.s", AMD.replace(" MORE", ""))
        for path, taken, refused, says in [
            ("k.ptx", "--block=1,1,64", "--block=1,1,65", "64 threads along z"),
            ("k.ptx", "--shared=231424", "--shared=231425", "that a block can have"),
            ("k.ptx", "--cluster=16", "--cluster=17", "at most 16 blocks"),
            ("k.s", "--shared=65536", "--shared=65537", "that a workgroup can have"),
        ]:
            self.inflight(0, "check", "--no-dry-run", path, taken)
            self.inflight(2, "check", path, refused, says=says)
        self.inflight(2, "explain", "k.ptx", "--block=1,1,65", says="64 threads along z")

    def test_ptx_parameters(self):
        for version, target, most in (
            ("8.0", "sm_90", 4352),
            ("8.2", "sm_60", 4352),
            ("8.1", "sm_70", 32764),
        ):
            for words, refusal in (most // 4, ""), (most // 4 + 1, str(most)):
                write("k.ptx", kernel(f".param .b32 p[{words}]", version=version, target=target))
                self.launch("k.ptx", f"--block=1 --arg={{{'u32=0;' * words}}}", refusal)

    def test_amd(self):
        write("k.s", AMD.replace("MORE", ""))
        self.launch("k.s", "--block=1,1,256 --shared=65536", "")
        self.launch("k.s", "--block=257", "at most 256 threads")
        self.launch("k.s", "--block=256 --grid=1,1 --shared=65537", "that a workgroup can have")
        self.launch("k.s", "--block=256 --grid=16777216", "2^32 work-items along x")
        write("k.s", AMD.replace("MORE", ", .reqd_workgroup_size: [8, 8, 1]"))
        self.launch("k.s", "--block=8,8", "")
        self.launch("k.s", "--block=64", "requires --block 8,8,1")

    def test_tesla(self):
        code = "bincode {\n0xf0000001 0xe0000001\n}"
        facts = "name = __globfunc__Z1kf\nsmem = 0\nreg = 64"
        write("k.cubin", f"architecture {{sm_10}}\ncode {{\n{facts}\n{code}\n}}\n")
        self.launch("k.cubin", "--block=256 --arg=f32=1", "")
        self.launch("k.cubin", "--block=257 --arg=f32=1", "16384 registers")
        self.launch("k.cubin", "--block=1 --arg=f32=1 --shared=16384", "16 KiB")
        self.launch("k.cubin", "--block=1 --arg=i32=1", "declares it as float")


unittest.main()
