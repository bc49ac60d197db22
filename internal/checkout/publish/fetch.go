// Package publish moves commits between a clone and the board's owner, by git or through a server.
// The board says which commit counts; a ref only keeps it fetchable.
package publish

import (
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/text"
	"acop/internal/work/code"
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

// Fetch makes the works' commits available in this clone, and moves no ref. It asks nobody if they are here, and makes one
// connection if all are published. It gets what it can, and returns the rest with an error that says why.
func Fetch(ctx context.Context, service engine.Service, repo *git.Repo, works ...Work) (missing []Work, err error) {
	f := &fetcher{repo: code.Repo{Repo: repo}, missing: works}
	direct := engine.Direct(service)
	if direct == nil && service != nil {
		f.note(f.download(ctx, service))
	}
	return f.byGit(ctx, direct)
}

// byGit asks the board's remote, if there is a board, and then the code's.
func (f *fetcher) byGit(ctx context.Context, b *engine.Board) ([]Work, error) {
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
	if len(f.missing) == 0 {
		return nil, nil
	}
	return f.missing, f.failure()
}

type fetcher struct {
	repo    code.Repo
	missing []Work
	// wanted is the commits of the missing works that are not here.
	wanted []string
	// trouble is the first failure to ask, as against an answer that the commit is not there.
	trouble error
}

func (f *fetcher) note(err error) {
	if f.trouble == nil {
		f.trouble = err
	}
}

func (f *fetcher) recount(ctx context.Context) error {
	var commits []string
	for _, work := range f.missing {
		if commits = append(commits, work.Commit); work.Base != "" {
			commits = append(commits, work.Base)
		}
	}
	here, err := present(ctx, f.repo.Repo, commits)
	has := set.Of(here)
	f.wanted = slices.DeleteFunc(commits, func(id string) bool { return has[id] })
	f.missing = slices.DeleteFunc(slices.Clone(f.missing), func(w Work) bool { return has[w.Commit] && (w.Base == "" || has[w.Base]) })
	return err
}

// from asks for all commits at once. One that the remote lacks fails that, so it then
// asks for the refs that exist, and for the rest one by one.
func (f *fetcher) from(ctx context.Context, remote string) error {
	if fetch(ctx, f.repo.Repo, remote, f.wanted...) == nil {
		return f.recount(ctx)
	}
	listed, err := f.repo.Git(ctx, "ls-remote", "--", remote, "HEAD", "refs/heads/*", board.WorkRefPrefix+"*")
	if err != nil {
		return unreachable(err)
	}
	// A host that gives no commit by its ID may still have it on the default branch.
	names := map[string]bool{"HEAD": true}
	for _, work := range f.missing {
		names[work.Ref], names["refs/heads/"+work.Branch] = true, true
	}
	var tips []string
	for line := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); names[name] {
			tips = append(tips, id)
		}
	}
	if len(tips) > 0 {
		f.note(unreachable(fetch(ctx, f.repo.Repo, remote, tips...)))
	}
	if err := f.recount(ctx); err != nil || len(f.missing) == 0 {
		return err
	}
	for _, commit := range f.wanted {
		_ = fetch(ctx, f.repo.Repo, remote, commit) // The count tells.
	}
	return f.recount(ctx)
}

func (f *fetcher) failure() error {
	if f.trouble != nil {
		return f.trouble
	}
	work := f.missing[0]
	if work.Ref != "" {
		return lease.Errorf(lease.CodeRecordNotFound, "commit %.12s of %s is no longer at %s", work.Commit, work.ID, work.Ref).
			Hint("from a clone that has it: git push REMOTE %s", text.ShellWord(work.Commit+":"+work.Ref)).About(work.ID)
	}
	return lease.Errorf(lease.CodeRecordNotFound, "commit %.12s of %s is not in this clone, and was not published", work.Commit, work.ID).
		Hint("have its worker push it; acop complete --push does that next time").About(work.ID)
}

// fetch takes no depth: in a shallow clone, that would cut the history which merges need.
func fetch(ctx context.Context, repo *git.Repo, remote string, revisions ...string) error {
	_, err := repo.Pipe(ctx, lines(revisions), "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap=",
		"--no-recurse-submodules", "--no-auto-gc", "--stdin", "--", remote)
	return err
}

// present returns those of the commits that this clone has. With --missing, a partial clone does not fetch to find out.
func present(ctx context.Context, repo *git.Repo, commits []string) ([]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	if at := slices.IndexFunc(commits, func(id string) bool { return !lease.IsObjectID(id) }); at >= 0 {
		return nil, lease.Invalid("commit", "%q is not a full git object ID", text.Shorten(commits[at], 80))
	}
	out, err := repo.Pipe(ctx, lines(commits), "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
	return strings.Fields(string(out)), err
}

func lines(list []string) *strings.Reader { return strings.NewReader(strings.Join(list, "\n") + "\n") }

func unreachable(err error) error {
	if err == nil {
		return nil
	}
	return lease.Errorf(lease.CodeUnavailable, "cannot fetch the code: %v", err).Hint("give this clone read access to its remote: acop doctor")
}
