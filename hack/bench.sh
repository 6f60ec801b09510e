#!/usr/bin/env bash
# Runs a benchmark in the lab, each figure beside its baseline.
# Usage: hack/bench.sh speed | forward | outage|drain [KIND...]
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
[[ ${1:-} =~ ^(speed|forward|outage|drain)$ ]] || { echo "usage: hack/bench.sh speed | forward | outage|drain [KIND...]" >&2; exit 2; }
install_build_packages
install_packages curl python3-yaml
install_lab
build_release

if [[ $1 == forward ]]; then
  start_lab full
  "$lab" run kubectl sparkops setup crds >/dev/null
  "$lab" run kubectl apply -f examples/connect.yaml >/dev/null
  "$lab" run kubectl sparkops rollout --operator=absent
  "$lab" run "$LAB/spark/bin/python" hack/bench/forward.py
  exit
fi
for kind in spark ray; do hack/lab/operator $kind >/dev/null; done
if [[ $1 == outage || $1 == drain ]]; then
  [[ $1 == outage ]] || export LAB_NODES=2
  start_lab full
  for kind in spark ray; do "$lab" run kubectl create namespace $kind && "$lab" operator $kind $kind; done >/dev/null
  PYTHONPATH=$root/tests/load "$lab" run "$LAB/spark/bin/python" -B "hack/bench/$1.py" "${@:2}"
  exit
fi
start_lab api
for number in {0..9}; do "$lab" run kubectl create namespace "fleet-$number"; done >/dev/null
for kind in spark ray; do "$lab" operator $kind "$(echo fleet-{0..9} | tr ' ' ,)"; done >/dev/null
export ONE_RESOURCE=$LAB/run/one.yaml
sed -n '/^apiVersion: sparkoperator/,$p' examples/connect.yaml >"$ONE_RESOURCE"
"$lab" run /usr/bin/python3 -B hack/bench/speed.py
