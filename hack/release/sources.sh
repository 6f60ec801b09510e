# shellcheck shell=bash
# The libraries that a release builds for itself. They come from Debian's source, which has its security fixes.
work=${build:?}-release

# Unpacks each package as $work/sources/NAME.
fetch_sources() {
  local name folder=$work/sources
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/apt/parts"
    -o "Dir::State::Lists=$work/apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Sandbox::User=root)
  install_packages dpkg-dev
  mkdir -p "$folder" "$work/apt/"{parts,lists/partial}
  sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$work/apt/parts/debian.sources" 2>/dev/null ||
    sed -n 's/^deb /deb-src /p' /etc/apt/sources.list >"$work/apt/parts/debian.list"
  for name in "$@"; do
    [[ -d $folder/$name ]] && continue
    "${apt[@]}" update
    if ! (cd "$folder" && "${apt[@]}" source "$name" >/dev/null); then
      echo "Warning: the mirror lacks the newest source of $name. This build has the point release's; do not publish it." >&2
      (cd "$folder" && "${apt[@]}" source "$name/bookworm" >/dev/null)
    fi
    mv "$folder/$name"-*/ "$folder/$name"
  done
}

# Builds and installs a library into $work/PLATFORM/prefix, once: the platform, the library, then CMake's options.
install_library() {
  local folder=$work/$1/$2
  [[ -f $folder/install_manifest.txt ]] && return
  fetch_sources "$2"
  cmake -S "$work/sources/$2" -B "$folder" --no-warn-unused-cli -Wno-dev -DCMAKE_BUILD_TYPE=Release \
    "-DCMAKE_INSTALL_PREFIX=$work/$1/prefix" -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "${@:3}" >/dev/null
  cmake --build "$folder" --target install >"$folder/log" || { cat "$folder/log" >&2; return 1; }
}

# Debian's own libcurl.a needs Kerberos, which has no static build. This one speaks only HTTP.
install_curl() {
  # A cross build cannot try poll(), and would take select(), which fails past 1,024 open files.
  local has_poll=1
  [[ $1 != windows_* ]] || has_poll=0
  install_library "$1" curl -DBUILD_CURL_EXE=OFF -DHTTP_ONLY=ON -DUSE_NGHTTP2=ON -DCURL_USE_OPENSSL=ON -DCURL_ZLIB=ON \
    -DOPENSSL_USE_STATIC_LIBS=ON -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF -DCURL_CA_BUNDLE=none \
    -DCURL_CA_PATH=none -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON \
    "-DHAVE_POLL_FINE=$has_poll" "${@:2}"
}

# Only the HTML parser. Debian's own libxml2.a needs ICU, which is larger than the whole plugin.
install_libxml2() {
  install_library "$1" libxml2 -DCMAKE_C_FLAGS=-w -DLIBXML2_WITH_{C14N,CATALOG,DEBUG,DOCB,FTP,HTTP,ICONV,ISO8859X,LEGACY,LZMA}=OFF \
    -DLIBXML2_WITH_{MODULES,OUTPUT,PATTERN,PROGRAMS,PUSH,PYTHON,READER,REGEXPS,SCHEMAS,SCHEMATRON,TESTS,VALID,WRITER}=OFF \
    -DLIBXML2_WITH_{XINCLUDE,XPATH,XPTR,ZLIB}=OFF "${@:2}"
}

# The platform, then CMake's options.
build_plugin() {
  cmake -S . -B "$work/$1/plugin" --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release -DSPARKOPS_WERROR=ON \
    "-DSPARKOPS_STATIC_PREFIX=$work/$1/prefix" "${@:2}" >/dev/null
  cmake --build "$work/$1/plugin" --target kubectl-sparkops
}

install_yaml() {
  install_library "$1" yaml-cpp -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF -DYAML_CPP_BUILD_CONTRIB=OFF "${@:2}"
}
