name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version: "1.26"
          check-latest: true # Windows needs the fixes to os.Root
      - name: Prepare the runner
        run: .ci/runner

      - name: Build and self-test
        env:
          CGO_ENABLED: "1" # without a C compiler, fail rather than leave out the syntax tools
        run: |
          go build -o bin/ ./cmd/paddock
          bin/paddock doctor --self-test

      # Under CI=true a test fails if it lacks its program or the sandbox.
      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: runner.os == 'macOS'
        run: make test PACKAGES='-timeout=40m ./...'
      - name: Test, without make
        if: runner.os == 'Windows'
        run: go run ./internal/testkit/gotest '-timeout=40m ./...'
