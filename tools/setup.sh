#!/bin/sh
# Installs the packages that one job lacks. Usage: setup.sh build|test|fuzz|wide|bench|lint
set -eu
cd "$(dirname "$0")/.."

if ! command -v dpkg-query >/dev/null; then
    echo "setup: this is not Debian or Ubuntu, so install the packages in tools/setup.sh yourself" >&2
    exit 0
fi

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

updated=no
update_once() {
    [ $updated = yes ] || as_root apt-get update -qq
    updated=yes
}

install() {
    missing=
    for package; do
        is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "setup: installing$missing"
    update_once
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

# The tests find these in build/tools. NVIDIA's programs come from its own packages on PyPI.
install_python_packages() {
    packages="cffi numpy nvidia-cuda-nvdisasm==13.* nvidia-cuda-cuobjdump==13.*"
    command -v nvcc >/dev/null || packages="$packages cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==13.0.*"
    [ "$(cat build/tools/installed 2>/dev/null)" != "$packages" ] || return 0
    echo "setup: installing $packages"
    python3 -m venv build/tools
    # shellcheck disable=SC2086
    (set -f && build/tools/bin/pip install --quiet --disable-pip-version-check $packages)
    ln -sfnr build/tools/lib/python*/site-packages/nvidia/cu13 build/tools/cuda
    echo "$packages" > build/tools/installed
}

# The tables and the tests follow LLVM 22. An older one assembles for the targets that it knows.
newest_llvm() {
    for version in 22 21 20 19 18 17 16 15 14; do
        if apt-cache show "llvm-$version" >/dev/null 2>&1; then
            echo $version
            return
        fi
    done
}

llvm=22
if ! is_installed llvm-22; then
    is_installed "llvm-$(newest_llvm)" && is_installed libmsgpack-dev || update_once
    llvm=$(newest_llvm)
fi

case $1 in
build)
    install gcc g++ cpp cmake ninja-build pkg-config python3 libglib2.0-dev libelf-dev libdw-dev \
        libmsgpack-dev libzstd-dev liblz4-dev zlib1g-dev libjansson-dev "llvm-$llvm"
    ;;
test)
    install "llvm-$llvm-tools" "clang-$llvm" "clang-tools-$llvm" "lld-$llvm" time git dpkg-dev file \
        locales python3-venv
    # One test tries an older assembler.
    if apt-cache show llvm-16 >/dev/null 2>&1; then install llvm-16; fi
    install_python_packages
    ;;
fuzz)
    install clang-22 clang-tools-22 lld-22 libclang-rt-22-dev
    ;;
wide)
    install "clang-$llvm" python3-venv
    [ -d build/venv ] || python3 -m venv build/venv
    build/venv/bin/pip install --quiet cffi numpy 'triton==3.9.*'
    ;;
bench)
    install "clang-$llvm" "lld-$llvm" oclgrind
    # Only its headers are used.
    build/venv/bin/pip install --quiet --no-deps nvidia-cutlass==4.2.0.0
    ;;
lint)
    install clang-format-14 clang-tidy-22 python3-venv
    ;;
*)
    echo "usage: setup.sh build|test|fuzz|wide|bench|lint" >&2
    exit 2
    ;;
esac
