package checkout

import (
	"context"
	"slices"
)

// GuardPushes returns the environment in which a command's git refuses to push to the target branch or the board.
// boardRemote and boardRef may be empty.
func (d *Dir) GuardPushes(ctx context.Context, boardRemote, boardRef string) ([]string, error) {
	var refs []string
	for _, branch := range d.guardedBranches() {
		refs = append(refs, "refs/heads/"+branch)
	}
	if boardRef != "" {
		refs = append(refs, boardRef)
	}
	const why = "acop: this push would go round the review. Leave your work in this directory, and acop delivers it."
	return d.repo.GuardPushes(ctx, []string{d.state.Remote, boardRemote}, refs, why)
}

func (d *Dir) guardedBranches() []string {
	branches := slices.Compact([]string{d.state.Target, d.state.Main})
	return slices.DeleteFunc(branches, func(name string) bool { return name == "" })
}

// PushedPast returns a guarded branch to which a command has pushed all the same since the last call, or "".
func (d *Dir) PushedPast() (branch, commit string, err error) {
	if err := d.load(); err != nil {
		return "", "", err
	}
	for _, branch := range d.guardedBranches() {
		commits, err := d.repo.PushedTo(branch)
		if err != nil {
			return "", "", err
		}
		if len(commits) > 0 && commits[len(commits)-1] != d.state.Pushed {
			d.state.Pushed = commits[len(commits)-1]
			return branch, d.state.Pushed, d.save()
		}
	}
	return "", "", nil
}
