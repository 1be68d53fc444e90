#!/bin/sh
# Checks the format and lint of all C and Python. Needs a configured build folder.
set -eu
cd "$(dirname "$0")/.."

find examples include src tests tools -name '*.[ch]' -o -name '*.cpp' | xargs clang-format-14 --dry-run -Werror
find src tests -name '*.c' | xargs -P "$(nproc)" -n 4 clang-tidy-14 -p build --quiet \
    --extra-arg=-Wno-ignored-optimization-argument

if [ ! -x build/lint/bin/mypy ]; then
    python3 -m venv build/lint
    build/lint/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
fi
build/lint/bin/ruff check
build/lint/bin/ruff format --check
build/lint/bin/mypy
