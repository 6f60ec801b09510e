#!/usr/bin/env bash
# Builds a release for every platform, and tries it: the unit tests under Wine; then, in the lab, krew, the chart's
# image, the Windows binary and a build from a clone. Its arguments go to pytest.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
# The tests serve dist/ there.
RELEASE_URL=http://127.0.0.1:8901 HOMEPAGE=http://127.0.0.1:8901 hack/release.sh
trap 'rm -f dist/sparkops.yaml' EXIT

step "The unit tests, under Wine"
hack/test-wine.sh

step "The lab"
install_packages curl git make python3-pytest python3-yaml
install_tools helm kubernetes-helm
install_wine
install_lab
GOBIN=$LAB/krew go install sigs.k8s.io/krew/cmd/{krew,validate-krew-manifest}@latest
ln -sf krew "$LAB/krew/kubectl-krew"
rm -f "$LAB/sparkops-image.tar"
hack/image.sh "docker-archive:$LAB/sparkops-image.tar:lab.test/sparkops:a"
mkdir -p "$LAB/released" && tar -C "$LAB/released" -xzf dist/*_linux_amd64.tar.gz
PATH=$LAB/released:$PATH
start_lab full
trap 'rm -f dist/sparkops.yaml; "$lab" down' EXIT
start_operators spark26 ray18
lab_tests tests/release "$@"
