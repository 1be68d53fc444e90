"""Compares atomics, f64, conversions, votes, barriers and the clock with the host's results.

The instruction under test is given as words, laid out as envytools describes them. Each kernel
runs again from its disassembly without the words.
"""

import math
import operator
import random
import re
import sys
from array import array
from fractions import Fraction
from pathlib import Path

from launch import inflight, launch, run, zeros

FILE = Path(sys.argv[1])
THREADS = 48
ALWAYS, NOT_ZERO, SIGN = 15, 5, 1

# $r1 is the thread. $r2, $r4 and $r6 are its 64-bit operands, and $r8 is its result.
START = """cvt.u32.u16 $r1, $r0.lo
shl.u32 $r10, $r1, 0x3
add.u32 $r11, s[0x0018], $r10
mov.b64 $r2, g[$r11]
add.u32 $r11, s[0x0020], $r10
mov.b64 $r4, g[$r11]
add.u32 $r11, s[0x0028], $r10
mov.b64 $r6, g[$r11]
mov.u32 $r8, 0x0
mov.u32 $r9, 0x0
"""
END = """add.u32 $r10, s[0x0010], $r10
mov.end.b64 g[$r10], $r8
"""


def words(opcode, sub, fields, condition=ALWAYS):
    """The fields are values by their lowest bit."""
    bits = 1 | opcode << 28 | sub << 61 | condition << 39
    bits |= sum(value << low for low, value in fields.items())
    return f"{bits & 0xFFFFFFFF:08x} {bits >> 32:08x}\n"


def both_forms(body):
    FILE.write_text(START + body + END)
    printed = inflight("dis", FILE).stdout
    assert "unknown" not in printed, printed
    return START + body + END, re.sub(r"(?m)^(\w{6}: )\w{8} \w{8} ", r"\1", printed)


def outcomes(body, result_kind, *operands):
    """Gives the results and the first operands of each form, as they are after the run."""
    for source in both_forms(body):
        arrays = [zeros(result_kind, THREADS), *(operand[:] for operand in operands)]
        arrays += [zeros("Q", THREADS) for _ in range(3 - len(operands))]
        run(source, f"--block={THREADS}", *arrays)
        yield list(arrays[0]), list(arrays[1])


def expect(body, wanted, *operands):
    for results, _ in outcomes(body, wanted.typecode, *operands):
        assert results == list(wanted), (body, results, wanted)


def integers(bits, kind="Q"):
    return array(kind, [random.getrandbits(random.choice((3, bits))) for _ in range(THREADS)])


def doubles(scale=100.0):
    return array("d", [random.uniform(-scale, scale) for _ in range(THREADS)])


def signed(word):
    return word - (word >> 31 << 32)


def rounded(exact, mode, digits=53):
    """To so many binary digits: to nearest, down, up, or toward zero."""
    unit = Fraction(2) ** (math.frexp(exact)[1] - digits)
    return float((round, math.floor, math.ceil, math.trunc)[mode](exact / unit) * unit)


