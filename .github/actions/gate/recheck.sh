#!/usr/bin/env bash
# Runs the workflow $2 again for each open pull request on which the acop binary $1 now disagrees with its last run.
# It only asks for runs: the verdict that counts is the workflow's, and no code of a pull request runs here.
set -euo pipefail
acop=$1 workflow=$2
# A run that keeps disagreeing, as when another of its jobs fails, is left alone after this many attempts.
most_attempts=10

# verdict BASE BRANCH COMMIT prints the conclusion that the gate would reach, and fails if it can reach none.
verdict() {
	local reply status=0
	reply=$(GITHUB_EVENT_PATH='' GITHUB_STEP_SUMMARY='' GITHUB_ACTIONS='' GITHUB_BASE_REF=$1 GITHUB_HEAD_REF=$2 GITHUB_SHA=$3 \
		"$acop" gate --json) || status=$?
	if ((status == 0)); then
		echo success
	elif ((status != 5)); then
		jq -c .error <<<"$reply" >&2
		return 1
	elif [[ ${INPUT_RUN_CHECKS:-} == true ]] && jq -e '.error.details.reasons | all(.code == "check_not_run")' <<<"$reply" >/dev/null; then
		echo success
	else
		echo failure
	fi
}

# recheck NUMBER BASE BRANCH COMMIT
recheck() {
	local runs id conclusion attempt now
	runs=$(gh run list --workflow "$workflow" --event pull_request --commit "$4" --limit 1 --json databaseId,attempt,conclusion) || return
	read -r id attempt conclusion < <(jq -r '.[] | [.databaseId, .attempt, .conclusion] | @tsv' <<<"$runs") || return 0
	[[ $conclusion == success || $conclusion == failure ]] && ((attempt < most_attempts)) || return 0
	now=$(verdict "$2" "$3" "$4") || return
	if [[ $now != "$conclusion" ]]; then
		echo "Pull request $1 would now end in $now; running the gate again"
		gh run rerun "$id"
	fi
}

open=$(gh pr list --state open --limit 1000 --json number,baseRefName,headRefName,headRefOid)
failed=0
while IFS=$'\t' read -r -u 3 number base branch commit; do
	if ! recheck "$number" "$base" "$branch" "$commit"; then
		echo "Pull request $number could not be rechecked" >&2
		failed=1
	fi
done 3< <(jq -r '.[] | [.number, .baseRefName, .headRefName, .headRefOid] | @tsv' <<<"$open")
exit "$failed"
