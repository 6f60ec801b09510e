#!/usr/bin/env bash
# Builds the unit tests for Windows, and runs them under Wine. Its arguments go to them.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=hack/release/sources.sh
. hack/release/sources.sh
# shellcheck source=hack/release/zig.sh
. hack/release/zig.sh
folder=$work/windows_amd64
install_build_packages
install_wine
install_zig_libraries windows_amd64
install_library windows_amd64 googletest --toolchain "$folder/toolchain.cmake" -Dgtest_disable_pthreads=ON
cmake -S . -B "$folder/tests" --toolchain "$folder/toolchain.cmake" -DCMAKE_BUILD_TYPE=None -DSPARKOPS_TESTS=ON \
  -DSPARKOPS_WERROR=ON "-DSPARKOPS_STATIC_PREFIX=$folder/prefix" >/dev/null
cmake --build "$folder/tests" --target unit_tests
wine "$folder/tests/tests/unit_tests.exe" --gtest_brief=1 "$@"
