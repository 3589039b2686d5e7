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

      # Only pushes count: a fork's pull request can also come from a branch called main.
      - name: Fetch main's latest run
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          ids=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch main --event push --status completed \
            --limit 20 --json databaseId --jq '.[].databaseId')
          for id in $ids; do
            if gh run download "$id" --name seatrial-run --dir "$RUNNER_TEMP/baseline-$id"; then
              echo "BASELINE=$RUNNER_TEMP/baseline-$id" >> "$GITHUB_ENV"
              exit 0
            fi
          done
          echo "::warning::There is no run from main yet, so this one has no baseline."

      # Its exit code is the verdict.
      # --yes skips the question before a long run on a real model, so give your spec a budget.
      - name: Run the gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # Whatever your spec reads as ${env.NAME}.
        run: |
          $SEATRIAL run --yes --out seatrial-run ${BASELINE:+--baseline "$BASELINE"} \
            --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Write the viewer as one file
        if: ${{ !cancelled() && hashFiles('seatrial-run/run.json') != '' }}
        run: |
          $SEATRIAL gate seatrial-run ${BASELINE:+--baseline "$BASELINE"} \
            --format html > seatrial-run/run.html || test -s seatrial-run/run.html

      # The run holds every input, answer and call. Anyone who can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: seatrial-run
          path: seatrial-run
          overwrite: true
