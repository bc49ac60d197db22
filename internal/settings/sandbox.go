package settings

import "os"

// JoinHint is how a clone reaches a board that it cannot push to.
const JoinHint = "set ACOP_URL and ACOP_TOKEN to join the team's board through its acop serve"

// InHostedSandbox reports whether this is the cloud machine of Claude Code or of Codex. Such a clone has no remote, or
// may push only its own branch, so a board that it started would be one that nobody else sees.
func InHostedSandbox() bool {
	return os.Getenv("CLAUDE_CODE_REMOTE") == "true" || os.Getenv("CODEX_PROXY_CERT") != ""
}

// NoBoardHint is the advice where no board can be found.
func NoBoardHint() string {
	if InHostedSandbox() {
		return "this is a hosted sandbox, so " + JoinHint
	}
	return "acop init"
}

// noRemoteHint allows for a sandbox that acop does not know as one.
func noRemoteHint() string {
	if InHostedSandbox() {
		return NoBoardHint()
	}
	return "if the project has a board elsewhere, " + JoinHint + "; if it has none: acop init"
}
