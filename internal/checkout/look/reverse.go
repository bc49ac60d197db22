package look

import (
	"context"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// Reverse commits the reverse of a landed change on the tip of its branch, in no checkout.
func (clone) Reverse(ctx context.Context, b *engine.Board, asked engine.Reversal) (*engine.Reverse, error) {
	fetching, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	repo, landed := b.Repo(), asked.Landed
	branches, err := checkout.ReadBranches(fetching, repo, repo.Remote())
	if err != nil {
		return nil, err
	}
	name, err := branchOfLanding(fetching, b, branches, landed)
	if err != nil {
		return nil, err
	}
	merger := repo.Merger()
	defer merger.Close()
	tip := branches.Tips[name]
	if asked.Earlier != nil {
		switch restored, err := checkout.IsRestored(ctx, repo, merger, landed, asked.Earlier, tip); {
		case err != nil:
			return nil, err
		case !restored:
			return nil, lease.Errorf(lease.CodeNotActionable, "%s is already reverted, by %s", landed.ID(), asked.Earlier.ID()).
				Hint("to bring it back: acop revert %s", text.ShellWord(asked.Earlier.ID())).
				About(landed.ID())
		}
	}
	reversed, err := checkout.Reverse(ctx, repo, merger, landed, tip, itemReader(ctx, b))
	switch {
	case err != nil:
		return nil, err
	case reversed.State == checkout.Absent:
		return nil, refuseAbsent(landed, name)
	case reversed.State == checkout.Reverted && reversed.Tree == "":
		return nil, lease.Errorf(lease.CodeNotActionable, "%s is already reverted on %s, by commit %.12s",
			landed.ID(), name, reversed.Commit).Hint("git show %.12s", reversed.Commit).About(landed.ID())
	}
	reverse := &engine.Reverse{Obstacle: reversed.Obstacle, CleanUp: func() {}}
	if name != branches.Main {
		reverse.Branch = name
	}
	if reversed.Tree == "" {
		return reverse, nil
	}
	return reverse, commitReverse(ctx, b, reverse, &asked.Item, reversed.Tree, tip)
}

func itemReader(ctx context.Context, b *engine.Board) checkout.ItemReader {
	return func(ids []string) (items []*lease.Item, err error) {
		_, err = engine.ReadCached(ctx, b, func(v *engine.View) (*engine.Reply, error) {
			items = nil
			for _, id := range ids {
				item, err := v.Find(id)
				if err != nil {
					return nil, err
				}
				if item != nil {
					items = append(items, item)
				}
			}
			return &engine.Reply{}, nil
		})
		return items, err
	}
}

func refuseAbsent(landed *lease.Item, branch string) error {
	return lease.Errorf(lease.CodeNotActionable, "the change of %s is not on %s, so there is nothing to revert",
		landed.ID(), branch).Hint("run this in a full clone of the repository in which it landed").About(landed.ID())
}

// branchOfLanding fetches and names the item's own branch, or else the one that a run with --into put it on.
func branchOfLanding(
	ctx context.Context, b *engine.Board, branches *checkout.Branches, landed *lease.Item,
) (string, error) {
	own := branches.Target(&landed.WorkItem, "")
	if branches.Tips[own] == "" || own == landed.Completion.Change.Branch {
		own = branches.Main
	}
	if branches.Tips[own] == "" {
		return "", refuseAbsent(landed, "any branch")
	}
	has := func(name string) (bool, error) {
		tip := publish.Work{ID: landed.ID(), Commit: branches.Tips[name], Ref: "refs/heads/" + name}
		if _, err := publish.Fetch(ctx, b, b.Repo(), tip); err != nil || landed.LandedIn == "" {
			return true, err
		}
		return b.Repo().IsAncestor(ctx, landed.LandedIn, tip.Commit)
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(branches.Tips)), func(name string) bool {
		return strings.HasPrefix("refs/heads/"+name, board.WorkBranchPrefix)
	})
	for _, name := range slices.Concat([]string{own, branches.Target(&landed.WorkItem, "")}, others) {
		if branches.Tips[name] == "" {
			continue
		}
		if found, err := has(name); found || err != nil {
			return name, err
		}
	}
	return own, nil // A host that squashes a whole branch keeps the change, and not the commit.
}

// commitReverse makes the commit, and readies it for the write that publishes it.
func commitReverse(
	ctx context.Context, b *engine.Board, reverse *engine.Reverse, item *lease.WorkItem, tree, tip string,
) error {
	repo := b.Repo()
	file, err := settings.Load(ctx, repo)
	if err != nil {
		return err
	}
	subject := checkout.Subject(file.Fleet.CommitMessage, item)
	message := checkout.JoinMessages(subject, []string{item.Summary}, checkout.TrailerFor(item.ID))
	commit, err := repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parents: []string{tip}, Message: message, Sign: true})
	if err != nil {
		return err
	}
	if reverse.Change, err = checkout.ChangeBetween(ctx, repo, tip, commit); err != nil {
		return err
	}
	reverse.Ref = b.WorkRef(item.ID, file.Publishes(true))
	reverse.CleanUp, err = publish.SendAhead(ctx, b, publish.Outgoing{
		Commit: commit, Ref: reverse.Ref, Name: engine.NewOperationID(),
	})
	return err
}
