#!/usr/bin/env bash
# Installs the amd64 archive in dist/ with real krew, and its image with real Helm, in the lab. Also builds a clone.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
[[ -f dist/sparkops.yaml ]] || hack/release.sh amd64
install_build_packages
install_packages curl git make python3-pytest python3-yaml
install_tools helm kubernetes-helm
install_lab
install_go
GOBIN=$LAB/krew go install sigs.k8s.io/krew/cmd/krew@latest
mkdir -p "$LAB/released" && tar -C "$LAB/released" -xzf dist/*_linux_amd64.tar.gz
PATH=$LAB/released:$PATH
start_lab full
start_operators spark26 ray18
lab_tests tests/release
