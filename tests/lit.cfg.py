import os
import shutil

import lit.formats

build, llvm = lit_config.params["build"], lit_config.params["llvm"]
tests = os.path.dirname(__file__)
# tools/setup.sh installs NumPy here, and those of NVIDIA's programs that the machine lacks.
tools = os.path.join(os.path.dirname(tests), "build", "tools")

config.name = "inflight"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test", ".s"]
config.test_source_root = tests
config.test_exec_root = os.path.join(build, "tests", "lit")
folders = [build, f"{llvm}/bin", os.environ["PATH"], f"{tools}/cuda/bin"]
config.environment["PATH"] = os.pathsep.join(folders)
# The sanitizers' own status is 1, which would pass for findings.
config.environment["ASAN_OPTIONS"] = "exitcode=70:handle_sigill=1"
config.environment["UBSAN_OPTIONS"] = "exitcode=70"
config.environment["PYTHONPYCACHEPREFIX"] = f"{tools}/bytecode"
config.environment["OPENBLAS_NUM_THREADS"] = "1"
config.environment["G_SLICE"] = "always-malloc"
if int(llvm.rpartition("-")[2]) >= 22:
    config.available_features.add("llvm-22")
if shutil.which("llvm-mc-16"):
    config.available_features.add("llvm-mc-16")

# The sanitizers make the longest tests five times as long, so there those take a sample.
is_sanitized = "sanitize" in build
if is_sanitized:
    config.available_features.add("sanitized")

python = f"{tools}/bin/python"
config.substitutions += [
    ("%expect", f"{python} {tests}/expect.py"),
    ("%exits", f"sh {tests}/exits.sh"),
    ("%generations", "gfx700 gfx950 gfx1201" if is_sanitized else "all"),
    ("%fuzz", f"{build}/tests/fuzz"),
    ("%python", python),
    ("%build", build),
    ("%tests", tests),
    ("%opencl", "clang -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -nogpulib"),
    ("%assemble", "llvm-mc -triple=amdgcn-amd-amdhsa -filetype=obj"),
]
