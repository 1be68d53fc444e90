"""Checks that no repair uses a regular expression, or reads what a finding says to people."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
REGULAR_EXPRESSION = r"\b(GRegex|g_regex_\w+|g_pattern_\w+|regcomp|fnmatch)\b"
WORDS_FOR_PEOPLE = r"\bfix_code\b|(\.|->)(label|fix|notes|note_count)\b"
MESSAGE = r"(diag|finding|findings\[\w+\]|left|\bat)(\.|->)message\b"

files = sorted(SOURCE.glob("**/fix/*.[ch]"))
assert {file.parent.parent.name for file in files} >= {"src", "amdgpu", "ptx"}
faults = [
    f"{file.relative_to(SOURCE)}:{number}: {line.strip()}"
    for file in files
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if re.search(f"{REGULAR_EXPRESSION}|{WORDS_FOR_PEOPLE}|{MESSAGE}", line)
]
assert not faults, "\n".join(faults)
