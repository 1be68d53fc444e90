"""Checks that the links, paths, rules and options which the manual names exist, and the reverse."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def inflight(*words):
    return subprocess.check_output(["inflight", *words], text=True)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_of(page, options, rules):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        other = page.parent / path if path else page
        if not other.exists() or (anchor and anchor not in anchors_of(other)):
            yield f"links to {path}#{anchor}"
    families = "|".join({rule.partition("/")[0] for rule in rules})
    for span in re.findall(r"`([^`]+)`", text):
        if path := re.match(r"(src|tests|tools|tables|bench|examples|include)/[\w./*-]+", span):
            if not any(ROOT.glob(path[0].rstrip("/"))):
                yield f"names {path[0]}"
        elif re.fullmatch(rf"({families})/[\w-]+", span) and span not in rules:
            yield f"names the rule {span}"
        elif (call := re.match(r"(?:inflight )?(\w+) ", span)) and call[1] in options:
            for option in set(re.findall(r"--[\w-]+", span)) - options[call[1]]:
                yield f"gives {call[1]} {option}"


def main():
    commands = re.findall(r"^  (\w+) ", inflight("--help"), re.M)
    options = {name: set(re.findall(r"--[\w-]+", inflight(name, "--help"))) for name in commands}
    rules = {line.split()[0] for line in inflight("rules").splitlines()}
    faults = [f"{page.name} {fault}" for page in PAGES for fault in faults_of(page, options, rules)]
    readme, everything = PAGES[0].read_text(), "".join(page.read_text() for page in PAGES)
    faults += [f"{name} has no page" for name in commands if ROOT / f"docs/{name}.md" not in PAGES]
    faults += [f"README lacks {page.name}" for page in PAGES[1:] if page.name not in readme]
    known = {*re.findall(r"--[\w-]+", everything), "--help"}
    faults += [f"no page has {option}" for option in set().union(*options.values()) - known]
    assert len(commands) >= 8 and not faults, "\n".join(faults)


main()
