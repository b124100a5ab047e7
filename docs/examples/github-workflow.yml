name: Contracts

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, closed]
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

# Merges publish and deploy one at a time. Without `queue`, a third would cancel the second.
concurrency:
  group: contracts-${{ github.event.pull_request.number || github.ref }}
  queue: max

jobs:
  countersign:
    # The push that follows a merge into the default branch publishes it.
    if: ${{ !github.event.pull_request.merged || github.base_ref != github.event.repository.default_branch }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: YOUR-ORG/countersign@main
        with:
          url: ${{ vars.COUNTERSIGN_URL }}
          token: ${{ secrets.COUNTERSIGN_TOKEN }}
          # countersign.toml names the contracts and their source. Without it, set `paths` and `against`.

  deploy:
    if: github.event_name == 'push'
    needs: countersign
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: echo "Deploy here. This job starts once the contracts are published."
