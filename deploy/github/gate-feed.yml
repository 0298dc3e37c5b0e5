# For a repository that keeps a GTFS feed in gtfs/. Copy it to .github/workflows/, and set the repository variable
# GATELINE_CHANNEL to the conda channel where you keep the package that deploy/conda builds.
name: Gate the feed

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5

      - name: Install gateline
        env:
          CHANNEL: ${{ vars.GATELINE_CHANNEL }}
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/gateline" \
            --override-channels --channel conda-forge "${CHANNEL:?set GATELINE_CHANNEL}::gateline"

      - name: Fail on a P0 finding
        run: '"$RUNNER_TEMP/gateline/bin/gateline" validate gtfs --fail-on P0 --output report'

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gtfs-report
          path: report
