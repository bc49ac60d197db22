name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          path: acop
          # Some tests build the released binary from the history.
          fetch-depth: 0
          persist-credentials: false

      # The tests read the schemas and fixtures from ../shared/acop-spec, and in CI fail without them.
      - name: Check out the specification
        uses: actions/checkout@v4
        with:
          repository: bojake/BogDB
          ref: 7b00861ac742398347f27a6199de16f49c56bba4
          sparse-checkout: docs/acop
          path: specification
          persist-credentials: false
      - name: Lay the specification beside the module
        run: mkdir shared && cp -R specification/docs/acop shared/acop-spec

      - uses: actions/setup-go@v5
        with:
          go-version-file: acop/go.mod
          cache-dependency-path: acop/go.sum
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: acop/.tools
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('acop/.ci/install', 'acop/go.mod') }}

      - name: Let tests run programs in a namespace without a network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        working-directory: acop
