"""Each kernel in source ends as analysed or as unchecked."""

import random
import unittest

from harness import BODY, CASES, RACE, InFolder, racy

NO_TOOLS = {"PATH": "", "CUDA_HOME": "/nowhere", "ROCM_PATH": "/nowhere"}
BLOCK = "--block", "64"
OPENCL = """__kernel void reverse(__global int *o) {
    __local int s[128];
    s[get_local_id(0)] = o[get_global_id(0)];
    WAIT;
    o[get_global_id(0)] = s[127 - get_local_id(0)];
}
"""


class Uncompiled(InFolder):
    def test_one_line_for_each_file_of_a_folder(self):
        self.write("a.cu", racy("one") + racy("two"))
        self.write("b.cuh", racy("three", "template <class T> "))
        self.write("c.hip", racy("four"))
        self.write("d.cl", OPENCL)
        self.write("e.cpp", "// __global__ void no() {}\n__global__ void declared();")
        report = self.check(1, ".", env=NO_TOOLS)
        self.assert_unchecked(report, r"2 kernels \(one, two\).*--deep", "three", "four", "reverse")
        self.check(0, ".", "a.cu", "--no-dry-run", env=NO_TOOLS)
        self.assert_unchecked(self.check(1, ".", "--kernel", "two"), r"1 kernel \(two\)")

    def test_random_mixes_of_kernels_and_lookalikes(self):
        macros = """#define GLOBAL extern "C" __global__
#define HEAD(n) GLOBAL void n(int *o)
#define WHOLE(n) HEAD(n) { *o = 0; }
#define BOTH(n) WHOLE(n)
#define DECLARE(n) template __global__ void n<int>(int *);
"""
        kernels = [
            "__global__ void @(int *o) { if (o) { *o = 1; } }",
            "template <class T, int N = (1 > 2)>\n__global__ static void BOUNDS(64) @(T o = {}) {}",
            "template <> __global__ void @<int, 3>(int) noexcept(true) {}",
            "namespace n { void __attribute__((global)) @() {} }",
            "#if A\n__global__ void @(int a)\n#else\n__global__ void @(long a)\n#endif\n{}",
            "GLOBAL void @() {}",
            "HEAD(@) {}",
            "BOTH(\n@)",
            "kernel void @(global int *o) {}",
        ]
        lookalikes = [
            "__global__ void @(int *o);",
            "DECLARE(@)\nvoid host() {}",
            'const char *@ = R"(__global__ void k() {})";',
            "/* __global__ void @() {} */",
            "#if 0\n__global__ void @() {}\n#endif",
            "template <class K> void @(K __kernel, int global) { if (global) { __kernel(); } }",
            "struct kernel { void @() {} };",
        ]
        chance, counts = random.Random(1), []
        self.write("macros.h", macros)
        for number in range(60):
            parts = chance.choices(kernels, k=chance.randint(1, 6))
            counts.append(f"^{len(parts)} kernel")
            parts += chance.choices(lookalikes, k=6)
            chance.shuffle(parts)
            text = "".join(part.replace("@", f"k{i}") + "\n" for i, part in enumerate(parts))
            counts += ["in a string"] * ('R"(' in text)
            self.write(f"{number:02}.cu", text.replace("\n", chance.choice(["\n", "\r\n"])))
        self.assert_unchecked(self.check(1, "."), *counts)

    def test_kernels_whose_heads_a_missing_header_hides(self):
        hidden = '#include "absent.h"\nKERNEL void k(int *o) '
        self.write("a.cu", hidden + BODY)
        self.write("b.hip", hidden + "{ __syncthreads(); }")
        self.write("c.cl", hidden + "{ barrier(CLK_LOCAL_MEM_FENCE); }")
        self.write("d.cu", hidden + "{ *o = 1; /* __shared__ */ }\n#if 0\n__syncthreads();\n#endif")
        self.write("e.cu", "void host(Pool &pool) { int local = 0; barrier(local); pool.sync(); }")
        report = self.check(1, ".", env=NO_TOOLS)
        self.assert_unchecked(report, *["uses shared memory or barriers.*--deep"] * 3)
        self.check(0, ".", "--no-dry-run", env=NO_TOOLS)
        self.assertIn("absent.h", self.check(2, "c.cl").text)

    def test_no_compiler(self):
        self.write("a.cu", racy("k"))
        self.write("a.cl", OPENCL)
        for name, tool in ("a.cu", "nvcc"), ("a.cl", "clang"):
            self.assertIn(f"needs {tool}", self.check(2, name, env=NO_TOOLS).text)
            self.assert_unchecked(self.check(1, name, "--allow-unchecked", env=NO_TOOLS), tool)
        self.check(2, ".", "a.cu", env=NO_TOOLS)

    def test_what_standard_input_is_taken_for(self):
        for text in (
            "template <class T> __global__ void k(T *p) {}",
            "int n; /* a */ __global__ void k(int *p)\n{}",
            "#define K __global__\nK void k() {}",
        ):
            self.assertIn("needs nvcc", self.check(2, "-", input=text, env=NO_TOOLS).text)
        commented = "; __global__ void k() {\n// __global__ void k() {\ns_endpgm\n"
        self.check(0, "-", "--target", "gfx900", input=commented)

    def test_a_runaway_macro_reaches_no_compiler(self):
        doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
        self.write("a.cu", '#define M0 "trap;"\n' + doubling + "__global__ void k() { asm(M60); }")
        self.assertIn("is not compiled", self.check(2, "a.cu").text)

    def test_inline_asm_counts_as_some_analysis(self):
        self.write("a.cu", '__global__ void k() { asm volatile("bar.sync 0;" ::: "memory"); }')
        self.assert_unchecked(self.check(1, "a.cu", env=NO_TOOLS), "needs nvcc")


