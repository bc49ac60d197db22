package publish

import (
	"context"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
)

// A server's clone may hold commits that are nobody else's business, such as a stash. A token's holder may read,
// publish and build on only those that the board's owner offers to any reader, or that were uploaded for the item.

// uploadedRef is where a server keeps the last commit that was uploaded for an item.
func uploadedRef(itemID string) string { return "refs/acop/uploaded/" + board.FileName(itemID) }

// openRefs are the refs of an owner that any reader of it gets.
var openRefs = []string{"refs/heads/", "refs/tags/", board.WorkRefPrefix}

// sharing is what is known to be shared for one item.
type sharing struct {
	board  *engine.Board
	itemID string
	// published are commits that the board records as published.
	published []string
	// sent are the objects that the caller has just shown to have.
	sent map[string]bool
}

// private returns the commits in the history of heads that are not shared. It asks the remotes only about those
// that this clone cannot clear. If one does not answer, the error comes with all that are still in doubt.
func (s sharing) private(ctx context.Context, heads ...string) ([]string, error) {
	repo := s.board.Repo()
	remotes := slices.Compact([]string{s.board.Location().Remote, repo.Remote()})
	patterns := []string{uploadedRef(s.itemID)}
	if remotes[0] == "" {
		patterns, remotes = append(patterns, openRefs...), remotes[1:]
	}
	remotes = slices.DeleteFunc(remotes, func(remote string) bool { return remote == "" })
	for _, remote := range remotes {
		patterns = append(patterns, "refs/remotes/"+remote+"/")
	}
	refs, err := repo.Refs(ctx, patterns...)
	if err != nil {
		return heads, err
	}
	known := slices.AppendSeq(slices.Clone(s.published), maps.Values(refs))
	left, err := s.beyond(ctx, heads, known)
	for _, remote := range remotes {
		if err != nil || len(left) == 0 {
			break
		}
		var tips []string
		if tips, err = openTips(ctx, repo, remote); err == nil {
			known = append(known, tips...)
			left, err = s.beyond(ctx, heads, known)
		}
	}
	return left, err
}

func (s sharing) beyond(ctx context.Context, heads, known []string) ([]string, error) {
	commits, err := s.board.Repo().NotReached(ctx, heads, known)
	if err != nil {
		return heads, err
	}
	return slices.DeleteFunc(commits, func(commit string) bool { return s.sent[commit] }), nil
}

// openTips returns what a remote offers, and fetches the branches and the work that this clone lacks.
func openTips(ctx context.Context, repo *git.Repo, remote string) ([]string, error) {
	var patterns, wanted []string
	for _, prefix := range openRefs {
		patterns = append(patterns, prefix+"*")
	}
	listed, err := repo.ListRemote(ctx, remote, patterns...)
	if err != nil {
		return nil, git.Unreachable(err)
	}
	tips := slices.Collect(maps.Values(listed.Tips))
	here, err := repo.Present(ctx, tips)
	if err != nil {
		return nil, err
	}
	has := set.Of(here)
	for name, tip := range listed.Tips {
		if !has[tip] && !strings.HasPrefix(name, "refs/tags/") {
			wanted = append(wanted, tip)
		}
	}
	return tips, git.Unreachable(repo.FetchCommits(ctx, remote, wanted...))
}

// withhold adds to the missing works those that are here, and are not shared. To a token's holder they look the same.
func (f *fetcher) withhold(ctx context.Context, b *engine.Board, works []Work) error {
	for _, work := range works {
		if slices.Contains(f.missing, work) {
			continue
		}
		shared := sharing{board: b, itemID: work.ID}
		if work.Ref != "" {
			shared.published = []string{work.Commit}
		}
		private, err := shared.private(ctx, strings.Fields(work.Commit+" "+work.Base)...)
		if err != nil && !IsUnavailable(err) {
			return err
		}
		f.note(err)
		if len(private) > 0 {
			f.missing = append(f.missing, work)
		}
	}
	return nil
}

// checkShared refuses to publish, for a token's holder, a commit that they have not sent.
func checkShared(ctx context.Context, b *engine.Board, itemID, commit string) error {
	here, err := b.Repo().HasCommits(ctx, commit)
	if err != nil {
		return err
	}
	if here {
		private, err := sharing{board: b, itemID: itemID}.private(ctx, commit)
		if err != nil || len(private) == 0 {
			return err
		}
	}
	return lease.Errorf(lease.CodeUsage, "cannot read commit %.12s to publish it: it was not uploaded for %s",
		commit, itemID).Hint("send it first: POST code/upload")
}

// forgetUploads deletes the refs that kept the uploads of these works' items.
func forgetUploads(ctx context.Context, repo *git.Repo, works []Work) error {
	var names []string
	for _, work := range works {
		names = append(names, uploadedRef(work.ID))
	}
	refs, err := repo.Refs(ctx, names...)
	if err != nil {
		return err
	}
	var deletions []git.RefUpdate
	for ref := range refs {
		deletions = append(deletions, git.RefUpdate{Ref: ref})
	}
	return repo.UpdateRefs(ctx, deletions...)
}
