"""Interior and nested pointers, and variables. ctypes is the reference for layouts."""

import ctypes
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from scratch import EXAMPLES, Scratch

HERE = Path(__file__).resolve().parent
BUILD = tempfile.TemporaryDirectory()
AMD, PTX = f"{BUILD.name}/k.co", f"{BUILD.name}/k.ptx"
SCALARS = {"i8": ctypes.c_int8, "i16": ctypes.c_int16, "f32": ctypes.c_float, "i64": ctypes.c_int64}
BATCH = "&{f32[4]=iota,&0.0+2} &{f32[2]=0,(f32[3]=9)+1} i32=2 i32=2"


def setUpModule():
    words = [f"-D__{word}__=__attribute__(({word}))" for word in ("global", "device", "constant")]
    clang = ["clang", "-O1", "-w", "-nogpulib", "-nogpuinc", "--offload-device-only", *words]
    for options in (
        ["-xhip", "--offload-arch=gfx90a", "--no-gpu-bundle-output", "-o", AMD],
        ["-xcuda", "--offload-arch=sm_80", "-S", "-o", PTX],
    ):
        subprocess.run([*clang, *options, HERE / "memory.hip"], check=True)


def tearDownModule():
    BUILD.cleanup()


def random_struct(rng, depth):
    """Gives a spec, and the same value in ctypes."""
    specs, values = [], []
    for _ in range(rng.randint(1, 5)):
        name, kind = rng.choice(list(SCALARS.items()))
        numbers = [rng.randint(1, 99) for _ in range(rng.randint(1, 4))]
        spec, value = f"{name}={numbers[0]}", kind(numbers[0])
        if depth and rng.random() < 0.3:
            spec, value = random_struct(rng, depth - 1)
        elif len(numbers) > 2:
            spec = f"*{name}[]={','.join(map(str, numbers))}"
            value = (kind * len(numbers))(*numbers)
        specs.append(spec)
        values.append(value)
    fields = [(f"m{i}", type(value)) for i, value in enumerate(values)]
    return "{" + ",".join(specs) + "}", type("S", (ctypes.Structure,), {"_fields_": fields})(
        *values
    )


