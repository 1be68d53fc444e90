#!/bin/sh
# Fuzzes each target in turn. The corpus stays in the build folder, and grows from run to run.
# Usage: run.sh BUILD SECONDS [TARGET...]
set -eu
here=$(dirname "$0") build=$1 seconds=$2
shift 2
python3 -B "$here/seeds.py" "$build/seeds" 1 "$@"

# The library may try for as much as its limits allow. A demand that cannot fail is a finding.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=512
export UBSAN_OPTIONS=print_stacktrace=1 G_SLICE=always-malloc

status=0
for target in ${*:-$(ls "$build/seeds")}; do
    case $target in
    command | amd_code | amd_run) length=1024 ;;
    container) length=12000 ;;
    *) length=4000 ;;
    esac
    mkdir -p "$build/corpus/$target"
    log=$build/$target.log
    if "$build/tests/fuzz" --target="$target" "$build/corpus/$target" "$build/seeds/$target" \
        -max_total_time="$seconds" -max_len=$length -timeout=60 -malloc_limit_mb=4200 \
        -entropic_scale_per_exec_time=1 -close_fd_mask=3 -artifact_prefix="$build/$target-" 2>"$log"; then
        echo "$target: $(grep DONE "$log")"
    else
        echo "$target: FAILED; see $log"
        status=1
    fi
done
exit $status
