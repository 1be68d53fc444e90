"""Records on a GPU what compute-sanitizer says of each mutant, and reads that record.

A line of the record has a kernel, a mutant, a hash of its PTX, and an outcome for each tool: the
number of reports, `hang`, or `crash` if the launch failed with none. Warnings count as reports.
"""

import hashlib
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ordering_manifest import Variant

RECORD = Path(__file__).with_name("ordering_sanitizer.txt")
TOOLS = ["racecheck", "synccheck", "memcheck"]
SECONDS_FOR_A_LAUNCH = 15  # with the driver's compilation
LAUNCHES_IN_A_PROCESS = 12

Outcomes = list[str]  # in the order of TOOLS


def key(variant: Variant) -> str:
    """The hash leaves out paths, and names made from them, which differ between machines."""
    ptx = Path(variant.ptx).read_text()
    code = re.split(r"^\s*\.file\b", ptx[ptx.index(".entry") :], flags=re.M)[0]
    code = re.sub(r"//.*|^\s*\.loc\b.*|_INTERNAL_\w+", "", code, flags=re.M)
    return f"{variant.kernel} {variant.name} {hashlib.sha256(code.encode()).hexdigest()[:8]}"


def read() -> dict[str, Outcomes]:
    lines = RECORD.read_text().splitlines() if RECORD.exists() else []
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {" ".join(row[:3]): row[3:] for row in rows}


def verdict(outcomes: Outcomes | None, unchanged: Outcomes | None) -> str:
    """A mutant is reported if some tool says more of it than of the unchanged kernel."""
    if not outcomes or not unchanged:
        return "unrecorded"
    for new, old in zip(outcomes, unchanged, strict=True):
        if new.isdigit() and int(new) > (int(old) if old.isdigit() else 0):
            return "reported"
    changes = {new for new, old in zip(outcomes, unchanged, strict=True) if new != old}
    return next((outcome for outcome in ("crash", "hang") if outcome in changes), "silent")


def labelled(variant: Variant, label: str, folder: Path) -> str:
    """Gives a file whose kernel is named `label`, so that each report says whose it is. With line
    information, a report would name an inlined function."""
    ptx = re.sub(r"^\s*\.loc\b.*", "", Path(variant.ptx).read_text(), flags=re.M)
    ptx = re.split(r"^\s*\.file\b", ptx, flags=re.M)[0]
    path = folder / f"{label}.ptx"
    path.write_text(re.sub(r"\.entry \w+", f".entry {label}", ptx))
    return str(path)


def run_until_failure(
    run_many: Path, tool: str, launches: list[tuple[str, list[str]]], folder: Path
) -> Iterator[str]:
    """Gives the outcomes of the first launches, up to one that has spoilt the context."""
    log = folder / f"{launches[0][0]}-{tool}.log"
    command = ["compute-sanitizer", f"--tool={tool}", f"--log-file={log}", "--print-limit=0"]
    command += ["--show-backtrace=no", "--report-api-errors=no"]
    done = subprocess.run(
        [*command, str(run_many), str(SECONDS_FOR_A_LAUNCH)],
        input="".join("\t".join(arguments) + "\n" for _, arguments in launches),
        capture_output=True,
        text=True,
    )
    log.with_suffix(".out").write_text(done.stdout + done.stderr)
    ends = re.findall(r"^launch ended: (\w+)", done.stdout, re.M)
    if "launch started" not in done.stdout:
        raise RuntimeError(f"nothing ran under compute-sanitizer: {done.stderr}{log.read_text()}")
    if not ends or (ends[-1] == "finish" and len(ends) < len(launches)):
        ends.append("crash")

    reports = re.split(r"^=+ *$", log.read_text(), flags=re.M)
    counts = Counter(label for it in reports for label in set(re.findall(r"\bvariant_\d+", it)))
    for (label, _), end in zip(launches, ends, strict=False):
        yield str(counts[label]) if counts[label] or end == "finish" else end


def record_batch(run_many: Path, batch: list[tuple[int, Variant]], folder: Path) -> None:
    launches = []
    for number, variant in batch:
        label = f"variant_{number}"
        launches.append((label, [labelled(variant, label, folder), *variant.arguments]))

    columns = []
    for tool in TOOLS:
        column: list[str] = []
        while len(column) < len(launches):
            column += run_until_failure(run_many, tool, launches[len(column) :], folder)
        columns.append(column)

    rows = zip(batch, *columns, strict=True)
    with RECORD.open("a") as file:
        file.write("".join(f"{key(it)} {' '.join(row)}\n" for (_, it), *row in rows))


def versions() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    gpu = subprocess.check_output(query, text=True).strip()
    tool = subprocess.check_output(["compute-sanitizer", "--version"], text=True).splitlines()[-1]
    return f"# bench/ordering.py record: {gpu}; compute-sanitizer {tool}\n"


def record(run_many: Path, variants: list[Variant], folder: Path) -> None:
    """Runs what the record lacks, so that it can be interrupted, and drops what is out of date."""
    head = versions() + f"# kernel mutant hash {' '.join(TOOLS)}\n"
    if not RECORD.exists() or not RECORD.read_text().startswith(head):
        RECORD.write_text(head)
    known = read()
    missing = [(number, it) for number, it in enumerate(variants) if key(it) not in known]

    # Dealing them out spreads the kernels that are slow to compile over the processors.
    count = -(-len(missing) // LAUNCHES_IN_A_PROCESS)
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda i: record_batch(run_many, missing[i::count], folder), range(count)))

    known = read()
    RECORD.write_text(head + "".join(f"{k} {' '.join(known[k])}\n" for k in map(key, variants)))
