"""Compares random constant expressions with the initial values that ptxas writes for them."""

import random
import subprocess
import tempfile
from pathlib import Path

from harness import HEAD

COUNT = 1000
OPERATORS = "+ - * / % << >> >> < >= == != & | ^ && || ?"


def integer(generator, depth):
    if not depth:
        return generator.choice(["1", "7", "60", "3U", "-8", "~0", "0x8000000000000001", "017"])
    left, right = (integer(generator, generator.randrange(depth)) for _ in range(2))
    sign = generator.choice(OPERATORS.split())
    if sign in "/%":
        right = generator.choice(["3", "5U", "-7"])
    text = f"{left} ? {right} : 2U" if sign == "?" else f"{left} {sign} {right}"
    return generator.choice(["", "", "-", "~", "!", "(.s64)", "(.u64)"]) + f"({text})"


def floating(generator, depth):
    leaf = generator.choice(["1.5", "-.1", "3e-2", "7.", "0d400921fb54442d18"])
    if not depth:
        return leaf
    return f"-({floating(generator, depth - 1)} {generator.choice('+-*/')} {leaf})"


def main():
    generator = random.Random(1)
    values = [generator.choice([integer, integer, floating])(generator, 4) for _ in range(COUNT)]
    source = f"""{HEAD}.global .b64 values[] = {{{", ".join(values)}}};
.entry k(.param .u64 out) {{
.reg .b32 %i; .reg .b64 %out, %value;
ld.param.u64 %out, [out]; mov.u32 %i, %tid.x; mad.wide.u32 %out, %i, 8, %out;
ld.global.b64 %value, values[%i]; st.global.b64 [%out], %value;
}}"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.ptx").write_text(source)
        for command in (
            "ptxas -arch=sm_90a k.ptx -o k.cubin",
            f"inflight run k.ptx --block={COUNT} --arg=u64[{COUNT}]=0 --save=0=ours",
        ):
            subprocess.run(command.split(), cwd=folder, check=True)
        ours, cubin = (Path(folder, name).read_bytes() for name in ("ours", "k.cubin"))
    assert len(ours) == 8 * COUNT
    # The cubin has the array as it is, so the first prefix that it lacks ends at the wrong value.
    wrong = next((text for i, text in enumerate(values) if ours[: 8 * i + 8] not in cubin), None)
    assert not wrong, wrong


if __name__ == "__main__":
    main()
