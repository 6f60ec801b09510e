#!/usr/bin/env bash
# Runs the unit tests under ASan and UBSan. hack/test.sh must have run, for what hack/capture.sh saves.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"

step "The unit tests, under ASan and UBSan"
configure_with_clang
cmake --build "$build-checked" --target unit_tests
ctest --test-dir "$build-checked" --output-on-failure -j "$(nproc)" -LE simulator
