"""On large graphs the checks change their method, and must still find just what is there."""

import json
import subprocess

LOAD = "global_load_dword v{}, v0, s[0:1]\n"


def rules_of(source):
    command = ["inflight", "check", "--target=gfx900", "--format=json", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    report = json.loads(done.stdout)
    return {found["rule"] for found in report["findings"] + report["unchecked"]}


def guarded_loads(count):
    return "".join(
        f"s_cmp_eq_u32 s4, {n}\ns_cbranch_scc1 .L{n}\n{LOAD.format(2 + n % 200)}.L{n}:\n"
        for n in range(count)
    )


def nest(depth, innermost):
    """Each subroutine calls the next twice."""
    text = "s_call_b64 s[8:9], f8\ns_endpgm\n"
    for link in range(8, 8 + 2 * depth, 2):
        call = f"s_call_b64 s[{link + 2}:{link + 3}], f{link + 2}\n"
        body = 2 * call if link < 6 + 2 * depth else innermost
        text += f"f{link}:\n{body}s_setpc_b64 s[{link}:{link + 1}]\n"
    return text


# A loop whose states are too large to keep: the load at its end is read on the next turn.
loop = ".Ltop:\n{}v_mov_b32 v1, v250\n" + guarded_loads(500) + LOAD.format(250)
loop += "s_cbranch_vccz .Ltop\ns_endpgm\n"
assert rules_of(loop.format("")) == {"wait/early-read"}
assert rules_of(loop.format("s_waitcnt vmcnt(0)\n")) == set()

# Branches to so many places at once that their states do not fit.
exits = "".join(f"s_cbranch_vccz .Lexit{n}\n" for n in range(2500))
exits += "s_endpgm\n" + "".join(f".Lexit{n}:\ns_nop 0\n" for n in range(2500))
assert rules_of(guarded_loads(800) + exits) == {"unchecked/unfollowed"}

# Too many calls to copy: the nest is still proved clean, or its fault is found.
use = "v_mov_b32 v2, v1\n"
assert rules_of(nest(22, LOAD.format(1) + "s_waitcnt vmcnt(0)\n" + use)) == set()
assert rules_of(nest(22, LOAD.format(1) + use)) == {"wait/early-read", "unchecked/unfollowed"}
assert "unchecked/unfollowed" in rules_of(nest(22, use + LOAD.format(1)))
print("all agree")
