"""Passes code objects through `dis` and `as`, and compares code, descriptors and metadata.

Usage: round_trip.py FILE...
"""

import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def parts_of(data):
    (table,), (count, names) = (
        struct.unpack_from("<Q", data, 40),
        struct.unpack_from("<HH", data, 60),
    )
    sections = [struct.unpack_from("<IIQQQQII", data, table + 64 * i) for i in range(count)]

    def text(section, offset):
        start = sections[section][4] + offset
        return data[start : data.index(0, start)].decode()

    parts = {}
    for name, kind, _, _, offset, size, link, _ in sections:
        if text(names, name) in (".text", ".note"):
            parts[text(names, name)] = data[offset : offset + size]
        for symbol in struct.iter_unpack("<IHHQQ", data[offset : offset + size] * (kind == 11)):
            if text(link, symbol[0]).endswith(".kd"):
                home = sections[symbol[2]]
                at = home[4] + symbol[3] - home[3]
                parts[text(link, symbol[0])] = data[at : at + 16] + data[at + 24 : at + 64]
    return parts


def fault_of(path):
    with tempfile.TemporaryDirectory() as folder:
        source, again = Path(folder, "k.s"), Path(folder, "k.co")
        source.write_bytes(subprocess.check_output(["inflight", "dis", path]))
        done = subprocess.run(
            ["inflight", "as", source, "-o", again], capture_output=True, text=True
        )
        if not again.exists():
            return f"{path}: {done.stdout[:400]}{done.stderr}"
        before, after = parts_of(Path(path).read_bytes()), parts_of(again.read_bytes())
    wrong = [name for name in before if before[name] != after.get(name)]
    return f"{path}: {wrong[:3]} differ" if wrong or ".text" not in before else None


with ThreadPoolExecutor(2) as pool:
    faults = [fault for fault in pool.map(fault_of, sys.argv[1:]) if fault]
print(*faults, f"{len(sys.argv) - 1} files, {len(faults)} faults", sep="\n")
sys.exit(bool(faults))
