name: Install acop
description: Build acop from this action's own checkout, and put it on the PATH of the later steps.

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - shell: bash
      run: |
        mkdir -p "$RUNNER_TEMP/acop-bin"
        go build -C "$GITHUB_ACTION_PATH/../../.." -o "$RUNNER_TEMP/acop-bin/acop" ./cmd/acop
        echo "$RUNNER_TEMP/acop-bin" >>"$GITHUB_PATH"
