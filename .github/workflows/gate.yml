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
      - uses: actions/checkout@v7
        with:
          path: head
          fetch-depth: 2
          persist-credentials: false
      # The head is a merge commit. The event's base.sha can be older than its first parent.
      - run: git -C head worktree add --detach ../base HEAD^1
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "17"
      - uses: ./head
        with:
          base: ${{ matrix.framework }}@./base
          head: ${{ matrix.framework }}@./head
          flags: --time-budget 1800
