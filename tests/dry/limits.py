"""Wherever the dry run stops short, the report says so, at any number of threads."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

FOLDER = Path(sys.argv.pop(1))
HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"
SETUP = """.reg .b32 %t, %i, %a, %v; .reg .b64 %p; .reg .pred %q; .shared .align 4 .b8 s[1024];
mov.u32 %t, %tid.x; mov.u32 %a, s; mad.lo.u32 %a, %t, 4, %a; ld.param.u64 %p, [p];
"""
RACE = "st.shared.u32 [%a], %t; xor.b32 %a, %a, 128; ld.shared.u32 %v, [%a];\n"


def kernel(body, name="k"):
    return f".entry {name}(.param .u64 p) .reqntid 64 {{ {SETUP}{body}ret; }}\n"


def check(*arguments, text=None):
    command = ["inflight", "check", "--strict", "--format=json", *arguments]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    return done.returncode, json.loads(done.stdout)


class Limits(unittest.TestCase):
    def gives_up(self, body, reason):
        status, report = check("-", text=HEAD + kernel(body))
        self.assertEqual((status, report["findings"]), (1, []))
        self.assertEqual([place["rule"] for place in report["unchecked"]], ["unchecked/dry-run"])
        self.assertIn(reason, report["unchecked"][0]["message"])

    def test_endless_loop(self):
        self.gives_up("again: " + "add.u32 %i, %t, 1;\n" * 50 + "bra again;\n" + RACE, "gives up")

    def test_trap(self):
        self.gives_up("trap;\n" + RACE, "traps")

    def test_wait_after_a_guess(self):
        wait = "ld.global.u32 %v, [%p]; setp.eq.u32 %q, %v, 77; @%q ret; bar.sync 1, 128;\n"
        self.gives_up(wait + RACE, "waits here")

    def test_trips_that_differ(self):
        loop = """mov.u32 %i, 0; again: setp.eq.u32 %q, %i, 99999999; @%q bra skip; bar.sync 0;
        skip: st.shared.u32 [%a], %t; add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 100000000;"""
        self.gives_up(loop + "add.u32 %v, %t, 1;\n" * 200 + "@%q bra again;\n", "leaves this loop")

    def test_paths_that_no_input_takes(self):
        rare = "ld.global.u32 %v, [%p]; mul.lo.u32 %v, %v, 7; setp.ne.u32 %q, %v, 86415;"
        self.gives_up(f"{rare} @%q ret;\n{RACE}", "leads to this access")
        skip = RACE.replace("xor", f"{rare} @%q bar.sync 0; xor")
        self.gives_up(skip, "round a barrier")
        once = RACE.replace("xor", "bar.sync 0; xor")
        self.gives_up(f"again: {once} {rare} @!%q bra again;\n", "repeats this loop")

    def test_race_that_needs_equal_data(self):
        match = "ld.global.u32 %v, [%p]; setp.ne.u32 %q, %v, 86415; @%q bra end;"
        self.gives_up(f"{match} st.shared.u32 [s], %t;\nend: ", "if the data lets several threads")

    def test_cluster_of_unknown_size(self):
        self.gives_up(
            "mapa.shared::cluster.u32 %a, %a, 0; st.shared::cluster.u32 [%a], 1;", "cluster"
        )

    def test_address_from_data_is_only_a_share(self):
        body = "ld.global.u32 %a, [%p]; st.shared.u32 [%a], %t;\n"
        status, report = check("-", text=HEAD + kernel(body))
        summary = report["summary"]
        self.assertEqual(
            (status, summary["shared_accesses"], summary["shared_resolved"]), (0, 1, 0)
        )

    def test_no_dry_run(self):
        self.assertEqual(check("-", text=HEAD + kernel(RACE))[0], 1)
        self.assertEqual(check("--no-dry-run", "-", text=HEAD + kernel(RACE))[0], 0)

    def test_many_callers(self):
        callee = ".func f() { .reg .b32 %r; ret;" + "add.u32 %r, %r, 1;\n" * 10000 + "ret; }\n"
        plain = "".join(f".entry k{n}() {{ call f; ret; }}\n" for n in range(1000))
        status, report = check("-", text=HEAD + callee + plain)
        self.assertEqual((status, report["summary"]["kernels"]), (0, 1000))
        racy = "".join(kernel("call f;\n" + RACE, f"k{n}") for n in range(40))
        _, report = check("-", text=HEAD + callee + racy)
        (rest,) = report["unchecked"]
        self.assertEqual(len(report["findings"]) + int(rest["message"].split()[0]), 40)

    def test_allowance_in_binaries(self):
        """Each kernel has a race, and is padded to 0.75 MiB, so two of the four get a dry run."""
        source = """.globl k\n.type k,@function\n.p2align 8\nk: v_lshlrev_b32 v1, 2, v0
        ds_write_b32 v1, v0\nv_xor_b32 v1, 256, v1\nds_read_b32 v2, v1\ns_endpgm\n.fill 786432
        .size k, .-k\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_group_segment_fixed_size 512
        .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel\n"""
        FOLDER.mkdir(exist_ok=True)
        for name in "abcd":
            command = ["llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj"]
            subprocess.run(
                [*command, "-o", FOLDER / f"{name}.o"], input=source.encode(), check=True
            )
        for threads in "1", "4":
            status, report = check(FOLDER, "--threads", threads)
            self.assertEqual([Path(f["file"]).stem for f in report["findings"]], ["a", "b"])
            (rest,) = report["unchecked"]
            self.assertIn("2 kernels that use shared memory got no dry run", rest["message"])
        _, report = check(FOLDER, "--deep")
        self.assertEqual((len(report["findings"]), report["unchecked"]), (4, []))
        self.assertEqual(check(FOLDER, "--no-dry-run")[0], 0)


unittest.main()
