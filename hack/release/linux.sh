# shellcheck shell=bash
# Static builds for Linux, with GCC and Debian's own OpenSSL, nghttp2 and zlib.
declare -A triplets=([linux_amd64]=x86_64-linux-gnu [linux_arm64]=aarch64-linux-gnu)

build_for_linux() {
  local triplet=${triplets[$1]}
  install_packages libnghttp2-dev zlib1g-dev
  if [[ $1 == linux_arm64 ]]; then
    dpkg --add-architecture arm64
    install_packages g++-aarch64-linux-gnu qemu-user-static {libssl-dev,libnghttp2-dev,zlib1g-dev}:arm64
  fi
  local -x PKG_CONFIG_LIBDIR=/usr/lib/$triplet/pkgconfig:/usr/share/pkgconfig
  local toolchain=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_C_COMPILER=$triplet-gcc" "-DCMAKE_CXX_COMPILER=$triplet-g++"
    "-DCMAKE_LIBRARY_ARCHITECTURE=$triplet")
  install_curl "$1" "${toolchain[@]}"
  install_libxml2 "$1" "${toolchain[@]}"
  install_yaml "$1" "${toolchain[@]}"
  build_plugin "$1" "${toolchain[@]}"
}

# In an empty root, so that it can lean on no library.
check_linux() {
  local stage=${work:?}/$1/stage emulator=()
  [[ $1 == linux_amd64 ]] || { cp /usr/bin/qemu-aarch64-static "$stage/qemu" && emulator=(/qemu); }
  [[ $(chroot "$stage" "${emulator[@]}" /kubectl-sparkops version) == *"v${version:?}" ]]
  chroot "$stage" "${emulator[@]}" /kubectl-sparkops render -f - <examples/ray.yaml | cmp - tests/golden/ray.yaml
}

linux_notices() {
  cat /usr/share/doc/{libc6,gcc-12-base}/copyright /usr/share/common-licenses/LGPL-2.1
}
