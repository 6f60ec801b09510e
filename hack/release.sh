#!/usr/bin/env bash
# Writes an archive for each platform, their checksums and the krew manifest to dist/. Needs Debian 12 on amd64, as root.
# Usage: [RELEASE_URL=URL [HOMEPAGE=URL]] hack/release.sh [PLATFORM...]
# The manifest needs to know where the archives will be. For a release on GitHub, the homepage follows from that.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=hack/release/sources.sh
. hack/release/sources.sh
# shellcheck source=hack/release/linux.sh
. hack/release/linux.sh
# shellcheck source=hack/release/zig.sh
. hack/release/zig.sh
all_platforms=(linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64)
platforms=("$@")
(($# > 0)) || platforms=("${all_platforms[@]}")
version=$(sed -n 's/^project(.* VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
dist=$root/dist
release_url=${RELEASE_URL:-}
homepage=${HOMEPAGE:-}
[[ -n $homepage || $release_url != */releases/download/* ]] || homepage=${release_url%/releases/download/*}

refuse() { echo "$*" >&2; exit 2; }
program_of() { [[ $1 == windows_* ]] && echo kubectl-sparkops.exe || echo kubectl-sparkops; }
archive_of() { echo "kubectl-sparkops_${version}_$1.$([[ $1 == windows_* ]] && echo zip || echo tar.gz)"; }

check_time_zones() {
  local newest
  apt-get update -qq
  newest=$(apt-cache policy tzdata | sed -n 's/^ *Candidate: \([0-9]*[a-z]\).*/\1/p')
  grep -q "database $newest," src/base/time_zones.inc ||
    echo "Warning: the time zones are not those of tzdata $newest. Run hack/generate.sh before you publish this build." >&2
}

check_arguments() {
  local word
  for word in "${platforms[@]}"; do
    [[ " ${all_platforms[*]} " == *" $word "* ]] || refuse "$word is not a platform; they are ${all_platforms[*]}"
  done
  [[ -n $release_url ]] || return 0
  [[ -n $homepage ]] || refuse "krew's index wants a homepage; set HOMEPAGE"
  for word in "$release_url" "$homepage"; do
    [[ $word =~ ^https?://[[:alnum:]._~:/%@+-]+$ ]] || refuse "\"$word\" is not a plain http or https URL"
  done
}

notices() {
  local name
  for name in libcli11-dev libcurl4 libfmt-dev libhowardhinnant-date-dev libnghttp2-14 libprotozero-dev libspdlog-dev libssl3 \
    libutfcpp-dev libxml2 libyaml-cpp-dev nlohmann-json3-dev zlib1g; do
    printf '===== %s =====\n\n' "$name" && cat "/usr/share/doc/$name/copyright" && echo
  done
  printf '===== The C and C++ runtime =====\n\n'
  if [[ $1 == linux_* ]]; then linux_notices; else zig_notices "$1"; fi
}

pack() {
  local stage=$work/$1/stage archive files
  archive=$dist/$(archive_of "$1") files=("$(program_of "$1")" LICENSE NOTICES)
  rm -rf "$stage" && mkdir -p "$stage" "$dist"
  cp LICENSE "$work/$1/plugin/${files[0]}" "$stage"
  notices "$1" >"$stage/NOTICES"
  "check_${1%_*}" "$1"
  if [[ $archive == *.zip ]]; then
    (cd "$stage" && cmake -E tar cf "$archive" --format=zip "${files[@]}")
  else
    tar -C "$stage" --owner=0 --group=0 -czf "$archive" "${files[@]}"
  fi
}

# The template's last block stands for each platform that was built.
write_manifest() {
  local platform archive template=krew-manifest.yaml
  sed -e '/^  - selector:/,$d' -e '/^#/d' -e "s/{{VERSION}}/$version/" -e "s|{{HOMEPAGE}}|$homepage|" $template
  for platform in "${platforms[@]}"; do
    archive=$(archive_of "$platform")
    sed -n '/^  - selector:/,$p' $template | sed -e "s/{{OS}}/${platform%_*}/" -e "s/{{ARCH}}/${platform#*_}/" \
      -e "s|{{URL}}|${release_url%/}/$archive|" -e "s/{{SHA256}}/$(sha256sum <"$dist/$archive" | cut -d' ' -f1)/" \
      -e "s/{{PROGRAM}}/$(program_of "$platform")/"
  done
}

check_arguments
check_time_zones
install_build_packages
rm -f "$dist"/{kubectl-sparkops_*,checksums.txt,sparkops.yaml}
for platform in "${platforms[@]}"; do
  step "$platform"
  if [[ $platform == linux_* ]]; then build_for_linux "$platform"; else build_with_zig "$platform"; fi
  pack "$platform"
done
(cd "$dist" && sha256sum -- kubectl-sparkops_* >checksums.txt)
if [[ -n $release_url ]]; then
  write_manifest >"$dist/sparkops.yaml"
else
  echo "No krew manifest was written. For one, set RELEASE_URL to where the archives will be published." >&2
fi
ls "$dist"
