#!/usr/bin/env bash
# Builds the chart's image from the Linux archive in dist/, with no daemon, and writes it where DESTINATION says.
# Usage: hack/image.sh docker://REGISTRY/kubectl-sparkops:0.3.0 [amd64|arm64], or any other destination of `buildah push`.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
destination=${1:?name the destination, such as docker://REGISTRY/kubectl-sparkops:TAG} architecture=${2:-amd64}
compgen -G "dist/*_linux_$architecture.tar.gz" >/dev/null || { echo "first run: hack/release.sh linux_$architecture" >&2; exit 1; }
install_packages buildah
storage=$(mktemp -d)
trap 'rm -rf "$storage"' EXIT
buildah=(buildah --root "$storage/root" --runroot "$storage/run" --storage-driver vfs)
"${buildah[@]}" build -q --isolation chroot --platform "linux/$architecture" -f deploy/Dockerfile -t kubectl-sparkops dist
"${buildah[@]}" push -q kubectl-sparkops "$destination"