class Cuda(InFolder):
    def test_what_the_compiler_leaves_out(self):
        self.write("own.cuh", racy("unused", "template <class T> ") + racy("in_header"))
        self.write(
            "K.CU",
            '#include "own.cuh"\n'
            + "#define MAKE(n) __global__ void n(int *o) { *o = 1; }\nMAKE(made)\n"
            + racy("never", "template <int N> ")
            + "template <class T> __global__ void used(T *o) { *o = 1; }\n"
            + "void host(int *o) { used<<<1, 1>>>(o); }\n"
            + f"#ifdef OLD\n{racy('twin')}#else\n__global__ void twin(int *) {{}}\n#endif\n",
        )
        report = self.check(1, "K.CU", *BLOCK)
        self.assertEqual(report.rules, [RACE])
        self.assert_unchecked(report, r"1 kernel \(unused\)", r"2 kernels \(never, twin\)")

    def test_a_named_header(self):
        self.write("a.h", "#pragma once\n" + racy("k"))
        self.assertEqual(self.check(1, "a.h", *BLOCK).rules, [RACE])

    def test_deep_compiles_a_folder_and_reports_a_header_once(self):
        self.write("k.cuh", racy("k", "template <class T> "))
        for name, kind in ("a.cu", "int"), ("b.cu", "char"):
            self.write(name, f'#include "k.cuh"\ntemplate __global__ void k<{kind}>(int *);\n')
        report = self.check(1, ".", "--deep", *BLOCK)
        self.assertEqual((report.rules, report.unchecked), ([RACE], []))

    def test_standard_input(self):
        report = self.check(1, "-", *BLOCK, input=racy("k", 'extern "C" '))
        self.assertEqual((report.rules, report.unchecked), ([RACE], []))
        self.assertIn("s[63 - threadIdx.x]", report.text)
        self.assertNotIn("/dev/fd", report.text)

    def test_only_a_template(self):
        self.write("a.cu", racy("k", "template <class T> "))
        self.assertIn("instantiated", self.check(2, "a.cu").text)

    def test_device_functions_that_no_kernel_calls(self):
        for name in "f.cu", "f.cuh":
            self.write(name, f"__device__ void f(int *o) {BODY}")
            self.check(2, name)
            self.assert_unchecked(self.check(1, name, "--allow-unchecked"), "no kernel.*calls it")
        self.write("k.cu", '#include "f.cuh"\n__global__ void k(int *o) { f(o); }')
        report = self.check(1, "f.cuh", "k.cu", *BLOCK)
        self.assertEqual((report.rules, report.unchecked), ([RACE], []))
        self.write("plain.cuh", "__device__ int twice(int x) { return 2 * x; }")
        self.check(0, "plain.cuh")

    def test_arms_for_other_targets(self):
        self.write("arch.h", "#if __CUDA_ARCH__ < 800\n#define OLD\n#endif\n")
        self.write("f.cuh", f"__device__ void f(int *o) {{\n#ifdef OLD\n{BODY}#endif\n}}\n")
        self.write(
            "k.cu",
            """#include "arch.h"
            #include "f.cuh"
            __global__ void k(int *o) {
                __shared__ int tile[64];
                int *own = tile + threadIdx.x;
                f(o);
            #if __CUDA_ARCH__ == 900
                *o = 1;
            #else
                *own = *o;
            #endif
            #ifdef USE_SM80
                __syncthreads();
            #endif
            }""",
        )
        self.assert_unchecked(
            self.check(1, "k.cu", *BLOCK),
            "with --target sm_80 for line 10, and the build's -D USE_SM80 for line 13$",
            "with --target sm_75 for line 4$",
        )
        report = self.check(1, "k.cu", *BLOCK, "--target=sm_75", "-DUSE_SM80")
        self.assertEqual((set(report.rules) >= {RACE}, report.unchecked), (True, []))

    def test_arms_that_do_not_matter(self):
        text = """__global__ void k(int *o) {
                __shared__ int tile[1];
            #if __CUDA_ARCH__ >= 800
                __syncthreads();
            #if 0
                *tile = 1;
            #endif
            #else
                o[threadIdx.x] = 2;
            #endif
            #ifndef __CUDA_ARCH__
                *tile = 3;
            #endif
            #ifdef DEBUG
                *tile = 4;
            #endif
            }"""
        self.write("k.cu", text)
        self.check(0, "k.cu", *BLOCK)
        in_arm = text.replace("o[threadIdx.x]", "*tile")
        self.assert_unchecked(self.check(1, "-", *BLOCK, input=in_arm), "sm_75 for line 9$")

    def test_compiler_fails(self):
        self.write("a.cu", "#include <absent.h>\n" + racy("k"))
        self.assertRegex(self.check(2, "a.cu").text, "line 1.*absent.h")


