"""Runs the classic litmus tests of memory models as kernels, in each way that one might write them.

The shapes are those of NVlabs/mixedproxy that need no surfaces or aliases, those of the PTX
manual's chapter 8, and the usual others. What each may give follows from that chapter. A test whose
outcome the model guarantees has to be clean and to give that outcome. One that the model lets read
stale data has to give the finding that names the missing piece.

The threads are lanes of one warp, warps, or blocks, with the first or the last of them running
first. A read that ends in `== N` is either repeated until it gives N, or made once, and the rest of
its thread skipped unless it does. One that ends in `=== N` is always repeated.
In "pairs", each block has two warps.
"""

import itertools
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

PLACES = ["x", "y", "f", "g"]
ANYWHERE = ("lanes", "warps", "blocks")
NEAR, FAR = ANYWHERE[:2], ANYWHERE[2:]
RACE = "barrier"
BUFFERING = "fence/store-buffering"


@dataclass
class Test:
    name: str
    threads: str  # with | between them
    finding: str = ""  # the start of the rule of each finding; none if this is empty
    outcome: str = "True"  # of r0 to r3, which stay -1 if they are skipped, and of the places
    placements: tuple = ANYWHERE


def passing(name, release, acquire, finding="", placements=ANYWHERE):
    threads = f"st [x], 42; {release} | {acquire}; ld r1, [x]"
    return Test(name, threads, finding, "r1 in (-1, 42)", placements)


def buffering(name, kind, fences, finding="", placements=ANYWHERE):
    first = f"st{kind} [x], 1; {fences[0]}; ld{kind} r0, [y]"
    second = f"st{kind} [y], 2; {fences[-1]}; ld{kind} r1, [x]"
    return Test(name, f"{first} | {second}", finding, "r0 == 2 or r1 == 1", placements)


def peterson(name, kind, fence, finding="", placements=ANYWHERE):
    threads = [
        f"st{kind} [{own}], 1; {fence}; st{kind} [y], {turn}; {fence};"
        f"WAIT{turn}: ld{kind} r2, [{other}]; ld{kind} r3, [y]; setp.eq.u32 %p, r3, {turn};"
        f"setp.ne.and.u32 %p, r2, 0, %p; @%p bra WAIT{turn}; fence.acq_rel.gpu;"
        f"ld r0, [x]; add.u32 r0, r0, 1; st [x], r0; fence.acq_rel.gpu; st{kind} [{own}], 0"
        for own, other, turn in (("f", "g", 1), ("g", "f", 2))
    ]
    threads = " | ".join(re.sub(r"\br(\d)", r"%v\1", thread) for thread in threads)
    return Test(name, threads, finding, "x == 2", placements)


RELEASE, ACQUIRE = "st.release.gpu [f], 1", "ld.acquire.gpu r0, [f] == 1"
SET, POLL = "st.relaxed.gpu [f], 1", "ld.relaxed.gpu r0, [f] == 1"
IN_BLOCK = RELEASE.replace("gpu", "cta"), ACQUIRE.replace("gpu", "cta")
ADD = "atom.acq_rel.gpu.add"

