"""Weakens the synchronisation of library kernels, one change at a time, and counts the reports.

  ordering.py build BUILD FOLDER    compiles the kernels, and writes the mutants and manifest.json
  ordering.py judge BUILD FOLDER    compares inflight with the reference and with compute-sanitizer
  ordering.py record BUILD FOLDER   on a GPU, brings ordering_sanitizer.txt up to date

`build` needs nvcc, and NumPy, Triton and nvidia-cutlass from PyPI. `record` needs the target
run_many. Not every mutant has a race: BUILD/tests/reference_races says which do.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import ordering_manifest as manifest
import ordering_mutants as mutation
import ordering_sanitizer as sanitizer
from ordering_manifest import Kernel, Variant

# Many times what any unchanged kernel takes. It ends the mutants that spin for ever.
STEP_LIMIT = "--max-steps=1000000"
MORE_THREADS = 4
WRONG_RESULT = "the result is not the host's"


def run(program: list[str], variant: Variant, *options: str) -> subprocess.CompletedProcess[str]:
    command = [*program, variant.ptx, *variant.arguments, *options]
    return subprocess.run(command, capture_output=True, text=True)


def reached_mutants(inflight: list[str], kernel: Kernel, folder: Path) -> list[mutation.Mutant]:
    """Leaves out the changes to instructions that the launch never runs."""
    ptx = Path(kernel.ptx).read_text()
    mutants = mutation.all_mutants(ptx)
    probe, flags = folder / "probe.ptx", folder / "probe.bin"
    probe.write_text(mutation.with_probes(ptx, mutants))
    command = [*inflight, str(probe), *kernel.arguments, f"--save=reached={flags}"]
    subprocess.run([*command, "--no-checks", "--threads=1"], stdout=subprocess.DEVNULL, check=True)
    return [it for it, is_reached in zip(mutants, flags.read_bytes(), strict=True) if is_reached]


def build(inflight: list[str], folder: Path, cap: int, seed: int) -> None:
    import ordering_corpus  # here, since the other jobs need no NumPy

    kernels = ordering_corpus.build(folder)
    shutil.rmtree(folder / "mutants", ignore_errors=True)
    (folder / "mutants").mkdir()
    for kernel in kernels:
        kernel.arguments.insert(0, STEP_LIMIT)
        for it in mutation.sample(
            kernel.name, reached_mutants(inflight, kernel, folder), cap, seed
        ):
            path = folder / "mutants" / f"{kernel.name}.{it.name}.ptx"
            path.write_text(it.ptx)
            change = it.kind, it.line, it.site["opcode"]
            kernel.mutants.append(
                Variant(kernel.name, it.name, str(path), kernel.arguments, *change)
            )
    manifest.write(folder, kernels)
    print(f"{len(kernels)} kernels, {sum(len(it.mutants) for it in kernels)} mutants")


@dataclass
class Outcome:
    """What inflight and the reference say of one variant."""

    findings: dict[tuple[str, int], str]  # the errors and warnings, by cause and line
    caveats: list[str]  # why it failed, or what it left unchecked
    has_failed: bool
    races: set[str] | None  # None if the reference gave no verdict

    def verdict(self) -> tuple[set[str], bool]:
        """What must not depend on --threads."""
        found = {f"{text.split(':')[0]} {cause}" for (cause, _), text in self.findings.items()}
        return found, self.has_failed


def examine(
    inflight: list[str], reference: Path | None, variant: Variant, threads: int = 1
) -> Outcome:
    done = run(inflight, variant, "--format=json", f"--threads={threads}")
    if not done.stdout.startswith("{"):
        raise RuntimeError(f"{variant.ptx}: status {done.returncode}: {done.stderr}")
    report = json.loads(done.stdout)
    findings = {
        (it["cause"], it.get("line", 0)): f"{it['severity']}: {it['message']}"
        for it in report["findings"]
        if it["severity"] != "note"
    }
    caveats = [
        f"{part}: {it['message']}" for part in ("failures", "unchecked") for it in report[part]
    ]

    races = None
    if reference:
        done = run([str(reference)], variant)
        lines = set(done.stdout.replace(variant.ptx, "").splitlines())
        races = {0: set(), 1: lines}.get(done.returncode)
    return Outcome(findings, caveats, bool(report["failures"]), races)


@dataclass
class Judgement:
    library: str
    mutant: Variant
    causes: set[str]  # of the findings that the unchanged kernel does not have
    has_failed: bool
    is_racy: bool | None
    sanitizer: str
    depends_on_threads: bool


def judge_kernel(
    inflight: list[str], reference: Path | None, kernel: Kernel
) -> tuple[list[str], list[Judgement]]:
    """Gives all that is said of the unchanged kernel, and a judgement of each mutant."""
    before, recorded = examine(inflight, reference, kernel.unchanged), sanitizer.read()
    tools_before = recorded.get(sanitizer.key(kernel.unchanged))
    remarks = [f"line {line}: [{cause}] {text}" for (cause, line), text in before.findings.items()]
    remarks += before.caveats
    if before.races:
        remarks.append(f"the reference: {len(before.races)} races, such as {min(before.races)}")
    if reference and before.races is None:
        remarks.append("the reference gives no verdict")
    if tools_before and set(tools_before) != {"0"}:
        remarks.append(
            f"compute-sanitizer: {dict(zip(sanitizer.TOOLS, tools_before, strict=True))}"
        )
    if before.verdict() != examine(inflight, None, kernel.unchanged, MORE_THREADS).verdict():
        remarks.append(f"the findings differ on {MORE_THREADS} threads")
    if run(inflight, kernel.unchanged, "--no-checks", *kernel.check).returncode:
        remarks.append(WRONG_RESULT)

    judgements = []
    for mutant in kernel.mutants:
        after = examine(inflight, reference, mutant)
        causes = {cause for cause, _ in after.findings.keys() - before.findings.keys()}
        is_racy = None if after.races is None else bool(after.races - (before.races or set()))
        verdict = sanitizer.verdict(recorded.get(sanitizer.key(mutant)), tools_before)
        differs = after.verdict() != examine(inflight, None, mutant, MORE_THREADS).verdict()
        judgements.append(
            Judgement(kernel.library, mutant, causes, after.has_failed, is_racy, verdict, differs)
        )
    return [f"{kernel.name}: {remark}" for remark in remarks], judgements


def print_row(title: str, judgements: list[Judgement], has_reference: bool) -> None:
    racy = [it for it in judgements if it.is_racy or not has_reference]
    ours, theirs = sum(bool(it.causes) for it in racy), Counter(it.sanitizer for it in racy)
    shares = [f"{n} ({n / len(racy):.1%})" if racy else "-" for n in (ours, theirs["reported"])]
    cells = [len(judgements), len(racy) if has_reference else "?", *shares]
    cells += [theirs["crash"], theirs["hang"], theirs["unrecorded"]]
    print(f"| {title} | " + " | ".join(map(str, cells)) + " |")


def print_table(judgements: list[Judgement], has_reference: bool) -> None:
    print(f"The counts after the second are of {'the racy' if has_reference else 'all'} mutants.\n")
    print(
        "| | Mutants | Racy | inflight | compute-sanitizer | Only crash | Only hang | Unrecorded |"
    )
    print("|---" * 8 + "|")
    for library in dict.fromkeys(it.library for it in judgements):
        print_row(library, [it for it in judgements if it.library == library], has_reference)
    for kind in mutation.KINDS:
        print_row(kind, [it for it in judgements if it.mutant.kind == kind], has_reference)
    print_row("All", judgements, has_reference)


def print_list(title: str, judgements: list[Judgement]) -> None:
    print(f"\n{title}: {len(judgements)}")
    for it in judgements:
        place = f"{it.mutant.kernel}.{it.mutant.name}"
        print(f"  {place}: {it.mutant.instruction}", *sorted(it.causes))


def judge(inflight: list[str], reference: Path | None, kernels: list[Kernel]) -> bool:
    """Gives whether all the unchanged kernels have the right result."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda it: judge_kernel(inflight, reference, it), kernels))
    remarks = [remark for some, _ in results for remark in some]
    judged = [judgement for _, some in results for judgement in some]

    print_table(judged, reference is not None)
    if reference:
        clean = [it for it in judged if it.is_racy is False]
        print_list("Racy, and missed", [it for it in judged if it.is_racy and not it.causes])
        print_list("Not racy, but reported", [it for it in clean if it.causes])
        theirs = [it for it in clean if it.sanitizer == "reported"]
        print_list("Not racy, but reported by compute-sanitizer", theirs)
        print_list(
            "With no verdict from the reference", [it for it in judged if it.is_racy is None]
        )
    differing = [it for it in judged if it.depends_on_threads]
    print_list(f"With other findings on {MORE_THREADS} threads than on one", differing)
    print_list("Not run to the end by inflight", [it for it in judged if it.has_failed])
    print(f"\nSaid of the {len(kernels)} unchanged kernels: {len(remarks)}", *remarks, sep="\n  ")
    return not any(remark.endswith(WRONG_RESULT) for remark in remarks)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["build", "judge", "record"])
    parser.add_argument("build", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cap", type=int, default=24, help="mutants of one kernel and kind")
    parser.add_argument("--seed", type=int, default=1, help="for choosing among them")
    parser.add_argument("--only", default="", help="judge the kernels that match this pattern")
    parser.add_argument("--no-reference", action="store_true", help="judge without it")
    options = parser.parse_args()
    folder, programs = options.folder.resolve(), options.build.resolve()
    inflight = [str(programs / "inflight"), "run"]

    if options.job == "build":
        build(inflight, folder, options.cap, options.seed)
        return 0
    kernels = manifest.read(folder)
    if options.job == "record":
        variants = [it for kernel in kernels for it in (kernel.unchanged, *kernel.mutants)]
        sanitizer.record(programs / "tests/run_many", variants, folder / "sanitizer")
        return 0
    reference = None if options.no_reference else programs / "tests/reference_races"
    if reference and not reference.exists():
        parser.error(f"there is no {reference}; build the target test_programs")
    chosen = [kernel for kernel in kernels if re.search(options.only, kernel.name)]
    return 0 if judge(inflight, reference, chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
