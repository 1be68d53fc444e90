"""On random code under GPR indexing and VSKIP, check and run find the same first fault.

Where a value that steers them is hidden from check, it must report that line or an earlier one.
"""

import json
import random
import subprocess

choose = random.Random(7)
MODES = ["SRC0", "SRC1", "DST", "SRC0,SRC1", "SRC1,DST"]


def instruction(steering):
    a, b, c = (choose.randrange(1, 24) for _ in range(3))
    return choose.choice(
        [
            f"ds_swizzle_b32 v{a}, v0 offset:0x1f",
            f"ds_swizzle_b32 v{a}, v0 offset:0x1f",
            f"v_add_f32 v{a}, v{b}, v{c}",
            f"v_add_f32 v{a}, v{b}, v{c}",
            f"s_waitcnt lgkmcnt({choose.randrange(3)})",
            f"s_set_gpr_idx_on {steering}, gpr_idx({choose.choice(MODES)})",
            f"s_set_gpr_idx_idx {choose.randrange(8)}",
            "s_set_gpr_idx_off",
            f"s_setvskip {steering}, {choose.randrange(3)}",
        ]
    )


def first_fault(source, *command):
    words = ["inflight", *command, "--target=gfx900", "--format=json", "-"]
    report = json.loads(subprocess.run(words, input=source, text=True, capture_output=True).stdout)
    return min((found["line"] for found in report["findings"] + report["unchecked"]), default=99)


faulty = 0
for number in range(24):
    value, is_hidden = choose.choice([1, 2, 4]), number % 3 == 0
    source = "\n".join(instruction("s4" if is_hidden else value) for _ in range(60))
    checked, ran = first_fault(source, "check"), first_fault(source, "run", f"--set=s4={value}")
    assert checked <= ran if is_hidden else checked == ran, (checked, ran, source)
    faulty += ran != 99
assert 8 <= faulty < 24, faulty
print("all agree")
