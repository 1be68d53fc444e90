"""Damages listings at random. check, explain and dis must end in an orderly way."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FUNCTIONS = re.split(r"(?m)^(?= \.section)", (Path(__file__).parent / "regions.sass").read_text())
TOKEN = re.compile(r"0x[0-9a-f]{16}|\.?\w+|\S")
WORDS = sorted(set(TOKEN.findall("".join(FUNCTIONS[1:]))), key=lambda word: (len(word), word))
ODD = [
    "",
    "R254",
    "UR254",
    "0xffffffff",
    "CALL.REL",
    "RET",
    "BRX",
    "EXIT",
    "HGMMA.64x999",
    "[",
    "@",
]
PLAIN = [word for word in WORDS if len(word) < 18]


def judge(seed):
    generator = random.Random(seed)
    text = generator.choice(FUNCTIONS[1:])
    for _ in range(generator.choice([1, 5, 25])):
        token = generator.choice(list(TOKEN.finditer(text)))
        if len(token[0]) == 18:
            new = f"{generator.getrandbits(64):#018x}"
        elif token[0] in "/*" or re.fullmatch("[0-9a-f]{4}", token[0]):
            continue
        else:
            new = generator.choice(generator.choice([PLAIN, ODD]))
        text = text[: token.start()] + new + text[token.end() :]
    explain = ["explain", "--warps=5", f"--format={generator.choice(['text', 'html'])}"]
    for command in ["check"], explain, ["dis", "--annotate"]:
        done = subprocess.run(["inflight", *command, "-"], input=text.encode(), capture_output=True)
        if done.returncode not in (0, 1, 2):
            return f"seed {seed}: {command} gives {done.returncode}\n{done.stderr.decode()[:1500]}"
    return None


with ThreadPoolExecutor(4) as pool:
    faults = [fault for fault in pool.map(judge, range(*map(int, sys.argv[1:]))) if fault]
print(*faults, sep="\n")
sys.exit(bool(faults))
