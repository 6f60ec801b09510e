#!/usr/bin/env bash
# Installs what is missing, then runs the linters and the three tiers of tests. --slow adds the long scenarios,
# the older operators, and other controllers of routes and certificates.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
selection=(-m "not slow") operators=(sparkbusy raybusy spark26 ray18)
[[ ${1:-} != --slow ]] || selection=() operators=(spark25 ray15 sparkbusy raybusy spark26 ray18)

step "Packages"
install_build_packages
install_packages clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev g++-mingw-w64-x86-64-posix libgmock-dev \
  libmimalloc-dev shellcheck
install_tools lint ruff mypy
install_tools actionlint actionlint
if is_root; then
  install_packages curl fish openssl python3-pytest python3-pytest-xdist python3-yaml tinyproxy-bin zsh
  [[ ${1:-} != --slow ]] || install_packages chromium
  install_tools helm kubernetes-helm
  install_go
  # Beside the first tier, because downloads leave the CPU idle, and so do the ends of builds.
  trap wait EXIT
  { install_lab && install_releases spark-4.3.0 ray-2.61.0; } &
  lab_installer=$!
  install_operators "${operators[@]}" &
  operators_installer=$!
fi

step "Unit and golden tests, under ASan and UBSan"
cmake -S . -B "$build-checked" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DSPARKOPS_TESTS=ON \
  -DSPARKOPS_WERROR=ON -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" >/dev/null
cmake --build "$build-checked" --target unit_tests fuzz_target
ctest --test-dir "$build-checked" --output-on-failure -j "$(nproc)" -LE simulator

step "Linters"
hack/lint.sh "$build-checked"

step "A thousand episodes of the simulator"
build_release
cmake -S . -B "$build" -DSPARKOPS_TESTS=ON >/dev/null
cmake --build "$build" --target simulate
LD_PRELOAD=libmimalloc.so ctest --test-dir "$build" --output-on-failure -L simulator

if ! is_root; then
  echo "Only the first tier ran: the other two start a cluster, which needs root."
  exit
fi

step "The lab and the operators"
wait "$lab_installer"
wait "$operators_installer"
if [[ ${1:-} == --slow ]]; then
  GOBIN=$LAB/bin go install github.com/zalando/skipper/cmd/skipper@v0.22.104
  for name in envoy contour gke aws cert-manager; do hack/lab/controller "$name" >/dev/null; done
fi
start_lab full

step "On a cluster with no CRD"
lab_tests tests/bare

step "Against the API server and the operators"
start_operators "${operators[@]}"
lab_tests "${selection[@]}" tests/integration

step "End to end with real pods"
# Two at a time, because they mostly wait. The slow ones start and stop controllers, so they run alone.
lab_tests -n 2 --dist loadgroup -m "not slow" tests/e2e
[[ ${1:-} != --slow ]] || lab_tests -m slow tests/e2e

step "Real upgrades, behind a firewall"
lab_tests -n 2 --dist loadgroup -m "not slow and not matrix" tests/upgrade
[[ ${1:-} != --slow ]] || lab_tests -m slow tests/upgrade
