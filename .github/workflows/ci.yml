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
    # Debian 12, whose packages .ci/run installs, with the oldest Rust that the crates support.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # .ci/release reads the released commit.
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # .ci/clang installs the releases of clang that Debian lacks.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      # The image has rustup's minimal profile.
      - run: rustup component add clippy rustfmt
      # The outside suite and tools are not in this repository.
      - run: .ci/run --self-contained
