package land

import (
	"context"
	"slices"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// unlessMisnamed returns the queue, unless the branch has its settings under a wrong name, so that its checks are unknown.
// Then only a unit that mends this may land, alone, and under the settings that it leaves.
func (p *pass) unlessMisnamed(ctx context.Context, t *target, queue []*unit) ([]*unit, error) {
	name, err := settings.MisnamedAt(ctx, p.repo.Repo, t.tip)
	if name == "" {
		return queue, err
	}
	for _, u := range queue {
		if u.change == nil || len(u.needs) > 0 || !slices.ContainsFunc(u.change.Paths(), settings.MayBeSettings) {
			continue
		}
		merged, err := p.merger.Apply(ctx, u.change.Base, u.change.Commit, t.tree)
		if err != nil {
			return nil, err
		}
		if file, err := p.soundSettings(ctx, merged.Tree); err == nil && len(merged.Conflicts) == 0 {
			t.settings = file
			return []*unit{u}, nil
		}
	}
	return nil, lease.Errorf(lease.CodeUsage, "the checks of %s are unknown: it has %s, and settings are read only from %s",
		t.name, name, settings.FileName).Hint("rename it on %s, or land an item that does", text.Line(t.name))
}

// soundSettings reads a tree's settings, and refuses those under a wrong name.
func (p *pass) soundSettings(ctx context.Context, tree string) (*settings.File, error) {
	if name, err := settings.MisnamedAt(ctx, p.repo.Repo, tree); err != nil {
		return nil, err
	} else if name != "" {
		return nil, lease.Errorf(lease.CodeUsage, "%s must be named %s", name, settings.FileName)
	}
	return settings.At(ctx, p.repo.Repo, tree)
}
