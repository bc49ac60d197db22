package cli

import (
	"context"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/plan"
)

// attachDocuments adds the documents that lie beside a plan, less those that its repository ignores.
func (a *app) attachDocuments(ctx context.Context, file *plan.File) error {
	root, ignoredAmong := file.Folder(), func([]string) ([]string, error) { return nil, nil }
	if root != "" && plan.InRepository(root) {
		repo, err := git.Discover(ctx, root)
		if err != nil {
			return err
		}
		root = repo.Root
		ignoredAmong = func(paths []string) ([]string, error) { return repo.IgnoredAmong(ctx, paths) }
	}
	warnings, err := file.AttachDocuments(root, ignoredAmong)
	a.stderr().Warnings(&engine.Reply{Warnings: warnings})
	return err
}
