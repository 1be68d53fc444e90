"""Runs the Philox kernel of Debian's rocRAND on each of its targets. Usage: rocrand.py FOLDER"""

import subprocess
import sys
from pathlib import Path

from speed import download

KERNEL = "_ZN12rocrand_host6detailL15generate_kernelIj20uniform_distributionIjEEE"
KERNEL += "vNS0_27philox4x32_10_device_engineEPT_mT0_"
# Random123's known answer for a counter and a key of zeros.
KNOWN = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
GROUPS = 4

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
library = download("librocrand1", folder)


def philox(counter):
    words, key = [counter, 0, 0, 0], [0, 0]
    for _ in range(10):
        low, high = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [high >> 32 ^ words[1] ^ key[0], high, low >> 32 ^ words[3] ^ key[1], low]
        words = [word % 2**32 for word in words]
        key = [key[0] + 0x9E3779B9, key[1] + 0xBB67AE85]
    return words


assert philox(0) == KNOWN
sequence = [word for counter in range(4096) for word in philox(counter)]
# The counter, its result, the key, the place in the result and padding.
engine = "{" + ",".join(f"u32={word}" for word in [0] * 4 + KNOWN + [0] * 4) + "}"
for target in "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx1030":
    command = ["inflight", "run", library, "--target", target, "--kernel", KERNEL, "--print=1"]
    command += [f"--grid={GROUPS}", "--block=256", f"--arg={engine}"]
    command += [f"--arg=u32[{len(sequence)}]=0", f"--arg=u64={len(sequence)}", "--arg=u8=0"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert printed.split()[: len(sequence)] == list(map(str, sequence)), target
    print(f"{target}: {len(sequence)} numbers of Philox4x32-10")
