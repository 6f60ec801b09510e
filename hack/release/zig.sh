# shellcheck shell=bash
# Cross builds for macOS and Windows. Zig brings Clang, libc++, both linkers and both systems' C headers.
zig_version=0.15.2
declare -A zig_targets=([darwin_arm64]=aarch64-macos.13.0 [darwin_amd64]=x86_64-macos.13.0 [windows_amd64]=x86_64-windows-gnu)
declare -A openssl_targets=([darwin_arm64]=darwin64-arm64-cc [darwin_amd64]=darwin64-x86_64-cc [windows_amd64]=mingw64)

install_zig() {
  install_packages make perl python3-pip
  [[ -d ${work:?}/zig ]] ||
    /usr/bin/python3 -m pip install -q --root-user-action ignore --target "$work/zig" "ziglang==$zig_version"
  export ZIG_GLOBAL_CACHE_DIR=$work/zig-cache ZIG_LOCAL_CACHE_DIR=$work/zig-cache
}

# Build tools want each of Zig's commands as a program.
write_toolchain() {
  local folder=$work/$1 tool system=Darwin
  [[ $1 == darwin_* ]] || system=Windows
  [[ -f $folder/toolchain.cmake ]] && return
  mkdir -p "$folder/bin"
  for tool in cc c++ ar ranlib rc; do
    printf '#!/bin/sh\nexec "%s" %s %s "$@"\n' "$work/zig/ziglang/zig" "$tool" \
      "$([[ $tool != c* ]] || echo "-target ${zig_targets[$1]} -g0 -fno-sanitize=undefined")" >"$folder/bin/$tool"
    chmod +x "$folder/bin/$tool"
  done
  cat >"$folder/toolchain.cmake" <<END
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_C_COMPILER "$folder/bin/cc")
set(CMAKE_CXX_COMPILER "$folder/bin/c++")
set(CMAKE_RC_COMPILER "$folder/bin/rc")
set(CMAKE_AR "$folder/bin/ar")
set(CMAKE_RANLIB "$folder/bin/ranlib")
set(CMAKE_INSTALL_NAME_TOOL true)
set(CMAKE_FIND_ROOT_PATH "$folder/prefix")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_PREFIX_PATH /)
END
}

install_openssl() {
  local folder=$work/$1
  [[ -f $folder/prefix/lib/libssl.a ]] && return
  fetch_sources openssl
  mkdir -p "$folder/openssl"
  # It loads no module and no configuration by itself: on Windows, anybody can make the folder that it would look in.
  (cd "$folder/openssl" && perl "$work/sources/openssl/Configure" "${openssl_targets[$1]}" "--prefix=$folder/prefix" --libdir=lib \
    --openssldir=/etc/ssl no-{shared,module,dso,engine,legacy,autoload-config,tests,ui-console,makedepend,cms,cmp,ts,comp,srp,dtls} \
    "CC=$folder/bin/cc" "AR=$folder/bin/ar" "RANLIB=$folder/bin/ranlib" CFLAGS="-O2 -w -DOPENSSL_NO_APPLE_CRYPTO_RANDOM" >/dev/null &&
    make -s -j "$(nproc)" install_dev >/dev/null)
}

# These need no building, and are the same for every system.
install_headers() {
  mkdir -p "$work/$1/prefix/include"
  cp -au /usr/include/{CLI,date,fmt,nlohmann,protozero,spdlog,utf8cpp} "$work/$1/prefix/include"
}

