#!/bin/sh
# Checks the format and lint of all C and Python. Needs a configured build folder.
# Usage: lint.sh [NODES]
# NODES is how far the analyzer explores the paths of one function. Every checker sees every function
# at any setting. `make test-wide` gives the analyzer's own default, which takes many times as long.
set -eu
cd "$(dirname "$0")/.."

find apps bench examples include src tests tools -name '*.[ch]' -o -name '*.cpp' | xargs clang-format-14 --dry-run -Werror
find apps src tests -name '*.c' | xargs -P "$(nproc)" -n 4 clang-tidy-22 -p build --quiet \
    --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Xclang --extra-arg=-analyzer-config \
    --extra-arg=-Xclang --extra-arg=max-nodes="${1:-10000}"

if [ ! -x build/lint/bin/mypy ]; then
    python3 -m venv build/lint
    build/lint/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
fi
build/lint/bin/ruff check
build/lint/bin/ruff format --check
build/lint/bin/mypy
