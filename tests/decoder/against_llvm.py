"""Tests the decoder and printer against llvm-mc, on every table row, with random operands.

Usage: against_llvm.py PRINT_WORDS LLVM_MC [ISA...]

For each sample, whatever text of ours LLVM accepts must be the text that LLVM prints, and LLVM's
bytes for it must decode to it again. Every row needs at least one accepted sample. From gfx8 on,
where LLVM can disassemble, its text for a sample must be ours, and no opcode that it knows may be
missing from our tables.
"""

import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "amdgpu_tables"))

from samples import Sampler  # noqa: E402

from tables import ISAS, read_formats, read_rows  # noqa: E402

PRINT_WORDS, LLVM_MC = sys.argv[1:3]
FORMATS, ROWS = read_formats(), read_rows()

# How many samples a row gets in each round, and how unusual they are. Only rows that have no
# accepted sample yet go on to the next round.
ROUNDS = [(5, 1.0), (6, 0.3), (40, 0.3), (600, 0.2), (600, 1.0)]


# Where LLVM 22 prints something that it does not encode, or encodes what it does not print.
LLVM_QUIRKS = re.compile(
    r"_atomic.* (dlc|scc)|buffer_wbl2.* nt"  # drops these bits
    r"|(v_ldexp_f16|v_cvt_pk_f32).*sext|v_interp_p2_f16.*op_sel|\|lit\("  # and these
    r"|v_pk_fmac_f16_(sdwa|e64)|v_dot4_f32.*dpp.*neg_"  # and these
    r"|(prefetch.*, |s_atc_probe\w* )(3[2-9]|[4-6]\d|0x[4-7].)\b"  # and these
    r"|v_pk_fmac_f16 .*\d\.\d|s_barrier.* (src_|lit|0x|-?\d\.)"  # changes these constants
    r"|v_(nop|clrexcp|pipeflush)_e64"  # prints these without their suffix
    r"|/\*Invalid"  # takes a register of the wrong class
    r"|BITMASK_PERM|s_(delay_alu|sendmsg\w*) \d"  # gives several encodings one spelling
    r"|_mip\w* [^,]+, v\d+,"  # leaves the level out of a gfx90a address
)


def tidy(text):
    return " ".join(text.split())


