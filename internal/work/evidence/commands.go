package evidence

import (
	"context"
	"maps"
	"slices"

	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/lease"
)

// committedChecks returns the commands of the commit's settings, by requirement. A check that the commit
// has dropped is taken from its base or the main branch, so that no assertion can stand in for it.
func (w Workspace) committedChecks(ctx context.Context, change *lease.Change, working *settings.File) (map[string]string, error) {
	commands := map[string]string{}
	remote, local, err := code.Repo{Repo: w.Repo}.MainBranches(ctx, working.Gate.Base, "")
	if err != nil || change == nil {
		return commands, err
	}
	for _, commit := range slices.Concat([]string{change.Base}, local, remote) {
		if commit == "" {
			continue
		}
		// The change may be the repair of these settings.
		if file, err := settings.At(ctx, w.Repo, commit); err == nil {
			maps.Copy(commands, file.Checks)
		}
	}
	own, err := settings.At(ctx, w.Repo, change.Commit)
	if err != nil {
		return nil, err
	}
	maps.Copy(commands, own.Checks)
	return commands, nil
}

// checkCommitted refuses to complete while a check that would run is only in the working tree's settings.
func checkCommitted(item *lease.Item, asserted []string, working, committed map[string]string) error {
	ids := slices.Clone(asserted)
	for _, required := range item.Requirements {
		ids = append(ids, required.ID)
	}
	for _, id := range ids {
		if working[id] != "" && committed[id] == "" {
			refusal := lease.Errorf(lease.CodeValidationRequired, "the check for %s is not committed, and only committed checks run", id)
			refusal.Details.Missing = []string{id}
			return refusal.Hint("commit %s, and run the command again", settings.FileName).About(item.ID())
		}
	}
	return nil
}

// Unchecked returns the requirements for which completing here would run no check. If that cannot be told, it returns none.
func (w Workspace) Unchecked(ctx context.Context, requirements []lease.Requirement) []lease.Requirement {
	if w.Repo == nil {
		return requirements
	}
	file, err := settings.Load(ctx, w.Repo)
	if err != nil {
		return nil
	}
	left := slices.DeleteFunc(slices.Clone(requirements), func(r lease.Requirement) bool { return file.Checks[r.ID] != "" })
	if len(left) == 0 || w.Repo.Head == "" {
		return left
	}
	committed, err := w.committedChecks(ctx, &lease.Change{Commit: w.Repo.Head}, file)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(left, func(r lease.Requirement) bool { return committed[r.ID] != "" })
}
