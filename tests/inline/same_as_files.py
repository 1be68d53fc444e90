"""Checks that lines of AMD assembly have the same faults in an asm statement as in a file.

The lines come from the tests of assembly and from the rules' examples. Each piece is checked as a
file, where LLVM assembles it, and then as one template: once with its registers named, and once
with operands in their place.

Usage: same_as_files.py FOLDER FILE...
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import expect  # noqa: E402

REGISTER = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
INERT_DIRECTIVE = re.compile(r"\.(amdgcn_target|text|globl|p2align|type|size)\b")
NOT_COMPARED = {
    # About the two ends of a statement, or of a function.
    "wait/not-awaited",
    "hazard/statement-edge",
    "wait/calling-convention",
    # Advice for a whole kernel, which is no fault.
    "wait/too-strong",
    "wait/unproved-order",
}


def inflight(*arguments):
    done = subprocess.run(["inflight", *arguments], text=True, capture_output=True)
    assert done.stdout, (done.returncode, done.stderr, arguments)
    return done.stdout


def lines_of(source):
    """Gives the instructions and labels, or None if the assembler would have to expand them."""
    source = re.split(r"^\s*\.(?:rodata|amdhsa_kernel|amdgpu_metadata)", source, flags=re.M)[0]
    source = re.sub(r"(;|//).*", "", source)
    repeat = r"\.rept (\d+)\n((?:(?!\.rept).*\n)*?)\s*\.endr"
    source = re.sub(repeat, lambda found: found[2] * int(found[1]), source)
    lines = [line.strip() for line in source.splitlines()]
    lines = [line for line in lines if line and not INERT_DIRECTIVE.match(line)]
    return None if any(re.match(r"[.#]\w+( |$)|\w+ *=", line) for line in lines) else lines


def pieces(paths):
    """Gives the title, the lines and the options of each."""
    cases = [case for path in paths for case in expect.cases_in(Path(path), [])]
    for rule in re.findall(r"^(?:wait|hazard)/\S+", inflight("rules"), re.M):
        examples = re.split("Faulty:|Correct:", inflight("rules", rule))[1:]
        cases += [(rule, example, []) for example in examples if "asm(" not in example]
    for title, source, arguments in cases:
        named = re.search(r'amdgcn_target "[\w-]*--([^"]+)"', source)
        target = arguments[arguments.index("--target") + 1] if "--target" in arguments else None
        target = target or (named and named[1])
        options = [word for word in arguments if word.startswith("--wave-size")]
        if lines := target and "run" not in arguments and lines_of(source):
            yield title, lines, ("--target", target, *options)


def span_of(found):
    return found[1], int(found[2] or found[3]), int(found[2] or found[4])


def with_operands(lines):
    """A register stays named if a different range overlaps it, which operands cannot express."""
    spans = {span_of(found) for line in lines for found in REGISTER.finditer(line)}
    free = sorted(
        own
        for own in spans
        if not any(s != own and s[0] == own[0] and s[1] <= own[2] and own[1] <= s[2] for s in spans)
    )

    def operand(found):
        return f"%{free.index(span_of(found))}" if span_of(found) in free else found[0]

    operands = ", ".join(f'"+{file}"({file}{first})' for file, first, _ in free)
    return [REGISTER.sub(operand, line) for line in lines], operands


def write_statement(path, lines, operands=""):
    """Line N of the template is line N of the file."""
    template = "\n".join(f'"{line}\\n"' for line in lines)
    path.write_text(f'__device__ void f() {{ asm volatile({template} : {operands} :: "memory"); }}')


def faults_in(paths, options):
    """Gives the faults of each file, and the files that are not wholly checked."""
    command = ["check", "--pedantic", "--no-dry-run", "--format=json", *options, *paths]
    report = json.loads(inflight(*command))
    faults = defaultdict(set)
    for found in report["findings"]:
        if found["rule"].startswith(("wait/", "hazard/", "m0/")):
            # A finding in a statement stands at its keyword, and its last note has the instruction.
            place = found["notes"][-1] if found["file"].endswith(".hip") else found
            if found["rule"] not in NOT_COMPARED:
                faults[Path(found["file"])].add((place["line"], found["rule"], found["cause"]))
    return faults, {Path(found["file"]) for found in report["unchecked"] + report["failures"]}


def has_excuse(statement):
    """Text gives no addresses, and operands give an index no neighbours to select."""
    text = statement.read_text()
    is_indexed = (
        re.search("movrel|gpr_idx|swaprel|HW_REG_MODE", text) and "operands" in statement.name
    )
    return is_indexed or re.search("s_setpc|s_swappc", text)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    groups = defaultdict(list)
    for number, (title, lines, options) in enumerate(pieces(sys.argv[2:])):
        paths = [folder / f"{number}{ending}" for ending in (".s", "-named.hip", "-operands.hip")]
        paths[0].write_text("\n".join(lines) + "\n")
        write_statement(paths[1], lines)
        write_statement(paths[2], *with_operands(lines))
        groups[options].append((title, paths))

    differences, causes, compared, unchecked = [], set(), 0, 0
    for options, members in groups.items():
        faults, partial = faults_in([path for _, paths in members for path in paths], options)
        for title, (file, *statements) in members:
            causes |= {cause for _, _, cause in faults[file]}
            for statement in statements:
                compared += 1
                missed, added = faults[file] - faults[statement], faults[statement] - faults[file]
                if missed and not added and statement in partial and has_excuse(statement):
                    unchecked += 1
                    print(f"unchecked: {statement}: {title}")
                elif missed or added:
                    differences.append(f"{statement}: {title}\n  lacks {missed}\n  adds {added}")
    print(*differences, sep="\n")
    print(f"{compared} statements, {len(causes)} causes, {unchecked} with faults left unchecked")
    sys.exit(bool(differences))


main()