def test_atomics():
    wide, unsigned, with_sign = 4, 6, 7
    cases = [
        (0, unsigned, lambda old, b, c: (old + b) % 2**32),
        (0, wide, lambda old, b, c: (old + b) % 2**64),
        (1, unsigned, lambda old, b, c: b),
        (1, wide, lambda old, b, c: b),
        (2, unsigned, lambda old, b, c: c if old == b else old),
        (2, wide, lambda old, b, c: c if old == b else old),
        (4, unsigned, lambda old, b, c: 0 if old >= b else old + 1),
        (5, unsigned, lambda old, b, c: b if old == 0 or old > b else old - 1),
        (6, unsigned, lambda old, b, c: max(old, b)),
        (6, with_sign, lambda old, b, c: max(old, b, key=signed)),
        (7, unsigned, lambda old, b, c: min(old, b)),
        (7, with_sign, lambda old, b, c: min(old, b, key=signed)),
        (10, unsigned, lambda old, b, c: old & b),
        (11, unsigned, lambda old, b, c: old | b),
        (12, unsigned, lambda old, b, c: old ^ b),
    ]
    own = "add.u32 $r11, s[0x0018], $r10\n"
    for kind, size, update in cases:
        old, b, c = (integers(64 if size == wide else 32) for _ in range(3))
        b[0], b[1] = old[0], old[1] ^ (size == wide) << 40
        fields = {2: 8, 9: 11, 16: 4, 23: 14, 34: kind, 46: 6 * (kind == 2), 53: size}
        for results, left in outcomes(own + words(0xD, 7, fields), "Q", old, b, c):
            assert results == list(old) and left == list(map(update, old, b, c)), (kind, size)
    old, b = integers(64), integers(64)
    reduction = words(0xD, 6, {2: 4, 9: 11, 16: 14, 53: wide})
    for _, left in outcomes("mov.u32 $r11, s[0x0018]\nbar.sync 0x0\n" + reduction, "Q", old, b):
        assert left[0] == (old[0] + sum(b)) % 2**64