class Amd(InFolder):
    def test_opencl(self):
        self.write("a.cl", OPENCL)
        self.assertEqual(self.check(1, "a.cl", "--block", "128", "-DWAIT=").rules, [RACE])
        self.check(0, "a.cl", "--block", "128", "-DWAIT=barrier(CLK_LOCAL_MEM_FENCE)")
        self.check(0, "-", "--block", "128", "-DWAIT=barrier(CLK_LOCAL_MEM_FENCE)", input=OPENCL)

    def test_an_arm_for_another_target(self):
        arms = "\n#ifdef __gfx1100__\ns[0] = 1;\n#endif\nbarrier(CLK_LOCAL_MEM_FENCE)"
        self.write("a.cl", OPENCL.replace("WAIT", arms))
        self.assert_unchecked(self.check(1, "a.cl", "--block", "128"), "--target gfx1100")
        self.check(0, "a.cl", "--block", "128", "--target", "gfx942")

    def test_opencl_that_calls_the_library(self):
        self.write("a.cl", OPENCL)
        report = self.check(1, "a.cl", "--block", "128", "-DWAIT=atomic_inc(s)")
        self.assertTrue(report.rules or report.unchecked)

    def test_hip(self):
        body = BODY.replace("threadIdx.x", "__builtin_amdgcn_workitem_id_x()")
        self.write("a.hip", f"__global__ void k(int *o)\n{body}".replace("63", "127"))
        self.write("a.hip", (self.folder / "a.hip").read_text().replace("[64]", "[128]"))
        report = self.check(1, "a.hip", "--block", "128")
        self.assertEqual((report.rules, report.unchecked), ([RACE], []))
        self.assertIn("wait/early-read", self.check(1, CASES / "silent/bitcode_only.hip").rules)

    def test_hip_without_its_headers(self):
        self.write("a.hip", "#include <hip/absent.h>\n" + racy("k"))
        self.check(2, "a.hip")


unittest.main()
