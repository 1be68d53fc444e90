# A thin front for CMake. Each target first installs the packages that it lacks.
CMAKE_OPTIONS ?=
# The source trees that `make bench` scans.
TREES ?= $(firstword $(wildcard /usr/local/cuda*/include) /usr/include)

.PHONY: all demo test lint bench clean

all:
	@tools/setup.sh build
	@cmake -G Ninja -B build --log-level=WARNING $(CMAKE_OPTIONS)
	@cmake --build build

# The example has faults, so the check is meant to exit with 1.
demo: all
	build/inflight check examples/reduce.bad.s; test $$? = 1
	build/inflight check examples/reduce.good.s

test: all
	@tools/setup.sh test
	@cmake -B build --log-level=WARNING
	@cmake -G Ninja -B build/sanitize --log-level=WARNING -DINFLIGHT_SANITIZE=ON \
		-DCMAKE_BUILD_TYPE=Debug $(CMAKE_OPTIONS)
	@cmake --build build --target test_programs
	@cmake --build build/sanitize --target inflight test_programs
	ctest --test-dir build --output-on-failure --no-tests=error -j $$(nproc)
	ctest --test-dir build/sanitize --output-on-failure --no-tests=error -j $$(nproc) -LE slow

lint: all
	@tools/setup.sh lint
	tools/lint.sh

bench: all
	@tools/setup.sh test
	python3 bench/speed.py build/inflight build/bench
	python3 bench/scan.py build/inflight $(TREES)

clean:
	rm -rf build
