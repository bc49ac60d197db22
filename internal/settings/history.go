package settings

import (
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// TipOnly reports whether the clone has chosen to fetch only the newest commit of its board.
func TipOnly(repo *git.Repo) (bool, error) {
	switch value := repo.Config("acop.history"); strings.ToLower(value) {
	case "", "full":
		return false, nil
	case "tip":
		return true, nil
	default:
		return false, lease.Errorf(lease.CodeUsage, "git config acop.history is %q, and must be full or tip", value).
			Hint("git config acop.history tip")
	}
}
