#!/usr/bin/env bash
# Runs the acop binary named by $1 with the action's inputs, which stay data.
set -euo pipefail
acop=$1

# The checks that acop runs must not inherit the key.
key=${INPUT_KEY:-}
unset INPUT_KEY

# write runs a command that changes the board. With a key, the name is the key's.
write() {
	if [[ -n $key ]]; then
		ACOP_KEY=$(mktemp "${RUNNER_TEMP:-/tmp}/acop-key.XXXXXX")
		export ACOP_KEY
		trap 'rm -f "$ACOP_KEY"' EXIT
		printf '%s\n' "$key" >"$ACOP_KEY"
	elif [[ -z ${ACOP_KEY:-} ]]; then
		export ACOP_AGENT=${ACOP_AGENT:-ci}
	fi
	"$acop" "$@"
}

if [[ ${INPUT_CONSUME:-} == true ]]; then
	write consume --merged
	exit
elif [[ ${INPUT_LAND:-} == true ]]; then
	write land
	exit
elif [[ -n ${INPUT_RECHECK:-} ]]; then
	exec "$(dirname "$0")/recheck.sh" "$acop" "$INPUT_RECHECK"
fi

args=(gate)
if [[ ${INPUT_RUN_CHECKS:-} == true ]]; then
	args+=(--run-checks)
fi
args+=(--)
while IFS= read -r item; do
	if [[ -n $item ]]; then
		args+=("$item")
	fi
done <<<"${INPUT_ITEMS:-}"
exec "$acop" "${args[@]}"
