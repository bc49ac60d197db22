# Copy to .github/workflows/, and put your copy of acop, at a fixed commit, in place of OWNER/acop@COMMIT.
name: acop consume

on:
  push:
    branches: [main]

permissions:
  contents: write

jobs:
  consume:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/acop/.github/actions/gate@COMMIT
        with:
          consume: "true"
          # Only a signed board needs this secret.
          key: ${{ secrets.ACOP_KEY }}
        env:
          # Only a host with rules on authors needs this variable.
          ACOP_EMAIL: ${{ vars.ACOP_EMAIL }}
