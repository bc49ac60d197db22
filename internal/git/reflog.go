package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A borrower keeps its refs as files, with a log for each, so these questions need no process.

type move struct{ to, why string }

func (r *Repo) reflog(ref string) ([]move, error) {
	data, err := os.ReadFile(filepath.Join(r.GitDir, "logs", filepath.FromSlash(ref)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var moves []move
	for line := range strings.Lines(string(data)) {
		head, why, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) > 1 {
			moves = append(moves, move{to: fields[1], why: why})
		}
	}
	return moves, err
}

// madeCommit tells a command that wrote a commit from one that went to an existing commit.
func (m move) madeCommit() bool {
	command, detail, _ := strings.Cut(m.why, ": ")
	if strings.EqualFold(detail, "fast-forward") {
		return false
	}
	name, _, _ := strings.Cut(command, " ")
	if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, name) {
		return true
	}
	_, step, _ := strings.Cut(command, " (")
	rebaseSteps := []string{"pick)", "reword)", "edit)", "squash)", "fixup)", "merge)", "continue)"}
	return slices.Contains(rebaseSteps, step) || strings.HasPrefix(detail, "Merge made by")
}

// Visited returns every commit that a borrower's HEAD has been at, with true for those that were made there.
func (r *Repo) Visited() (made map[string]bool, err error) {
	moves, err := r.reflog("HEAD")
	made = map[string]bool{}
	for _, m := range moves {
		made[m.to] = made[m.to] || m.madeCommit()
	}
	return made, err
}

// Stashes returns the commits of a borrower's stash.
func (r *Repo) Stashes() ([]string, error) {
	moves, err := r.reflog("refs/stash")
	var commits []string
	for _, m := range moves {
		commits = append(commits, m.to)
	}
	return commits, err
}

// PushedTo returns the commits that a borrower has pushed to a branch of its remote.
func (r *Repo) PushedTo(branch string) ([]string, error) {
	moves, err := r.reflog("refs/remotes/" + r.Remote() + "/" + branch)
	var commits []string
	for _, m := range moves {
		if m.why == "update by push" {
			commits = append(commits, m.to)
		}
	}
	return commits, err
}

// HadConflict reports whether a borrower has had a conflict that it has concluded since, or has one now.
func (r *Repo) HadConflict() (bool, error) {
	moves, err := r.reflog("HEAD")
	if err != nil {
		return false, err
	}
	for _, m := range moves {
		command, _, _ := strings.Cut(m.why, ": ")
		if command == "commit (merge)" || command == "commit (cherry-pick)" ||
			strings.HasSuffix(command, "(continue)") {
			return true, nil
		}
	}
	// A stash that conflicts is not dropped.
	stashes, err := r.Stashes()
	return len(stashes) > 0, err
}
