#!/usr/bin/env bash
# Runs the linters. It takes a build folder that was configured with the tests.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"

find include src tests hack -name '*.[ch]pp' -print0 | xargs -0 clang-format-22 --dry-run -Werror
shellcheck -x .ci/run hack/*.sh completions/*.bash completions/kubectl_complete-sparkops
shellcheck -S warning hack/lab/{lab,node,operator,controller,images,dns,webhook}
ruff check --no-cache -q .
ruff format --no-cache -q --check .
mypy --strict --ignore-missing-imports --disable-error-code import-untyped --cache-dir /dev/null hack/*.py hack/lab/*.py
# A layer at a time, as it is built: the headers are then parsed once for all of its files.
find "$1" -name 'unity_*.cxx' -print0 | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "$1" --config-file .clang-tidy