TESTS = [
    # From mixedproxy.
    Test("CoWR", "st [x], 1; ld r0, [x]", "", "r0 == 1", FAR),
    Test("CoMP_volatile", "st [x], 1; st.volatile [x], 2 | ld r0, [x]; ld.volatile r1, [x]", RACE),
    passing("MP_cta", *IN_BLOCK, "", NEAR),
    passing("MP_gpu", RELEASE, ACQUIRE),
    Test(
        "ISA2",
        f"st [x], 42; {RELEASE} | {ACQUIRE}; st.release.gpu [g], 1"
        "| ld.acquire.gpu r1, [g] == 1; ld r2, [x]",
        outcome="r2 in (-1, 42)",
    ),
    Test(
        "ISA2, whose first step stays in a block",
        f"st [x], 42; {IN_BLOCK[0]} | {IN_BLOCK[1]}; st.release.gpu [g], 1"
        "| ld.acquire.gpu r1, [g] == 1; ld r2, [x]",
        outcome="r2 in (-1, 42)",
        placements=("pairs",),
    ),
    # mixedproxy permits a stale value here, but only since its Alloy model lets no fence be part of
    # an acquire pattern. The manual's second release pattern and third acquire pattern forbid it.
    passing(
        "Release_acquire_pattern",
        "st.release.sys [f], 1; st.relaxed.sys [f], 2",
        "ld.relaxed.sys r0, [f] == 2; fence.acq_rel.sys",
    ),
    # The outcome is guaranteed, but a weak load races with the store whose fence comes second.
    buffering("SB_cta", "", ["fence.sc.cta"], RACE, NEAR),
    buffering("SB_cta, strong", ".relaxed.cta", ["fence.sc.cta"], "", NEAR),
    Test(
        "SB_rmw",
        f"{ADD} r0, [x], 1; {ADD} r1, [y], 1 | {ADD} r2, [y], 1; {ADD} r3, [x], 1",
        outcome="r1 or r3",
    ),
    Test(
        "SB_rmw_2",
        f"{ADD} r0, [x], 1; {ADD} r1, [y], 1 | st.relaxed.gpu [y], 1; ld.relaxed.gpu r2, [x]",
        BUFFERING,
    ),
    # From the manual.
    Test("atomicity", "atom.sys.inc r0, [x], 9 | atom.sys.inc r1, [x], 9", "", "x == 2"),
    Test("atomicity", "atom.cta.inc r0, [x], 9 | atom.inc r1, [x], 9", "fence/scope", "", FAR),
    Test("LB", "ld r0, [x]; st [y], r0 | ld r1, [y]; st [x], r1", RACE),
    Test(
        "CoRR",
        "st.relaxed.sys [x], 1 | ld.relaxed.sys r0, [x]; ld.relaxed.sys r1, [x]",
        outcome="r1 >= r0",
    ),
    passing("MP with fences", f"fence.sys; {SET}", f"{POLL}; fence.sys"),
    Test(
        "MP with red",
        f"st [x], 42; {RELEASE} | red.sys.add [f], 1; fence.acquire.gpu; ld r1, [x]",
        RACE,
    ),
    passing("MP with atom", RELEASE, "atom.sys.add r0, [f], 0 == 1; fence.acquire.gpu"),
    passing("a poll, then an acquire", RELEASE, f"{POLL}; ld.acquire.gpu %v0, [f]"),
    passing("or one that resets", RELEASE, f"{POLL}; atom.acquire.gpu.exch %v0, [f], 0"),
    # Message passing with a piece changed.
    passing("MP, too narrow", *IN_BLOCK, "fence/scope", FAR),
    passing("MP, no release", SET, ACQUIRE, "fence/release"),
    passing("MP, no acquire", RELEASE, POLL, "fence/acquire"),
    passing("MP, volatile", "membar.gl; st.volatile [f], 1", "ld.volatile r0, [f] == 1; membar.gl"),
    passing("MP, membar.cta", f"membar.cta; {SET}", f"{POLL}; membar.gl", "fence/scope", FAR),
    passing("MP, mmio", "fence.sys; st.mmio.relaxed.sys.global [f], 1", ACQUIRE, "", FAR),
    Test(
        "a release sequence",
        f"st [x], 42; {RELEASE} | {POLL}; red.add [f], 1 | ld.acquire.gpu r1, [f] == 2; ld r2, [x]",
        outcome="r2 in (-1, 42)",
    ),
    Test(
        "which a store ends",
        f"st [x], 42; {RELEASE} | {POLL}; st.relaxed.gpu [f], 2; st.relaxed.gpu [g], 1"
        "| ld.relaxed.gpu r3, [g] == 1; ld.acquire.gpu r1, [f] == 2; ld r2, [x]",
        "barrier|fence/release",
    ),
    Test(
        "WRC",
        "st.relaxed.gpu [x], 1 | ld.relaxed.gpu r0, [x] == 1; st.release.gpu [f], 1"
        "| ld.acquire.gpu r1, [f] == 1; ld r2, [x]",
        outcome="r2 in (-1, 1)",
    ),
    Test(
        "WRC, no release",
        "st.relaxed.gpu [x], 1 | ld.relaxed.gpu r0, [x] == 1; st.relaxed.gpu [f], 1"
        "| ld.acquire.gpu r1, [f] == 1; ld r2, [x]",
        "barrier|fence/release",
    ),
    Test(
        "IRIW",
        "st.relaxed.gpu [x], 1 | st.relaxed.gpu [y], 1"
        "| ld.relaxed.gpu r0, [x]; fence.sc.gpu; ld.relaxed.gpu r1, [y]"
        "| ld.relaxed.gpu r2, [y]; fence.sc.gpu; ld.relaxed.gpu r3, [x]",
        outcome="(r0, r1, r2, r3) != (1, 0, 1, 0)",
    ),
    # Store buffering.
    buffering("SB", ".relaxed.gpu", ["fence.sc.gpu"]),
    buffering("SB, volatile", ".volatile", ["membar.gl"]),
    buffering("SB, no fence", ".relaxed.gpu", [""], BUFFERING),
    buffering("SB, acq_rel", ".volatile", ["fence.acq_rel.gpu"], BUFFERING),
    buffering("SB, one fence", ".relaxed.gpu", ["fence.sc.gpu", ""], BUFFERING),
    buffering("SB, too narrow", ".relaxed.gpu", ["fence.sc.cta"], BUFFERING, FAR),
    buffering("SB, a warp's barrier", ".relaxed.gpu", ["bar.warp.sync 3"], "", ("lanes",)),
    Test(
        "SB, release and acquire",
        "st.release.gpu [x], 1; ld.acquire.gpu r0, [y] | st.release.gpu [y], 1;"
        "ld.acquire.gpu r1, [x]",
        BUFFERING,
    ),
    Test(
        "SB, atomics for loads and stores",
        "atom.exch %v0, [x], 1; atom.add r0, [y], 0 | atom.exch %v0, [y], 1; atom.or r1, [x], 0",
        BUFFERING,
    ),
    Test(
        "which may release and acquire",
        f"atom.acq_rel.gpu.exch %v0, [x], 1; {ADD} r0, [y], 0"
        f"| atom.acq_rel.gpu.exch %v0, [y], 1; {ADD} r1, [x], 0",
        outcome="r0 or r1",
    ),
    Test(
        "a barrier of flags only waits",
        f"{SET}; ld.relaxed.gpu r1, [g] === 1 | "
        "st.relaxed.gpu [g], 1; ld.relaxed.gpu r0, [f] === 1",
    ),
    peterson("Peterson", ".volatile", "fence.sc.gpu"),
    peterson("Peterson, acq_rel", ".relaxed.gpu", "fence.acq_rel.gpu", BUFFERING),
]


