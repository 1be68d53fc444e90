#!/bin/bash
# Measures what docs/measurements.md reports, a section at a time.
# Usage: all.sh BUILD_FOLDER [PART...]
# TREES, CUTLASS, MULTI2SIM, DECUDA, FLEXGRIP and the corpora of production.py name checkouts of
# other projects.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "$1")
shift
inflight=$build/inflight work=$build/bench python=$build/venv/bin/python
export PATH="$build:$PATH:$build/tools/cuda/bin" PYTHONDONTWRITEBYTECODE=1
mkdir -p "$work"

is_given() {
    [ -n "$(printenv "$1")" ] || { echo "not measured: $1 names no checkout" && false; }
}

has_program() {
    command -v "$1" >/dev/null || { echo "not measured: $1 is not on the PATH" && false; }
}

compile_corpus() {
    [ -d "$work/clang" ] || python3 tests/corpus.py clang-22 "$work/clang"
    [ -d "$work/triton" ] || "$python" tests/kernels/triton_kernels.py "$work/triton"
}

inline() {
    # shellcheck disable=SC2086
    python3 bench/scan.py "$inflight" ${TREES:-/usr/local/cuda/include} ${CUTLASS:-}
}

amd() {
    compile_corpus
    inflight check "$work/clang" "$work/triton" | tail -n 2
    python3 bench/mutations.py "$inflight" 1500 "$work/clang" "$work/triton"
    python3 bench/speed.py "$inflight" "$work"
}

production() {
    for name in AITER MIOPEN TENSILE HIPBLASLT HIPKITTENS SHIPPED; do
        if is_given $name; then python3 bench/production.py "$inflight" "$work" "$name=${!name}"; fi
    done
}

runs() {
    python3 bench/emulator.py "$inflight" "$work"
    if has_program nvcc; then python3 bench/patterns.py "$inflight" "$work"; fi
}

launches() {
    cc -O2 -Iinclude bench/launch.c -L"$build" -linflight -Wl,-rpath,"$build" -o "$work/launch"
    inflight as examples/neighbour.s -o "$work/neighbour.co" >/dev/null
    (cd "$work" && ./launch neighbour.co neighbour)
}

ptx() {
    [ -d "$work/tiles" ] || "$python" tests/kernels/triton_kernels.py "$work/tiles" ptx
    for suite in forms matrices copies; do python3 tests/ptx/harness.py $suite; done
    python3 tests/ptx/harness.py tiles "$work/tiles"
    if has_program nvcc; then
        python3 tests/ptx/harness.py compiled "$work/compiled"
        if is_given CUTLASS; then python3 tests/ptx/harness.py cutlass "$work/cutlass" "$CUTLASS/include"; fi
    fi
    python3 tests/ptx/removals.py "$work/tiles" | grep ' removed; '
}

ordering() {
    if has_program nvcc; then
        cmake --build "$build" --target test_programs >/dev/null
        for job in build judge; do "$python" bench/ordering.py $job "$build" "$work/ordering"; done
    fi
}

timing() {
    python3 tools/timing/compare.py tests/timing/regions.cycles
    if has_program nvdisasm; then
        set --
        for name in rand blas solver sparse; do
            [ ! -e /usr/local/cuda/lib64/libcu$name.so ] || set -- "$@" /usr/local/cuda/lib64/libcu$name.so
        done
        # shellcheck disable=SC2086
        python3 bench/sass.py "$inflight" "$work" ${NVIDIA_LIBRARIES:-"$@"}
    fi
}

repairs() {
    python3 bench/fix.py "$inflight" "$work"
}

binaries() {
    python3 bench/speed.py "$inflight" "$work" unpack
    python3 tests/binary/round_trip.py "$work"/rocRAND-objects/*.co
    if is_given MULTI2SIM; then "$python" tests/binary/multi2sim.py "$MULTI2SIM"; fi
}

tesla() {
    if is_given DECUDA && is_given FLEXGRIP; then python3 tests/tesla/public.py "$DECUDA" "$FLEXGRIP"; fi
}

scale() {
    python3 bench/scale.py "$inflight" "$work"
}

for part in ${*:-inline amd production runs launches ptx ordering timing repairs binaries tesla scale}; do
    printf '\n== %s\n' "$part"
    "$part"
done
