"""Writes kernels of random integer and floating-point statements, with no undefined behaviour."""

import random

INTEGERS = {"uchar": 8, "ushort": 16, "uint": 32, "ulong": 64}
SIGNED = {"uchar": "signed char", "ushort": "short", "uint": "int", "ulong": "long"}
FLOATS = {"half": "bits16", "float": "bits32", "double": "bits64"}
TYPES = [*INTEGERS, "uint", *FLOATS, "float"]
# Variable 0 of each type is the same in all lanes, so that the scalar unit gets work too.
EACH = 4
PRELUDE = """#include "kernel.h"
FUNCTION float quiet(float x) { return x == x ? x : 0; }
#if !HAS_HALF
#define half float
#define bits16 bits32
#endif
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.uniform = False

    def variable(self, type):
        return f"{type}{0 if self.uniform else self.random.randrange(EACH)}_"

    def constant(self, type):
        pick = self.random.choice
        if type in FLOATS:
            return f"({type}){pick([0.5, 1.0, -2.0, 4.0, 0.0, 3.25, -0.15625, 100.0])}"
        bits = INTEGERS[type]
        ones = (1 << self.random.randrange(1, bits + 1)) - 1
        value = pick(
            [self.random.randrange(65), ones, ones + 1, ~ones, self.random.getrandbits(bits)]
        )
        return f"({type}){value % 2**bits}UL"

    def condition(self, depth):
        type = self.random.choice(TYPES)
        cast = f"({SIGNED[type]})" if type in SIGNED and self.random.random() < 0.5 else ""
        relation = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        test = f"({cast}{self.value(type, depth)} {relation} {cast}{self.value(type, depth)})"
        if depth and self.random.random() < 0.3:
            return f"(!{test} {self.random.choice('&|^')} {self.condition(depth - 1)})"
        return test

    def integer_forms(self, type):
        bits, signed = INTEGERS[type], SIGNED[type]
        wide = "ulong" if bits == 64 else "uint"
        other = self.random.choice(list(INTEGERS))
        return [
            *(f"({wide})A {operator} A" for operator in "++--**&|^"),
            f"({wide})A * A + A",
            "~A & A",
            "A & A | A",
            f"({wide})A << (A & {bits - 1})",
            f"A >> (A & {bits - 1})",
            f"({signed})A >> (A & {bits - 1})",
            f"({wide})A << {self.random.randrange(bits)}",
            f"A >> {self.random.randrange(bits)} & {self.constant(type)}",
            f"({signed})A >> {self.random.randrange(bits)}",
            "A / (A | 1)",
            f"({signed})A % ({signed})(A >> 1 | 1)",
            *(f"__builtin_elementwise_{name}(A, A)" for name in ("min", "max")),
            # With a literal, LLVM 22 drops the clamp on gfx803. A variable may fold to one.
            *(
                f"__builtin_elementwise_{name}_sat(({type})({self.variable(type)} ^ GROUP), "
                f"({type})({self.variable(type)} ^ GROUP))"
                for name in ("add", "sub")
            ),
            f"__builtin_elementwise_max(({signed})A, ({signed})A)",
            "__builtin_popcountl(A)",
            "__builtin_clzl(A | 1)",
            f"__builtin_rotateleft{bits}(A, A)",
            "(ulong)(uint)A * (uint)A >> 32",
            "(long)(int)A * (int)A >> 32",
            "(uint)(A & 0xffffff) * (uint)(A & 0xffffff)",
            f"<{other}>",
            f"({SIGNED[other]})<{other}>",
            "A + ?",
            "(int)__builtin_fminf(__builtin_fmaxf(quiet(<float>), -1e9f), 1e9f)",
            *(f"{bits}(<{name}>)" for name, bits in FLOATS.items()),
        ]

    def float_forms(self):
        other = self.random.choice(list(INTEGERS))
        return [
            *(f"A {operator} A" for operator in "++--**/"),
            "-A",
            "__builtin_elementwise_fma(A, A, A)",
            *(
                # Adding 0 hides the sign of a zero, which gfx6's rounding sequences lose.
                f"__builtin_elementwise_{name}(A) + 0"
                for name in ("abs", "floor", "trunc", "roundeven", "sqrt")
            ),
            f"<{self.random.choice(list(FLOATS))}>",
            f"(float)<{other}>",
            f"(float)({SIGNED[other]})<{other}>",
        ]

    def value(self, type, depth):
        if not depth or self.random.random() < 0.15:
            return self.constant(type) if self.random.random() < 0.2 else self.variable(type)
        forms = self.integer_forms(type) if type in INTEGERS else self.float_forms()
        form = self.random.choice([*forms, "? @ A : A", "? @ A : A"])
        text = ""
        for letter in form:
            text += (
                self.value(type, depth - 1) if letter == "A" else "\0" if letter == "?" else letter
            )
        for other in [*INTEGERS, *FLOATS]:
            if f"<{other}>" in form:
                text = text.replace(f"<{other}>", self.value(other, depth - 1))
        if "?" in form:
            text = text.replace("\0", self.condition(depth - 1)).replace("@", "?")
        return f"(({type})({text}))"

    def statement(self, depth, in_lanes):
        kind, type = self.random.random(), self.random.choice(TYPES)
        self.uniform = not in_lanes and self.random.random() < 0.3
        if depth and kind < 0.25:
            inner = in_lanes or not self.uniform
            if kind < 0.15:
                head = f"if {self.condition(1)}"
                return f"{head} {self.block(depth - 1, inner)} else {self.block(depth - 1, inner)}"
            head = f"for (uint i = {self.value('uint', 1)} % 4; i; i--)"
            return f"{head} {self.block(depth - 1, inner)}"
        target = f"{type}{0 if self.uniform else self.random.randrange(1, EACH)}_"
        return f"{target} {'+=' if type in FLOATS else '^='} {self.value(type, 3)};\n"

    def block(self, depth, in_lanes, count=2):
        return f"{{\n{''.join(self.statement(depth, in_lanes) for _ in range(count))}}}\n"

    def kernel(self, name):
        lines, sums = [f"KERNEL({name})\n{{\n"], []
        for number, type in enumerate([*INTEGERS, *FLOATS]):
            for i in range(EACH):
                word = f"in[({'ID' if i else 'GROUP'} + {number * 531 + i * 97}) % WORDS]"
                start = f"moderate({word})" if type in FLOATS else f"{word} * 0x100010001UL >> {i}"
                lines.append(f"{type} {type}{i}_ = {start};\n")
            parts = [
                f"(ulong){FLOATS.get(type, '')}({type}{i}_) * {2 * i + 1}" for i in range(EACH)
            ]
            sums.append(f"OUT_WIDE({number}) = {' + '.join(parts)};\n")
        return "".join([*lines, self.block(2, False, 10), *sums, "}\n"])


def source(seeds):
    return PRELUDE + "".join(Writer(seed).kernel(f"seed_{seed}") for seed in seeds)
