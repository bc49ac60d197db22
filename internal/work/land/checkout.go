package land

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/filelock"
	"acop/internal/git"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// withCheckout runs move, which takes the branch to a commit. Where this repository owns the branch,
// its checkout must be clean, and follows. With no commit it only looks.
func (p *pass) withCheckout(ctx context.Context, t *target, to string, move func() error) error {
	if p.board.Location().Remote != "" {
		return move()
	}
	lock, err := filelock.Acquire(ctx, filepath.Join(p.repo.CommonDir, "acop-landing"), "lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	dir, err := p.checkoutOf(ctx, t.name)
	if err != nil {
		return err
	} else if dir == "" {
		return move()
	}
	// This ref names what the checkout holds while the branch moves, so that the next landing can finish after a crash.
	behind := "refs/acop/behind/" + board.FileName(t.name)
	if err := p.catchUp(ctx, dir, behind); err != nil {
		return err
	}
	if p.repo.Resolve(ctx, "refs/heads/"+t.name) != t.old {
		return errOvertaken
	}
	changed, err := code.Uncommitted(ctx, dir, false)
	switch {
	case err != nil:
		return err
	case len(changed) > 0:
		return unclean(t, dir, strings.Join(changed, ", "))
	case to == "":
		return move()
	}
	if err := readTree(ctx, dir, "--dry-run", t.tip, to); err != nil {
		return unclean(t, dir, err.Error())
	}
	if _, err := p.repo.Git(ctx, "update-ref", behind, t.tip); err != nil {
		return err
	}
	return errors.Join(move(), p.catchUp(context.WithoutCancel(ctx), dir, behind))
}

func unclean(t *target, dir, what string) error {
	return lease.Errorf(lease.CodeNotActionable, "%s is checked out in %s, which is not clean: %s", t.name, dir, text.Shorten(what, 300)).
		Hint("commit or stash that, and run the command again")
}

func (p *pass) catchUp(ctx context.Context, dir, behind string) error {
	from := p.repo.Resolve(ctx, behind)
	if from == "" {
		return nil
	}
	if err := readTree(ctx, dir, from, "HEAD"); err != nil {
		return lease.Errorf(lease.CodeNotActionable, "the branch has moved, and its checkout in %s cannot follow: %v", dir, err).
			Hint("move those files away, and run the command again")
	}
	_, err := p.repo.Git(ctx, "update-ref", "-d", behind)
	return err
}

// readTree takes the files from one commit to another, and overwrites nobody's changes.
func readTree(ctx context.Context, dir string, args ...string) error {
	_, _ = git.Git(ctx, dir, "update-index", "-q", "--refresh") // A file that was only touched would pass for changed.
	_, err := git.Git(ctx, dir, append([]string{"read-tree", "-m", "-u"}, args...)...)
	return err
}

func (p *pass) checkoutOf(ctx context.Context, branch string) (string, error) {
	listed, err := p.repo.Git(ctx, "worktree", "list", "--porcelain")
	for entry := range strings.SplitSeq(listed, "\n\n") {
		if lines := strings.Split(entry, "\n"); slices.Contains(lines, "branch refs/heads/"+branch) && !strings.Contains(entry, "\nprunable") {
			return strings.TrimPrefix(lines[0], "worktree "), nil
		}
	}
	return "", err
}
