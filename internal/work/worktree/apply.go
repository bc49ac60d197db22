package worktree

import (
	"context"
	"path"
	"strings"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// movingRef holds the branch's former tip while it moves to a new start. Moving takes several steps, and a kill may come between them.
func (t *Tree) movingRef() string { return movingPrefix + path.Base(t.Branch) }

// apply brings a worktree to what the plan says, and reports whether it changed any file.
func (t *Tree) apply(ctx context.Context, here code.Repo, id string, p plan, made bool) (moved bool, err error) {
	if p.undo != "" {
		if err := t.reset(ctx, here, id, p.undo, "it did before an interrupted move"); err != nil {
			return true, err
		}
	}
	tip := here.Resolve(ctx, "refs/heads/"+t.Branch)
	restores := p.resumed != nil && (made || here.Resolve(ctx, checkpointRef(id)) != p.resumed.Tip())
	switch moved = restores || p.carried != nil || p.outdated || tip != p.head; {
	case moved && p.resumed != nil:
		err = t.resume(ctx, here, id, p.resumed)
	case moved:
		var dirty string
		if dirty, err = t.git(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all"); err != nil {
			return false, err
		}
		if dirty != "" && !p.outdated {
			if p.base != StartOf(ctx, here, id, tip) {
				t.note("It holds uncommitted changes, so it was not moved to the newest start.")
			}
			return false, nil
		}
		err = t.move(ctx, here, id, tip, p)
	}
	if err != nil {
		return true, err
	}
	updates := "delete " + t.movingRef() + "\n"
	if p.base != "" {
		updates += "update " + startRef(id) + " " + p.base + "\n"
	}
	_, err = here.Pipe(ctx, strings.NewReader(updates), "update-ref", "--stdin")
	return moved || p.undo != "", err
}

// move takes the branch from its tip to the plan's head, with what the plan carries.
func (t *Tree) move(ctx context.Context, here code.Repo, id, tip string, p plan) error {
	_, err := here.Git(ctx, "update-ref", t.movingRef(), tip)
	if err != nil {
		return err
	}
	if p.outdated {
		err = t.reset(ctx, here, id, p.head, "the round that was completed")
	} else if _, err = here.Git(ctx, plainly(here, "checkout", "--quiet", "-B", t.Branch, p.head)...); err != nil && ctx.Err() == nil {
		_, _ = here.Git(ctx, "update-ref", "-d", t.movingRef()) // git refused, so there is nothing to undo.
	}
	if err != nil || p.carried == nil {
		return err
	}
	return carry(ctx, here, p.carried)
}

// carry applies a change as one commit. A conflict is left in the files.
func carry(ctx context.Context, here code.Repo, change *lease.Change) error {
	span := strings.TrimPrefix(change.Base+".."+change.Commit, "..")
	message, err := here.Git(ctx, "log", "--no-show-signature", "--reverse", "--first-parent", "--format=%B", span, "--")
	if err != nil {
		return err
	}
	author, err := here.Git(ctx, "log", "--no-show-signature", "-1", "--format=%an <%ae>", change.Commit, "--")
	if err != nil {
		return err
	}
	whole, err := commitTree(ctx, here, change.Commit+"^{tree}", strings.TrimSpace(message), change.Base)
	if err != nil {
		return err
	}
	if _, err = here.Git(ctx, plainly(here, "cherry-pick", "--keep-redundant-commits", "--allow-empty-message", whole)...); err == nil {
		_, err = here.Git(ctx, plainly(here, "commit", "--amend", "--no-edit", "--allow-empty", "--allow-empty-message", "--author="+author)...)
		return err
	}
	if conflicts(ctx, here) != "" {
		return nil
	}
	return err
}

// conflicts names the files of a checkout whose conflicts are not resolved yet.
func conflicts(ctx context.Context, here code.Repo) string {
	paths, _ := here.Git(ctx, "diff", "--name-only", "--diff-filter=U")
	return text.Shorten(strings.ReplaceAll(paths, "\n", ", "), 300)
}

// CheckCommitted refuses the completion of an item's worktree in which an earlier round's change is not committed yet.
func CheckCommitted(ctx context.Context, here code.Repo) error {
	if settings.AssignmentOf(here.Repo).Item == "" || here.Resolve(ctx, "CHERRY_PICK_HEAD") == "" {
		return nil
	}
	return lease.Errorf(lease.CodeValidationRequired, "the conflict with the earlier round's change is not resolved and committed").
		Hint("git status names the files; edit them, then: git commit --all")
}