def test_shared_atomics():
    """Each thread takes a ticket from one of three counters."""
    counters = array("Q", [i % 3 for i in range(THREADS)])
    body = f"""movsh.b32 $ofs2, $r1, 0x2
mov.b32 s[$ofs2+0x0040], $r8
bar.sync 0x0
movsh.b32 $ofs1, $r2, 0x2
join.label label1
label0:
{words(1, 2, {2: 8, 9: 0x10, 26: 1, 36: 1, 46: 3, 55: 1, 58: 1})}
@$p1.lt add.u32 $r12, $r8, 0x1
{words(0, 7, {9: 0x10, 26: 1, 44: 1, 46: 12, 53: 1, 55: 1, 58: 1}, SIGN)}
@$p1.geu bra.label label0
label1: nop.join
"""
    for tickets, _ in outcomes(body, "Q", counters):
        assert all(sorted(tickets[i::3]) == list(range(THREADS // 3)) for i in range(3)), tickets
    unlocked = re.sub(r"\.(un)?lock", "", both_forms(body)[1])
    assert "lds-race" in findings(unlocked.replace("$p1.lt", "$p1.tr").replace("geu", "fl"))
    assert "race" not in findings(both_forms(body)[1])


def findings(source):
    arrays = [zeros("Q", THREADS) for _ in range(4)]
    return launch(source, f"--block={THREADS}", *arrays).stdout


def test_doubles():
    a, b, c = doubles(), doubles(), doubles()
    exact = [tuple(map(Fraction, row)) for row in zip(a, b, c, strict=True)]
    for mode in range(4):
        for sub, fields, formula in (
            (2, {16: 4, 46: 6, 54: mode, 58: 1}, lambda a, b, c: c - a * b),
            (3, {46: 6, 16: mode, 59: 1}, lambda a, b, c: a - c),
            (4, {16: 4, 49: mode}, lambda a, b, c: a * b),
        ):
            wanted = array("d", [rounded(formula(*row), mode) for row in exact])
            expect(words(0xE, sub, {2: 8, 9: 2, **fields}), wanted, a, b, c)
    expect(words(0xE, 5, {2: 8, 9: 2, 16: 4}), array("d", map(min, a, b)), a, b)
    expect(words(0xE, 6, {2: 8, 9: 2, 16: 4, 52: 1}), array("d", map(max, map(abs, a), b)), a, b)
    b[0], b[1] = a[0], math.nan
    for test, holds in ((1, operator.lt), (6, operator.ge), (13, operator.ne)):
        wanted = array("Q", [0xFFFFFFFF * truth for truth in map(holds, a, b)])
        expect(words(0xE, 7, {2: 8, 9: 2, 16: 4, 46: test}), wanted, a, b)


def test_conversions():
    reals, naturals = doubles(2.0**65), integers(64)
    reals[:8] = array("d", [0.5, 1.5, 2.5, -0.5, -1.5, 7.25, -7.25, 2.0**63])
    naturals[0] = 2**63 + 2**39 + 1  # rounds down if it goes through a double
    wholes = array("q", naturals.tobytes())
    common = {2: 8, 9: 2, 46: 1, 54: 1}
    for mode, whole in enumerate((round, math.floor, math.ceil, math.trunc)):
        for sign, kind, least, source in ((0, "Q", 0, naturals), (1, "q", -(2**63), wholes)):
            wanted = array(kind, [min(max(whole(x), least), least + 2**64 - 1) for x in reals])
            expect(words(0xA, 4, {**common, 49: mode, 58: 1, 59: sign}), wanted, reals)
            wanted = array("d", [rounded(Fraction(x), mode) for x in source])
            expect(words(0xA, 2, {**common, 48: sign, 49: mode, 58: 1}), wanted, source)
            singles = array("f", [rounded(Fraction(x), mode, 24) for x in source])
            wanted = array("Q", array("I", singles.tobytes()))
            expect(words(0xA, 2, {**common, 48: sign, 49: mode}), wanted, source)
    small = array("q", range(-200, 400, 600 // THREADS))[:THREADS]
    wanted = array("Q", [min(max(x, 0), 255) for x in small])
    expect(words(0xA, 0, {2: 8, 9: 2, 46: 5, 51: 1, 58: 1}), wanted, small)


def test_votes():
    for variant, combine in ((1, any), (2, all)):
        body = "set.ne.u32 $p2|$o127, $r2, $r8\n"
        body += words(1, 3, {9: variant, 36: 1, 44: 2}, NOT_ZERO) + "@$p1.ne mov.u32 $r8, 0x1\n"
        for ayes in (set(), {5}, range(32), range(31, THREADS)):
            votes = array("Q", [i in ayes for i in range(THREADS)])
            wanted = [combine(votes[i // 32 * 32 :][:32]) for i in range(THREADS)]
            expect(body, array("Q", wanted), votes)


def barrier(number):
    return f"{0x861FFE03 | number << 21:08x} 00000000\n"


def test_barriers():
    values = integers(32)
    reverse = f"""movsh.b32 $ofs1, $r1, 0x2
mov.b32 s[$ofs1+0x0040], $r2
{barrier(15)}
subr.u32 $r12, $r1, {THREADS - 1:#x}
movsh.b32 $ofs2, $r12, 0x2
mov.b32 $r8, s[$ofs2+0x0040]
{barrier(3)}
mov.b32 s[$ofs1+0x0040], $r1
"""
    expect(reverse, values[::-1], values)
    parted = f"""set.lt.u32 $p0|$o127, $r1, 0x20
@$p0.ne bra.label label0
{barrier(1)}
return
label0:
{barrier(2)}
"""
    assert "barrier/deadlock" in findings(START + parted + END)
    assert "barrier/" not in findings(START + parted.replace(barrier(2), barrier(1)) + END)


def test_special_registers():
    def read(register, special):
        return words(0, 3, {2: register, 46: special})

    expect(read(8, 0), array("Q", [i // 32 << 8 | i % 32 for i in range(THREADS)]))
    expect("mov.u32 $r8, 0x7\n" + read(8, 5), zeros("Q", THREADS))
    wait = f"""{read(12, 1)}
label0:
{read(8, 1)}
sub.u32 $r8, $r8, $r12
set.lt.u32 $p0|$o127, $r8, 0xf4240
@$p0.ne bra.label label0
"""
    for elapsed, _ in outcomes(wait, "Q"):
        assert all(10**6 <= ticks < 2 * 10**6 for ticks in elapsed), elapsed


random.seed(1)
test_atomics()
test_shared_atomics()
test_doubles()
test_conversions()
test_votes()
test_barriers()
test_special_registers()
