"""Arguments by name, several files, cooperative launches and Ctrl-C."""

import random
import signal
import subprocess
import unittest
from pathlib import Path

from scratch import Scratch, kernel, write

LINKED = Path(__file__).resolve().parents[1] / "ptx/linked"
# The first four are also words of the grammar.
NAMES = ["f32", "shared", "raw", "tensormap", "k_param_5"]
STORES = "".join(
    f"ld.param.u32 %r, [{name}]; st.global.u32 [%d+{4 * i}], %r;" for i, name in enumerate(NAMES)
)
PTX = kernel(
    ", ".join([".param .u64 out", *(f".param .u32 {name}" for name in NAMES)]),
    f".reg .b32 %r; .reg .b64 %d; ld.param.u64 %d, [out]; {STORES}",
)
CXX = """template <class A, class B> struct pair { A a; B b; };
namespace other { __global__ void plain(int *wrong, int also_wrong) {} }
__global__ void plain(int *, int);
__global__ void __attribute__((noinline)) plain(int *__restrict__ out, const int n = (1, 2))
{ *out = n; }
__global__ void twice(float *x, float y) { *x = y; }
__global__ void twice(int *y, int x) { *y = x; }
namespace space { namespace {
template <class T, int N = (2 > 1)>
__global__ void generic(pair<T, short> both, T out[4], void (*call)(int, int), unsigned long)
{ *out = both.a; }
} }
template __global__ void space::generic<int>(pair<int, short>, int *, void (*)(int, int),
                                             unsigned long);
template <class T> struct nothing { using type = void; };
template <class T> __global__ typename nothing<T>::type odd(T *out, int n) { *out = n; }
template __global__ void odd<int>(int *, int);
void *used = (void *)space::generic<int>;
extern "C" { __device__ int count = -1, *where; __constant__ float weights[2][2];
__global__ void in_c(int *out, int count) { *out = count + ::count + weights[0][1]; } }
"""


class Names(Scratch):
    def launch(self, file, specs, options="", status=0, **how):
        arguments = [f"--arg={spec}" for spec in specs.split()]
        words = "run", file, "--block=1", *arguments, *options.split()
        return self.inflight(status, *words, **how).decode().splitlines()[:-1]

    def test_any_order(self):
        rng = random.Random(15)
        write("k.ptx", PTX)
        specs = ["u32[5]=0", *(f"u32={i}" for i in range(1, 6))]
        for _ in range(25):
            named = rng.sample(range(6), rng.randint(1, 6))
            words = [spec for i, spec in enumerate(specs) if i not in named]
            for i in named:
                name = rng.choice([["out", *NAMES][i], i])
                words.insert(rng.randint(0, len(words)), f"{name}={specs[i]}")
            printed = self.launch("k.ptx", " ".join(words), "--print=out --print=0 --print=raw")
            self.assertEqual(printed, ["1 2 3 4 5", "1 2 3 4 5", "3"], words)

    def test_names_change_no_random_numbers(self):
        write("k.ptx", kernel(".param .u64 a, .param .u64 b"))
        prints = "--print=a --print=b"
        self.assertEqual(
            self.launch("k.ptx", "b=f32[4]=random a=f32[4]=random", prints),
            self.launch("k.ptx", "f32[4]=random f32[4]=random", prints),
        )

    def test_mistakes(self):
        write("k.ptx", PTX)
        for specs, says in [
            ("u32[5] u32=1 u32=1", "nothing is given for parameters raw, tensormap, 5"),
            ("5=u32=1 u32[5] u32=1 raw=u32=1 u32=1", "nothing is given for parameter tensormap"),
            ("oot=u32[5]", "no parameter oot; its parameters are out, f32, shared, raw"),
            ("6=u32=1", "no parameter 6"),
            ("raw=u32=1 3=u32=1", "is given twice"),
            ("out=u32[5] " + "u32=1 " * 6, "takes 6 arguments, not 7"),
            ("raw=5", "by name as in n=i32=5"),
            ("raw=f32=1 u32[5] " + "u32=1 " * 4, "argument 3 (raw) is a scalar of type f32"),
        ]:
            self.launch("k.ptx", specs, status=2, says=says)

    def check_source(self, file, cases):
        write(file, CXX)
        for name, specs, options, expected in cases:
            self.assertEqual(self.launch(file, specs, f"--kernel={name} {options}"), expected)

    def test_hip(self):
        generic = "(anonymous namespace)::generic"
        self.check_source(
            "k.hip",
            [
                ("_Z5plainPii", "n=i32=3 i32[1]", "--print=out", ["3"]),
                ("_Z3oddIiEN7nothingIT_E4typeEPS1_i", "n=i32=3 out=i32[1]", "--print=0", ["3"]),
                ("_Z5twicePii", "x=i32=3 y=i32[1]", "--print=y", ["3"]),
            ],
        )
        specs = ["--arg=out=i32[1]", "--arg=call=u64=0", "--arg=both={i32=4,i16=0}", "--arg=u64=0"]
        launch = "run", "k.hip", f"--kernel=space::{generic}", "--block=1", "--print=out"
        self.assertEqual(self.inflight(0, *launch, *specs).split()[0], b"4")

    def test_cuda(self):
        options = "--symbol=weights=f32[4]=iota --print=out --print=count --print=::count"
        self.check_source("k.cu", [("in_c", "count=i32=3 out=i32[1]", options, ["3", "3", "-1"])])
        wrong = "--kernel=in_c --symbol=weights=i32[4]=1"
        self.launch("k.cu", "i32[1] i32=1", wrong, status=2, says="declares it as float")

    def test_opencl(self):
        write("k.cl", "kernel void k(global int *out, local int *tile, int n) { *out = n; }")
        printed = self.launch("k.cl", "n=i32=3 tile=shared=64 out=i32[1]", "--print=out")
        self.assertEqual(printed, ["3"])
        self.launch("k.cl", "out=i32[1] n=i32=1", status=2, says="given for parameter tile")

    def test_several_files(self):
        options = f"{LINKED}/second.cu --kernel=gather --print=0"
        printed = self.launch(LINKED / "first.cu", "i32[7]", options)
        self.assertEqual(printed, ["11 200 12 100 101 37 4"])

    def test_cooperative(self):
        write("k.ptx", kernel())
        self.launch("k.ptx", "", "--grid=100000")
        self.launch("k.ptx", "", "--grid=100000 --cooperative", status=2, says="resident")

    def test_interrupt(self):
        stray = ".reg .b32 %r; .reg .b64 %d; mov.u32 %r, 0; mov.u64 %d, 0; st.u32 [%d], %r;"
        write("k.ptx", kernel(body=stray + "again: add.u32 %r, %r, 1; bra again;"))
        words = ["inflight", "run", "k.ptx", "--block=1", "--trace=%r", f"--max-steps={10**15}"]
        with subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            process.stdout.read(1000)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        self.assertIn(b"cancelled", errors)
        self.assertIn(b"bounds/buffer", output)
        self.assertEqual(process.returncode, -signal.SIGINT)


if __name__ == "__main__":
    unittest.main()
