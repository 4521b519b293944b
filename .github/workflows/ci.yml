name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: ~/.cache/tokenstop
          key: downloads-${{ hashFiles('.ci/setup.sh', 'tests/scripts/*.sh') }}
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: brew install catch2 cli11 fmt nlohmann-json pcre2
      - run: cmake -S . -B build -DTOKENSTOP_SCENARIOS=1000
      - run: cmake --build build --parallel 3 --target quick
      - run: ctest --test-dir build --label-regex quick --output-on-failure --no-tests=error

  msvc:
    runs-on: windows-2022
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: cmake -S . -B build -DTOKENSTOP_SCENARIOS=1000
      - run: cmake --build build --parallel --config Release --target quick
      - run: ctest --test-dir build -C Release --label-regex quick --output-on-failure --no-tests=error
