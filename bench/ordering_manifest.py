"""manifest.json, which lists the mutation benchmark's kernels and their mutants."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Variant:
    """A mutant, or an unchanged kernel."""

    kernel: str
    name: str
    ptx: str  # its path
    arguments: list[str]  # of `inflight run`, after the path
    kind: str = ""
    line: int = 0
    instruction: str = ""  # before the change


@dataclass
class Kernel:
    name: str
    library: str
    ptx: str
    arguments: list[str]
    check: list[str]  # further arguments, which compare the result with the host's
    mutants: list[Variant] = field(default_factory=list)

    @property
    def unchanged(self) -> Variant:
        return Variant(self.name, "unchanged", self.ptx, self.arguments)


def write(folder: Path, kernels: list[Kernel]) -> None:
    (folder / "manifest.json").write_text(json.dumps([asdict(it) for it in kernels], indent=1))


def read(folder: Path) -> list[Kernel]:
    return [
        Kernel(**entry | {"mutants": [Variant(**it) for it in entry["mutants"]]})
        for entry in json.loads((folder / "manifest.json").read_text())
    ]
