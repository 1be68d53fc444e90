"""Asks ptxas, or inflight, which of many statements it refuses."""

import re
import subprocess
import tempfile
from pathlib import Path

NEWEST = ("9.0", "sm_90a")
GLOBALS = (
    ".global .u32 g[4] = {1, 2, 3, 4}; .global .u32 gs; .const .u32 c[4]; .global .v2 .u32 gv; "
    ".func f() { ret; } .func (.reg .u32 %x) f1(.reg .u32 %y) { mov.u32 %x, %y; ret; } "
    ".func fv(.reg .v2 .u32 %y) { ret; } .func ff(.reg .f32 %y) { ret; } "
)
LOCALS = (
    ".reg .b8 %b8; .reg .b16 %b16; .reg .b32 %b32; .reg .b64 %b64; .reg .u16 %u16; "
    ".reg .u32 %u32; .reg .s32 %s32; .reg .u64 %u64; .reg .f16 %f16; .reg .f32 %f32; "
    ".reg .f64 %f64; .reg .pred %p, %q; .reg .v2 .u32 %v2; .reg .v4 .u32 %v4; "
    ".shared .u32 s[4]; .local .u32 l[4]; L: "
)


def head_for(version, target):
    return f".version {version}\n.target {target}\n" + (
        ".address_size 64\n" if float(version) >= 2.3 else "\n"
    )


def block_for(statement):
    """Registers that old versions lack are declared only where they are used."""
    late = {"%b128": ".reg .b128 %b128; ", "%h2": ".reg .f16x2 %h2; "}
    return "{ " + "".join(text for name, text in late.items() if name in statement) + statement


def module_for(statements, platform=NEWEST):
    """The first statement is on line 5."""
    body = "".join(f"{block_for(statement)}; }}\n" for statement in statements)
    return f"{head_for(*platform)}{GLOBALS}.entry k(.param .u64 p) {{ {LOCALS}\n{body}}}\n"


def ptxas(text, seconds=20):
    """Gives its messages, or None if it accepts the text. Some malformed operands make it hang."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.ptx").write_text(text)
        command = ["ptxas", "-arch=sm_90a", "-O0", "t.ptx", "-o", "t.cubin"]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return "it hangs"
    return (done.stderr or "it crashes") if done.returncode else None


def refusals(statements, platform=NEWEST):
    """Maps each statement that ptxas's front end refuses to the reasons.

    A last statement that is always wrong keeps ptxas from generating code, which is slow.
    """
    found, waiting = {}, [statements[i : i + 500] for i in range(0, len(statements), 500)]
    while waiting:
        group = waiting.pop()
        messages = ptxas(module_for([*group, "mov.b32 %b32"], platform), 3)
        errors = {}
        for line, reason in re.findall(r"line (\d+); (?:error|fatal)\s*: (.*)", messages):
            errors.setdefault(int(line) - 5, []).append(reason)
        # A syntax error can come from what an earlier statement has left behind.
        fatal = re.search(r"line (\d+); fatal", messages)
        at = int(fatal[1]) - 5 if fatal else -1
        is_doubtful = 0 < at < len(group) and ": Parsing error near ';'" in messages
        if is_doubtful:
            waiting += [group[:at], group[at:]]
            continue
        named = {group[i]: reasons for i, reasons in errors.items() if 0 <= i < len(group)}
        found |= named
        rest = [statement for statement in group if statement not in named]
        if len(group) in errors or not rest:
            continue
        if named:
            waiting.append(rest)
        elif len(group) == 1:
            found[group[0]] = [messages]
        else:
            waiting += [group[: len(group) // 2], group[len(group) // 2 :]]
    return found
