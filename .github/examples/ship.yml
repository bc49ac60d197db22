# Copy to .github/workflows/, and put your copy of acop, at a fixed commit, in place of OWNER/acop@COMMIT.
# The runners share one open board. The agents are fleet.work and fleet.review in .acop.yaml.
name: acop ship

on:
  workflow_dispatch:

permissions:
  contents: write

concurrency: acop-ship

jobs:
  ship:
    runs-on: ubuntu-latest
    strategy:
      # When one runner fails, the others take its items over.
      fail-fast: false
      matrix:
        runner: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # For land.via: pull-request. A push with the job's own token starts no checks.
          token: ${{ secrets.ACOP_HOST_TOKEN || github.token }}
      - uses: OWNER/acop/.github/actions/install@COMMIT
      # Install the agents here, and whatever the checks need. Give the next step their keys.
      - run: |
          git config user.name "$ACOP_AGENT"
          git config user.email "${ACOP_EMAIL:-acop@example.com}"
          acop ship plan.yaml --push-interval "$PUSH_INTERVAL"
        env:
          ACOP_AGENT: runner-${{ matrix.runner }}
          ACOP_EMAIL: ${{ vars.ACOP_EMAIL }}
          ACOP_HOST_TOKEN: ${{ secrets.ACOP_HOST_TOKEN }}
          # GitHub advises six pushes a minute for a repository, so allow 10s for each runner.
          PUSH_INTERVAL: ${{ vars.ACOP_PUSH_INTERVAL || '30s' }}
