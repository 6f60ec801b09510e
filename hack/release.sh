#!/usr/bin/env bash
# Writes static binaries for Linux, their checksums and the krew manifest to dist/. Needs Debian 12 on amd64, as root.
# Usage: RELEASE_URL=https://example.com/v0.1.0 hack/release.sh [amd64] [arm64]
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"
architectures=("$@")
(($# > 0)) || architectures=(amd64 arm64)
version=$(sed -n 's/^project(.* VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
work=$build-static
dist=$root/dist
mkdir -p "$work" "$dist"

# Debian's own libcurl.a needs Kerberos, which has no static build. Its source gives an HTTP-only one.
fetch_curl() {
  [[ -d $work/curl ]] && return
  mkdir -p "$work/apt/"{parts,lists/partial}
  sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$work/apt/parts/debian.sources" 2>/dev/null ||
    sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >"$work/apt/parts/debian.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/apt/parts"
    -o "Dir::State::Lists=$work/apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" source curl >/dev/null && mv curl-*/ curl)
}

# Unpacked and not installed, because the package of one architecture would remove the other's.
fetch_yaml() {
  [[ -d $work/$1/yaml ]] && return
  mkdir -p "$work/$1"
  apt-get update -qq
  (cd "$work/$1" && apt-get -qq download "libyaml-cpp-dev:$1" && dpkg -x libyaml-cpp-dev_*.deb yaml)
}

build_static() {
  local architecture=$1 triplet=$2 prefix=$work/$1/prefix libraries=/usr/lib/$2
  local -x PKG_CONFIG_LIBDIR=$libraries/pkgconfig:/usr/share/pkgconfig
  local common=(-G Ninja --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_C_COMPILER=$triplet-gcc"
    "-DCMAKE_CXX_COMPILER=$triplet-g++" "-DCMAKE_LIBRARY_ARCHITECTURE=$triplet" -DOPENSSL_USE_STATIC_LIBS=ON)
  cmake -S "$work/curl" -B "$work/$architecture/curl" "${common[@]}" "-DCMAKE_INSTALL_PREFIX=$prefix" -DBUILD_SHARED_LIBS=OFF \
    -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DHTTP_ONLY=ON -DUSE_NGHTTP2=ON -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF \
    -DUSE_LIBIDN2=OFF -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DCMAKE_TRY_COMPILE_TARGET_TYPE=EXECUTABLE \
    -DHAVE_POLL_FINE_EXITCODE=0 -DHAVE_POLL_FINE_EXITCODE__TRYRUN_OUTPUT= >/dev/null
  cmake --build "$work/$architecture/curl" --target install >/dev/null
  cmake -S . -B "$work/$architecture/plugin" "${common[@]}" "-DSPARKOPS_STATIC_CURL=$prefix" -DSPARKOPS_WERROR=ON \
    "-DSPARKOPS_STATIC_YAML=$work/$architecture/yaml$libraries/libyaml-cpp.a" >/dev/null
  cmake --build "$work/$architecture/plugin"
}

pack() {
  local architecture=$1 stage=$work/$1/stage name
  rm -rf "$stage" && mkdir -p "$stage"
  cp LICENSE "$work/$architecture/plugin/kubectl-sparkops" "$stage"
  for name in libcli11-dev libyaml-cpp-dev nlohmann-json3-dev libspdlog-dev libfmt-dev libssl3 libnghttp2-14 zlib1g libc6 gcc-12-base libcurl4; do
    printf '===== %s =====\n\n' "$name" && cat "/usr/share/doc/$name/copyright" && echo
  done >"$stage/NOTICES"
  cat /usr/share/common-licenses/LGPL-2.1 >>"$stage/NOTICES"
  tar -C "$stage" --owner=0 --group=0 -czf "$dist/kubectl-sparkops_${version}_linux_$architecture.tar.gz" kubectl-sparkops LICENSE NOTICES
}

check_starts_in_an_empty_root() {
  local stage=$work/$1/stage emulator=()
  [[ $1 == amd64 ]] || { cp /usr/bin/qemu-aarch64-static "$stage/qemu" && emulator=(/qemu); }
  [[ $(chroot "$stage" "${emulator[@]}" /kubectl-sparkops version) == *"v$version" ]]
  chroot "$stage" "${emulator[@]}" /kubectl-sparkops render -f - <examples/ray.yaml | cmp - tests/golden/ray.yaml
}

# The template's last block stands for each platform that was built.
write_manifest() {
  local architecture archive
  sed -e '/^  - selector:/,$d' -e '/^#/d' -e "s/{{VERSION}}/$version/" krew-manifest.yaml
  for architecture in "${architectures[@]}"; do
    archive=kubectl-sparkops_${version}_linux_$architecture.tar.gz
    sed -n '/^  - selector:/,$p' krew-manifest.yaml | sed -e "s/{{ARCH}}/$architecture/" \
      -e "s|{{URL}}|${RELEASE_URL:-https://example.com/v$version}/$archive|" -e "s/{{SHA256}}/$(sha256sum <"$dist/$archive" | cut -d' ' -f1)/"
  done
}

install_build_packages
install_packages dpkg-dev libnghttp2-dev zlib1g-dev
fetch_curl
for architecture in "${architectures[@]}"; do
  step "$architecture"
  triplet=x86_64-linux-gnu
  if [[ $architecture == arm64 ]]; then
    triplet=aarch64-linux-gnu
    dpkg --add-architecture arm64
    install_packages g++-aarch64-linux-gnu qemu-user-static {libssl-dev,libnghttp2-dev,zlib1g-dev}:arm64
  fi
  fetch_yaml "$architecture"
  build_static "$architecture" "$triplet"
  pack "$architecture"
  check_starts_in_an_empty_root "$architecture"
done
(cd "$dist" && sha256sum -- *"_${version}_"*.tar.gz >checksums.txt)
write_manifest >"$dist/sparkops.yaml"
ls "$dist"
