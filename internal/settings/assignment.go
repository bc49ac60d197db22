package settings

import (
	"encoding/json"
	"os"
	"path/filepath"

	"acop/internal/git"
)

const assignmentFile = "acop-assignment.json"

// Assignment says for whom acop made a worktree, and for the work on which item. It is zero in any other checkout.
type Assignment struct {
	Agent string `json:"agent"`
	Item  string `json:"work_item_id,omitempty"`
}

// AssignmentOf returns the assignment of a worktree.
func AssignmentOf(repo *git.Repo) (a Assignment) {
	if data, err := os.ReadFile(filepath.Join(repo.GitDir, assignmentFile)); err != nil ||
		json.Unmarshal(data, &a) != nil {
		return Assignment{}
	}
	return a
}

// Store keeps the assignment in the git directory.
func (a Assignment) Store(repo *git.Repo) error {
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(repo.GitDir, assignmentFile), data, 0o600)
}
