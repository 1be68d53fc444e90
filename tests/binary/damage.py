"""Cuts and changes bytes of a binary at random. No command may crash, or fail without a message.

Usage: damage.py FILE KERNEL
"""

import random
import subprocess
import sys
from pathlib import Path

original, source = Path(sys.argv[1]).read_bytes(), random.Random(1)
COMMANDS = ["check", "dis", "info", "info --set lds=1024 --set workgroup=8,8 -o -"]
for trial in range(120):
    data = bytearray(original if trial % 10 else original[: source.randrange(1, len(original))])
    for _ in range(4):
        data[source.randrange(len(data))] = source.choice([0, 1, 0x7F, 0xFF])
    command = ["inflight", *COMMANDS[trial % 4].split(), "--kernel", sys.argv[2], "-"]
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode in (0, 1, 2), (trial, done.stderr)
    assert done.returncode < 2 or done.stderr, trial
