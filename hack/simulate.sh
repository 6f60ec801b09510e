#!/usr/bin/env bash
# Sweeps rollouts on the simulated cluster, in a release build. --help lists the options.
# With --put-back, it shows instead that known faults are caught.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
install_build_packages
install_packages libgmock-dev libmimalloc-dev python3
[[ ${1:-} != --put-back ]] || exec python3 hack/put_back.py "$build-faults"
build=$build-simulator
cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Release -DSPARKOPS_WERROR=ON -DSPARKOPS_TESTS=ON >/dev/null
cmake --build "$build" --target simulate >&2
# With glibc's allocator, a quarter of the time goes to malloc and free.
LD_PRELOAD=libmimalloc.so "$build/tests/simulate" "$@"
