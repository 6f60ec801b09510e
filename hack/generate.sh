#!/usr/bin/env bash
# Rewrites the files that come from the binary: the command reference, the chart's rules, the completions and the golden renderings.
# It also rewrites the table of time zones, from the newest tzdata.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
binary=${1:-$build/kubectl-sparkops}

"$binary" __reference >docs/commands.md
"$binary" __chart-rules >deploy/chart/rules.yaml
"$binary" completion bash >completions/kubectl-sparkops.bash
"$binary" completion zsh >completions/_kubectl-sparkops
"$binary" completion fish >completions/kubectl-sparkops.fish
for name in connect ray apache; do "$binary" render -f "examples/$name.yaml" >"tests/golden/$name.yaml" 2>/dev/null; done
is_root && apt-get install -qqy tzdata >/dev/null
python3 hack/time_zones.py >src/base/time_zones.inc