class Memory(Scratch):
    files = AMD, PTX

    def launch(self, kernel, specs, options="", gives=None, status=0, **how):
        """gives is the printed lines, joined by a bar."""
        for file in self.files:
            arguments = [f"--arg={spec}" for spec in specs.split()]
            words = "run", file, f"--kernel={kernel}", "--block=1", *arguments, *options.split()
            lines = self.inflight(status, *words, **how).decode().splitlines()
            if gives:
                self.assertEqual("|".join(lines[:-1]), gives, words)

    def test_interior_pointers(self):
        for specs, expected in [
            ("i32[8]=iota &0+8", 28),
            ("(i32[8]=iota)+2 &0+3", 2 + 3 + 4),
            ("(i32[8]=iota)+24B &0+8B", 6 + 7),
            ("&1-2 (i32[8]=iota)+5", 3 + 4),
        ]:
            self.launch("total", f"{specs} i32[1]=0", "--print=2", str(expected))
        self.launch("total", "i32[4]=1 &0+3 &0+3", "--print=0 --print=2", "1 1 1 4|1 1 1 4")
        self.launch("total", "i32[4]=1 &0+5 i32[1]=0", status=1, says="offset 16 of argument 0")
        self.launch("total", "(i32[4]=1)-1 &0+2 i32[1]=0", status=1, says="bounds/buffer")

    def test_arrays_of_pointers(self):
        self.launch("batched", BATCH, "--print=1.0 --print=1.1 --save=1.1=o.npy", "0 2|9 4 6")
        self.assertEqual(np.load("o.npy").tolist(), [9, 4, 6])
        self.launch("batched", BATCH, "--expect=1.1=o.npy")
        self.launch("batched", BATCH, "--expect=1.0=o.npy", status=1, says="argument 1.0 is not as")
        short = "&{f32[2],f32[2]} &{f32[2],f32[1]} i32=2 i32=2"
        self.launch("batched", short, status=1, says="of member 1 of argument 1, which has 4 bytes")
        self.launch("batched", "&{f32[4]=3} &0 i32=1 i32=4", "--print=1.0", "6 6 6 6")

    def test_linked_structs(self):
        deep = "".join(f"&{{i32={i}," for i in range(40)) + "u64=0" + "}" * 40
        last = "0" + ".1" * 39 + ".0"
        self.launch("walk", f"{deep} i32=99 i32[40]", f"--print={last}", "40")
        ring = "&{i32=10,&{i32=20,&0}} i32=5 i32[5]"
        self.launch("walk", ring, "--print=2 --print=0.1.0", "10 20 11 21 12|22")
        wrong = "&{i32=1,&{i32=2,i32[1]}} i32=4 i32[4]"
        self.launch("walk", wrong, status=1, says="member 1.1 of argument 0")
        spec = "&{i8=1,*i32[3]=iota,i16=7,i32[3]=10}"
        self.launch("weigh", spec, "--print=0.3 --print=0.2", "10 20 30|8")

    def test_random_layouts(self):
        rng = random.Random(15)
        for _ in range(15):
            spec, value = random_struct(rng, 2)
            size = ctypes.sizeof(value)
            self.launch("copy", f"&{spec} u8[{size}] i32={size}", "--save=1=o.bin")
            self.assertEqual(Path("o.bin").read_bytes(), bytes(value), spec)

    def test_wrong_pointers(self):
        for spec, says in [
            ("&0", "leads back to itself"),
            ("&5", "there is no buffer 5"),
            ("&nothing", "has no parameter nothing"),
            ("(i32=1)+1", "only a pointer takes an offset"),
            ("(i32[2])+x", "an offset is given in elements"),
            ("(&{i32=1})+1", "give bytes"),
            ("&{i32=1,&0.0}", "point into its struct by bytes"),
            ("&&{i32=1}", "write &{SPEC}"),
            ("*i32=1", "* goes before an array"),
        ]:
            self.launch("weigh", spec, status=2, says=says)
        self.launch("weigh", "&{i32=1}", "--print=0", status=2, says="name a member")

    def test_variables(self):
        def launch(options, gives=None, **how):
            self.launch("variables", "f32[4] i32=1", options, gives, **how)

        np.save("t.npy", np.arange(4, dtype="f4"))
        launch("--symbol=scale=f32=2 --symbol=table=@t.npy --print=0", "0 2 4 6")
        launch("--symbol=scale=f32=2 --symbol=table=f32[2]=3 --print=table", "3 3 1 1")
        launch("--symbol=scale=f32=2 --print=counter:i32 --print=sums:f32", "-2|0 2")
        launch("--symbol=counter=i32=10 --symbol=second::twin=i32=5 --print=counter", "16")
        launch("--symbol=_ZN5first4twinE=i32=4 --print=counter:i32", "4")
        launch("--symbol=target=&f32[2] --print=target", "0 7")
        launch("--symbol=target=&0+1 --print=0", "0 0 7 0")
        launch("--symbol=target=&sums-4B --print=sums:f32", "7 0")
        launch("--symbol=settings={i8=0,*i32[3]=4,5,6,i16=0,i32[1]} --print=settings.3", "6")
        np.save("c.npy", np.array([-2], dtype="i4"))
        launch("--expect=counter=c.npy --save=table:f32=table.npy")
        self.assertEqual(np.load("table.npy").tolist(), [1, 1, 1, 1])
        launch("--symbol=target=&f32[1]", status=1, says="of the buffer of target")

        for options, says in [
            ("--symbol=table=f32[5]", "20 bytes, which does not fit its size of 16 bytes"),
            ("--symbol=scale=f16=1", "table (16 bytes)"),
            ("--symbol=target=f32[9]", "a pointer to a buffer is given as in"),
            ("--symbol=tabel=f32[4]", "table (16 bytes)"),
            ("--symbol=twin=i32=1", "second::twin (4 bytes)"),
            ("--symbol=scale=f32=1 --symbol=::scale=f32=1", "set twice"),
            ("--symbol=scale", "NAME=SPEC"),
            ("--print=tabel", "table (16 bytes)"),
            ("--symbol=table=@t.npy --save=0=t.npy", "t.npy"),
        ]:
            launch(options, status=2, says=says)

    def test_on_a_gpu(self):
        subprocess.run(
            ["clang", "-shared", "-fPIC", HERE / "driver.c", "-o", "libcuda.so.1"], check=True
        )
        self.files = [PTX]
        how = {"env": {**os.environ, "LD_LIBRARY_PATH": os.getcwd()}}
        self.launch("batched", BATCH, "--device=cuda --print=1.0 --print=1.1", "0 2|9 4 6", **how)
        options = "--device=cuda --symbol=scale=f32=2 --symbol=table=f32[2]=3 --symbol=target=&0+1"
        options += " --print=0 --print=table --print=counter:i32"
        self.launch("variables", "f32[4] i32=1", options, "6 6 7 2|3 3 1 1|-2", **how)
        lacking = "--device=cuda --print=sums"
        self.launch("variables", "f32[4] i32=1", lacking, status=2, says="variable sums", **how)

    def test_tesla(self):
        self.files = [EXAMPLES / "offset.cubin"]
        self.launch("offset", "1=i32=5 (i32[3]=9)+1", "--print=0", "9 5 9")
        # The kernel reads its number from byte 8.
        for size, numbers in (4, "i32=0 i32=5"), (8, "i32=5"):
            options = f"--pointer-size={size} --print=0.1"
            self.launch("offset", f"(&{{i32[1],i32=1}})+{size}B {numbers}", options, "5")
        self.launch("offset", "n=i32=5 i32[1]", status=2, says="go by the numbers 0, 1")


if __name__ == "__main__":
    unittest.main()
