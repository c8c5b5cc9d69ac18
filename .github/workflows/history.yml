name: history

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: history

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/cache/restore@v4
        with:
          path: persistent/history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - run: make bench ARGS="--rounds 3 --platform github --benchmark-compare"
      # A run with a failed training is kept and published too.
      - if: ${{ !cancelled() }}
        run: |
          .venv/bin/w2vbench report persistent/history --output site/index.html
          .venv/bin/w2vbench report persistent/history --output summary.md
          cat summary.md >>"$GITHUB_STEP_SUMMARY"
          tar --create --gzip --file site/history.tar.gz persistent/history
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: persistent/history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: benchmark
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
