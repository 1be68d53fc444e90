"""Checks that findings stand on the lines marked `expect: RULE...`, and on no others.

A cause or a family can stand for a rule.

Usage: expect.py FILE... [-- OPTION...]

A file with no heading is checked as it is. A heading starts a case of its own:

    ;--- gfx900 gfx1100 kernel next_free_vgpr=4 --pedantic : what the case shows

It is checked on each target, with the options. `kernel` makes it the body of a kernel whose
descriptor has the settings given. With `run` it is run instead, and each `gives: REGISTER = VALUES`
states what the first lanes of a register hold at the end, as --print shows them.

In PTX a heading starts with //, and names no target. The case is the body of PTX_KERNEL, and is
both checked and run, unless the heading says `check` or `run`.
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# %own is the thread's word of the tile, %next that of the same lane in the other warp, and %mine
# its word of the buffer. The barrier expects one arrival.
PTX_KERNEL = """.version 8.7 .target sm_90a .address_size 64
.entry k(.param .u64 data) { .reg .b32 %t, %s, %own, %next, %bar, %r<8>; .reg .f32 %f<8>;
.reg .b64 %g, %mine, %rd<4>; .reg .pred %first, %low, %p, %q;
.shared .align 1024 .b8 tile[4096]; .shared .align 8 .b64 full;
ld.param.u64 %g, [data]; mov.u32 %t, %tid.x; mov.u32 %s, tile; mov.u32 %bar, full;
mad.wide.u32 %mine, %t, 4, %g; mad.lo.u32 %own, %t, 4, %s; xor.b32 %next, %own, 128;
setp.eq.u32 %first, %t, 0; setp.lt.u32 %low, %t, 32;
@%first mbarrier.init.shared.b64 [%bar], 1; fence.proxy.async; bar.sync 0;
""".replace("\n", " ")


def as_kernel(body, target, words):
    settings = {"user_sgpr_kernarg_segment_ptr": 1, "next_free_vgpr": 64, "next_free_sgpr": 48}
    settings["group_segment_fixed_size"] = 4096
    if re.match("gfx9(0a|4|5)", target):
        settings["accum_offset"] = 32
    settings |= dict(word.split("=") for word in words if re.match(r"\w+=", word))
    descriptor = "".join(f".amdhsa_{name} {value}\n" for name, value in settings.items())
    return f"k:{body}\ns_endpgm\n.rodata\n.amdhsa_kernel k\n{descriptor}.end_amdhsa_kernel\n"


def ptx_cases(title, body, words, flags):
    for command in sorted({"check", "run"} & set(words)) or ["check", "run"]:
        given = ["--arg=u32[1024]=iota"] * (command == "run")
        if command == "run":
            # One cluster, unless the flags give a grid.
            clusters = [flag for flag in flags if flag.startswith("--cluster=")]
            flags = [flag.replace("cluster", "grid") for flag in clusters] + flags
        arguments = [command, "--block=64", *flags, *given, "-"]
        yield f"{command}: {title}", f"{PTX_KERNEL}{body}}}", arguments


def cases_in(path, options):
    text = path.read_text()
    headings = list(re.finditer(r"^(?:;|//)---(.*?) : .*$", text, re.MULTILINE))
    if not headings:
        yield str(path), text, ["check", *options, str(path)]
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        words = heading[1].split()
        body = "\n" * text.count("\n", 0, heading.start())
        body += text[heading.start() : following and following.start()]
        flags = [word for word in words if word.startswith("-")]
        if path.suffix == ".ptx":
            yield from ptx_cases(heading[0], body, words, flags)
        command = "run" if "run" in words else "check"
        for target in (word for word in words if word.startswith("gfx")):
            source = as_kernel(body, target, words) if "kernel" in words else body
            yield f"{target}: {heading[0]}", source, [command, *flags, "--target", target, "-"]


def wrong_values(wanted, printed):
    shown = re.split(r"^\S+ = ", printed, flags=re.MULTILINE)[1:]
    for (register, values), found in zip(wanted, shown, strict=True):
        found = found.split()[: len(values.split())]
        if found != values.split():
            yield f"{register} is {' '.join(found)}, not {values}"


def is_named(finding, name):
    return any(f"{finding[key]}/".startswith(f"{name}/") for key in ("rule", "cause"))


def judge(case):
    title, source, arguments = case
    wanted = re.findall(r"gives: (\S+) = (.*)", source)
    command = ["inflight", *arguments, "--format", "json"]
    command += [f"--print={register}" for register, _ in wanted]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    if done.returncode not in (0, 1):
        return [f"{title}\n  exit status {done.returncode}\n{done.stdout}{done.stderr}"]
    report = json.loads(done.stdout)
    found = report["findings"] + report["unchecked"]
    faults = [f"{title}\n  {fault}" for fault in wrong_values(wanted, done.stderr)]
    for number, line in enumerate(source.split("\n"), 1):
        for rule in set(line.partition("expect:")[2].split()):
            met = [f for f in found if f["line"] == number and is_named(f, rule)]
            found = [f for f in found if f not in met]
            if not met:
                faults.append(f"{title}\n  line {number} lacks {rule}")
    found = [f for f in found if "bank-conflict" not in f["rule"] or "bank" in title]
    found = [f for f in found if (f["rule"], f["severity"]) != ("lds-size/past-end", "note")]
    return faults + [f"{title}\n  line {f['line']} has {f['rule']}: {f['message']}" for f in found]


def main():
    paths, _, options = "\0".join(sys.argv[1:]).partition("\0--\0")
    options = options.split("\0") if options else []
    cases = [case for path in paths.split("\0") for case in cases_in(Path(path), options)]
    with ThreadPoolExecutor(4) as pool:
        faults = [fault for found in pool.map(judge, cases) for fault in found]
    print(*faults, f"{len(cases)} cases, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
