#!/usr/bin/env bash
# Holds `diff` against the real operators, one edit at a time. It takes the flags of tests/sweep/pods.py, such as
# --seed N, --sample N and --only SUBSTRING. SPARKOPS_BINARY names a kubectl-sparkops to measure in place of a build.
# With `controllers` first it sweeps the kinds that a controller rolls, and with `samples` the operators' own samples.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
export PYTHONDONTWRITEBYTECODE=1
install_packages python3 python3-yaml
script=tests/sweep/pods.py operators=(spark26 sparkbusy ray18 raybusy)
if [[ ${1:-} =~ ^(controllers|samples)$ ]]; then
  script=tests/sweep/$1.py operators=(sparkdry ray18)
  shift
fi
# Bad flags, --help and --list need no cluster.
/usr/bin/python3 "$script" --list "$@" >/dev/null
if [[ " $* " =~ \ (-h|--help|--list)\  ]]; then exec /usr/bin/python3 "$script" "$@"; fi

install_api_server
if [[ -n ${SPARKOPS_BINARY:-} ]]; then
  [[ -x $SPARKOPS_BINARY && ${SPARKOPS_BINARY##*/} == kubectl-sparkops ]] ||
    { echo "SPARKOPS_BINARY must be a program named kubectl-sparkops" >&2; exit 2; }
  PATH=$(cd "$(dirname "$SPARKOPS_BINARY")" && pwd):$PATH
else
  install_build_packages
  build_release
fi
for kind in spark ray; do hack/lab/operator $kind >/dev/null; done

start_lab api
LAB_QPS=1000 start_operators "${operators[@]}"
if [[ " $* " == *" --keep "* ]]; then
  trap - EXIT
  echo "the lab stays up; end it with: hack/lab/lab down" >&2
fi
step "The sweep"
"$lab" run /usr/bin/python3 "$script" "$@"
