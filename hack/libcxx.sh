#!/usr/bin/env bash
# Compiles the sources with Clang against libc++, as macOS would. It links nothing: Debian's libraries use libstdc++.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
install_build_packages
install_packages clang-22 libc++-22-dev
cmake -S . -B "$build-libcxx" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DSPARKOPS_WERROR=ON \
  -DCMAKE_CXX_FLAGS=-stdlib=libc++ >/dev/null
cmake --build "$build-libcxx" --target sparkops_cli
