package deliver

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/filelock"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// moveWithCheckout runs move, which takes the branch to a commit. Where this repository owns the branch,
// its checkout must be clean, and follows. With no commit it only looks.
func (p *pass) moveWithCheckout(ctx context.Context, t *target, to string, move func() error) error {
	if p.board.Location().Remote != "" {
		return move()
	}
	locks := filepath.Join(p.repo.CommonDir, "acop-landing")
	lock, err := filelock.AcquireWithin(ctx, p.board.Options().Timeout, locks, "lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	dir, err := p.checkoutOf(ctx, t.name)
	if err != nil {
		return err
	}
	if dir == "" {
		return move()
	}

	// This ref names what the checkout holds while the branch moves, so that the next landing can finish after a crash.
	behind := "refs/acop/behind/" + board.FileName(t.name)
	if err := p.catchUp(ctx, dir, behind); err != nil {
		return err
	}
	if err := p.checkClean(ctx, t, dir); err != nil {
		return err
	}
	if to == "" {
		return move()
	}
	err = git.CanFollow(ctx, dir, t.tip, to)
	if _, blocked := errors.AsType[*git.InTheWay](err); blocked {
		return unclean(t, dir, err.Error())
	}
	if err != nil {
		return err
	}
	if err := p.repo.UpdateRefs(ctx, git.RefUpdate{Ref: behind, New: t.tip}); err != nil {
		return err
	}
	moveErr := move()
	return errors.Join(moveErr, p.catchUp(context.WithoutCancel(ctx), dir, behind))
}

// checkClean refuses a checkout that has changes, or is not at the tip on which the batch was made.
func (p *pass) checkClean(ctx context.Context, t *target, dir string) error {
	tip, err := p.repo.Resolve(ctx, "refs/heads/"+t.name)
	if err != nil {
		return err
	}
	if tip != t.old {
		return errOvertaken
	}
	status, err := git.StatusAt(ctx, dir, git.Tracked)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(status.Paths(), func(path string) bool { return path == settings.FileName })
	if len(changed) == 0 {
		return nil
	}
	return unclean(t, dir, strings.Join(changed, ", "))
}

func unclean(t *target, dir, what string) error {
	return lease.Errorf(lease.CodeNotActionable, "%s is checked out in %s, which is not clean: %s",
		t.name, dir, text.Shorten(what, 300)).Hint("commit or stash that, and run the command again")
}

// catchUp takes a checkout from the commit in the ref behind, if there is one, to its branch.
func (p *pass) catchUp(ctx context.Context, dir, behind string) error {
	from, err := p.repo.Resolve(ctx, behind)
	if err != nil || from == "" {
		return err
	}
	if err := git.Follow(ctx, dir, from, "HEAD"); err != nil {
		return lease.Errorf(lease.CodeNotActionable, "the branch has moved, and its checkout in %s cannot follow: %v",
			dir, err).Hint("move those files away, and run the command again")
	}
	return p.repo.UpdateRefs(ctx, git.RefUpdate{Ref: behind})
}

// checkoutOf returns the directory in which a branch is checked out, or "".
func (p *pass) checkoutOf(ctx context.Context, branch string) (string, error) {
	trees, err := p.repo.Worktrees(ctx)
	for _, tree := range trees {
		if tree.Branch == branch && !tree.Prunable {
			return tree.Path, nil
		}
	}
	return "", err
}
