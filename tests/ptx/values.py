"""Edge values and random ones for each type, as bits."""

import random
import struct

FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "f32": (8, 23),
    "f64": (11, 52),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}


def width_of(kind):
    return 1 + sum(FLOATS[kind]) if kind in FLOATS else int(kind[1:])


def edges(kind):
    top = 1 << width_of(kind) - 1
    if kind not in FLOATS:
        small = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 64, 127, 255, 256, 0x8000]
        return [
            v % (2 * top)
            for v in [*small, top - 1, top, top + 1, -1, -2, -129, top >> 8, top >> 16]
        ]
    exponent, fraction = FLOATS[kind]
    unit, infinity = 1 << fraction, (1 << exponent) - 1 << fraction
    one = infinity >> 1 & infinity
    signed = [0, 1, unit - 1, unit, one - unit, one, one + unit + unit // 4, infinity - 1, infinity]
    others = [one - 1, one + 1, one + unit // 2, infinity + 1, infinity + unit // 2, 2 * top - 1]
    return [*signed, *(top | bits for bits in signed), *others]


def any_value(kind, generator):
    bits = generator.getrandbits(width_of(kind))
    if generator.random() < 0.3:
        return bits
    if kind not in FLOATS:
        size = generator.choice([5, 6, generator.randrange(width_of(kind))])
        return (bits % (1 << size) * generator.choice([1, 1, -1])) % (1 << width_of(kind))
    if generator.random() < 0.35:
        return near_limit(kind, generator)
    return moderate(kind, generator, generator.choice([3, 20, 66]))


def near_limit(kind, generator):
    """Close to where a narrower type overflows, turns denormal or ends."""
    exponent, fraction = FLOATS[kind]
    bias = (1 << exponent - 1) - 1
    powers = [
        -150,
        -149,
        -126,
        -126,
        -126,
        -25,
        -24,
        -14,
        -10,
        -6,
        0,
        7,
        9,
        15,
        16,
        31,
        32,
        63,
        64,
        128,
    ]
    power = min(max(bias + generator.choice(powers), 1), 2 * bias)
    place = max(fraction - generator.choice([3, 4, 8, 9, 11, 12, 24, 24, 25, 60]), 0)
    step = generator.choice([-3, -2, -1, -1, 0, 1]) << place
    return ((generator.getrandbits(1) << exponent | power) << fraction) + max(
        step, -(1 << fraction)
    )


def moderate(kind, generator, spread):
    """Finite, within so many powers of two of 1, and often with few bits set."""
    exponent, fraction = FLOATS[kind]
    bias = (1 << exponent - 1) - 1
    power = min(max(bias + generator.randint(-spread, spread), 0), 2 * bias)
    dropped = generator.choice([0, 0, generator.randrange(fraction)])
    bits = generator.getrandbits(fraction) >> dropped << dropped
    return (generator.getrandbits(1) << exponent | power) << fraction | bits


def column(kind, operand, count):
    """The first two operands go through every pair of edges, and then all are random."""
    generator, some = random.Random(f"{kind} {operand}"), edges(kind)
    pairs = range(len(some) ** 2)
    chosen = [
        [i % len(some), i // len(some), generator.randrange(len(some))][min(operand, 2)]
        for i in pairs
    ]
    return [some[i] for i in chosen] + [
        any_value(kind, generator) for _ in range(count - len(chosen))
    ]


def matrix(kind, size, seed, spread=3):
    """So many bytes of values whose sums stay finite."""
    generator = random.Random(f"{kind} {seed}")
    kind = "f32" if kind == "tf32" else kind
    if kind not in FLOATS:
        return generator.randbytes(size)
    count, code = size * 8 // width_of(kind), {8: "B", 16: "H", 32: "I", 64: "Q"}[width_of(kind)]
    return struct.pack(
        f"<{count}{code}", *(moderate(kind, generator, spread) for _ in range(count))
    )
