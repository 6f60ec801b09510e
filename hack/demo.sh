#!/usr/bin/env bash
# Builds the plugin, starts a throwaway cluster with no operator, rolls real Spark and Ray to a new image, and cleans up.
# With --picture, it also redraws the README's picture.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"

show() { printf '\n$ %s\n' "$*"; "$lab" run "$@"; }
# The same on a terminal, so that it has its colours, and kept for the picture.
record() {
  printf '\n$ %s\n' "$*" | tee -a "$LAB/run/session"
  TERM=xterm "$lab" run script -qec "$*" /dev/null </dev/null | tee -a "$LAB/run/session"
}
expect() { [[ $2 == *"$1"* ]] || { echo "expected '$1', and got: $2" >&2; exit 1; }; echo "$1"; }

query_spark() {
  printf '\n# A PySpark query at sc://spark.lab.test:80\n'
  expect "the executor runs image $1" "$("$lab" run timeout 120 "$LAB/spark/bin/python" -c "
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote('sc://spark.lab.test:80').getOrCreate()
print('the executor runs image', spark.sql(\"select java_method('java.lang.System', 'getenv', 'LAB_IMAGE') from range(1)\").first()[0])
spark.stop()")"
}

submit_to_ray() {
  printf '\n# ray job submit --address http://ray.lab.test\n'
  expect "the task ran on image $1" "$("$lab" run timeout 120 "$LAB/ray/bin/ray" job submit --address http://ray.lab.test -- python -c \
    "import os, ray; print('the task ran on image', ray.get(ray.remote(lambda: os.environ['LAB_IMAGE']).remote()))" 2>&1)"
}

step "Installing and building; the first time takes about ten minutes"
install_build_packages
install_lab
build_release
start_lab full
show kubectl sparkops setup crds

step "Spark Connect"
show kubectl apply -f examples/connect.yaml
show kubectl sparkops rollout
show kubectl sparkops expose connect --host spark.lab.test --allow-unauthenticated
query_spark a
show kubectl patch sparkconnect demo --type merge -p '{"spec":{"image":"lab.test/spark:b","sparkVersion":"4.1.3"}}'
record kubectl sparkops diff || (($? == 1))
record kubectl sparkops rollout
[[ ${1:-} != --picture ]] || "$LAB/spark/bin/python" hack/demo/picture.py <"$LAB/run/session" >docs/rollout.svg
query_spark b
show kubectl sparkops rollout
show kubectl sparkops status
show kubectl delete sparkconnect demo

step "Ray"
show kubectl sparkops rollout -f examples/ray.yaml
show kubectl sparkops expose dashboard --host ray.lab.test --allow-unauthenticated
submit_to_ray a
show kubectl sparkops rollout --image lab.test/ray:b
submit_to_ray b
show kubectl sparkops rollout history
