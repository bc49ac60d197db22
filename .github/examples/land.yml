# Copy to .github/workflows/, and put your copy of acop, at a fixed commit, in place of OWNER/acop@COMMIT.
name: acop land

on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: acop-land

jobs:
  land:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # Set up here whatever the checks in .acop.yaml need.
      - uses: OWNER/acop/.github/actions/gate@COMMIT
        with:
          land: "true"
          # Only a signed board needs this secret.
          key: ${{ secrets.ACOP_KEY }}
        env:
          # Only a host with rules on authors needs this variable.
          ACOP_EMAIL: ${{ vars.ACOP_EMAIL }}
