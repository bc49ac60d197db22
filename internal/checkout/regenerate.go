package checkout

import (
	"context"
	"errors"
	"slices"

	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/settings"
)

// Regenerate resolves the directory's conflict, if every file in it has a command under fleet.regenerate. The commands
// start from the branch's side of those files. It returns the files, or none if the conflict is still there.
func (d *Dir) Regenerate(ctx context.Context, fleet settings.Fleet, supervise Supervisor) ([]string, error) {
	files := slices.Clone(d.state.Conflicts)
	commands := fleet.Regenerators(files)
	if commands == nil {
		return nil, nil
	}
	conflicting, err := d.snapshot(ctx, false)
	if err != nil || conflicting.Busy {
		return nil, err
	}
	// A file that the branch has removed has no side to start from.
	onBranch, err := d.clone.FilesAt(ctx, conflicting.Head, files)
	if err != nil || slices.ContainsFunc(files, func(file string) bool { return onBranch[file] == "" }) {
		return nil, err
	}
	env, err := d.env()
	if err != nil {
		return nil, err
	}
	if err := d.repo.Revert(ctx, files); err != nil {
		return nil, err
	}
	for _, command := range commands {
		failure := d.runSetupCommand(ctx, command, env, supervise)
		if failure == nil {
			continue
		}
		// Left as they are, the files would pass for resolved. A layout that is recorded is filled by the next run.
		d.state.Filling = conflicting
		if _, ran := errors.AsType[*SetupError](failure); !ran || ctx.Err() != nil {
			return nil, errors.Join(failure, d.save())
		}
		d.Notes = nil
		d.note("The command `%s` of fleet.regenerate failed, and what it wrote is undone.", command)
		return nil, d.fill(ctx, conflicting, supervise)
	}
	status, err := d.repo.Status(ctx, git.Tracked)
	if err != nil {
		d.state.Filling = conflicting
		return nil, errors.Join(err, d.save())
	}
	changed := set.Of(status.Paths())
	if slices.ContainsFunc(files, func(file string) bool { return !changed[file] }) {
		// The item's edit of that file does not follow from its other files, and would be lost.
		d.Notes = nil
		d.note("fleet.regenerate brings back nothing of this change, so the conflict is yours to resolve.")
		return nil, d.fill(ctx, conflicting, supervise)
	}
	return files, nil
}
