"""Adjusts the numbers of a timing table, one at a time, to the measured microbenchmarks.

Usage: fit.py TABLE FOLDER

Rewrites TABLE. A row that no benchmark reaches keeps its numbers.
"""

import fnmatch
import random
import re
import sys
import tempfile
from pathlib import Path

from compare import Region, errors_of, predict, read_regions

SAMPLE, SWEEPS = 48, 1
LEAST_GAIN = 0.03
NUMBER = re.compile(
    r"(?m)(?:^(?:taken|l2|dram|backlog) |^queue \w+ |"
    r"\b(?:every|hold|latency|frees|sector|delay|replay|turn)=)([\d.]+)"
)


def opcodes_timed(region: Region) -> set[str]:
    inside = region.listing.split("SR_CLOCKLO")[1]
    return set(re.findall(r"\*/ (?:@\S+ )?([A-Z][\w.]*)", inside))


def row_of(opcode: str, rows: list[str]) -> str:
    for row in rows:
        choices = row.split()[1].split("|")
        if any(fnmatch.fnmatchcase(opcode, c + ending) for c in choices for ending in ("", ".*")):
            return row
    return ""


def regions_for(line: str, table: str, opcodes: dict[Region, set[str]]) -> list[Region]:
    """Those whose time the line bears on, with the plain chains before the mixtures."""
    rows = re.findall(r"(?m)^op .*", table)
    words = line.split()
    wanted = [row for row in rows if row == line or f"{words[0]}={words[1]}" in row]
    bearing = {code for code in set().union(*opcodes.values()) if row_of(code, rows) in wanted}
    marks = {"taken": "BRA", "l2": "STRONG.GPU", "backlog": "STRONG.GPU"}
    bearing |= {code for code in set().union(*opcodes.values()) if marks.get(words[0], "?") in code}
    found = [r for r in opcodes if opcodes[r] & bearing or r.name.endswith(f"_{words[0]}")]
    random.Random(line).shuffle(found)
    chains = [region for region in found if "mixture" not in region.name][: SAMPLE * 2 // 3]
    return (chains + [region for region in found if "mixture" in region.name])[:SAMPLE]


def loss(table: str, regions: list[Region]) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(table)
        file.flush()
        predicted = predict(regions, file.name)
    return float(sum(e**1.3 for r, cycles in predicted.items() for e in errors_of(r, cycles)))


def improve(table: str, index: int, opcodes: dict[Region, set[str]]) -> str:
    found = list(NUMBER.finditer(table))[index]
    line = table.splitlines()[table.count("\n", 0, found.start(1))]
    regions, value = regions_for(line, table, opcodes), float(found[1])
    # A rate shows plainly in one warp's chains. Mixtures would bend it to make up for other faults.
    if found[0].startswith(("every", "hold")):
        regions = [region for region in regions if "mixture" not in region.name]
    if not regions:
        return table
    step = 0.125 if "sector" in found[0] else max(round(value / 40), 1)

    def with_value(number: float) -> str:
        return f"{table[: found.start(1)]}{number:g}{table[found.end(1) :]}"

    best = loss(table, regions)
    for direction in step, -step:
        while value + direction >= line.startswith("queue"):
            tried = loss(with_value(value + direction), regions)
            if tried >= best * (1 - LEAST_GAIN):
                break
            best, value = tried, value + direction
        if value != float(found[1]):
            print(f"{' '.join(line.split()[:2])}: {found[0]} becomes {value:g}", flush=True)
            break
    return with_value(value)


def main(path: Path, folder: Path) -> None:
    opcodes = {r: opcodes_timed(r) for r in read_regions(sorted(folder.glob("*.cycles")))}
    table = path.read_text()
    for index in list(range(len(NUMBER.findall(table)))) * SWEEPS:
        table = improve(table, index, opcodes)
        path.write_text(table)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
