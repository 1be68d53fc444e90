"""Turns text files into C strings. Usage: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path

lines = ['#include "base/table.h"', "const embedded_file embedded_files[] = {"]
for path in map(Path, sys.argv[2:]):
    codes = ",".join(map(str, path.read_bytes()))
    lines.append(
        f'{{"{path.parent.name}/{path.name}", (const char *)(const uint8_t[]){{{codes},0}}}},'
    )
Path(sys.argv[1]).write_text("\n".join([*lines, "{0}};\n"]))
