"""Makes random encodings of a table row. Many are illegal; LLVM is the judge of that."""

import re

from tables import Field

SCALE_PREFIX = 0xD3AC0000
LITERAL_BITS = 32
EXTENSION_CODES = {"sdwa": [0xF9], "dpp": [0xFA], "dpp8": [0xE9, 0xEA]}
DPP_CONTROLS = [0x1B, 0xE4, 0x101, 0x11F, 0x123, 0x130, 0x134, 0x138, 0x13C, 0x140, 0x141, 0x142]
DPP_CONTROLS += [0x143, 0x150, 0x15F, 0x165]
IMPLIED_BY_FORMAT = ("smem", "buffer", "tbuffer", "flat", "image", "sample", "export", "ldsdir")


class Sampler:
    def __init__(self, random, isa):
        self.random = random
        self.isa = isa

    def chance(self, share):
        return self.random.random() < share * self.wildness

    def register(self, end):
        return self.random.randrange(end) if self.chance(0.5) else self.random.randrange(0, end, 4)

    def scalar(self):
        return self.random.randrange(100, 128) if self.chance(0.3) else self.register(84)

    def source(self, width):
        if width == 9 and not self.chance(0.6):
            return 256 + self.register(220)
        if width > 7 and self.chance(0.6):
            specials = [255, 255, *range(235, 249), *range(251, 255)]
            return self.random.choice(
                [self.random.randrange(128, 209), self.random.choice(specials)]
            )
        return self.scalar()

    def number(self, width):
        return self.random.getrandbits(self.random.choice([1, 4, 6, 10, width])) % (1 << width)

    def operand_value(self, name, kind, field):
        if name in ("sbase", "srsrc", "ssamp"):
            return self.random.randrange(0, 84, 4) // field.scale
        if kind == "flat_base":
            return self.random.choice([self.scalar(), 124, 125, 127])
        if re.match(r"s\d|mask", kind):
            return self.scalar()
        if re.match(r"b?[if]\d", kind):
            return self.source(field.width)
        if re.match(r"a?v\d|a\d|matrix|texels|ray|\w+_(address|source)", kind):
            return (self.register(220) + (256 if field.width == 9 else 0)) // field.scale
        return self.number(field.width)

    def operands(self, row, format):
        bits = format.encode(row.opcodes[self.isa])
        for operand in row.operands:
            name, kind = operand.lstrip("<>?").split(":")
            if field := format.fields.get(name):
                bits = field.put(bits, self.operand_value(name, kind, field))
            if kind[-1] in "~^" and self.chance(0.5):
                for sign in ["neg", "abs"][
                    : 1 + (kind[-1] == "~" and ">sdst:mask" not in row.operands)
                ]:
                    if sign in format.fields:
                        bits |= self.random.getrandbits(1) << format.fields[sign].low + int(
                            name[-1]
                        )
        return bits

    def options(self, row, format, bits):
        names = format.modifiers if format.name in IMPLIED_BY_FORMAT else row.modifiers
        names = [*names, "acc", "acc_sources", "attr_chan", "sve", "enable", "nsa", "imm", "soe"]
        if format.name == "vop3p" and "mfma" not in row.mnemonic and "smfmac" not in row.mnemonic:
            bits |= 1 << 14 | (0 if "op_sel_hi" in row.modifiers else 3 << 59)
            names = [name for name in names if not name.startswith("acc")]
        if "attr:attribute" not in row.operands:
            names.remove("attr_chan")
        if "op_sel_hi" in row.modifiers and len(row.operands) == 4:
            names.append("op_sel_hi2")
        for name in names:
            field = format.fields.get(name)
            needed = name in ("dmask", "dim", "imm", "gds", "enable", "op_sel_hi")
            if field and (self.random.random() < 0.6 if needed else self.chance(0.3)):
                bits = field.put(bits, self.random.choice([1, self.number(field.width), -1]))
        if format.name == "smem" and "soffset" in format.fields and len(self.isa) == 4:
            bits = format.fields["soffset"].put(bits, self.random.choice([124, 125, self.scalar()]))
        return bits

    def extension_word(self, extension, row):
        word = self.register(220)
        if extension == "dpp8":
            return word | self.random.getrandbits(24) << 8
        if extension == "dpp":
            word |= self.random.choice(DPP_CONTROLS) << 8 | self.random.getrandbits(8) << 24
            return word | sum(self.chance(0.3) << bit for bit in range(18, 24))
        word |= self.random.randrange(7) << 16 | self.random.randrange(7) << 8
        word |= self.random.randrange(3) << 11 if self.chance(1) else 0
        word |= sum(self.chance(0.2) << bit for bit in (13, 14, 15, 19, 20, 21, 23))
        if row.format != "vop1":
            word |= self.random.randrange(7) << 24
            word |= sum(self.chance(0.2) << bit for bit in (27, 28, 29, 31))
        if "mac" in row.mnemonic:
            word = Field(8, 3).put(word, 6)
        return word

    def sample(self, row, format, extension, partner, wildness):
        """partner is the row and format of the other half of a dual-issue word."""
        self.wildness = wildness
        bits = self.options(row, format, self.operands(row, format))
        if partner:
            bits |= self.operands(*partner) | 1 << self.random.choice([9, 41]) | 1 << 33
        tail = self.random.getrandbits(self.random.choice([5, 16, LITERAL_BITS]))
        if extension in EXTENSION_CODES:
            bits = format.fields["src0"].put(bits, self.random.choice(EXTENSION_CODES[extension]))
            tail = self.extension_word(extension, row)
        if format.name in ("image", "sample"):
            bits |= sum(
                self.register(220) << 8 * byte for byte in range(9 if format.words == 3 else 8, 20)
            )
        else:
            bits |= tail << 32 * format.words
        if extension == "scale":
            scales = self.source(9) << 32 | self.source(9) << 41
            selects = self.random.getrandbits(2) << 11 | self.random.getrandbits(2) << 59
            bits = (bits % (1 << 64)) << 64 | SCALE_PREFIX | scales | selects
        return bits.to_bytes(20, "little")
