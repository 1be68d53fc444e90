"""Works out on the host what one thread of a PTX 1.0 kernel leaves in global memory.

None stands for a value that the source does not determine, such as the clock or an unset variable.
"""

import math
import operator
import re
import struct
from fractions import Fraction

MOST_STEPS = 20000
LAUNCH = {f"%{name}.{axis}": 0 for name in ("tid", "ctaid") for axis in "xyz"}
LAUNCH |= {f"%{name}.{axis}": 1 for name in ("ntid", "nctaid") for axis in "xyz"}
TESTS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
ROUNDINGS = {"rn": round, "rm": math.floor, "rp": math.ceil, "rz": math.trunc}
OPERATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "sad": lambda a, b, c: abs(a - b) + c,
    "div": lambda a, b: Fraction(a) / Fraction(b),
    "rem": math.fmod,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "cnot": operator.not_,
    "neg": operator.neg,
    "shl": lambda a, b: a << min(b % 2**32, 64),
    "shr": lambda a, b: a >> min(b % 2**32, 64),
    "min": min,
    "max": max,
    "selp": lambda a, b, c: a if c else b,
    "frc": lambda a: a - math.floor(a),
    "rcp": lambda a: 1 / a,
    "sqrt": math.sqrt,
    "rsqrt": lambda a: 1 / math.sqrt(a),
    "lg2": math.log2,
    "ex2": lambda a: 2.0**a,
    "sin": math.sin,
    "cos": math.cos,
}


class Undetermined(Exception):
    """The kernel does not end, or a branch or an address depends on an undetermined value."""


def width(kind):
    return 8 if kind == "pred" else int(kind[1:])


def value_of(bits, kind):
    bits %= 1 << width(kind)
    if kind == "f32":
        # Tesla takes denormal numbers for zero.
        return struct.unpack("f", struct.pack("I", bits))[0] if bits >> 23 & 255 else 0.0
    return bits - (bits >> width(kind) - 1 << width(kind)) if kind[0] == "s" else bits


def bits_of(value, kind, rounding=round):
    if kind != "f32":
        return int(value) % (1 << width(kind))
    unit = Fraction(2) ** (math.frexp(value)[1] - 24)
    return struct.unpack("I", struct.pack("f", rounding(Fraction(value) / unit) * unit))[0]


def compute(name, modes, kinds, sources):
    to, values = kinds[0], [value_of(bits, kinds[-1]) for bits in sources]
    rounding = next((ROUNDINGS[mode[:2]] for mode in modes if mode[:2] in ROUNDINGS), round)
    if name in ("set", "setp"):
        return -TESTS[modes[0]](*values) % 2**32
    if name == "cvt" and kinds[1] == "f32" and to != "f32":
        return bits_of(min(max(rounding(values[0]), -(2**31)), 2**31 - 1), to)
    if name.endswith("24"):
        values[:2] = [value_of(bits, to[0] + "24") for bits in sources[:2]]
    result = values[0] if name == "cvt" else OPERATIONS[name.removesuffix("24")](*values)
    result = result >> 16 if "hi" in modes else result
    return bits_of(min(max(result, 0), 1) if "sat" in modes else result, to, rounding)


class Thread:
    def __init__(self, source):
        text = re.sub(
            r"(?m)(//|#).*|^\s*\.(loc|file|version|target|entry)\b.*|^\s*[{}]", "", source
        )
        self.code, self.labels, self.parameters = [], {}, []
        self.names, self.memory = dict(LAUNCH), {}
        self.stored = {}  # the type of the kernel's last store to each global byte
        for statement in filter(None, map(str.strip, re.split(r";|(?<=:)", text))):
            if statement.endswith(":"):
                self.labels[statement[:-1]] = len(self.code)
            elif not statement.startswith("."):
                self.code.append(re.match(r"(?s)(?:@(!?)(\S+))?\s*(\S+)(.*)", statement).groups())
            elif not statement.startswith(".reg"):
                self.declare(statement)

    def declare(self, statement):
        kind, name, first = re.search(
            r"\.(\w+)\s+(\w+)(?:\[\d*\])?(?: = (\d+))?$", statement
        ).groups()
        self.names[name] = len(self.names) << 16
        if statement.startswith(".param"):
            self.parameters.append((name, kind))
        if first:
            self.store("const", self.names[name], kind, int(first))

    def store(self, space, address, kind, bits):
        for i in range(width(kind) // 8):
            self.memory[space, address + i] = None if bits is None else bits >> 8 * i & 255

    def load(self, space, address, kind):
        data = [self.memory.get((space, address + i)) for i in range(width(kind) // 8)]
        if None in data:
            return None
        bits = int.from_bytes(bytes(data), "little")
        return bits if kind == "f32" else value_of(bits, kind)

    def read(self, text):
        if re.fullmatch(r"-?\d\w*", text):
            return int(text[2:], 16) if text[:2].lower() == "0f" else int(text, 0)
        return self.names.get(text)

    def transfer(self, name, space, kind, operands):
        place, registers = (
            (operands[-1], operands[:-1]) if name == "ld" else (operands[0], operands[1:])
        )
        parts = [self.read(part) for part in place.split("+")]
        if None in parts:
            raise Undetermined
        size = width(kind) // 8
        for i, register in enumerate(registers):
            if name == "ld":
                self.names[register] = self.load(space, sum(parts) + i * size, kind)
            else:
                self.store(space, sum(parts) + i * size, kind, self.read(register))
        if name == "st" and space == "global":
            self.stored |= {sum(parts) + i: kind for i in range(size * len(registers))}

    def execute(self, name, suffixes, operands):
        kinds = [word for word in suffixes if re.fullmatch(r"[busf]\d+|pred", word)]
        if name in ("ld", "st"):
            self.transfer(name, suffixes[0], kinds[0], operands)
            return
        sources = [self.read(operand) for operand in operands[1:]]
        if name == "mov" or None in sources:
            self.names[operands[0]] = None if None in sources else sources[0]
            return
        try:
            self.names[operands[0]] = compute(name, suffixes, kinds, sources)
        except (ArithmeticError, ValueError):  # outside the domain of the operation
            self.names[operands[0]] = None

    def run(self):
        at = 0
        for _ in range(MOST_STEPS):
            negated, guard, opcode, rest = self.code[at]
            name, *suffixes = opcode.split(".")
            at += 1
            if guard and self.read(guard) is None:
                raise Undetermined
            if name == "bar" or (guard and bool(self.read(guard)) == bool(negated)):
                continue
            if name == "exit":
                return
            if name == "bra":
                at = self.labels[rest.strip()]
            else:
                self.execute(name, suffixes, re.findall(r"[^\s,{}\[\]]+", rest))
        raise Undetermined
