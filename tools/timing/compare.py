"""Puts predicted cycles beside measured ones, as a Markdown table.

Usage: compare.py [--gpu TABLE] [--most MEAN,WORST] NAME.cycles...

NAME.sass is the listing. With --most, it fails if the errors pass these percentages.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

WARPS = [1, 8, 16]
REGIONS_PER_CALL = 40


@dataclass(frozen=True)
class Region:
    name: str
    listing: str
    measured: tuple[float, ...]

    @property
    def memory(self) -> str:
        """Plain loads hit L1, since each round repeats them."""
        return "dram" if self.name.endswith("dram") else "l1"


def read_regions(paths: list[Path]) -> list[Region]:
    regions = []
    for path in paths:
        head, *sections = re.split(r"(?m)^(?= \.section)", path.with_suffix(".sass").read_text())
        listings = {re.split(r"\.text\.|,", text, maxsplit=2)[1]: head + text for text in sections}
        for name, *cycles in map(str.split, path.read_text().splitlines()[1:]):
            regions.append(Region(name, listings[name], tuple(map(float, cycles))))
    return regions


def predict(regions: list[Region], gpu: str) -> dict[Region, list[int]]:
    def run(job: tuple[list[Region], int]) -> list[int]:
        some, warps = job
        options = [f"--gpu={gpu}", f"--warps={warps}", f"--memory={some[0].memory}"]
        listing = "".join(region.listing for region in some)
        text = subprocess.check_output(
            ["inflight", "explain", *options, "-"], input=listing, text=True
        )
        return [int(cycles) for cycles in re.findall(r"are (\d+) cycles apart", text)]

    groups = [[region for region in regions if region.memory == level] for level in ("l1", "dram")]
    chunks = [
        group[i : i + REGIONS_PER_CALL]
        for group in groups
        for i in range(0, len(group), REGIONS_PER_CALL)
    ]
    jobs = [(chunk, warps) for chunk in chunks for warps in WARPS]
    predicted: dict[Region, list[int]] = {region: [] for region in regions}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (chunk, _), cycles in zip(jobs, pool.map(run, jobs), strict=True):
            for region, value in zip(chunk, cycles, strict=True):
                predicted[region].append(value)
    return predicted


def errors_of(region: Region, cycles: list[int]) -> list[float]:
    return [
        100 * abs(ours / measured - 1)
        for ours, measured in zip(cycles, region.measured, strict=True)
    ]


def main() -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("--gpu", default="h100")
    parser.add_argument("--most", default="inf,inf")
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()
    predicted = predict(read_regions(options.paths), options.gpu)
    print("| Region |", *(f"{n} warp{'s' * (n > 1)} |" for n in WARPS), "Worst error |")
    print("|---" * (len(WARPS) + 2) + "|")
    for region, cycles in sorted(predicted.items(), key=lambda item: item[0].name):
        cells = [
            f"{ours} / {measured:.0f} |"
            for ours, measured in zip(cycles, region.measured, strict=True)
        ]
        print(f"| `{region.name}` |", *cells, f"{max(errors_of(region, cycles)):.0f}% |")
    table = [errors_of(region, cycles) for region, cycles in predicted.items()]
    columns = list(zip(*table, strict=True))
    mean, worst = statistics.fmean(map(statistics.fmean, table)), max(map(max, table))
    print(
        "| Mean error |",
        *(f"{statistics.fmean(c):.1f}% |" for c in columns),
        f"{mean:.1f}% in all |",
    )
    print("| Worst error |", *(f"{max(c):.1f}% |" for c in columns), f"{worst:.1f}% |")
    most_mean, most_worst = map(float, options.most.split(","))
    return mean > most_mean or worst > most_worst


if __name__ == "__main__":
    sys.exit(main())
