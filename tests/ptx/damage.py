"""Damages kernels at random. Each must give findings or a message at a line, and never a crash."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import copies
import forms
import matrices

NUMBERS = ["0", "1", "-1", "3", "31", "255", "4096", "0x7fffffff", "0xffffffffffffff00"]
TOKEN = re.compile(r"%?\w+|\.[\w:]+|\S")


def damaged(text, words, generator):
    for _ in range(generator.choice([1, 1, 2, 4])):
        tokens = list(TOKEN.finditer(text))
        token = generator.choice(tokens[len(tokens) // generator.choice([2, 99]) :])
        kin = [w for w in generator.choices(words, k=60) if w[0] == token[0][0]] or [""]
        others = NUMBERS if token[0][0].isdigit() else kin
        new = generator.choice(generator.choice([others] * 6 + [words, ["", token[0] * 2]]))
        text = text[: token.start()] + new + text[token.end() :]
    return text


def judge(seed):
    generator = random.Random(seed)
    launch = generator.choice(generator.choice(SUITES))
    text = damaged(launch.source, WORDS, generator)
    given = [f"--arg={a if isinstance(a, str) else 'u8[65536]=random'}" for a in launch.arguments]
    block = [option for option in launch.options if "--grid" not in option]
    for command in ["check", *block], ["run", "--max-steps=50000", *launch.options, *given]:
        done = subprocess.run(["inflight", *command, "-"], input=text.encode(), capture_output=True)
        if done.returncode not in (0, 1, 2) or (done.returncode == 2 and not done.stderr):
            return f"seed {seed}: {command} gives {done.returncode}\n{done.stderr.decode()[:1500]}"
    return None


CASES = [*forms.comparisons(), *forms.videos(), *forms.exchanges(), *forms.table_forms()]
SINGLES = [forms.Launch(forms.kernel([c]), ["--block=64"], [b"", b""], []) for c in CASES]
SUITES = [copies.launches(), matrices.launches(), SINGLES]
WORDS = sorted({word for suite in SUITES for one in suite for word in TOKEN.findall(one.source)})

if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        faults = [fault for fault in pool.map(judge, range(*map(int, sys.argv[1:]))) if fault]
    print(*faults, sep="\n")
    sys.exit(bool(faults))
