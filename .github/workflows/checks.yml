name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "17"
      - run: bash .ci/run

  tox:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        environments:
          - -e py312
          - -e py313
          - -e lowest
          - -m deployment
          - -m bench -- --settings sg-hs --rounds 1
          - -m optional -- --settings sg-ns --rounds 1
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: |
            3.13
            3.12
            3.11
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "17"
      - run: pip install --constraint constraints.txt tox tox-uv
      - run: tox run --skip-missing-interpreters false ${{ matrix.environments }}
