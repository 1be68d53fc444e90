"""An unwritten value is reported if it can change what is stored, and not if it is dropped.

Usage: speculation.py STEM SEED
"""

import json
import random
import subprocess
import sys
from pathlib import Path

WORD = 0xFFFFFFFF


def signed(value):
    return value - (value >> 31 << 32)


def permute(low, high, selectors):
    both = (low | high << 32).to_bytes(8, "little")
    return sum(both[selectors >> 4 * n & 7] << 8 * n for n in range(4))


def insert(field, base, start):
    mask = 0x1FF << start
    return field << start & mask | base & ~mask


SELECT = "selp.u32 %y, 1, 0, %p"

# Each computes %y from the partly undefined %x, a word k, and a small number n.
EXACT = {
    "and.b32 %y, %x, {k}": lambda x, k, n: x & k,
    "or.b32 %y, %x, {k}": lambda x, k, n: x | k,
    "xor.b32 %y, %x, {k}": lambda x, k, n: x ^ k,
    "add.u32 %y, %x, {k}": lambda x, k, n: x + k,
    "sub.u32 %y, {k}, %x": lambda x, k, n: k - x,
    "shl.b32 %y, %x, {n}": lambda x, k, n: x << n,
    "shr.s32 %y, %x, {n}": lambda x, k, n: signed(x) >> n,
    "bfe.u32 %y, %x, {n}, 5": lambda x, k, n: x >> n & 31,
    "bfi.b32 %y, %x, {k}, {n}, 9": insert,
    "bfi.b32 %y, {k}, %x, {n}, 9": lambda x, k, n: insert(k, x, n),
    "shf.r.wrap.b32 %y, %x, {k}, {n}": lambda x, k, n: (x | k << 32) >> n,
    "prmt.b32 %y, %x, {n}, {k} & 0x7777": lambda x, k, n: permute(x, n, k),
    "lop3.b32 %y, {k}, %x, {n}, 0xca": lambda x, k, n: k & x | ~k & n,
    "mov.u32 %y, 0; mad.lo.u32 %y, %x, %y, {k}": lambda x, k, n: k,
    "mov.b64 %w, {{{k}, %x}}; shr.u64 %w, %w, {n}; cvt.u32.u64 %y, %w": (
        lambda x, k, n: (k | x << 32) >> n
    ),
    "st.shared.u32 [tile], %x; ld.shared.s8 %y, [tile+3]": lambda x, k, n: signed(x) >> 24,
    "st.local.u32 [own], %x; ld.local.u8 %y, [own+1]": lambda x, k, n: x >> 8 & 255,
    "shfl.sync.idx.b32 %y, %x, 0, 31, 1": lambda x, k, n: x,
    "setp.lt.s32 %p, %x, {k}; " + SELECT: lambda x, k, n: signed(x) < signed(k),
    "setp.eq.u32 %p, %x, {k}; " + SELECT: lambda x, k, n: x == k,
    "setp.lt.u32 %q, {n}, 16; setp.gt.or.u32 %p, %x, {k}, %q; " + SELECT: (
        lambda x, k, n: n < 16 or x > k
    ),
}

# These may count more bits as undefined than are.
SAFE = {
    "min.s32 %y, %x, {k}": lambda x, k, n: min(signed(x), signed(k)),
    "max.u32 %y, %x, {k}": lambda x, k, n: max(x, k),
    "mad.lo.u32 %y, %x, {k}, %x": lambda x, k, n: x * k + x,
    "mul.lo.u32 %y, %x, {n}": lambda x, k, n: x * n,
    "shl.b32 %y, {k}, %x": lambda x, k, n: k << min(x, 32),
}

# Each is correct C++ that gives r a value, though u starts with none. $ is a random type.
IDIOMS = [
    "$ u; for (int i = 0; i < n; i++) { $ v = in[i]; if (i == 0 || v != u) r++; u = v; }",
    "$ u; int at = -1; for (int i = 0; i < n; i++) { $ v = in[i];"
    " if (at < 0 || v > u) u = v, at = i; } r = at;",
    "$ u; for (int i = 0; i < n; i++) { $ v = in[i]; if (i && v < u) out[64 + t] = i; u = v; }",
    "$ u; for (int i = 0; i < n; i++) { $ v = in[i]; u = i && u > v ? u : v; r += u; }",
    "$ u; if (t < n) u = in[t]; out[64 + t] = 1; r = t >= n || u > 3 ? in[1] : in[t];",
    "$ u; if (t < n) u = in[t]; out[64 + t] = 1; r = t < n && u > 3 && u < 9;",
    "$ u; if (t < n) u = in[t]; out[64 + t] = 1; r = t < n ? in[(int)u] : 0;",
    "$ u, v; if (t < n) u = in[t]; if (t + 1 < n) v = in[t + 1]; out[64 + t] = 1;"
    " if (t + 1 < n) out[128 + t] = u + v;",
    "struct { unsigned a : 5, b : 9, c : 7; } u; if (t < n) u.b = in[t]; u.a = t;"
    " out[64 + t] = 1; r = u.a + (t < n ? u.b : 0);",
    "struct alignas(4) { char a, b, c, d; } u, v; if (t < n) u.a = in[t]; u.b = t; v = u;"
    " out[64 + t] = 1; r = v.b + (t < n && v.a);",
]
TYPES = ["int", "unsigned char", "short", "long long", "float", "double"]
COMPILERS = [
    "nvcc -ptx -w -arch=sm_80",
    "nvcc -ptx -w -arch=sm_80 -G",
    *(
        f"clang -S -w --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib -O{level}"
        " -Xclang -target-feature -Xclang +ptx78"
        for level in "013"
    ),
]


