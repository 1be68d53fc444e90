"""Runs the commands that the manual shows, each page's in order, beside a copy of the examples.

Usage: commands.py BUILD_FOLDER SCRATCH_FOLDER [--wide]

A `sh` block has a command on each line. In a `console` block each command follows a "$", and its
output is compared with the lines below, where "..." stands for any lines. With --wide, which needs
a virtual environment first on the PATH, it also runs what downloads packages.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
build, scratch = (Path(folder).resolve() for folder in sys.argv[1:3])
installed = scratch / "root"

DOWNLOADS = r"pip |pytest |tools/setup\.sh|python3 - "
# Calibration needs a GPU, and the generator rewrites the tables.
FOR_MAINTAINERS = r"python3 (tools/\S+)|cp (tables/\S+)"
# Nothing here may change the machine, or run the tests from within the tests.
STAND_INS = f"""
make() {{ command make --dry-run -C '{ROOT}' "$@" > /dev/null; }}
sudo() {{ DESTDIR='{installed}' "$@"; }}
apt() {{ apt-get --simulate --no-install-recommends "$@"; }}
ldconfig() {{ PATH=$PATH:/sbin command ldconfig -n '{installed}'/usr/local/lib; }}
pip() {{ (cd '{ROOT}' && command pip --quiet "$@"); }}
export PKG_CONFIG_PATH='{installed}/usr/local/lib/pkgconfig'
export LD_LIBRARY_PATH='{installed}/usr/local/lib'
"""


def commands_of(page):
    """Gives each command with the pattern of its output, or None."""
    blocks = r"^```(\w*)\n(.*?)^```$"
    text = page.read_text()
    outside = re.sub(blocks, "", text, flags=re.M | re.S)
    assert not re.search(r"^    inflight ", outside, re.M), f"{page.name}: an indented command"
    for language, block in re.findall(blocks, text, re.M | re.S):
        if language == "sh":
            yield from ((line, None) for line in block.splitlines() if line[:1] not in "#")
        elif language == "python":
            yield f"python3 - <<'END'\n{block}END", None
        elif language == "console":
            for part in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, *lines = part.splitlines()
                parts = (r"(.*\n)*?" if x == "..." else re.escape(x) + "\n" for x in lines)
                yield command, "".join(parts)
        else:
            assert not re.search(r"^(\$ )?inflight ", block, re.M), f"{page.name}: a bare block"


def lacks_toolkit(output):
    tools = ("nvcc", "ptxas", "nvdisasm")
    return any(tool in output and not shutil.which(tool) for tool in tools)


def run(command, pattern, folder):
    """Tells whether the command could be tried here."""
    if script := re.match(FOR_MAINTAINERS, command):
        assert (ROOT / (script[1] or script[2])).exists(), command
        return False
    if re.match(DOWNLOADS, command) and "--wide" not in sys.argv:
        return False
    # -P, as CMake loops on a working folder that is named by a link from within itself.
    done = subprocess.run(
        ["bash", "-P", "-o", "pipefail", "-c", STAND_INS + command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode == 2 and lacks_toolkit(done.stdout):
        return False
    has_findings = done.returncode == 1 and command.startswith("inflight ")
    assert done.returncode == 0 or has_findings, f"{command}\n{done.stdout}"
    assert pattern is None or re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"
    return True


def prepare(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").symlink_to(build)
    (folder / "tools").symlink_to(ROOT / "tools")
    maker = ROOT / "tests/binary/catalyst.py"
    subprocess.run([sys.executable, maker, folder / "program.bin", "32", "1"], check=True)


shutil.rmtree(scratch, ignore_errors=True)
os.environ["PATH"] = f"{build}{os.pathsep}{os.environ['PATH']}"
count = 0
# The library's page comes after the one that installs it.
for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
    prepare(scratch / page.stem)
    for command, pattern in commands_of(page):
        if run(command, pattern, scratch / page.stem):
            count += 1
        else:
            print(f"{page.name}: not run here: {command.splitlines()[0]}")
print(f"ran {count} commands")
assert count >= 40
