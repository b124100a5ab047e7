name: Contracts

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, closed]
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: contracts-${{ github.event.pull_request.number || github.ref }}

jobs:
  countersign:
    # The push that follows a merge publishes it.
    if: ${{ !github.event.pull_request.merged }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: YOUR-ORG/countersign@main
        with:
          url: ${{ vars.COUNTERSIGN_URL }}
          token: ${{ secrets.COUNTERSIGN_TOKEN }}
          paths: contracts

  deploy:
    if: github.event_name == 'push'
    needs: countersign
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: ./deploy
