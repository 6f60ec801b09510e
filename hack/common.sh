# shellcheck shell=bash
# Sourced by the scripts in this folder: paths, packages and the lab.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
export LAB=${LAB:-${TMPDIR:-/tmp}/sparkops-lab}
export SPARKOPS_SHARED=${SPARKOPS_SHARED:-$root/../shared}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# Unlike -G, this leaves a folder that the README's commands made with the generator that it has.
export CMAKE_GENERATOR=Ninja
build=${SPARKOPS_BUILD:-$root/build}
export SPARKOPS_CAPTURED=${SPARKOPS_CAPTURED:-$build/captured}
lab=$root/hack/lab/lab

step() { printf '\n== %s (%ss)\n' "$*" "$SECONDS" >&2; }
is_root() { ((EUID == 0)); }

install_packages() {
  local missing=() name
  for name in "$@"; do dpkg -s "$name" 2>/dev/null | grep -q '^Status: install ok' || missing+=("$name"); done
  ((${#missing[@]} > 0)) || return 0
  is_root || { echo "install these first, as root: apt-get install ${missing[*]}" >&2; exit 1; }
  mkdir -p "$LAB"
  DEBIAN_FRONTEND=noninteractive flock "$LAB/apt.lock" \
    sh -c 'apt-get update -qq && apt-get install -qqy --no-install-recommends "$@"' - "${missing[@]}" >/dev/null
}

install_build_packages() {
  install_packages ca-certificates cmake g++ ninja-build libcli11-dev libcurl4-openssl-dev libspdlog-dev libssl-dev \
    libhowardhinnant-date-dev libprotozero-dev libutfcpp-dev libxml2-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
}

# The lab asks for micromamba by name, and conda takes the same arguments.
find_micromamba() {
  command -v micromamba >/dev/null && return
  command -v conda >/dev/null || { echo "this needs micromamba or conda on PATH" >&2; exit 1; }
  mkdir -p "$LAB/shim"
  printf '#!/bin/sh\nexec conda "$@" --override-channels\n' >"$LAB/shim/micromamba"
  chmod +x "$LAB/shim/micromamba"
  PATH=$LAB/shim:$PATH
}

# Programs from conda-forge: a folder's name, then its packages.
install_tools() {
  local folder=$LAB/$1
  shift
  find_micromamba
  [[ -d $folder/conda-meta ]] || micromamba create -qy -p "$folder" -c conda-forge "$@" >/dev/null
  PATH=$PATH:$folder/bin
}

install_go() { command -v go >/dev/null || install_tools go go-nocgo; }

# The lab without its node: no container runtime, and no image.
install_api_server() {
  is_root || { echo "the lab needs root" >&2; exit 1; }
  find_micromamba
  install_go
  [[ -d $LAB/gateway-api ]] || "$lab" install api
}

install_lab() {
  install_api_server
  if [[ ! -f $LAB/images/all.archive ]] || ! command -v containerd >/dev/null; then "$lab" install; fi
}

# The images and clients of other releases, such as spark-4.3.0. The lab itself can reach no registry.
install_releases() {
  local name
  for name in "$@"; do "$root/hack/lab/images" "${name%-*}" "${name#*-}"; done >/dev/null
}

# The lab, with the releases that tests/upgrade goes to.
install_lab_for_tests() {
  install_lab
  install_releases spark-4.3.0 ray-2.61.0
}

install_wine() {
  install_packages wine wine64
  export WINEPREFIX=$LAB/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  mkdir -p "$LAB"
  [[ -d $WINEPREFIX ]] || { wineboot --init &>/dev/null && wineserver --wait; }
}

build_release() {
  cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Release -DSPARKOPS_WERROR=ON >/dev/null
  cmake --build "$build" --target kubectl-sparkops
  PATH=$build:$PATH
}

# For the sanitizers and for clang-tidy.
configure_with_clang() {
  install_build_packages
  install_packages clang-22 libclang-rt-22-dev libgmock-dev
  cmake -S . -B "$build-checked" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DSPARKOPS_TESTS=ON \
    -DSPARKOPS_WERROR=ON -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" >/dev/null
}

# Starts an empty cluster, "full", "ingress" or "api", and ends it with the script. It never takes over one that is up.
start_lab() {
  if "$lab" run true 2>/dev/null; then echo "the lab is in use; end it with: hack/lab/lab down" >&2; exit 1; fi
  trap '"$lab" down' EXIT
  "$lab" up "$1"
}

lab_tests() { PYTHONDONTWRITEBYTECODE=1 "$lab" run /usr/bin/python3 -m pytest -q --tb=short "$@"; }

# Sets the operators, and the end of pytest's -m, for a script that takes --slow.
# shellcheck disable=SC2034
select_tier() {
  case $* in
  "") operators=(sparkbusy raybusy spark26 ray18) variants="and not slow" ;;
  --slow) operators=(spark24 spark25 ray15 sparkbusy raybusy spark26 ray18) variants="" ;;
  *) echo "usage: $0 [--slow]" >&2; exit 2 ;;
  esac
}

declare -A releases=([spark24]=2.4.0 [spark25]=2.5.2 [spark26]=2.6.1 [ray15]=1.5.1 [ray18]=1.8.0)

# start_operators does this too, where it has not been done.
install_operators() {
  local name
  for name in "$@"; do
    [[ $name == *busy ]] || "$root/hack/lab/operator" "${name//[0-9]/}" "${releases[$name]}"
  done >/dev/null
}

# Each serves the namespace of its name, such as spark26, and spark26-0 to spark26-3 for tests that run side by side.
# The last one's CRDs stay. sparkbusy and raybusy have the newest operator with its defaults on, and the webhook.
# sparkdry has Kubeflow's with no Spark, so that each submission fails at once and starts no JVM.
start_operators() {
  local name namespaces list
  for name in "$@"; do
    namespaces=("$name" "$name"-{0..3}) list=$(IFS=, && echo "${namespaces[*]}")
    printf -- '---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s}\n' "${namespaces[@]}" | "$lab" run kubectl create -f -
    if [[ $name == *busy ]]; then
      "$lab" webhook
      "$lab" run kubectl label namespace "${namespaces[@]}" lab.test/webhook=on
      LAB_DEFAULTS=1 "$lab" operator "${name%busy}" "$list"
    elif [[ $name == sparkdry ]]; then
      LAB_NO_SUBMIT=1 "$lab" operator spark "$list"
    else
      "$lab" operator "${name//[0-9]/}" "$list" "${releases[$name]}"
    fi
  done >/dev/null
}
