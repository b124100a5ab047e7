name: Scheduled

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # With the suites that are too slow for each change, such as Trino's and Spark's.
  interop:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.96.0 --target wasm32-unknown-unknown && rustup default 1.96.0
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - run: scripts/interop --all
        shell: bash -leo pipefail {0}
