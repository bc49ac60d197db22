package worktree

import (
	"context"
	"strings"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// apply brings a worktree to what the plan says, and reports whether it changed any file.
func (t *Tree) apply(ctx context.Context, here code.Repo, id string, p plan, made bool) (moved bool, err error) {
	tip := here.Resolve(ctx, "refs/heads/"+t.Branch)
	restores := p.resumed != nil && (made || here.Resolve(ctx, checkpointRef(id)) != p.resumed.Tip())
	if moved = restores || p.carried != nil || tip != p.head; moved {
		dirty, err := t.git(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all")
		if err != nil {
			return false, err
		}
		if p.resumed != nil {
			err = t.resume(ctx, here, id, p.resumed)
		} else if dirty != "" {
			if p.base != StartOf(ctx, here, id, tip) {
				t.note("It holds uncommitted changes, so it was not moved to the newest start.")
			}
			return false, nil
		} else if _, err = here.Git(ctx, plainly(here, "checkout", "--quiet", "-B", t.Branch, p.head)...); err == nil && p.carried != nil {
			err = carry(ctx, here, p.carried)
		}
		if err != nil {
			return true, err
		}
	}
	if p.base != "" {
		_, err = here.Git(ctx, "update-ref", startRef(id), p.base)
	}
	return moved, err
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
