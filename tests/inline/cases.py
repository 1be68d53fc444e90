"""Checks the cases of a folder at the level that its index gives each.

Usage: cases.py FOLDER
"""

import csv
import json
import subprocess
import sys
from pathlib import Path


def found_in(path, *options):
    command = ["inflight", "check", "--format", "json", "--no-dry-run", *options, path]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert not report["unchecked"] and not report["failures"], path
    return {(f["line"], f["rule"].split("/")[0]) for f in report["findings"]}


folder = Path(sys.argv[1])
for row in csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"):
    (good,) = folder.glob(row["name"] + ".good.*")
    assert not found_in(good), good
    for bad in folder.glob(row["name"] + ".bad.*"):
        lines = enumerate(bad.read_text().splitlines(), 1)
        marked = {(number, row["kind"]) for number, line in lines if "expect:" in line}
        assert marked and found_in(bad, "--pedantic") == marked, bad
        assert found_in(bad) == (marked if row["level"] == "default" else set()), bad
