#!/usr/bin/env bash
# Installs what is missing, builds once, and runs the tests that need no pod: the unit tests, a thousand episodes of the
# simulator, and the binary against a real API server with real operators.
# --slow adds the older operators, and then runs the rest of CI and the slow tests.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
select_tier "$@"

unit_tests() {
  step "The unit tests and the simulator"
  cmake --build "$build"
  # With glibc's allocator, a quarter of the simulator's time goes to malloc and free.
  LD_PRELOAD=libmimalloc.so ctest --test-dir "$build" --output-on-failure --progress -j "$(nproc)"
}

step "Packages"
install_build_packages
install_packages libgmock-dev libmimalloc-dev
cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Release -DSPARKOPS_WERROR=ON -DSPARKOPS_TESTS=ON >/dev/null
if ! is_root; then
  unit_tests
  echo "Passed in $SECONDS s. Skipped: every test that needs a real API server or an operator, because those need root."
  exit
fi
install_packages curl fish python3-pytest python3-pytest-xdist python3-yaml tinyproxy-bin zsh
install_tools actionlint actionlint
install_tools helm kubernetes-helm
install_api_server

step "The binary, and meanwhile the operators and what they make of the examples"
trap wait EXIT
hack/capture.sh &
build_release
wait $!

step "The binary against a real API server"
install_operators "${operators[@]}"
start_lab ingress
# The tests of the binary often wait, so the other tests are built meanwhile.
nice -n 19 cmake --build "$build" -- --quiet &
lab_tests tests/bare
start_operators "${operators[@]}"
lab_tests -n 4 -m "not alone $variants" tests/integration
lab_tests -m "alone $variants" tests/integration
"$lab" down
wait $!

unit_tests

if [[ ${1:-} == --slow ]]; then
  hack/lint.sh
  hack/test-sanitized.sh
  hack/test-lab.sh --slow
fi
skipped="Nothing was skipped."
[[ -d $SPARKOPS_SHARED ]] || skipped="Skipped: only the tests that read files of Apache's operator, which \$SPARKOPS_SHARED would hold."
echo "Passed in $SECONDS s. $skipped"
