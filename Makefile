# A thin front for CMake. Each target first installs the packages that it lacks.
CMAKE_OPTIONS ?=
# Which parts `make bench` measures, if not all. bench/all.sh names them, and the checkouts it can use.
BENCH_PARTS ?=
# How long `make fuzz` gives each target, and which it takes if not all.
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=

# A regular expression for the tests that `make dev` runs.
TESTS ?=

.PHONY: all dev demo test test-wide fuzz lint docs bench clean

all:
	@tools/setup.sh build
	@cmake -G Ninja -B build --log-level=WARNING $(CMAKE_OPTIONS)
	@cmake --build build

# For editing: an incremental build with no whole-program link, and then the tests that TESTS names.
dev: build/dev/build.ninja
	@cmake --build build/dev --target all $(if $(TESTS),test_programs)
	$(if $(TESTS),ctest --test-dir build/dev --output-on-failure --no-tests=error -j $$(nproc) -R '$(TESTS)')

build/dev/build.ninja:
	@tools/setup.sh build
	@tools/setup.sh test
	@cmake -G Ninja -B build/dev --log-level=WARNING -DCMAKE_BUILD_TYPE=Develop $(CMAKE_OPTIONS)

# Each command that ends in a test of the status is meant to find a fault.
NEIGHBOUR = --block 64 --arg 'u32[64]=0' --print 0
demo: all
	@echo "Each lane puts its number in LDS, and reads its neighbour's:"
	build/inflight run examples/neighbour.s $(NEIGHBOUR)
	@echo; echo "With no LDS declared, the same code gives zeros:"
	sed 's/fixed_size 256/fixed_size 0/' examples/neighbour.s > build/no-lds.s
	build/inflight run build/no-lds.s $(NEIGHBOUR); test $$? = 1
	@echo; echo "Faults in waits need no run:"
	build/inflight check examples/reduce.bad.s; test $$? = 1
	build/inflight check examples/reduce.good.s

# The tools come first, since CMake looks for them.
test:
	@tools/setup.sh test
	@$(MAKE) --no-print-directory all
	@cmake -G Ninja -B build/sanitize --log-level=WARNING -DINFLIGHT_SANITIZE=ON \
		-DCMAKE_BUILD_TYPE=Develop $(CMAKE_OPTIONS)
	@cmake --build build --target test_programs
	@cmake --build build/sanitize --target inflight test_programs
	ctest --test-dir build --output-on-failure --no-tests=error -j $$(nproc) -LE once
	ctest --test-dir build/sanitize --output-on-failure --no-tests=error -j $$(nproc) -LE slow

# Needs what is too large to install for every test run. CUTLASS may name a checkout of it.
test-wide: all
	@tools/setup.sh wide
	@tools/setup.sh lint
	tools/lint.sh 225000
	build/venv/bin/python tests/kernels/triton_kernels.py build/triton
	PATH=build:$$PATH build/venv/bin/python tests/run/triton_against_numpy.py build/triton
	PATH=build:$$PATH python3 tests/run/against_host.py clang-22 build/random 0-199 all
	cmake --build build --target reference_races
	python3 -B tests/reference/agreement.py build build/reference 0-2999
	set -e; export PATH=build:$$PATH; for kind in waits pauses; do \
	    for source in algorithms arithmetic lanes; do \
	        python3 tests/fix/stripped.py $$kind clang-22 build/stripped tests/run/$$source.cl all; done; \
	    rm -rf build/stripped; cp -r build/triton build/stripped; \
	    python3 tests/fix/stripped.py $$kind build/stripped; \
	    build/venv/bin/python tests/run/triton_against_numpy.py build/stripped; done
	PATH=build:$$PATH PYTHONPATH=bench python3 tests/run/rocrand.py build/bench
	build/venv/bin/python tests/kernels/triton_kernels.py build/triton-ptx ptx
	PATH=build:$$PATH python3 tests/ptx/harness.py tiles build/triton-ptx
	PATH=$$PWD/build/venv/bin:$$PATH python3 -B tests/docs/commands.py build build/manual --wide
	$(if $(CUTLASS),PATH=build:$$PATH python3 tests/ptx/harness.py cutlass build/cutlass $(CUTLASS)/include)

fuzz: all
	@tools/setup.sh fuzz
	@cmake -G Ninja -B build/fuzz --log-level=WARNING -DINFLIGHT_FUZZ=ON -DCMAKE_C_COMPILER=clang-22 \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG='-O1 -g'
	@cmake --build build/fuzz --target fuzz
	PATH=$$PWD/build:/usr/lib/llvm-22/bin:$$PATH tests/fuzz/run.sh build/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

docs: all
	python3 -B tools/rules_page.py build/inflight > docs/rules.md
	PYTHONPATH=tools python3 -B tools/amdgpu_tables/meanings.py --coverage > docs/amdgpu-coverage.md

lint: all
	@tools/setup.sh lint
	tools/lint.sh

bench: all
	@tools/setup.sh wide
	@tools/setup.sh bench
	bench/all.sh build $(BENCH_PARTS)

clean:
	rm -rf build
