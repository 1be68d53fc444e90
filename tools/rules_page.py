"""Prints docs/rules.md from what `inflight rules` says. Usage: rules_page.py INFLIGHT"""

import itertools
import re
import subprocess
import sys
import textwrap

HEAD = """\
# inflight rules

<!-- `make docs` writes this page from the texts in tables/rules. -->

The command prints the same texts as this page.

```sh
inflight rules                  # lists the rules
inflight rules wait/early-read  # explains one
inflight rules hazard           # or a family
```

A cause's whole name is its rule's and its own, as in `family/rule/cause`.
"""


def ask(*words: str) -> str:
    return subprocess.check_output([sys.argv[1], "rules", *words], encoding="utf-8")


def as_markdown(prose: str) -> str:
    """Escapes what Markdown would act on, but for the spans that are already code."""
    return re.sub(r"(`[^`]*`)|([][*_<>|\\])", lambda found: found[1] or "\\" + found[2], prose)


def table_of(causes: str) -> str:
    rows = ["| Cause | Fault | Source |", "|---|---|---|"]
    for name, summary, source in re.findall(r"(\S+)\n +(.*)\n +Source: (.*)", causes):
        own = name.rpartition("/")[2]
        rows.append(f"| `{own}` | {as_markdown(summary)} | {as_markdown(source)} |")
    return "\n".join(rows)


def section(rule: str) -> str:
    prose, faulty, correct = re.split(r"^(?:Faulty|Correct):$", ask(rule), flags=re.M)
    prose, _, causes = prose.partition("\nCauses:\n")
    parts = [f"### {rule}", as_markdown(prose.removeprefix(rule).strip())]
    if causes:
        parts.append(table_of(causes))
    for heading, example in ("Faulty", faulty), ("Correct", correct):
        parts += [f"{heading}:", "```\n" + textwrap.dedent(example).strip("\n") + "\n```"]
    return "\n\n".join(parts)


def family_of(rule: str) -> str:
    return rule.partition("/")[0]


def main() -> None:
    rules = sorted((line.split()[0] for line in ask().splitlines()), key=family_of)
    families = {name: list(members) for name, members in itertools.groupby(rules, family_of)}
    print(HEAD, "| Family | Rules |\n|---|---|", sep="\n")
    for name, members in families.items():
        links = (f"[{rule.partition('/')[2]}](#{rule.replace('/', '')})" for rule in members)
        print(f"| `{name}` | {', '.join(links)} |")
    for name, members in families.items():
        print(f"\n## {name}\n", "\n\n".join(map(section, members)), sep="\n")


if __name__ == "__main__":
    main()
