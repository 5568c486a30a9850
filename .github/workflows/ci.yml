# Runs the linters and the tests, against the lab's servers.
name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        env:
          # Other people's recordings and weights are not in the repository, so a runner does not have them.
          RDP_TEST_WITHOUT: recordings ocrs-detection
