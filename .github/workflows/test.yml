name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.stage }}
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, test, interop]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.96.0 --target wasm32-unknown-unknown --component clippy,rustfmt && rustup default 1.96.0
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.stage }}
      - name: Allow the namespaces of the browser's sandbox and of the full-disk test
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run ${{ matrix.stage }}
        shell: bash -leo pipefail {0}

  # Not in .ci/run, since it needs the network and its answer changes while the code does not.
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories
