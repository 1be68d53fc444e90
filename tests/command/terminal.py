"""Runs a command on a terminal of its own, and shows its escapes. Usage: terminal.py COMMAND..."""

import os
import pty
import sys

child, terminal = pty.fork()
if not child:
    os.execvpe(sys.argv[1], sys.argv[1:], os.environ | {"TERM": "xterm"})
try:
    while text := os.read(terminal, 4096):
        sys.stdout.buffer.write(text.replace(b"\x1b", b"<ESC>"))
except OSError:  # how Linux tells that the command has ended
    pass
