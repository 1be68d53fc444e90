"""Compiles tables/ptx/forms.txt and requirements.txt to C. Usage: ptx_forms.py OUTPUT_FOLDER"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "tables/ptx"
TYPE = re.compile(r"pred|(b|u|s|f|bf|tf)\d{1,3}(x2)?|e\dm\d(x2)?")
SPACE = re.compile(r"(global|shared|local|const|param)(::\w+)?")
LETTERS = {"T": "PTX_OF_FIRST_TYPE", "U": "PTX_OF_SECOND_TYPE", "W": "PTX_OF_DOUBLE_TYPE"}


@dataclass
class Slot:
    words: list[str]
    is_optional: bool
    is_inert: bool

    @property
    def order(self) -> str:
        """Types keep their order among themselves, and so do spaces and layouts."""
        if TYPE.fullmatch(self.words[0]):
            return "PTX_AMONG_TYPES"
        if SPACE.fullmatch(self.words[0]):
            return "PTX_AMONG_SPACES"
        return "PTX_AMONG_LAYOUTS" if self.words[0] in ("row", "col") else "PTX_ANYWHERE"


@dataclass
class Form:
    base: str
    slots: list[Slot]
    is_open: bool  # any other modifier may follow
    operands: list[list[str]] | None  # None if the emulator lacks the instruction
    before: tuple[int, int]  # the version and the architecture that dropped it


def read_slot(text: str) -> Slot:
    words = text.strip("~?").split("|")
    if "*" in words[0]:
        words = [words[0].replace("*", str(columns)) for columns in range(8, 257, 8)]
    return Slot(words, text.endswith("?"), text.startswith("~"))


def read_forms() -> Iterator[Form]:
    names: dict[str, str] = {}
    for written in (TABLES / "forms.txt").read_text().splitlines():
        line = re.sub(r"\$(\w+)", lambda match: names[match[1]], written.partition("#")[0])
        if line.startswith("let "):
            _, name, text = line.split(None, 2)
            names[name] = text
        elif line:
            line, _, limit = line.partition("; before ")
            pattern, _, rest = line.partition(" ")
            bases, *slots = pattern.removesuffix(".*").split(".")
            operands = [operand.split() for operand in rest.split(",") if operand.strip()]
            version, architecture, *_ = [*re.findall(r"\d+", limit.replace(".", "")), 0, 0]
            for base in bases.split("|"):
                yield Form(
                    base,
                    [read_slot(slot) for slot in slots],
                    pattern.endswith(".*"),
                    None if operands == [["lacking"]] else operands,
                    (int(version), int(architecture)),
                )


def operand_in_c(words: list[str]) -> str:
    fields, traits = [], ["PTX_IS_RESULT"] if words[0][0] == ">" else []
    for word in [words[0].lstrip(">"), *words[1:]]:
        name, _, value = word.partition("=")
        if word in LETTERS:
            fields.append(f".derived = {LETTERS[word]}")
        elif TYPE.fullmatch(word):
            fields.append(f'.type = "{word}"')
        elif name == "if":
            fields.append(f'.condition = "{value}"')
        elif name == "in":
            fields.append(f'.choices = "{value}"')
        elif name == "max":
            fields.append(f".most = {value}")
        else:
            traits.append("PTX_TRAIT_" + word.upper().replace("-", "_").replace("!", "_NEEDED"))
    return "{" + ", ".join([*fields, f".traits = {' | '.join(traits) or 0}"]) + "}"


def form_in_c(form: Form, numbers: dict[str, int]) -> str:
    slots = ", ".join(
        f"{{(const uint16_t[]){{{', '.join(str(numbers[word]) for word in slot.words)}}}, "
        f"{len(slot.words)}, {slot.order}, {int(slot.is_optional)}, {int(slot.is_inert)}}}"
        for slot in form.slots
    )
    operands = ", ".join(operand_in_c(words) for words in form.operands or [])
    return (
        f'{{"{form.base}", (const ptx_slot[]){{{slots or "{0}"}}}, '
        f"(const ptx_operand_form[]){{{operands or '{0}'}}}, {len(form.slots)}, "
        f"{len(form.operands or [])}, {int(form.is_open)}, {int(form.operands is None)}, "
        f"{{{form.before[0]}, {form.before[1]}}}}}"
    )


def requirements_in_c() -> Iterator[str]:
    lines = (TABLES / "requirements.txt").read_text().splitlines()
    for name, version, target, *words in sorted(line.split() for line in lines if line[0] != "#"):
        needs = ", ".join(f'"{word}"' for word in words) or "NULL"
        architecture = target.removeprefix("sm_").removesuffix("a")
        needed = f"{version.replace('.', '')}, {architecture}, {int(target.endswith('a'))}"
        yield f'{{"{name}", {{{needs}}}, {{{needed}}}}}'


def main() -> None:
    forms = sorted(read_forms(), key=lambda form: form.base)
    words = sorted({word for form in forms for slot in form.slots for word in slot.words})
    numbers = {word: number for number, word in enumerate(words)}
    text = '#include "isa/nvidia/ptx/forms.h"\n'
    for kind, name, items in (
        ("char *const", "ptx_form_word", [f'"{word}"' for word in words]),
        ("ptx_form", "ptx_form", [form_in_c(form, numbers) for form in forms]),
        ("ptx_feature", "ptx_feature", list(requirements_in_c())),
    ):
        text += f"const {kind} {name}s[] = {{\n" + ",\n".join(items) + "};\n"
        text += f"const size_t {name}_count = {len(items)};\n"
    (Path(sys.argv[1]) / "ptx_forms.c").write_text(text)


if __name__ == "__main__":
    main()
