"""Writes tables/ptx/requirements.txt from ptxas's complaints about the oldest version and target.

Many instances of each form are tried. A row is the fewest modifiers that explain a requirement.
"""

import itertools
import random
import re
from bisect import bisect_left
from collections import defaultdict
from pathlib import Path

from assembler import head_for, ptxas, refusals
from instances import FORMS, modifiers_of, operands_for, statement_for
from ptx_forms import SPACE

TABLE = Path(__file__).parents[2] / "tables/ptx/requirements.txt"
OLD = ("1.4", "sm_10")
TARGETS = "10 11 12 13 20 21 30 32 35 37 50 52 53 60 61 62 70 72 75 80 82 86 87 88 89 90 90a"
VERSIONS = "1.0 1.1 1.2 1.3 1.4 1.5 2.0 2.1 2.2 2.3 3.0 3.1 3.2 4.0 4.1 4.2 4.3 5.0 5.1 6.0 6.1 6.2"
VERSIONS += " 6.3 6.4 6.5 7.0 7.1 7.2 7.3 7.4 7.5 7.6 7.7 7.8 8.0 8.1 8.2 8.3 8.4 8.5 8.6 8.7"
VERSIONS += " 8.8 9.0"
SPECIALS = """clusterid.x nclusterid.x cluster_ctaid.x cluster_nctaid.x cluster_ctarank nwarpid
nsmid cluster_nctarank lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt clock_hi clock64
globaltimer globaltimer_lo globaltimer_hi total_smem_size dynamic_smem_size aggr_smem_size
is_explicit_cluster current_graph_exec"""
DIRECTIVES = {
    **{
        f".{text.split()[0]}": f".entry k() .{text} {{ ret; }}"
        for text in [
            "reqntid 1",
            "minnctapersm 1",
            "reqnctapercluster 1",
            "explicitcluster",
            "maxclusterrank 1",
            "blocksareclusters",
        ]
    },
    ".address_size": ".address_size 64",
    ".noreturn": ".func f() .noreturn { trap; }",
    ".alias": ".func f() { ret; } .func h(); .alias h, f;",
    ".branchtargets": ".entry k() { A: T: .branchtargets A; }",
    ".callprototype": ".entry k() { T: .callprototype _; }",
    ".b128": ".global .b128 x;",
}


def needs_in(messages):
    """Gives a version and a target, as numbers. sm_90a counts as 90.5."""
    versions = re.findall(r"requires PTX ISA \.version (\d\.\d)", messages)
    targets = re.findall(r"requires \.target sm_(\d+)", messages)
    is_specific = "not supported on .target" in messages
    return max(map(float, [1, *versions])), max([10, *map(int, targets), 90.5 * is_specific])


def rules_for(samples, least):
    """samples gives a requirement for each set of modifiers."""
    holders = defaultdict(list)
    for words in samples:
        for size in range(5):
            for subset in itertools.combinations(sorted(words), size):
                holders[subset].append(words)
    floors = {subset: min(samples[words] for words in all_) for subset, all_ in holders.items()}
    known = dict.fromkeys(samples, least)
    for subset in sorted(holders, key=lambda subset: (len(subset), -len(holders[subset]), subset)):
        floor = floors[subset]
        if any(known[words] < samples[words] == floor for words in holders[subset]):
            known |= {words: max(known[words], floor) for words in holders[subset]}
            yield subset, floor


def row(name, version, target, words=()):
    target = f"sm_{int(target)}{'a' if target % 1 else ''}"
    return f"{name:22} {version:.1f}  {target:7} {' '.join(words)}".rstrip()


def addressing(form, words):
    """Leaving the state space out is a feature too."""
    has_slot = any(slot.order == "PTX_AMONG_SPACES" for slot in form.slots)
    return ["generic"] if has_slot and not any(map(SPACE.fullmatch, words)) else []


def instruction_rows():
    generator, tried, dropped = random.Random(1), {}, set()
    for form in FORMS:
        for words in modifiers_of(form, 250, generator) if form.operands is not None else []:
            text = statement_for(form.base, words, operands_for(form, words))
            tried[text] = form.base, frozenset(words + addressing(form, words))
            if any(form.before):
                dropped.add(text)
    invalid = refusals(list(tried)).keys() - dropped
    valid = [text for text in tried if text not in invalid]
    messages, needs = refusals(valid, OLD), defaultdict(lambda: ({}, {}))
    for text in valid:
        base, words = tried[text]
        for known, needed in zip(
            needs[base], needs_in(" ".join(messages.get(text, []))), strict=True
        ):
            known[words] = min(needed, known.get(words, needed))
    for base, (versions, targets) in sorted(needs.items()):
        by_version, by_target = dict(rules_for(versions, 1)), dict(rules_for(targets, 10))
        for words in sorted({*by_version, *by_target}):
            yield row(base, by_version.get(words, 1), by_target.get(words, 10), words)


def other_rows():
    for target in TARGETS.split():
        versions, text = VERSIONS.split(), f".target sm_{target}\n.entry k {{ ret; }}"
        at = bisect_left(
            versions, True, key=lambda v, text=text: not ptxas(f".version {v}\n{text}")
        )
        if at < len(versions):
            yield row(f"sm_{target}", float(versions[at]), 10)
    for name, text in DIRECTIVES.items():
        yield row(name, *needs_in(ptxas(head_for(*OLD) + text) or ""))
    reads = {f"cvt.u32.u32 %b32, %{name}": name.removesuffix(".x") for name in SPECIALS.split()}
    for text, messages in refusals(list(reads), OLD).items():
        yield row(f"%{reads[text]}", *needs_in(" ".join(messages)))


if __name__ == "__main__":
    TABLE.write_text(
        "# The oldest .version and .target for an instruction with these modifiers, a target, a\n"
        "# directive or a special register. Written by tests/ptx/requirements.py from ptxas 13.0.\n"
        + "".join(f"{line}\n" for line in [*instruction_rows(), *other_rows()])
    )