def spell(statement, label, spins):
    """Adds the type to an access, and the loop or the guard to a read that expects a value."""
    statement, equals, value = re.fullmatch(r"(.*?)(?: (===?) (\d+))?", statement).groups()
    kind = "b32" if re.search(r"\.(exch|or) ", statement) else "u32"
    statement = re.sub(r"\b((ld|st|atom|red)\b\S*) ", rf"\1.{kind} ", statement)
    statement = re.sub(r"\[(\w)\]", lambda m: f"[%m+{4 * PLACES.index(m[1])}]", statement)
    statement = re.sub(r"\br(\d)", r"%r\1", statement)
    if not equals:
        return f"{statement};"
    test = f"setp.ne.u32 %p, {statement.split()[1]} {value};"
    target = label if spins or equals == "===" else "END"
    return f"{label}: {statement}; {test} @%p bra {target};"


def kernel(test, placement, order, spins):
    threads = test.threads.split("|")
    stride = 1 if placement == "lanes" else 32
    lines = [
        ".version 8.7 .target sm_90 .address_size 64",
        ".entry k(.param .u64 memory) { .reg .b32 %t, %r<4>, %v<4>; .reg .b64 %m; .reg .pred %p;",
        "ld.param.u64 %m, [memory]; mov.u32 %t, %tid.x; mov.u32 %v0, %ctaid.x;",
        "mov.u32 %v1, %ntid.x; mad.lo.u32 %t, %v0, %v1, %t;",
    ]
    for number, position in enumerate(order):
        lines.append(f"setp.eq.u32 %p, %t, {position * stride}; @%p bra THREAD{number};")
    lines.append("bra END;")
    for number in sorted(range(len(threads)), key=order.__getitem__):
        lines.append(f"THREAD{number}:")
        statements = filter(None, map(str.strip, threads[number].split(";")))
        lines += [spell(each, f"READ{number}_{n}", spins) for n, each in enumerate(statements)]
        for register in sorted(set(re.findall(r"\br(\d)", threads[number]))):
            lines.append(f"st.u32 [%m+{16 + 4 * int(register)}], %r{register};")
        lines.append("bra END;")
    return "\n".join([*lines, "END: ret; }"])


def cases_of(test):
    count = test.threads.count("|") + 1
    for placement, backwards in itertools.product(test.placements, (False, True)):
        order = list(range(count))[:: -1 if backwards else 1]
        if placement == "pairs" and backwards:
            order = [3, 2, 0]
        yield test, placement, order, True
        # A single read that comes too early skips the faulty access, so there is nothing to find.
        if " == " in test.threads and not backwards and placement != "lanes":
            yield test, placement, order, False


def judge(case):
    test, placement, order, _ = case
    grid, block = {"blocks": (len(order), 32), "pairs": (2, 64)}.get(placement, (1, 128))
    command = ["inflight", "run", "-", f"--grid={grid}", f"--block={block}", "--format=json"]
    command += ["--arg=i32[8]=0,0,0,0,-1,-1,-1,-1", "--print=memory"]
    source = kernel(*case)
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    if done.returncode not in (0, 1):
        return f"{case}\n{source}\n{done.stdout}{done.stderr}"

    report = json.loads(done.stdout)
    rules = [finding["rule"] for finding in report["findings"] + report["unchecked"]]
    words = [int(word) for word in done.stderr.split()]
    values = dict(zip([*PLACES, "r0", "r1", "r2", "r3"], words, strict=True))
    if test.finding:
        is_right = rules and all(re.match(test.finding, rule) for rule in rules)
    else:
        is_right = not rules and eval(test.outcome, {}, values)
    return None if is_right else f"{test.name} {case[1:]}: {rules} {values}"


def main():
    cases = [case for test in TESTS for case in cases_of(test)]
    with ThreadPoolExecutor(4) as pool:
        faults = list(filter(None, pool.map(judge, cases)))
    print(*faults, f"{len(cases)} cases, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
