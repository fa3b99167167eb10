# NOT YET RUN: this workflow has been checked only with actionlint. Its steps have been run on Linux
# through .ci/run, and never on macOS or Windows. Remove this notice once it has passed on all three.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: Lint, manual, tests and lowest versions (Linux)
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  tests:
    name: Tests (${{ matrix.os }}, Python ${{ matrix.python }})
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --editable ".[test]"
      - run: python -m pytest -n auto --maxprocesses 4 --dist loadgroup
