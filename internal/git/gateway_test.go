package git_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/git"
	"acop/lease"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

const missing = "1234567890123456789012345678901234567890"

// project is a clone in which left and right change one line of root in different ways.
type project struct {
	*git.Repo
	t                 *testing.T
	root, left, right string
}

func newProject(t *testing.T) *project {
	p := &project{t: t, Repo: discover(t, fixtures.Clone(t, fixtures.Remote(t)))}
	p.root = p.commit("Root", "dir/file", "root\n")
	p.right = p.commit("Right", "dir/file", "right\n")
	p.git("reset", "--quiet", "--hard", p.root)
	p.left = p.commit("Left\n\nA body.", "dir/file", "left\n")
	p.git("push", "--quiet", "origin", "main")
	return p
}

func discover(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Discover(t.Context(), dir)
	must(t, err)
	return repo
}

func (p *project) git(args ...string) string { return fixtures.Git(p.t, p.Root, args...) }

func (p *project) commit(message, path, content string) string {
	file := filepath.Join(p.Root, path)
	must(p.t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(p.t, os.WriteFile(file, []byte(content), 0o600))
	p.git("add", "--all")
	p.git("commit", "--quiet", "--message", message)
	return p.git("rev-parse", "HEAD")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// question is a call with its answer as text.
type question struct {
	name string
	ask  func() (string, error)
	want string
}

func (p *project) questions() []question {
	ctx := p.t.Context()
	list := func(words []string, err error) (string, error) { return strings.Join(words, " "), err }
	yes := func(answer bool, err error) (string, error) {
		if answer {
			return "yes", err
		}
		return "", err
	}
	read := func(path string) (string, error) {
		data, found, err := p.ReadFile(ctx, "main", path)
		if found {
			return "found " + string(data), err
		}
		return "", err
	}
	return []question{
		{"a commit", func() (string, error) { return p.Resolve(ctx, "main~1") }, p.root},
		{"no commit", func() (string, error) { return p.Resolve(ctx, missing) }, ""},
		{"an option as a commit", func() (string, error) { return p.Resolve(ctx, "--all") }, ""},
		{"an exclusion as a commit", func() (string, error) { return p.Resolve(ctx, "^main") }, ""},
		{"no tree", func() (string, error) { return p.TreeOf(ctx, "nothing") }, ""},
		{"a branch", func() (string, error) { return p.BranchOf(ctx, "origin/main") }, "main"},
		{"no branch", func() (string, error) { return p.BranchOf(ctx, "nothing") }, ""},
		{"an ancestor", func() (string, error) { return yes(p.IsAncestor(ctx, p.root, p.left)) }, "yes"},
		{"no ancestor", func() (string, error) { return yes(p.IsAncestor(ctx, p.right, p.left)) }, ""},
		{"a missing ancestor", func() (string, error) { return yes(p.IsAncestor(ctx, missing, p.left)) }, ""},
		{"a merge base", func() (string, error) { return p.MergeBase(ctx, p.left, missing, p.right) }, p.root},
		{"no merge base", func() (string, error) { return p.MergeBase(ctx, missing, p.right) }, ""},
		{"parents", func() (string, error) { return list(p.Parents(ctx, p.left)) }, p.root},
		{"no parents", func() (string, error) { return list(p.Parents(ctx, missing)) }, ""},
		{"some present", func() (string, error) {
			return list(p.Present(ctx, []string{"nothing", p.right, missing, "", "a\nb", "main"}))
		}, p.right + " main"},
		{"a file", func() (string, error) { return read("dir/file") }, "found left\n"},
		{"no file", func() (string, error) { return read("dir/*") }, ""},
		{"a directory as a file", func() (string, error) { return read("dir") }, ""},
		{"a remote tip", func() (string, error) { return p.RemoteTip(ctx, "HEAD") }, p.left},
		{"no remote tip", func() (string, error) { return p.RemoteTip(ctx, "nothing") }, ""},
		{"no setting", func() (string, error) { return list(p.ConfigPaths(ctx, "core.hooksPath")) }, ""},
		{"no hook", func() (string, error) { return yes(p.HasPrePushHook(ctx)) }, ""},
		{"nothing to commit", func() (string, error) { return list(p.PathsToCommit(ctx)) }, ""},
		{"a conflict", func() (string, error) {
			merger := p.Merger()
			defer merger.Close()
			merged, err := merger.Apply(ctx, p.root, p.right, p.left)
			return list(merged.Conflicts, err)
		}, "dir/file"},
	}
}

func TestAbsenceIsAValue(t *testing.T) {
	for _, q := range newProject(t).questions() {
		got, err := q.ask()
		if got != q.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", q.name, got, err, q.want)
		}
	}
}

func TestAFailedGitIsNeverAnAnswer(t *testing.T) {
	p := newProject(t)
	for _, failure := range []struct {
		instead string
		aborted bool
	}{{"kill -KILL $$", true}, {"exit 3", false}} {
		p.Repo = discover(t, p.Root) // A repository remembers the answers that cannot change.
		for _, q := range p.questions() {
			ask := func() error {
				_, err := q.ask()
				return err
			}
			fixtures.BreakEachGit(t, failure.instead, ask, func(command string, err error) {
				if _, ok := errors.AsType[*git.Error](err); !ok || git.Aborted(err) != failure.aborted {
					t.Errorf("%s: %q in place of git %s gave %v", q.name, failure.instead, command, err)
				}
			})
		}
	}
}

func TestAMergeThatIsKilledAfterItsOutputIsNoConflict(t *testing.T) {
	p := newProject(t)
	program, err := exec.LookPath("git")
	must(t, err)
	merge := func() error {
		merger := p.Merger()
		defer merger.Close()
		_, err := merger.Merge(t.Context(), p.right, p.left)
		return err
	}
	fixtures.BreakEachGit(t, "'"+program+`' "$@"; kill -KILL $$`, merge, func(command string, err error) {
		if !git.Aborted(err) {
			t.Errorf("git %s was killed, and the merge gave %v", command, err)
		}
	})
}

func TestADamagedCommitIsNotAMissingOne(t *testing.T) {
	p := newProject(t)
	object := filepath.Join(p.ObjectsDir(), p.right[:2], p.right[2:])
	must(t, os.Remove(object))
	must(t, os.WriteFile(object, []byte("damaged"), 0o600))
	if is, err := p.IsAncestor(t.Context(), p.right, p.left); err == nil {
		t.Errorf("got the answer %t about a commit that cannot be read", is)
	}
}

func TestAMissingDirectoryIsNamed(t *testing.T) {
	repo := discover(t, fixtures.Repo(t))
	must(t, os.RemoveAll(repo.Root))
	_, err := repo.Resolve(t.Context(), "HEAD")
	if err == nil || !strings.Contains(err.Error(), repo.Root+" is gone") {
		t.Errorf("got %v", err)
	}
}

func TestACommitIsWrittenAsItWasRead(t *testing.T) {
	p := newProject(t)
	written := git.NewCommit{
		Tree: p.git("rev-parse", "HEAD^{tree}"), Parents: []string{"", p.left},
		Message: "Café\n\n# Not a comment\n", Author: "Zoë Ann <zoe@example.com>", Date: "86400 +0530",
	}
	id, err := p.CommitTree(t.Context(), written)
	must(t, err)
	log, err := p.Log(t.Context(), id, "", p.root)
	must(t, err)
	if len(log) != 2 || log[1].ID != p.left || log[1].Message != "Left\n\nA body.\n" {
		t.Fatalf("the log is %+v", log)
	}
	got := log[0]
	if got.ID != id || got.Tree != written.Tree || !slices.Equal(got.Parents, []string{p.left}) ||
		got.Message != written.Message || got.Author != written.Author || got.Date != written.Date {
		t.Errorf("wrote %+v, and read %+v", written, got)
	}
}

func TestCommitsNeedNoIdentity(t *testing.T) {
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"} {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	dir := fixtures.Repo(t)
	fixtures.Git(t, dir, "config", "user.useConfigOnly", "true")
	for chosen, want := range map[string]string{"": "acop@localhost",
		"bot+{agent}@example.com": "bot+acop@example.com"} {
		fixtures.Git(t, dir, "config", "acop.email", chosen)
		commit := git.NewCommit{Tree: fixtures.Git(t, dir, "write-tree"), Message: "Empty"}
		id, err := discover(t, dir).CommitTree(t.Context(), commit)
		must(t, err)
		if got := fixtures.Git(t, dir, "log", "--format=%ae %ce", id); got != want+" "+want {
			t.Errorf("with acop.email %q the commit is by %s", chosen, got)
		}
	}
}

func TestCommitsAreSignedWhereTheCloneSigns(t *testing.T) {
	key := filepath.Join(t.TempDir(), "key")
	must(t, exec.Command(fixtures.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	p := newProject(t)
	p.git("config", "gpg.format", "ssh")
	p.git("config", "user.signingKey", key)
	commit := git.NewCommit{Tree: p.git("write-tree"), Message: "Signed or not"}
	for _, c := range []struct {
		setting      string
		sign, signed bool
	}{{"off", true, false}, {"yes", false, false}, {"yes", true, true}} {
		p.git("config", "commit.gpgSign", c.setting)
		var err error
		p.Repo, err = git.Discover(t.Context(), p.Root)
		must(t, err)
		commit.Sign = c.sign
		id, err := p.CommitTree(t.Context(), commit)
		must(t, err)
		if signed := strings.Contains(p.git("cat-file", "commit", id), "SSH SIGNATURE"); signed != c.signed {
			t.Errorf("%+v: signed is %t", c, signed)
		}
	}
	must(t, os.Remove(key))
	if id, err := p.CommitTree(t.Context(), commit); err == nil {
		t.Errorf("without its key, the clone made commit %s", id)
	}
}

func TestRefsMoveTogetherAndPastHooks(t *testing.T) {
	p := newProject(t)
	hooks := t.TempDir()
	must(t, os.WriteFile(filepath.Join(hooks, "reference-transaction"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	p.git("config", "core.hooksPath", hooks)
	ctx := t.Context()
	must(t, p.UpdateRefs(ctx, git.RefUpdate{Ref: "refs/x/a", New: p.root}, git.RefUpdate{Ref: "refs/x/b", New: p.root}))
	stale := git.RefUpdate{Ref: "refs/x/b", New: p.left, Old: p.right}
	if p.UpdateRefs(ctx, git.RefUpdate{Ref: "refs/x/a"}, stale) == nil {
		t.Error("a ref moved from a commit at which it was not")
	}
	must(t, p.UpdateRefs(ctx, git.RefUpdate{Ref: "refs/x/b", Old: p.root}))
	refs, err := p.Refs(ctx, "refs/x/")
	must(t, err)
	if len(refs) != 1 || refs["refs/x/a"] != p.root {
		t.Errorf("the refs are %v", refs)
	}
}

func TestBranchNamesAreJudgedAsGitDoes(t *testing.T) {
	dir := fixtures.Repo(t)
	for _, name := range []string{
		"main", "work/a-1", "é", "a@b", "work/-a", "a/@", "", "HEAD", "-a", "a..b", "a b", "a.lock", "a/", "a.", ".a",
		"a@{1",
		"a~", `a\b`, "a./b", "a.lock@", "a.@",
	} {
		valid := exec.Command("git", "-C", dir, "check-ref-format", "--branch", name).Run() == nil
		if git.ValidBranchName(name) != valid {
			t.Errorf("%q: git says %t", name, valid)
		}
	}
}

func TestFetchingMovesNoRef(t *testing.T) {
	p := newProject(t)
	ctx := t.Context()
	other := discover(t, fixtures.Clone(t, p.git("remote", "get-url", "origin")))
	newer := p.commit("Newer", "new", "new\n")
	p.git("push", "--quiet", "origin", "main")
	listed, err := other.ListRemote(ctx, other.Remote())
	must(t, err)
	if listed.Head != "main" || listed.Tips["refs/heads/main"] != newer {
		t.Errorf("the remote has %+v", listed)
	}
	must(t, other.FetchCommits(ctx, "origin", newer))
	if got := fixtures.Git(t, other.Root, "rev-parse", newer+"^", "origin/main"); got != p.left+"\n"+p.left {
		t.Errorf("the parent and origin/main are %s", got)
	}
	if err := other.FetchToDepth(ctx, 1, missing); !lease.HasCode(err, lease.CodeUnavailable) || git.Aborted(err) {
		t.Errorf("a commit that the remote lacks gave %v", err)
	}
}

func TestWorktreesAreListedAndRemoved(t *testing.T) {
	p := newProject(t)
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dirty, gone := filepath.Join(parent, "a dirty"), filepath.Join(parent, "gone")
	p.git("worktree", "add", "--quiet", "-b", "topic", dirty, p.right)
	p.git("worktree", "add", "--quiet", "--detach", gone, p.root)
	must(t, os.WriteFile(filepath.Join(dirty, "stray"), nil, 0o600))
	must(t, os.RemoveAll(gone))
	trees, err := p.Worktrees(t.Context())
	must(t, err)
	want := []git.Worktree{
		{Path: p.Root, Head: p.left, Branch: "main"},
		{Path: dirty, Head: p.right, Branch: "topic"},
		{Path: gone, Head: p.root, Prunable: true},
	}
	if !slices.Equal(trees, want) {
		t.Errorf("got %+v, want %+v", trees, want)
	}
	must(t, p.RemoveWorktree(t.Context(), dirty))
	if _, err := os.Stat(dirty); err == nil {
		t.Error("the worktree is still there")
	}
}
