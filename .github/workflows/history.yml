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
    permissions:
      contents: write
    env:
      BRANCH: benchmark-history
      GIT_AUTHOR_NAME: github-actions[bot]
      GIT_COMMITTER_NAME: github-actions[bot]
      EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: "17"
      # If the remote cannot be asked, the job ends here, and publishes nothing.
      - id: restore
        name: Check out the history
        run: |
          found=$(git ls-remote origin "refs/heads/$BRANCH")
          if [ -n "$found" ]; then
            git fetch --depth 1 origin "refs/heads/$BRANCH:refs/heads/$BRANCH"
          else
            git branch "$BRANCH" "$(git commit-tree -m "Start the history" "$(git mktree </dev/null)")"
          fi
          git worktree add persistent/history "$BRANCH"
      - name: Take over the history that the first release kept in a cache
        if: hashFiles('persistent/history/*/*.json') == ''
        uses: actions/cache/restore@v6
        with:
          path: persistent/history
          key: history-${{ github.run_id }}
          restore-keys: history-
      - run: make bench ARGS="--rounds 3 --platform github --benchmark-compare"
      # A run with a failed training is kept and published too.
      - id: keep
        name: Keep the history
        if: ${{ !cancelled() && steps.restore.outcome == 'success' }}
        run: |
          git -C persistent/history add -- . ':!.lock'
          git -C persistent/history commit --allow-empty --message "Measure $GITHUB_SHA"
          git push origin "refs/heads/$BRANCH"
      - id: report
        if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        run: |
          .venv/bin/w2vbench report persistent/history --output site/index.html
          .venv/bin/w2vbench report persistent/history --output summary.md
          cat summary.md >>"$GITHUB_STEP_SUMMARY"
          tar --create --gzip --exclude .git --file site/history.tar.gz persistent/history
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v5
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
      - uses: actions/deploy-pages@v5
