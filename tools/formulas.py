"""Reads a table of meanings, and compiles its formulas to C. docs/tables.md describes both."""

import ast
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add_32",
    ast.Sub: "sub_32",
    ast.Mult: "mul_32",
    ast.BitAnd: "and_32",
    ast.BitOr: "or_32",
    ast.BitXor: "xor_32",
    ast.LShift: "shl_32",
    ast.RShift: "shr_u32",
}

# The C compiler checks each operation's name and number of sources.
PRELUDE = """enum {
#define OP(name, R, A, B, C, ...) SOURCES_##name = !!AS_##A + !!AS_##B + !!AS_##C,
#include "emu/lanes/operations.def"
};
#define CALL(name, count) {TERM_OP, LANE_##name * sizeof(char[SOURCES_##name == count ? 1 : -1])}
"""


@dataclass
class Entry:
    section: str
    pattern: re.Pattern[str]
    text: str
    is_used: bool = False


@dataclass
class Table:
    renames: list[tuple[str, str]] = field(default_factory=list)
    macros: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def define(self, text: str) -> None:
        head, _, body = text.partition("=")
        name, *parameters = re.findall(r"\w+", head)
        self.macros[name] = (parameters, body.strip())

    def rename(self, name: str) -> str:
        for pattern, replacement in self.renames:
            name = re.sub(pattern, replacement, name)
        return name

    def find(self, name: str) -> tuple[str, dict[str, str]] | None:
        """Gives the section and the settings of the first entry that matches."""
        for entry in self.entries:
            if match := entry.pattern.fullmatch(name):
                entry.is_used = True
                settings = {}
                for part in filter(str.strip, match.expand(entry.text).split(";")):
                    key, _, value = part.rpartition("=")
                    settings[key.strip() or "value"] = value.strip()
                return entry.section, settings
        return None

    def check_all_used(self) -> None:
        if unused := [entry.pattern.pattern for entry in self.entries if not entry.is_used]:
            raise ValueError(f"these patterns match no instruction: {' '.join(unused)}")


def read_table(path: Path) -> Table:
    table, section = Table(), ""
    for entry in re.split(r"\n(?=\S)", re.sub(r"#.*", "", path.read_text())):
        first, _, rest = " ".join(entry.split()).partition(" ")
        if heading := re.fullmatch(r"\[(\w+)\]", first):
            section = heading[1]
        elif first == "rename":
            pattern, _, replacement = rest.partition(" ")
            table.renames.append((pattern, replacement))
        elif first == "define":
            table.define(rest)
        elif first:
            table.entries.append(Entry(section, re.compile(first), rest))
    return table


@dataclass
class Compiler:
    """Collects formulas as arrays of run_term."""

    table: Table
    sources: list[str]
    arrays: dict[str, str] = field(default_factory=dict)

    def terms(self, text: str, words: dict[str, str], bound: dict[str, list[str]]) -> list[str]:
        def call(name: str, arguments: list[ast.expr]) -> list[str]:
            given = [walk(argument) for argument in arguments]
            if name in self.table.macros:
                parameters, body = self.table.macros[name]
                return self.terms(body, words, dict(zip(parameters, given, strict=True)))
            return [term for terms in given for term in terms] + [f"CALL({name}, {len(given)})"]

        def walk(node: ast.expr) -> list[str]:
            match node:
                case ast.Call(ast.Name(name), arguments):
                    return call(name, arguments)
                case ast.BinOp(left, operator, right):
                    return call(OPERATORS[type(operator)], [left, right])
                case ast.UnaryOp(ast.Invert(), operand):
                    return call("not_32", [operand])
                case ast.Name(name):
                    return bound.get(name) or [f"{{TERM_SOURCE, {self.sources.index(name)}}}"]
            number = ast.literal_eval(node)
            if isinstance(number, float):
                return [f"{{TERM_FLOAT, 0x{struct.pack('>d', number).hex()}}}"]
            return [f"{{TERM_INTEGER, {number % 2**64:#x}}}"]

        for word, meaning in words.items():
            text = text.replace(word, meaning)
        return walk(ast.parse(text, mode="eval").body)

    def keep(self, terms: list[str]) -> str:
        """Gives the name of the array."""
        return self.arrays.setdefault(
            ", ".join([*terms, "{TERM_END}"]), f"formula{len(self.arrays)}"
        )

    def compile(self, text: str, words: dict[str, str]) -> tuple[str, int]:
        """Gives the name of the array, and the set of the sources that it uses."""
        terms = self.terms(text, words, {})
        used = {int(number) for number in re.findall(r"TERM_SOURCE, (\d+)", "".join(terms))}
        return self.keep(terms), sum(1 << number for number in used)

    def in_c(self) -> str:
        arrays = self.arrays.items()
        return PRELUDE + "".join(f"static const run_term {n}[] = {{{b}}};\n" for b, n in arrays)