# Only the streams, and by hand: its CMake files always build a shared library too. It takes macOS for
# Mac OS 9, and would define fdopen away.
install_zlib() {
  local folder=$work/$1 name
  [[ -f $folder/zlib/trees.o ]] && return
  fetch_sources zlib
  mkdir -p "$folder/zlib"
  (cd "$folder/zlib" && for name in adler32 crc32 deflate inffast inflate inftrees trees zutil; do
    "$folder/bin/cc" -O2 -w -Dfdopen=fdopen -c "$work/sources/zlib/$name.c" -o "$name.o"
  done && "$folder/bin/ar" rc "$folder/prefix/lib/libz.a" ./*.o)
  cp "$work"/sources/zlib/{zlib,zconf}.h "$folder/prefix/include"
}

# curl calls one of Apple's frameworks, which Zig lacks, only to reach an IPv4 literal from a network that has no IPv4.
free_curl_of_frameworks() {
  fetch_sources curl
  grep -q 'define CURL_OSX_CALL_COPYPROXIES' "$work/sources/curl/lib/curl_setup.h" || return 0
  sed -i '/define CURL_OSX_CALL_COPYPROXIES/d' "$work/sources/curl/lib/curl_setup.h"
  sed -i 's/if(CMAKE_SYSTEM_NAME STREQUAL "Darwin" AND NOT ENABLE_ARES)/if(FALSE)/' "$work/sources/curl/CMakeLists.txt"
}

install_zig_libraries() {
  local toolchain=(--toolchain "$work/$1/toolchain.cmake") one_clock=()
  local -x PKG_CONFIG_LIBDIR=$work/$1/prefix/lib/pkgconfig
  install_zig
  write_toolchain "$1"
  install_headers "$1"
  install_openssl "$1"
  install_zlib "$1"
  # Debian's nghttp2 does not compile where it finds both clocks.
  [[ $1 != windows_* ]] || one_clock=(-DHAVE_CLOCK_GETTIME=0)
  install_library "$1" nghttp2 "${toolchain[@]}" -DENABLE_LIB_ONLY=ON -DENABLE_SHARED_LIB=OFF -DENABLE_STATIC_LIB=ON -DENABLE_DOC=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON "${one_clock[@]}"
  free_curl_of_frameworks
  install_curl "$1" "${toolchain[@]}" "-DCMAKE_C_FLAGS=-w -DNGHTTP2_STATICLIB"
  install_libxml2 "$1" "${toolchain[@]}"
  install_yaml "$1" "${toolchain[@]}"
}

build_with_zig() {
  install_zig_libraries "$1"
  build_plugin "$1" --toolchain "$work/$1/toolchain.cmake"
}

# It cannot be run here, so this checks what macOS would look at before it starts it.
check_darwin() {
  local binary=$work/$1/stage/kubectl-sparkops processor=${zig_targets[$1]%%-*} headers
  install_packages llvm-22
  headers=$(llvm-objdump-22 --macho --private-headers "$binary")
  [[ ${processor} == x86_64 ]] || processor=arm64
  grep -q "MH_MAGIC_64 *${processor^^} .*EXECUTE.*PIE" <<<"$headers"
  grep -q 'minos 13\.0' <<<"$headers"
  [[ $(llvm-objdump-22 --macho --dylibs-used "$binary" | awk 'NR > 1 { print $1 }') == /usr/lib/libSystem.B.dylib ]]
  # Apple silicon runs nothing unsigned. On Intel no signature is needed, and Zig makes none.
  [[ $1 == darwin_amd64 ]] || /usr/bin/python3 hack/release/signature.py "$binary"
}

# Under Wine. It must need only what every Windows has.
check_windows() {
  local binary=$work/$1/stage/kubectl-sparkops.exe libraries
  install_packages llvm-22
  libraries=$(llvm-objdump-22 -p "$binary" | sed -n 's/.*DLL Name: //p')
  if grep -viE '^(api-ms-win-crt-.*|advapi32|bcrypt|crypt32|kernel32|user32|ws2_32)\.dll$' <<<"$libraries"; then return 1; fi
  install_wine
  wine "$binary" render -f - <examples/ray.yaml | cmp - tests/golden/ray.yaml
}

zig_notices() {
  cat "$work"/zig/ziglang/{LICENSE,lib/libcxx/LICENSE.TXT}
  [[ $1 == darwin_* ]] || cat "$work/zig/ziglang/lib/libc/mingw/COPYING"
}