def report_of(*words):
    done = subprocess.run(["inflight", *words, "--format=json"], capture_output=True, check=False)
    assert done.returncode in (0, 1), done
    return json.loads(done.stdout)


def unwritten_lines(*words):
    findings = report_of(*words)["findings"]
    return {one["line"] for one in findings if one["rule"].startswith("uninitialized/")}


def compare_bits(rng, path):
    """Tries every value of the few undefined bits, to learn whether the stored bits can vary."""
    lines = [
        ".version 8.7 .target sm_90 .address_size 64 .entry k(.param .u64 data) {"
        ".reg .b32 %u, %x, %y; .reg .b64 %g, %w; .reg .pred %p, %q; .local .b32 own;"
        ".shared .b32 tile; ld.param.u64 %g, [data];"
    ]
    varying, allowed = set(), set()
    for text, model in [*EXACT.items(), *SAFE.items()] * 60:
        values = [rng.getrandbits(32)]
        unknown = sum(1 << bit for bit in rng.sample(range(32), 4))
        for bit in (1 << n for n in range(32) if unknown >> n & 1):
            values = [value & ~bit | choice for value in values for choice in (0, bit)]
        k, n = rng.choice([rng.getrandbits(32), rng.choice(values)]), rng.randrange(32)
        kept = rng.choice([WORD, 1 << rng.randrange(32), 0xFF << rng.randrange(25)])
        lines.append(
            f"and.b32 %x, %u, {unknown}; or.b32 %x, %x, {values[0]}; {text.format(k=k, n=n)};"
            f"and.b32 %y, %y, {kept}; st.global.u32 [%g], %y;"
        )
        if len({model(x, k, n) & kept for x in values}) > 1:
            varying.add(len(lines))
        elif text in SAFE:
            allowed.add(len(lines))
    path.write_text("\n".join([*lines, "}"]))
    found = unwritten_lines("run", str(path), "--block=1", "--arg=u32[1]=0")
    assert found - allowed == varying, f"lines {sorted((found - allowed) ^ varying)} of {path}"
    assert len(lines) / 4 < len(varying) < len(lines) * 3 / 4 and allowed - found


def compile_idioms(rng, source, path):
    """Half of the idioms run in only some lanes. A faulty kernel shows that the checks are on."""
    head = 'extern "C" __attribute__((global)) void {}(const int *in, int *out, int n) {{\n'
    head += 'int t; asm("mov.u32 %0, %%tid.x;" : "=r"(t));\n'
    text = ""
    for number, idiom in enumerate(IDIOMS * 4):
        condition = rng.choice(["true", f"t % {rng.randint(2, 5)}"])
        body = idiom.replace("$", rng.choice(TYPES))
        text += f"__attribute__((device, noinline)) void f{number}(const int *in, int *out, int n,"
        text += f" int t) {{ int r = 0; if ({condition}) {{ {body} }} out[t] = r; }}\n"
    calls = "".join(f"f{number}(in, out, n, t);" for number in range(len(IDIOMS) * 4))
    text += head.format("good") + calls + "}\n"
    text += head.format("bad") + "int u; if (t < n) u = in[t + 9]; out[t] = u; }\n"
    source.write_text(text)

    launch = ["--block=32", "--arg=i32[64]=iota", "--arg=i32[192]=0", "--arg=i32=7"]
    for compiler in COMPILERS:
        subprocess.run([*compiler.split(), str(source), "-o", str(path)], check=True)
        assert not unwritten_lines("run", str(path), "--kernel=good", *launch), compiler
        lines = path.read_text().splitlines()
        start = next(n for n, line in enumerate(lines) if ".entry bad" in line)
        assert all(line > start for line in unwritten_lines("check", str(path))), compiler
        if compiler == COMPILERS[0]:
            assert unwritten_lines("run", str(path), "--kernel=bad", *launch)


def count_limits(path):
    """A run says when it has met one of the two cases that it does not follow."""
    bodies = {
        "mov.u32 %y, 1;": 0,
        "ld.local.u32 %y, [own];": 1,
        "add.u32 %y, %x, 1; sub.u32 %y, %y, %x;": 1,
    }
    for body, count in bodies.items():
        path.write_text(
            ".version 8.7 .target sm_90 .address_size 64 .entry k(.param .u64 data) {"
            ".reg .b32 %x, %y; .reg .b64 %g; .local .b32 own; ld.param.u64 %g, [data];"
            f"{body} st.global.u32 [%g], %y; }}"
        )
        report = report_of("run", str(path), "--block=1", "--arg=u32[1]=0")
        assert (report["findings"], report["summary"]["unwritten_partly_checked"]) == ([], count)


if __name__ == "__main__":
    generator, ptx = random.Random(int(sys.argv[2])), Path(sys.argv[1] + ".ptx")
    compare_bits(generator, ptx)
    count_limits(ptx)
    compile_idioms(generator, Path(sys.argv[1] + ".cu"), ptx)
