"""Arguments against the types that compilers declare, and the layout of structs."""

import json
import subprocess
import unittest

from scratch import Scratch, kernel, write

PRELUDE = """struct __half { unsigned short bits; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(8) float2 { float x, y; };
struct float16 { short bits; };
struct pair { int a; float b; };
template <class, int> struct tagged { long a; };
typedef float wide __attribute__((ext_vector_type(4)));
"""
# A parameter, what it takes, and what it refuses.
CXX = [
    (
        "const float *__restrict p",
        "f32[2]=1 u8[8]=1 u32[2]=0 raw:f64[1]=1 u64=0",
        "f64[1]=0 i32[2]=0 f64=1",
    ),
    ("int *p", "u32[2]=1 f16[2]=1 i8[4]=1", "i64[1]=1 f32[1]=1"),
    ("void *p", "f64[1]=1", ""),
    ("char *p", "f64[1]=1", ""),
    ("signed char *p", "i8[1]=1", "i32[1]=1"),
    ("float16 *p", "f16[2]=1", ""),
    ("pair *p", "f32[2]=1", ""),
    ("float **p", "u64[1]=1", ""),
    ("float4 *p", "f32[4]=1", "f64[2]=1"),
    ("wide *p", "f32[4]=1", "i32[4]=1"),
    ("float (*p)[4]", "f32[4]=1", "f64[4]=1"),
    ("int4 *p", "f16[8]=1 f32[4]=1", "i64[2]=1"),
    ("__half *p", "f16[1]=1 u16[1]=1", "bf16[1]=1 f32[1]=1"),
    ("float p", "f32=1 u32=0x3f800000 raw:i32=1", "i32=1 u32=1"),
    ("double p", "f64=1", "i64=1 f64[1]=1"),
    ("unsigned p", "i32=-1", "f32=1"),
    ("unsigned long p", "i64=1 f32[1]=1", "f64=1"),
    ("float2 p", "{f32=1,f32=2}", "{i32=1,i32=2}"),
    ("tagged<void (*)(int, float), 2> p", "i64=1", ""),
]
OPENCL = [
    ("global const float *p", "f32[1]=1", "f64[1]=1"),
    ("global ulong2 *p", "i64[2]=1", "i32[4]=1"),
    ("global half *p", "u16[1]=1", "f32[1]=1"),
    ("float3 p", "{f32=1,f32=2,f32=3}", "{f32=1,i32=2,f32=3}"),
]
NO_LIBRARIES = ["-O2", "-nogpulib", "-w", "-o", "k.out"]
HIP = ["-x", "hip", "--offload-arch=gfx90a", "--offload-device-only", "--no-gpu-bundle-output"]
CUDA = ["-x", "cuda", "--offload-arch=sm_80", "--offload-device-only", "-S"]


