"""Uses the Python package with the standard library alone. Usage: package.py EXAMPLES"""

import sys
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import TestCase

import inflight

examples, raises = Path(sys.argv[1]), TestCase().assertRaisesRegex
assert inflight.check(examples / "reduce.good.s").ok
bad = examples / "reduce.bad.s"
for source in (bad, str(bad), bad.read_text(), bad.read_bytes()):
    report = inflight.check(source)
    first = report.findings[0]
    assert not report.ok and first.rule.startswith("wait/") and first.severity == "error"
    assert first.place.text.strip() in bad.read_text().splitlines()[first.place.line - 1]
    assert first.notes and first.message in str(report)

# Text tells its own language.
for name, family in ("timer.cu", "volatile/"), ("stage.ptx", "wait/"):
    assert inflight.check((examples / name).read_text()).findings[0].rule.startswith(family)
assert not inflight.check('asm("mov.u32 %0, %%clock;" : "=r"(t));').ok
assert not inflight.check("ds_read_b32 v1, v0; v1 is never read", target="gfx900").findings

small = (examples / "neighbour.s").read_text().replace("fixed_size 256", "fixed_size 0")
assert inflight.check(small, block=64, shared_bytes=256).ok
assert inflight.check(small, block=64, shared_bytes=0).findings[0].severity == "error"
store = "v_mov_b32 v1, 0\nds_write_b32 v1, v1\n"
for size, fits in (None, True), (4, True), (0, False):
    assert inflight.run(store, 1, 1, target="gfx900", shared_bytes=size).ok == fits, size


def neighbours(_):
    out = array("I", [0] * 64)
    assert inflight.run(examples / "neighbour.s", 1, (64,), out).ok
    return list(out)


assert list(ThreadPoolExecutor(4).map(neighbours, range(8))) == [[*range(1, 64), 0]] * 8
assert not inflight.run(examples / "neighbour.s", 1, 64, array("I", [0] * 63)).ok
with raises(inflight.Error, "absent.s"):
    inflight.check("absent.s")
with raises(inflight.Error, "v_nonsense"):
    inflight.check("v_nonsense v0\n", target="gfx900")
with raises(ValueError, "positive"):
    inflight.run(bad, 0, 64)
with raises(ValueError, "contiguous"):
    inflight.run(bad, 1, 64, memoryview(bytearray(8))[::2])
