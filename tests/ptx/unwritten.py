"""Compares check and run with a walk of every path of random kernels.

The bits of the thread's number decide all branches, so the paths are those of the threads.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

THREADS, PREDICATES = 8, 3
HEAD = ".version 8.7\n.target sm_90\n.address_size 64\n"
LOGIC = {"and": bool.__and__, "or": bool.__or__, "xor": bool.__xor__}


def generate(rng, length, registers, loops):
    """Each step is a guard or None, a kind, and three numbers."""
    steps = []
    for at in range(length):
        kind = rng.choices(
            ["set", "add", "store", "bra", "brx", "exit", *LOGIC], [9, 3, 2, 4, 1, 0.3, 1, 1, 1]
        )[0]
        guard = (rng.randrange(PREDICATES), rng.random() < 0.5) if rng.random() < 0.6 else None
        if kind in ("bra", "brx"):
            first = 0 if loops and rng.random() < 0.3 else at + 1
            numbers = [rng.randint(max(first, at - 6), min(length, at + 6)) for _ in range(3)]
        elif kind in LOGIC:
            numbers = [rng.randrange(PREDICATES) for _ in range(3)]
        else:
            newest = at * registers // length
            numbers = [rng.randint(max(0, newest - 2), newest) for _ in range(3)]
        steps.append((guard, kind, *numbers))
    return steps


def spell(name, steps):
    lines = [f".entry {name}(.param .u64 data) {{ .reg .b32 %t, %bit, %r<999>; .reg .b64 %g;"]
    lines[0] += " .reg .pred %p<3>; ld.param.u64 %g, [data]; mov.u32 %t, %tid.x;"
    lines[0] += " mad.wide.u32 %g, %t, 4, %g;"
    for n in reversed(range(PREDICATES)):
        lines[0] += f" and.b32 %bit, %t, {1 << n}; setp.ne.u32 %p{n}, %bit, 0;"
    for at, (guard, kind, a, b, c) in enumerate(steps):
        text = {
            "set": f"mov.u32 %r{a}, 1",
            "add": f"add.u32 %r{a}, %r{b}, %r{c}",
            "store": f"st.global.u32 [%g], %r{a}",
            "bra": f"bra L{a}",
            "brx": f"brx.idx %bit, T{at}",
            "exit": "exit",
        }.get(kind, f"{kind}.pred %p{a}, %p{b}, %p{c}")
        table = f"T{at}: .branchtargets L{a}, L{b}; " * (kind == "brx")
        prefix = f"@{'!' * guard[1]}%p{guard[0]} " if guard else ""
        lines.append(f"{table}L{at}: {prefix}{text};")
    return "\n".join([*lines, f"L{len(steps)}: ret; }}\n"])


def walk(steps, thread):
    """Gives the steps at which a thread stores an undefined value, and whether it ends."""
    predicates = [bool(thread >> n & 1) for n in range(PREDICATES)]
    at, defined, seen, faults = 0, set(), set(), set()
    while at < len(steps):
        state = (at, frozenset(defined), *predicates)
        if state in seen:
            return faults, False
        seen.add(state)
        guard, kind, a, b, c = steps[at]
        at += 1
        if guard and predicates[guard[0]] == guard[1]:
            continue
        if kind == "exit":
            break
        if kind in ("bra", "brx"):
            at = b if kind == "brx" and thread & 1 else a
        elif kind in LOGIC:
            predicates[a] = LOGIC[kind](predicates[b], predicates[c])
        elif kind == "store":
            faults |= {at - 1} if a not in defined else set()
        elif kind == "set" or {b, c} <= defined:
            defined.add(a)
        else:
            defined.discard(a)
    return faults, True


def faults_of(steps):
    walks = [walk(steps, thread) for thread in range(THREADS)]
    return set().union(*(faults for faults, _ in walks)), all(ends for _, ends in walks)


def findings(*words):
    done = subprocess.run(["inflight", *words, "--format=json"], capture_output=True, check=False)
    assert done.returncode in (0, 1), done
    report = json.loads(done.stdout)
    return report["findings"] + report["unchecked"]


def compare_check(rng, path, count):
    """A fault hides later ones of the same register, so some and not all must be reported."""
    kernels = [generate(rng, 14, 3, loops=True) for _ in range(count)]
    path.write_text(HEAD + "".join(spell(f"k{n}", steps) for n, steps in enumerate(kernels)))
    reported, unchecked = [set() for _ in kernels], set()
    for found in findings("check", str(path)):
        number, line = divmod(found["line"] - HEAD.count("\n") - 1, 14 + 2)
        if found["rule"].startswith("unchecked/"):
            unchecked.add(number)
        else:
            reported[number].add(line - 1)
    for number, steps in enumerate(kernels):
        faults, _ = faults_of(steps)
        assert reported[number] <= faults, f"a false alarm in k{number} of {path}"
        assert reported[number] or not faults or number in unchecked, f"k{number} of {path} passed"
    assert count / 5 < sum(map(bool, reported)) < count * 4 / 5 and len(unchecked) < count / 50


def compare_run(rng, path, count):
    """The long kernels have more registers than the analysis takes at a time."""
    while count:
        steps = generate(rng, 700, 300, False) if count % 4 == 0 else generate(rng, 14, 3, True)
        faults, ends = faults_of(steps)
        if not ends:
            continue
        count -= 1
        path.write_text(HEAD + spell("k", steps))
        found = findings("run", str(path), f"--block={THREADS}", f"--arg=u32[{THREADS}]=0")
        assert {one["line"] - HEAD.count("\n") - 2 for one in found} == faults, path


def find_in_long_kernel(path):
    """One fault, behind thousands of branches that have nothing to do with it."""
    lines = [".entry k(.param .u64 data) { .reg .b32 %x, %r<9999>; .reg .pred %p<9999>;"]
    lines += [".reg .b64 %g; ld.param.u64 %g, [data];"]
    for n in range(5000):
        lines += [f"ld.global.u32 %r{n}, [%g+{4 * n}]; setp.eq.u32 %p{n}, %r{n}, 0;"]
        lines += [f"@%p{n} bra L{n}; st.global.u32 [%g], %r{n}; L{n}:"]
    lines += ["@%p0 mov.u32 %x, 1; st.global.u32 [%g], %x; }"]
    path.write_text(HEAD + "\n".join(lines))
    assert [one["rule"] for one in findings("check", str(path))] == ["uninitialized/some-paths"]


def report_of(path, text, *words):
    path.write_text(text)
    words = ["inflight", *words, str(path), "--format=json"]
    done = subprocess.run(words, capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def kernel_of(body):
    return (
        f"{HEAD}.func f(.reg .b32 a) {{ ret; }}\n.entry k(.param .u64 data) {{"
        ".reg .b32 %t, %x, %y, %r<9999>; .reg .pred %p<9999>; .reg .b64 %g, %a;"
        ".local .b32 own[100]; .shared .b32 tile[100];"
        f"ld.param.u64 %g, [data]; mov.u32 %t, %tid.x; setp.eq.u32 %p0, %t, 0;\n{body} }}"
    )


def count_limits(path):
    """The summary tells of each limit that the manual lists, and only where it is met."""
    write, use = "@%p0 ld.global.u32 %x, [%g];", "st.global.u32 [%g], %x;"
    tests = "ld.global.u32 %y, [%g]; setp.lt.{0} %p1, %y, {1}; setp.ge.{0} %p2, %y, {1};"
    opposite = f"@%p1 mov.u32 %x, 1; @%p2 mov.u32 %x, 2; {use}"
    bodies = {
        f"{write} bra NEXT; NEXT: @%p0 {use}": 0,
        f"setp.lt.u32 %p1, %t, 5; setp.ge.u32 %p2, %t, 5; {opposite}": 0,
        f"{write} call f, (%x);": 1,
        f"{write} shfl.sync.idx.b32 %y, %x, 1, 31, -1; st.global.u32 [%g], %y;": 1,
        f"{write} st.local.u32 [own], %x;": 1,
        f"{write} and.b32 %x, %x, %t; {use}": 1,
        tests.format("f32", "0f3F800000") + opposite: 1,
    }
    for body, count in bodies.items():
        status, report = report_of(path, kernel_of(body), "check", "--strict", "--no-dry-run")
        assert (status, report["summary"]["unwritten_partly_checked"]) == (0, count), body


def leave_unsettled(path):
    """Too many paths fail --strict only in code that somebody can simplify."""
    numbers = range(1, 6000)
    body = "".join(
        f"ld.global.u32 %y, [%g+{4 * n}]; setp.eq.u32 %p{n}, %y, 0; @%p{n} mov.u32 %r{n}, 1;\n"
        for n in numbers
    )
    body += "".join(f"@%p{n} st.global.u32 [%g], %r{n};\n" for n in numbers)
    text = kernel_of(body.replace("@%p1 st", "bra ON; ON: @%p1 st"))
    status, report = report_of(path, text, "check", "--strict")
    assert (status, len(report["unchecked"])) == (1, 1)
    status, report = report_of(path, f"// Generated by a compiler\n{text}", "check", "--strict")
    assert (status, report["summary"]["unwritten_partly_checked"]) == (0, 1)


def name_many_registers(path):
    """Each is named, even after it has been through memory."""
    ways = [
        "mov.u32 %x, %r{0};",
        "st.shared.u32 [tile+{1}], %r{0}; ld.shared.u32 %x, [tile+{1}];",
        "st.local.u32 [own+{1}], %r{0}; ld.local.u32 %x, [own+{1}];",
        "st.shared.u8 [tile+{0}], %r{0}; st.shared.u8 [tile+{0}+1], %y;"
        "ld.shared.u8 %x, [tile+{0}];",
    ]
    for way in ways:
        body = "".join(f"{way.format(n, 4 * n)} st.global.u32 [%g], %x;\n" for n in range(100))
        _, report = report_of(path, kernel_of(body), "run", "--block=1", "--arg=u32[1]=0")
        names = [re.search(r"%\w+", one["message"])[0] for one in report["findings"]]
        assert names == [f"%r{n}" for n in range(100)], way


if __name__ == "__main__":
    generator = random.Random(int(sys.argv[2]))
    compare_check(generator, Path(sys.argv[1]), 2000)
    compare_run(generator, Path(sys.argv[1]), 40)
    find_in_long_kernel(Path(sys.argv[1]))
    count_limits(Path(sys.argv[1]))
    leave_unsettled(Path(sys.argv[1]))
    name_many_registers(Path(sys.argv[1]))