class Declared(Scratch):
    def compile(self, options, text):
        subprocess.run(["clang", *options, *NO_LIBRARIES, write("k.c", text)], check=True)

    def judge(self, rows):
        for number, (_, taken, refused) in enumerate(rows):
            launch = "run", "k.out", f"--kernel=k{number}", "--block=1"
            for spec in taken.split():
                self.inflight(0, *launch, f"--arg={spec}", "--arg=f32=1")
            for spec in refused.split():
                self.inflight(2, *launch, f"--arg={spec}", "--arg=f32=1", says="argument 0 is a")
        self.inflight(2, *launch, f"--arg={taken.split()[0]}", "--arg=i32=1", says="as float")

    def test_mangled_names(self):
        kernels = (
            f"template <int> __attribute__((global)) void k{number}({row[0]}, float) {{}}\n"
            f"template __attribute__((global)) void k{number}<1>({row[0]}, float);\n"
            for number, row in enumerate(CXX)
        )
        text = PRELUDE + "".join(kernels)
        self.compile([*HIP, "-nogpuinc"], text)
        self.judge(CXX)
        self.compile([*CUDA, "-nogpuinc"], text)
        self.judge(CXX)

    def test_metadata(self):
        kernels = (f"kernel void k{n}({row[0]}, float f) {{}}\n" for n, row in enumerate(OPENCL))
        self.compile(["-x", "cl", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a"], "".join(kernels))
        self.judge(OPENCL)

    def test_typedefs_in_extern_c(self):
        text = """typedef double real;
            namespace outer::inner { struct other { typedef int real; }; using real = float;
            namespace { extern "C" { __global__ void k(const real *x) {} } } }"""
        launch = "run", write("k.cu", text), "--block=1"
        self.inflight(2, *launch, "--arg=f64[1]=0", says="declares it as float const*")

    def test_unusual_spellings_in_extern_c(self):
        write("k.cu", 'extern "C" __global__ void k(size_t *x, short int *y) {}')
        launch = "run", "k.cu", "--block=1", "--arg=u64[1]=1"
        self.inflight(2, *launch, "--arg=f32[1]=1", says="declares it as short*")
        self.inflight(0, *launch, "--arg=i16[1]=1")

    def test_types_that_depend_on_a_template(self):
        text = """struct single { using type = float; };
            namespace { template <class T> __global__ void member(typename T::type *x) {} }
            template <class T> __global__ void sum(decltype(T() + 1) *x) {}
            void host() { member<single><<<1, 1>>>(0); sum<float><<<1, 1>>>(0); }"""
        for name in "(anonymous namespace)::member", "sum":
            launch = "run", write("k.cu", text), "--block=1", f"--kernel={name}"
            self.inflight(2, *launch, "--arg=f64[1]=1", says="declares it as float*")
        printed = self.inflight(0, *launch, "--arg=f32[1]=1", "--format=json")
        self.assertEqual(json.loads(printed)["summary"]["uncompared_arguments"], 0)

    def test_a_type_that_cannot_be_learned(self):
        """The name that the probe needs is taken."""
        text = """typedef float real; int inflight_probe;
            extern "C" __global__ void k(real *x, float *y) {}"""
        launch = "run", write("k.cu", text), "--block=1"
        caveat = "could not be learned for 1 argument"
        self.inflight(0, *launch, "--arg=f64[1]=1", "--arg=f32[1]=1", says=caveat)
        self.inflight(2, *launch, "--arg=f32[1]=1", "--arg=f64[1]=1", says="declares it as float*")

    def test_ptx_parameters(self):
        load = ".reg .f32 %f; ld.param.f32 %f, [p];"
        for declared, body, taken, refused in [
            ("f32", "", "f32=1", "i32=1"),
            ("f64", "", "f64=1", "i64=1"),
            ("u32", "", "i32=-1", "f32=1"),
            ("b32", load, "f32=1", "i32=1"),
            ("u32", load, "f32=1 i32=1", ""),
            ("b32", "", "f32=1 i32=1", ""),
            ("u16", "", "f16=1 bf16=1", ""),
        ]:
            write("k.ptx", kernel(f".param .{declared} p", body))
            for status, specs in (0, taken), (2, refused):
                for spec in specs.split():
                    self.inflight(status, "run", "k.ptx", "--block=1", f"--arg={spec}")

    def holds_at(self, alignment, size, offset, members):
        """The struct starts with a pointer to the result, and the word at offset is 7."""
        body = f""".reg .b32 %r; .reg .b64 %a;
            ld.param.u64 %a, [p]; ld.param.u32 %r, [p+{offset}]; st.global.u32 [%a], %r;"""
        write("k.ptx", kernel(f".param .align {alignment} .b8 p[{size}]", body))
        spec = f"--arg={{u32[1]=0,{members}}}"
        printed = self.inflight(0, "run", "k.ptx", "--block=1", spec, "--print=0.0")
        self.assertEqual(printed.split()[0], b"7")

    def test_members_follow_the_declared_alignment(self):
        tensor = "tensormap{u32[256]=0; dims=16x16; box=8x4}"
        self.holds_at(64, 256, 192, f"{tensor},i32=7")
        self.holds_at(128, 384, 256, f"{tensor},i32=7")
        self.holds_at(128, 384, 256, f"{{{tensor}}},i32=7")
        self.holds_at(16, 32, 16, "{i32=7,i32=1,i32=2,i32=3}")
        self.holds_at(8, 24, 8, "{i32=7,i32=1,i32=2,i32=3}")
        self.holds_at(64, 64, 8, "i32=7")


unittest.main()
