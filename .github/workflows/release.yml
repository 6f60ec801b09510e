# Builds and tests on real macOS and Windows machines. For a tag such as v0.3.0, it also publishes the release.
# It has passed actionlint, and has never run.
name: release
on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
permissions:
  contents: read

jobs:
  macos:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: brew install cli11 googletest howard-hinnant-date ninja nlohmann-json openssl@3 protozero spdlog utf8cpp yaml-cpp
      - run: cmake -S . -B build -G Ninja -DSPARKOPS_TESTS=ON && cmake --build build
      # A runner has no captures of the operators, and with CI set their tests would fail and not be skipped.
      - run: env -u CI ctest --test-dir build --output-on-failure -j 3

  windows:
    runs-on: windows-2025
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: CLANG64
          pacboy: clang:p cli11:p cmake:p curl:p gtest:p libxml2:p ninja:p nlohmann-json:p openssl:p spdlog:p utf8cpp:p yaml-cpp:p
      - uses: actions/checkout@v4
        with: {repository: HowardHinnant/date, ref: v3.0.3, path: build-date}
      - uses: actions/checkout@v4
        with: {repository: mapbox/protozero, ref: v1.7.1, path: build-protozero}
      - run: |
          cmake -S . -B build -G Ninja -DSPARKOPS_TESTS=ON -DDATE_INCLUDE_DIR="$PWD/build-date/include" \
            -DPROTOZERO_INCLUDE_DIR="$PWD/build-protozero/include"
          cmake --build build
      - run: env -u CI ctest --test-dir build --output-on-failure -j 3

  archives:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: hack/release.sh
        env:
          RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist}

  # The very binaries that are published, which the jobs above do not build.
  start:
    needs: archives
    strategy:
      matrix:
        include:
          - {runner: macos-15, platform: darwin_arm64}
          - {runner: macos-15-intel, platform: darwin_amd64}
          - {runner: windows-2025, platform: windows_amd64}
          - {runner: ubuntu-24.04-arm, platform: linux_arm64}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - shell: bash
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          cmake -E tar xf dist/*_"$PLATFORM".*
          ./kubectl-sparkops render -f examples/ray.yaml | cmp - tests/golden/ray.yaml

  publish:
    if: github.ref_type == 'tag'
    needs: [macos, windows, start]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - name: The tag is the version in CMakeLists.txt
        run: 'grep -qxF "  version: $GITHUB_REF_NAME" dist/sparkops.yaml'
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
