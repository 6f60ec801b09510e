#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan. Usage: hack/fuzz.sh [SECONDS]
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
install_build_packages
install_packages clang-22 libclang-rt-22-dev
cmake -S . -B "$build-fuzz" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DSPARKOPS_FUZZ=ON \
  -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all" >/dev/null
cmake --build "$build-fuzz" --target fuzz

corpus=$build-fuzz/corpus
mkdir -p "$corpus"
printf '\0a: &x [1, yes, "b", {c: 0x1F}]\n<<: {d: *x}\ne: |\n  f\n' >"$corpus/yaml"
printf '\1users: [{name: u, user: {exec: {command: c, args: [a]}}}]\n' >"$corpus/kubeconfig"
printf '\2start --conf a=b c --conf "d=e"' >"$corpus/shell"
printf '\0031.5Gi' >"$corpus/quantity"
printf '\4{"type":"ADDED","object":{"metadata":{"managedFields":[{"fieldsV1":{"f:spec":{}}}]},"spec":{}}}\n' >"$corpus/watch"
printf '\5a\\:b=\\u00e9' >"$corpus/properties"
printf '\7<h4>1 session(s) are online, running 1</h4><table id=sqlstat><tr><th>State</th></tr><tr><td>READY</td></tr></table>' >"$corpus/page"
printf '\7sql { query: "a \\303" }' >"$corpus/plan"
printf '\12GET / HTTP/1.1\r\nHost: [::1]:1\r\nOrigin: a\r\n' >"$corpus/request"
printf '\13a://u:p@h?password="x" --token \\\n y' >"$corpus/text"
printf '\13a:\n- {name: token, value: "{\\"b\\": [\\"--conf\\", \\"c=d\\"]}"}\n' >"$corpus/embedded"
"$build-fuzz/fuzz" -max_total_time="${1:-300}" -max_len=512 -timeout=5 -artifact_prefix="$build-fuzz/" "$corpus"
