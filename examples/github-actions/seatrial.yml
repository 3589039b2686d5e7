# Copy this to .github/workflows/seatrial.yml. It expects seatrial in your devDependencies,
# a seatrial.yaml at the root, and a default branch called main.
name: Seatrial

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read # To download main's run.

defaults:
  run:
    shell: bash # So that a failure before a pipe counts.

concurrency:
  group: seatrial-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # --no keeps npx from fetching a package of the same name.
      SEATRIAL: npx --no -- seatrial
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Install: begin
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      # Install: end

      # Ubuntu 24.04's AppArmor denies bubblewrap the user namespaces that it needs. This lifts that for the whole
      # machine, which suits a runner that is thrown away. On your own, give bwrap an AppArmor profile instead.
      - name: Set up the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          bwrap --unshare-all --ro-bind / / true

      # A failed run is no baseline, or a regression would pass at its second try. To accept a drop, set the
      # repository variable SEATRIAL_ACCEPTED_RUN to the id of that run on main. It then counts as green.
      - name: Fetch main's last green run
        env:
          TOKEN: ${{ github.token }}
          ACCEPTED: ${{ vars.SEATRIAL_ACCEPTED_RUN }}
        run: |
          api() {
            curl --fail --silent --show-error --location --retry 3 --header "Authorization: Bearer $TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$1" "${@:2}"
          }
          # Only pushes count: a fork's pull request can also come from a branch called main.
          runs() {
            api "workflows/$workflow/runs?branch=main&event=push&status=$1&per_page=20" | jq '.workflow_runs[].id'
          }
          take_latest() {
            for id in $(sort --numeric-sort --reverse <<< "$1"); do
              artifact=$(api "runs/$id/artifacts?name=seatrial-run" | jq 'first(.artifacts[] | select(.expired | not).id)')
              [ -n "$artifact" ] || continue
              api "artifacts/$artifact/zip" --output "$RUNNER_TEMP/baseline.zip"
              unzip -q "$RUNNER_TEMP/baseline.zip" -d "$RUNNER_TEMP/baseline"
              echo "BASELINE=$RUNNER_TEMP/baseline" >> "$GITHUB_ENV"
              echo "The baseline is $2, number $id." | tee "$RUNNER_TEMP/baseline.txt"
              exit 0
            done
          }
          workflow=$(api "runs/$GITHUB_RUN_ID" | jq .workflow_id)
          green=$(runs success)
          take_latest "$green"$'\n'"$ACCEPTED" "main's last green run"
          # A gate that needs a baseline could otherwise never have a first green run.
          ended=$(runs completed)
          echo "::warning::Main has no green run whose artifact is still kept."
          take_latest "$ended" "main's latest run, which was not green"
          echo "Main has no run yet, so there is no baseline." | tee "$RUNNER_TEMP/baseline.txt"

      # Its exit code is the verdict.
      # --yes skips the question before a long run on a real model, so give your spec a budget.
      - name: Run the gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # Whatever your spec reads as ${env.NAME}.
        run: |
          $SEATRIAL run --yes --out seatrial-run ${BASELINE:+--baseline "$BASELINE"} \
            --format markdown > "$RUNNER_TEMP/gate.md"

      - name: Write the summary
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}
        run: |
          [ -s gate.md ] || echo "## ⚠️ Seatrial gave no report" > gate.md
          touch baseline.txt
          { cat gate.md; echo; cat baseline.txt; } | tee --append "$GITHUB_STEP_SUMMARY" > report.md

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: seatrial-report
          path: ${{ runner.temp }}/report.md
          overwrite: true

      - name: Write the viewer as one file
        if: ${{ !cancelled() && hashFiles('seatrial-run/run.json') != '' }}
        run: |
          $SEATRIAL gate seatrial-run ${BASELINE:+--baseline "$BASELINE"} \
            --format html > seatrial-run/run.html || test -s seatrial-run/run.html

      # The run holds every input, answer and call. Anyone who can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('seatrial-run/run.json') != '' }}
        with:
          name: seatrial-run
          path: seatrial-run
          overwrite: true

  # A job of its own, so that the pull request's code never runs beside a token that can write.
  # A fork's token cannot write at all, so its report is only in the summary.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true # With no report, the comment must still stop showing an older one.
        with:
          name: seatrial-report

      # The report holds the agent's text, so it goes from its file to the request and never through the shell.
      - name: Post or update the comment
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          MARK: <!-- seatrial --> # Give each copy of this workflow its own.
        run: |
          api() {
            curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1" "${@:2}"
          }
          [ -s report.md ] || echo "## ⚠️ Seatrial gave no report" > report.md
          footer="For $COMMIT. [The log and the run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)."
          jq --null-input --rawfile report report.md --arg footer "$footer" \
            '{ body: ([env.MARK, $report, $footer] | join("\n\n")) }' > request.json
          for ((page = 1; ; page++)); do
            api "$NUMBER/comments?per_page=100&page=$page" --retry 3 --output page.json
            id=$(jq 'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))).id)' page.json)
            if [ -n "$id" ] || [ "$(jq length page.json)" -lt 100 ]; then break; fi
          done
          if [ -n "$id" ]; then
            api "comments/$id" --request PATCH --json @request.json --retry 3 --output /dev/null
          else
            api "$NUMBER/comments" --json @request.json --output /dev/null
          fi
