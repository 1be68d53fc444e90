"""Writes the man page and the completions from what --help prints.

Usage: from_help.py INFLIGHT FOLDER
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

OPTION = re.compile(r"^  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(.*)$", re.M)


class Command(NamedTuple):
    name: str
    summary: str
    help: str


def ask(program: str, *words: str) -> str:
    return subprocess.check_output([program, *words], env={"LC_ALL": "C.UTF-8"}, encoding="utf-8")


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("…", "...")
    return re.sub(r"^(?=[.'])", r"\\&", text, flags=re.M)


def man_page(version: str, usage: str, commands: list[Command]) -> str:
    synopsis, purpose, *_, ending = usage.strip().split("\n\n")
    lines = [f'.TH INFLIGHT 1 "" "{version}"', ".SH NAME", rf"inflight \- {roff(purpose)}"]
    lines += [".SH SYNOPSIS", roff(synopsis.removeprefix("Usage: "))]
    lines += [".SH DESCRIPTION", roff(ending), ".SH COMMANDS"]
    for command in commands:
        lines.append(f".SS {command.name}")
        for paragraph in command.help.removeprefix("Usage:\n  ").strip().split("\n\n"):
            if options := OPTION.findall(paragraph):
                for short, long, value, meaning in options:
                    names = ", ".join(filter(None, [short, long])) + (value and f"={value}")
                    lines += [".TP", rf"\fB{roff(names)}\fR", roff(meaning)]
            elif "\n  " in paragraph:
                lines += [".PP", ".nf", roff(paragraph), ".fi"]
            else:
                lines += [".PP", roff(paragraph)]
    return "\n".join(lines) + "\n"


def bash(commands: list[Command]) -> str:
    names = " ".join(command.name for command in commands)
    lines = ["_inflight() {", "    local words=", "    case $COMP_CWORD:${COMP_WORDS[1]}:$2 in"]
    lines.append(f"    1:*) words='{names} --help --version' ;;")
    for command in commands:
        options = " ".join(option[1] for option in OPTION.findall(command.help))
        lines.append(f"    *:{command.name}:-*) words='{options}' ;;")
    lines += ["    esac", '    COMPREPLY=($(compgen -W "$words" -- "$2"))', "}"]
    return "\n".join(lines) + "\ncomplete -o default -F _inflight inflight\n"


def zsh(commands: list[Command]) -> str:
    names = " ".join(shlex.quote(f"{command.name}:{command.summary}") for command in commands)
    lines = ["#compdef inflight", f"local -a subcommands=({names})", "if ((CURRENT == 2)); then"]
    lines += ["    _describe command subcommands", "    return", "fi"]
    lines += ["shift words", "((CURRENT--))", "case $words[1] in"]
    for command in commands:
        specs = ["*:file:_files"]
        for _, long, value, meaning in OPTION.findall(command.help):
            meaning = re.sub(r"([][:\\])", r"\\\1", meaning)
            specs.append(f"*{long}=[{meaning}]:value:_files" if value else f"{long}[{meaning}]")
        lines.append(f"{command.name}) _arguments {shlex.join(specs)} ;;")
    return "\n".join(lines) + "\nesac\n"


def main(program: str, folder: str) -> None:
    usage = ask(program, "--help")
    listed = re.findall(r"^  (\w+) +(.*)$", usage, re.M)
    commands = [Command(name, summary, ask(program, name, "--help")) for name, summary in listed]
    for name, text in {
        "inflight.1": man_page(ask(program, "--version").strip(), usage, commands),
        "inflight.bash": bash(commands),
        "_inflight": zsh(commands),
    }.items():
        Path(folder, name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
