package deliver

import (
	"context"
	"errors"
	"slices"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// isInvalid tells settings that are wrong from a failure to read them.
func isInvalid(err error) bool {
	refusal, ok := errors.AsType[*lease.Error](err)
	return ok && refusal.Code != lease.CodeInternal && refusal.Code != lease.CodeUnavailable
}

func mayChangeSettings(change *lease.Change) bool {
	return change.Omitted > 0 || slices.ContainsFunc(change.Paths(), settings.MayBeSettings)
}

// readSettings reads a tree's settings, and refuses those under a wrong name.
func (p *pass) readSettings(ctx context.Context, tree string) (*settings.File, error) {
	name, err := settings.MisnamedAt(ctx, p.repo, tree)
	if err != nil {
		return nil, err
	}
	if name != "" {
		return nil, lease.Errorf(lease.CodeUsage, "%s must be named %s", name, settings.FileName)
	}
	return settings.At(ctx, p.repo, tree)
}

// unlessMisnamed returns the queue, unless the branch has its settings under a wrong name, so that its checks are
// unknown. Then only a unit that mends this may land, alone, and under the settings that it leaves.
func (p *pass) unlessMisnamed(ctx context.Context, t *target, queue []*unit) ([]*unit, error) {
	if len(t.settings.Checks) > 0 {
		return queue, nil
	}
	name, err := settings.MisnamedAt(ctx, p.repo, t.tip)
	if err != nil || name == "" {
		return queue, err
	}
	for _, u := range queue {
		if u.change == nil || len(u.needs) > 0 || !mayChangeSettings(u.change) {
			continue
		}
		merged, err := p.merger.Apply(ctx, u.change.Base, u.change.Commit, t.tree)
		if err != nil {
			return nil, err
		}
		if len(merged.Conflicts) > 0 {
			continue
		}
		file, err := p.readSettings(ctx, merged.Tree)
		if isInvalid(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		t.settings = file
		return []*unit{u}, nil
	}
	return nil, lease.Errorf(lease.CodeUsage,
		"the checks of %s are unknown: it has %s, and settings are read only from %s", t.name, name, settings.FileName).
		Hint("rename it on %s, or land an item that does", text.Line(t.name))
}
