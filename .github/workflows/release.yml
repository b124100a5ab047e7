name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary runs on the C library that it was built with and on newer ones.
          - {runner: ubuntu-24.04, image: manylinux_2_28_x86_64}
          - {runner: ubuntu-24.04-arm, image: manylinux_2_28_aarch64}
          - {runner: macos-15}
          - {runner: macos-15-intel}
          - {runner: windows-2025}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    env:
      COUNTERSIGN_REQUIRE_ISLANDS: "1"
      COUNTERSIGN_BINARIES: target/release
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # Windows has no assembler for it.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.96.0 --target wasm32-unknown-unknown && rustup default 1.96.0
      - if: ${{ !matrix.image }}
        run: cargo build --locked --release
      - if: matrix.image
        name: Build on an old C library
        env:
          IMAGE: quay.io/pypa/${{ matrix.image }}
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source \
            --volume "$(rustc --print sysroot):/rust:ro" --env CARGO_HOME=/tmp/cargo --env COUNTERSIGN_REQUIRE_ISLANDS \
            "$IMAGE" bash -c 'PATH="/rust/bin:$PATH" cargo build --locked --release'
      - if: runner.os == 'Linux' && runner.arch == 'ARM64'
        name: Install a browser, which this runner lacks
        run: |
          PLAYWRIGHT_BROWSERS_PATH="$RUNNER_TEMP/browser" npx --yes playwright@1.64.0 install --with-deps --no-shell chromium
          echo "COUNTERSIGN_TEST_BROWSER=$(find "$RUNNER_TEMP/browser" -type f -name chrome)" >>"$GITHUB_ENV"
      - run: scripts/release
      - if: github.event_name == 'push'
        name: The tag names the version that was built
        run: ls dist/countersign-"${GITHUB_REF_NAME#v}"-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
