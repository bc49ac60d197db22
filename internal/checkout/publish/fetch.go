// Package publish moves commits between a clone and the board's owner, by git or through a server.
// The board says which commit counts; a ref only keeps it fetchable.
package publish

import (
	"context"
	"errors"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Work is commits that the board records for an item, and where they may be found.
type Work struct {
	ID, Commit string
	// Base is needed too, if set.
	Base string
	// Ref is set for published work. Branch is where its worker may have pushed it by hand.
	Ref, Branch string
}

// Completed returns the completed work of those items that have a commit.
func Completed(items ...*lease.Item) []Work {
	var works []Work
	for _, item := range items {
		if done := item.Completion; done != nil && done.Change != nil {
			works = append(works, Work{item.ID(), done.Change.Commit, done.Change.Base, done.Ref, done.Change.Branch})
		}
	}
	return works
}

// Recorded returns all the work that the board records for an item.
func Recorded(item *lease.Item) []Work {
	works, ref := Completed(item), board.WorkRefPrefix+board.FileName(item.ID())
	// A completion that goes to the checkpoint's ref replaces it.
	if saved := item.Checkpoint; saved != nil && (item.Completion == nil || item.Completion.Ref != ref) {
		works = append(works, Work{ID: item.ID(), Commit: saved.Tip(), Base: saved.Base, Ref: ref})
	}
	return works
}

// Fetch makes the works' commits available in this clone, and moves no ref. It asks nobody if they are here, and makes
// one connection if all are published. It gets what it can, and returns the rest with an error that says why.
func Fetch(ctx context.Context, service engine.Service, repo *git.Repo, works ...Work) (missing []Work, err error) {
	f := &fetcher{repo: repo, missing: works}
	direct := engine.Direct(service)
	if direct == nil && service != nil {
		f.note(f.download(ctx, service))
	}
	return f.byGit(ctx, direct)
}

// IsUnavailable reports whether [Fetch] failed because the commits cannot be had: the remote lacks them, refuses, or
// does not answer in time. Otherwise git failed in this clone, and nothing is known about the commits.
func IsUnavailable(err error) bool {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return true
	}
	_, worded := errors.AsType[*lease.Error](err)
	return worded && !git.Aborted(err)
}

// byGit asks the board's remote, if there is a board, and then the code's.
func (f *fetcher) byGit(ctx context.Context, b *engine.Board) ([]Work, error) {
	works := f.missing
	if err := f.recount(ctx); err != nil {
		return f.missing, err
	}
	remotes := []string{f.repo.Remote()}
	if b != nil {
		remotes = slices.Compact([]string{b.Location().Remote, f.repo.Remote()})
	}
	for _, remote := range remotes {
		if remote != "" && len(f.missing) > 0 {
			f.note(f.from(ctx, remote))
		}
	}
	if b != nil && b.ByToken() {
		if err := f.withhold(ctx, b, works); err != nil {
			return works, err
		}
	}
	if len(f.missing) == 0 {
		return nil, nil
	}
	return f.missing, f.failure()
}

type fetcher struct {
	repo    *git.Repo
	missing []Work
	// wanted is the commits of the missing works that are not here.
	wanted []string
	// trouble is the first failure to ask, as against an answer that the commit is not there.
	trouble error
}

// note keeps the first failure, unless a later one shows that nothing is known about the commits.
func (f *fetcher) note(err error) {
	if f.trouble == nil || (err != nil && !IsUnavailable(err)) {
		f.trouble = err
	}
}

func (f *fetcher) recount(ctx context.Context) error {
	var commits []string
	for _, work := range f.missing {
		commits = append(commits, work.Commit)
		if work.Base != "" {
			commits = append(commits, work.Base)
		}
	}
	here, err := present(ctx, f.repo, commits)
	if err != nil {
		return err
	}
	has := set.Of(here)
	f.wanted = slices.DeleteFunc(commits, func(id string) bool { return has[id] })
	f.missing = slices.DeleteFunc(slices.Clone(f.missing), func(w Work) bool {
		return has[w.Commit] && (w.Base == "" || has[w.Base])
	})
	return nil
}

// from asks for all commits at once. One that the remote lacks fails that, so it then
// asks for the refs that exist, and for the rest one by one.
func (f *fetcher) from(ctx context.Context, remote string) error {
	err := f.repo.FetchCommits(ctx, remote, f.wanted...)
	if err == nil {
		return f.recount(ctx)
	}
	listed, err := f.repo.ListRemote(ctx, remote, "HEAD", "refs/heads/*", board.WorkRefPrefix+"*")
	if err != nil {
		return git.Unreachable(err)
	}
	// A host that gives no commit by its ID may still have it on the default branch.
	names := []string{"HEAD"}
	for _, work := range f.missing {
		names = append(names, work.Ref, "refs/heads/"+work.Branch)
	}
	var tips []string
	for _, name := range names {
		if tip := listed.Tips[name]; tip != "" {
			tips = append(tips, tip)
		}
	}
	f.note(git.Unreachable(f.repo.FetchCommits(ctx, remote, tips...)))
	if err := f.recount(ctx); err != nil {
		return err
	}
	for _, commit := range f.wanted {
		// A refusal means that the remote lacks the commit, which the count will show.
		if err := f.repo.FetchCommits(ctx, remote, commit); git.Aborted(err) {
			f.note(git.Unreachable(err))
		}
	}
	return f.recount(ctx)
}

func (f *fetcher) failure() error {
	if f.trouble != nil {
		return f.trouble
	}
	work := f.missing[0]
	if work.Ref != "" {
		return lease.Errorf(lease.CodeRecordNotFound, "commit %.12s of %s is no longer at %s", work.Commit, work.ID,
			work.Ref).
			Hint("from a clone that has it: git push REMOTE %s",
				text.ShellWord(work.Commit+":"+work.Ref)).About(work.ID)
	}
	return lease.Errorf(lease.CodeRecordNotFound, "commit %.12s of %s is not in this clone, and was not published",
		work.Commit, work.ID).
		Hint("have its worker push it; acop complete --push does that next time").About(work.ID)
}

// present returns those of the commits that this clone has. They come from outside, so only full IDs are taken.
func present(ctx context.Context, repo *git.Repo, commits []string) ([]string, error) {
	for _, id := range commits {
		if !lease.IsObjectID(id) {
			return nil, lease.Invalid("commit", "%q is not a full git object ID", text.Shorten(id, 80))
		}
	}
	return repo.Present(ctx, commits)
}
