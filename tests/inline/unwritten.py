"""Prints random PTX templates, each marked with the registers that it can read unwritten.

The marks come from running the template on every class of input that its tests tell apart.

Usage: unwritten.py SEED
"""

import itertools
import operator
import random
import sys

TESTS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "ge", "gt", "le")}
VALUES = ["t", "u", "%0"]


def random_test(rng, predicate):
    return (
        "",
        "setp",
        predicate,
        rng.choice(list(TESTS)),
        rng.choice(["%1", "%2"]),
        rng.randrange(2),
    )


def random_template(rng):
    """Each step is a guard, a kind and its arguments. Branches only go forwards."""
    steps = [random_test(rng, "p"), random_test(rng, "q")]
    length = rng.randrange(6, 12)
    while len(steps) < length:
        guard = rng.choice(["", "p", "!p", "q", "!q"])
        choices = [(guard, "mov", rng.choice(VALUES)) for _ in range(6)]
        choices.append((guard, "add", rng.choice(VALUES), rng.choice(VALUES)))
        choices.append((guard or "p", "bra", rng.randint(len(steps) + 1, length)))
        choices.append(rng.choice([random_test(rng, "q"), ("", "not", "q", "p")]))
        steps.append(rng.choice(choices))
    return steps


def faults_of_run(steps, inputs):
    known, at = dict(inputs), 0
    while at < len(steps):
        guard, kind, *arguments = steps[at]
        at += 1
        if guard and known[guard[-1]] == guard.startswith("!"):
            continue
        if kind == "bra":
            at = arguments[0]
        elif kind == "setp":
            known[arguments[0]] = TESTS[arguments[1]](known[arguments[2]], arguments[3])
        elif kind == "not":
            known[arguments[0]] = not known[arguments[1]]
        else:
            if kind == "add" and arguments[1] not in known:
                is_output = arguments[1] == "%0"
                yield "constraint/output-read" if is_output else "template/unset-register"
            known[arguments[0]] = 0
    if "%0" not in known:
        yield "constraint/output-unset"


def spell(steps):
    forms = {
        "setp": "setp.{1}.s32 {0}, {2}, {3};",
        "not": "not.pred {0}, {1};",
        "mov": "mov.s32 {0}, 1;",
        "add": "add.s32 {0}, {1}, 1;",
        "bra": "bra L{0};",
    }
    text = "{ .reg .pred p, q; .reg .s32 t, u;"
    for number, (guard, kind, *arguments) in enumerate(steps):
        text += f" L{number}: {guard and '@' + guard} {forms[kind].format(*arguments)}"
    return f"{text} L{len(steps)}: }}"


def main():
    rng = random.Random(int(sys.argv[1]))
    for number in range(400):
        steps = random_template(rng)
        runs = [{"%1": a, "%2": b} for a, b in itertools.product(range(-1, 3), repeat=2)]
        faults = {fault for inputs in runs for fault in faults_of_run(steps, inputs)}
        # One output is one finding.
        if "constraint/output-read" in faults:
            faults.discard("constraint/output-unset")
        if "%2" not in spell(steps) or "%1" not in spell(steps):
            faults.add("constraint/unused")
        statement = f'asm("{spell(steps)}" : "=&r"(x) : "r"(a), "r"(b));'
        marks = f" // expect: {' '.join(sorted(faults))}" if faults else ""
        print(f"__device__ void f{number}(int &x, int a, int b) {{ {statement} }}{marks}")


main()
