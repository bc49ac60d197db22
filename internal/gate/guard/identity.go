package guard

import (
	"os"
	"path/filepath"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// advise returns the hint for a refused git command. Each worktree has a name of its own until one is chosen,
// so in a clone with several, the holder may be the caller.
func (g Guard) advise(holdings *verbs.HoldingsResult, holder *lease.Grant, command, otherwise string) string {
	linked, _ := os.ReadDir(filepath.Join(g.Repo.CommonDir, "worktrees"))
	if len(linked) == 0 || holdings.Agent != settings.GeneratedAgent(g.Repo) {
		return otherwise
	}
	return "if you made that claim yourself in another worktree, carry its name over: ACOP_AGENT=" +
		text.ShellWord(holder.Claim.Worker) +
		" git " + command + "; otherwise " + otherwise
}
