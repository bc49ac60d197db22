# Copy to .github/workflows/, and put your copy of acop, at a fixed commit, in place of OWNER/acop@COMMIT.
# A verdict is no event on GitHub, so this looks for pull requests whose gate would now end differently, and runs it again.
name: acop recheck

on:
  schedule:
    - cron: "3-59/10 * * * *"
  workflow_dispatch:

permissions:
  actions: write
  contents: read
  pull-requests: read

concurrency: acop-recheck

jobs:
  recheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/acop/.github/actions/gate@COMMIT
        with:
          recheck: gate.yml
        env:
          GH_TOKEN: ${{ github.token }}
