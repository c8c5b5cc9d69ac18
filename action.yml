name: w2vbench gate
description: Fail when a change makes word2vec training slower, larger or worse.

inputs:
  base:
    description: The side to compare with, such as gensim@./base.
    required: true
  head:
    description: The side that is judged, such as gensim@./head.
    required: true
  flags:
    description: More flags of `w2vbench ab`, separated by spaces, such as --fail-on-inconclusive.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.11"
        update-environment: false
    - name: Install w2vbench
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Outside GitHub's own tool cache, this Python finds its library only so.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/w2vbench"
        "$RUNNER_TEMP/w2vbench/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Compare the sides
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        FLAGS: ${{ inputs.flags }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        read -r -d '' -a flags <<<"$FLAGS" || true
        output="$RUNNER_TEMP/w2vbench-output" status=0
        mkdir -p "$output"
        echo "### w2vbench: nothing was compared. The job's log says why." >"$output/ab.md"
        "$RUNNER_TEMP/w2vbench/bin/w2vbench" ab "$BASE" "$HEAD" --output-dir "$output" "${flags[@]}" || status=$?
        cat "$output/ab.md" >>"$GITHUB_STEP_SUMMARY"
        if grep -q 'not ruled out' "$output/ab.md"; then
          echo "::warning title=w2vbench::Some verdicts are inconclusive, so a regression is not ruled out."
        fi
        exit "$status"
