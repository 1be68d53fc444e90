"""Writes cut and corrupted copies of files. Usage: damage.py FILE..."""

import random
import sys
from pathlib import Path

chooser = random.Random(1)
for folder in "cut", "corrupt":
    Path(folder).mkdir()
for path in map(Path, sys.argv[1:]):
    whole = path.read_bytes()
    meaningful = [at for at in range(len(whole)) if any(whole[max(at - 3, 0) : at + 1])]
    for number in range(20):
        size = chooser.randrange(len(whole.rstrip(b"\0"))) if number else 0
        Path(f"cut/{number}-{path.name}").write_bytes(whole[:size])
    for number in range(250):
        changed = bytearray(whole)
        for at in chooser.choices(meaningful, k=chooser.choice([1, 4, 30])):
            changed[at] = chooser.choice([0, 0xFF, 0x7F, chooser.randrange(256)])
        Path(f"corrupt/{number}-{path.name}").write_bytes(changed)
