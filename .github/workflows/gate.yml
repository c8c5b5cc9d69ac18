name: gate

on:
  pull_request:
    paths: [src/w2vbench/frameworks/**, constraints.txt]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        framework: [gensim, tensorflow, spark, dl4j]
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: head
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: ./head
        with:
          base: ${{ matrix.framework }}@./base
          head: ${{ matrix.framework }}@./head
          flags: --time-budget 1800
