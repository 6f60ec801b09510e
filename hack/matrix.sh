#!/usr/bin/env bash
# Rolls Spark and Ray through every supported release and back, under the oldest and the newest operator and under none.
# It prints a line for each cell. Arguments go to pytest: `-k ray15` runs one row.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"

install_build_packages
install_packages python3-pytest python3-pytest-xdist python3-yaml
install_lab
install_releases spark-3.5.7 spark-4.3.0 ray-2.40.0 ray-2.61.0
install_operators spark25 ray15 spark26 ray18
build_release
start_lab full
start_operators spark25 ray15 spark26 ray18
status=0
lab_tests -n 2 --dist loadgroup -m matrix tests/slow "$@" || status=$?
sort -s -k 1,2 "$LAB/run/matrix.txt"
exit "$status"
