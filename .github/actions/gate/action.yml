name: acop gate
description: Pass only if the pull request or merge group holds accepted work and nothing else.

inputs:
  items:
    description: Work item IDs, one to a line. Those in trailers and recorded commits are found without it.
    default: ""
  run-checks:
    description: Run the base's checks where an item has no recorded run of them. They run the branch's code.
    default: "false"
  consume:
    description: Mark merged items consumed instead of judging. For a push to the default branch; needs write access.
    default: "false"
  land:
    description: Merge accepted work, run the checks and push it, instead of judging. Needs write access.
    default: "false"
  recheck:
    description: >-
      The file name of the gate's workflow. Instead of judging, run that again for each open pull request whose verdict has changed.
      Needs the permissions actions write and pull-requests read.
    default: ""
  key:
    description: The private SSH key with which consume and land write to a signed board. It needs the role reviewer.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    # acop is built from the action's own checkout, never from the code that it judges.
    - shell: bash
      run: go build -C "$GITHUB_ACTION_PATH/../../.." -o "$RUNNER_TEMP/acop" ./cmd/acop
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/gate.sh" "$RUNNER_TEMP/acop"'
      env:
        INPUT_ITEMS: ${{ inputs.items }}
        INPUT_RUN_CHECKS: ${{ inputs.run-checks }}
        INPUT_CONSUME: ${{ inputs.consume }}
        INPUT_LAND: ${{ inputs.land }}
        INPUT_RECHECK: ${{ inputs.recheck }}
        INPUT_KEY: ${{ inputs.key }}