class Target:
    def __init__(self, isa, wave):
        self.isa, self.wave = isa, wave
        self.formats = [format for format in FORMATS if isa in format.isas]
        self.rows = [row for row in ROWS if isa in row.opcodes and row.wave in (0, wave)]
        self.sampler = Sampler(random.Random(f"{isa} {wave}"), isa)
        self.faults = defaultdict(list)
        self.compared = 0

    def decode(self, encodings):
        lines = "".join(encoding.hex() + "\n" for encoding in encodings)
        command = [PRINT_WORDS, f"gfx{self.isa}", str(self.wave)]
        output = subprocess.check_output(command, input=lines, text=True).splitlines()
        pairs = (line.split(" ", 1) for line in output)
        return [
            (code[: int(size)], text) for code, (size, text) in zip(encodings, pairs, strict=True)
        ]

    def llvm_mc(self, lines, *options, features=""):
        command = [LLVM_MC, "-triple=amdgcn", f"-mcpu=gfx{self.isa}", "-show-encoding", *options]
        command.append(f"-mattr=+wavefrontsize{self.wave}{features}")
        done = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
        if done.returncode < 0:
            # LLVM's disassembler crashes on a few encodings, which halving the input finds.
            assert "-disassemble" in options, done.stderr[-2000:]
            halves = [lines[: len(lines) // 2], lines[len(lines) // 2 :]] if lines[1:] else []
            return [pair for half in halves for pair in self.llvm_mc(half, *options)[0]], set()
        found = re.findall(r"\t(.*?)\s*; encoding: \[(.*)\]", done.stdout)
        results = [
            (tidy(text), bytes.fromhex(re.sub("0x|,|[A-Z]", "", code))) for text, code in found
        ]
        return results, {int(n) - 1 for n in re.findall(r"<stdin>:(\d+):\d+: error", done.stderr)}

    def needs_true16(self, text):
        return self.isa == "1200" and re.search(r"\d\.[lh]\b", text)

    def assemble(self, texts):
        """Returns LLVM's text and bytes for each of the texts that it accepts."""
        accepted = {}
        halves = {text for text in texts if self.needs_true16(text)}
        for group, features in (
            (sorted(set(texts) - halves), ""),
            (sorted(halves), ",+real-true16"),
        ):
            results, refused = self.llvm_mc(group, features=features) if group else ([], set())
            kept = [text for number, text in enumerate(group) if number not in refused]
            accepted |= dict(zip(kept, results, strict=True))
        return accepted

    def disassemble(self, encodings):
        """Returns LLVM's text for the encodings that it can spell exactly."""
        lines = ["[" + ",".join(f"{byte:#x}" for byte in code) + "]" for code in encodings if code]
        results = [] if self.isa in ("600", "700") else self.llvm_mc(lines, "-disassemble")[0]
        return {code: text for text, code in results if "nvalid" not in text}

    def fault(self, kind, code, ours, theirs):
        if kind == "no sample accepted" or not LLVM_QUIRKS.search(f"{ours}\n{theirs}"):
            self.faults[kind].append(f"{code.hex()}\n      ours: {ours}\n      LLVM: {theirs}")

    def compare(self, encodings):
        """Returns our text for each encoding if LLVM accepts it, or else None."""
        ours = self.decode(encodings)
        theirs = self.disassemble([code for code, text in ours if not self.needs_true16(text)])
        differing = {code: text for code, text in ours if theirs.get(code, text) != text}
        accepted = self.assemble(
            [text for _, text in ours if text] + [theirs[c] for c in differing]
        )
        for code, text in differing.items():
            if (
                accepted.get(theirs[code], ("", b""))[1] == code
                and accepted.get(text, ("", b""))[1] != code
            ):
                self.fault("disassembly differs", code, text, theirs[code])
        texts = sorted({text for _, text in ours} & accepted.keys())
        again = self.decode([accepted[text][1] for text in texts])
        for text, (code, second) in zip(texts, again, strict=True):
            printed, encoded = accepted[text]
            if printed != text:
                self.fault("printed otherwise", encoded, text, printed)
            elif (code, second) != (encoded, text):
                self.fault("decodes otherwise", encoded, second, text)
        self.compared += len(texts)
        return [text if text in accepted else None for _, text in ours]

    def sample(self, row, extension, wildness):
        choose = self.sampler.random.choice
        format = choose([format for format in self.formats if format.name == row.format])
        partner = None
        if other := {"vopdx": "vopdy", "vopdy": "vopdx"}.get(row.format):
            other_format = next(format for format in self.formats if format.name == other)
            partner = choose([row for row in self.rows if row.format == other]), other_format
        return self.sampler.sample(row, format, extension, partner, wildness)

    def test_rows(self):
        left = [(row, None) for row in self.rows]
        left += [
            (row, name)
            for row in self.rows
            for name, isas in row.extensions.items()
            if self.isa in isas
        ]
        left += [(row, "scale") for row in self.rows if "f8f6f4" in row.mnemonic]
        for count, wildness in ROUNDS:
            texts = self.compare(
                [self.sample(*variant, wildness) for variant in left for _ in range(count)]
            )
            left = [v for i, v in enumerate(left) if not any(texts[i * count : (i + 1) * count])]
            if not left:
                return
        for row, extension in left:
            code, text = self.decode([self.sample(row, extension, 0)])[0]
            self.fault(
                "no sample accepted", code, text, f"refuses {row.mnemonic} {extension or ''}"
            )

    def test_missing_opcodes(self):
        encodings = []
        for format in self.formats:
            known = {row.opcodes[self.isa] for row in self.rows if row.format == format.name}
            width = sum(
                field.width for name, field in format.fields.items() if name.startswith("opcode")
            )
            for opcode in set(range(1 << width)) - known:
                # Some opcodes are known only with a VGPR source or with no scalar base.
                for fill in (0, 0x104 << 32, 0x7F << 48, 0x7D << 48, 0x7C << 48, 0x7C):
                    encodings.append(
                        (format.encode(opcode) | fill).to_bytes(12, "little")[: 4 * format.words]
                    )
        theirs = self.disassemble(encodings)
        accepted = self.assemble(list(theirs.values()))
        for code, (_, text) in zip(encodings, self.decode(encodings), strict=True):
            if not text and accepted.get(theirs.get(code), ("", b""))[1] == code:
                self.fault("not decoded", code, "nothing", theirs[code])


def main():
    failed = False
    for isa in sys.argv[3:] or ISAS:
        for wave in (32, 64) if len(isa) == 4 else (64,):
            target = Target(isa, wave)
            target.test_rows()
            target.test_missing_opcodes()
            print(f"gfx{isa} wave{wave}: {len(target.rows)} rows, {target.compared} compared")
            for kind, faults in target.faults.items():
                failed = True
                print(f"  {kind}: {len(faults)}, such as")
                for fault in faults[:: len(faults) // 8 + 1]:
                    print(f"    {fault}")
    sys.exit(failed)


main()
