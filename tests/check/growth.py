"""On large graphs the checks change their method, and must still find just what is there."""

import json
import subprocess

LOAD = "global_load_dword v{}, v0, s[0:1]\n"


def report_of(source):
    command = ["inflight", "check", "--target=gfx900", "--format=json", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    return json.loads(done.stdout)


def rules_of(source):
    report = report_of(source)
    return {found["rule"] for found in report["findings"] + report["unchecked"]}


def guarded(accesses):
    return "".join(
        f"s_cmp_eq_u32 s4, {n}\ns_cbranch_scc1 .L{n}\n{access}.L{n}:\n"
        for n, access in enumerate(accesses)
    )


def guarded_loads(count):
    return guarded(LOAD.format(2 + n % 200) for n in range(count))


def nest(depth, innermost):
    """Each subroutine calls the next twice."""
    text = "s_call_b64 s[8:9], f8\ns_endpgm\n"
    for link in range(8, 8 + 2 * depth, 2):
        call = f"s_call_b64 s[{link + 2}:{link + 3}], f{link + 2}\n"
        body = 2 * call if link < 6 + 2 * depth else innermost
        text += f"f{link}:\n{body}s_setpc_b64 s[{link}:{link + 1}]\n"
    return text


# A loop whose states are too large to keep: the load at its end is read on the next turn.
loop = ".Ltop:\n{}v_mov_b32 v1, v250\n" + guarded_loads(800) + LOAD.format(250)
loop += "s_cbranch_vccz .Ltop\ns_endpgm\n"
assert rules_of(loop.format("")) == {"wait/early-read"}
assert rules_of(loop.format("s_waitcnt vmcnt(0)\n")) == set()

# Branches to so many places at once that their states do not fit.
exits = "".join(f"s_cbranch_vccz .Lexit{n}\n" for n in range(8000))
exits += "s_endpgm\n" + "".join(f".Lexit{n}:\ns_nop 0\n" for n in range(8000))
assert rules_of(guarded_loads(800) + exits) == {"unchecked/unfollowed"}

# More loads may be in flight than a list can hold, if each has an entry of its own.
assert rules_of(guarded_loads(8500) + "s_endpgm\n") == set()

# Scalar loads keep no order, so all but the first to each register overwrite one in flight.
report = report_of(
    guarded(f"s_load_dword s{8 + n % 40}, s[0:1], 0\n" for n in range(1500)) + "s_endpgm\n"
)
assert (len(report["findings"]), report["unchecked"]) == (1500 - 40, []), report["unchecked"]

# Of two loads to v1 in a crowded list, the read cannot follow the later. It can follow the earlier,
# unless that is on the same condition.
two = "s_cmp_eq_u32 s{}, 0\ns_cbranch_scc1 .Lone\n" + LOAD.format(1) + ".Lone:\n"
two += "s_cmp_eq_u32 s5, 0\ns_cbranch_scc1 .Ltwo\n" + LOAD.format(1) + ".Ltwo:\n"
two += "s_cmp_eq_u32 s5, 0\ns_cbranch_scc0 .Lend\nv_mov_b32 v250, v1\n.Lend:\ns_endpgm\n"
assert rules_of(guarded_loads(300) + two.format(6)) == {"wait/early-read"}
assert rules_of(guarded_loads(300) + two.format(5)) == set()

# Too many calls to copy: the nest is still proved clean, or its fault is found.
use = "v_mov_b32 v2, v1\n"
assert rules_of(nest(22, LOAD.format(1) + "s_waitcnt vmcnt(0)\n" + use)) == set()
assert rules_of(nest(22, LOAD.format(1) + use)) == {"wait/early-read", "unchecked/unfollowed"}
assert "unchecked/unfollowed" in rules_of(nest(22, use + LOAD.format(1)))
print("all agree")
