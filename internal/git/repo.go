// Package git is the only package that writes git's arguments, apart from gitstore's transport.
//
// Start with [Discover]. Absence is a value and failure is an error: a method answers "", false or nil only when git
// ran to its end and said so. A git that was killed, or that ended in a way which means something else, is an [Error].
package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"acop/internal/gitconfig"
	"acop/internal/process/started"
)

// OldestGit is the oldest version of git that acop supports.
const OldestGit = "2.32"

// Repo is the user's repository, as git itself sees it.
type Repo struct {
	// Root is the top of the working tree, or empty where there is none.
	Root string
	// GitDir belongs to this worktree; CommonDir is shared by all of them.
	GitDir, CommonDir string
	Shallow           bool
	// Head is the commit that was checked out at discovery, or empty if there was none.
	Head string

	objectsDir   string
	objectFormat string
	config       gitconfig.Config
	git          Runner
	memo         *memo
	// lender is set in a repository that came from [Repo.Borrower].
	lender *Repo
}

// Discover finds the repository that contains dir. Empty means the current directory.
func Discover(ctx context.Context, dir string) (*Repo, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, noRepository("the current directory is gone: %v", err)
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(here, dir)
	}
	if !isDir(dir) {
		return nil, noRepository("%s is not a directory", dir)
	}
	git := Runner{dir, baseEnv(dir == here)}

	var config []byte
	var configErr error
	var reading sync.WaitGroup
	reading.Go(func() { config, configErr = git.Pipe(ctx, nil, "config", "--list", "-z") })
	repo, err := locate(ctx, git)
	reading.Wait()
	if err != nil {
		return nil, err
	}
	if configErr != nil {
		return nil, configErr
	}
	repo.config = gitconfig.Parse(config, repo.git.dir, repo.CommonDir)
	return repo, nil
}

func locate(ctx context.Context, git Runner) (*Repo, error) {
	// --show-toplevel fails without a working tree, and HEAD without a commit,
	// but only after what precedes them is printed.
	out, err := git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
		"--git-path", "objects", "--show-object-format", "--is-shallow-repository", "--show-toplevel", "--revs-only",
		"HEAD")
	lines := strings.Split(out, "\n")
	switch {
	case exitStatus(err) != 0 && exitStatus(err) != exitFatal:
		return nil, err
	case strings.HasPrefix(out, "--path-format"):
		version, err := git.Run(ctx, "version")
		if err != nil {
			return nil, err
		}
		return nil, unsupported("%s is too old: acop needs git %s or newer", version, OldestGit)
	case len(lines) < 5:
		return nil, noRepository("no usable git repository at %s: %v", git.dir, err)
	}
	repo := &Repo{
		GitDir: filepath.Clean(lines[0]), CommonDir: filepath.Clean(lines[1]), objectsDir: filepath.Clean(lines[2]),
		objectFormat: lines[3], Shallow: lines[4] == "true", memo: &memo{},
	}
	repo.git = Runner{
		repo.GitDir,
		started.Without(git.env, "GIT_WORK_TREE", "GIT_PREFIX"),
	}.WithEnv(
		"GIT_DIR=" + repo.GitDir,
	)
	if len(lines) > 6 {
		repo.Head = lines[6]
	}
	if len(lines) > 5 {
		repo.Root = filepath.Clean(lines[5])
		repo.git.dir = repo.Root
		repo.git = repo.git.WithEnv("GIT_WORK_TREE=" + repo.Root)
	}
	return repo, nil
}

// Config returns a configuration value as it was at discovery, or "".
// The section and the last part of the key are in lower case.
func (r *Repo) Config(key string) string { return r.config.Last(key) }

// Remotes returns the names of the remotes that have a URL.
func (r *Repo) Remotes() []string { return r.config.Remotes() }

// at returns a Repo that only runs git in a directory. It has discovered nothing, so it has no configuration.
func at(dir string) *Repo { return &Repo{Root: dir, git: NewRunner(dir)} }

// Configuration returns the whole configuration as it was at discovery.
func (r *Repo) Configuration() gitconfig.Config { return r.config }

// ObjectsDir is where the repository keeps its objects.
func (r *Repo) ObjectsDir() string { return r.objectsDir }

// ObjectFormat is "sha1" or "sha256".
func (r *Repo) ObjectFormat() string { return r.objectFormat }

// Runner is for gitstore's transport alone.
func (r *Repo) Runner() Runner { return r.git }

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.git.Run(ctx, args...)
}

func (r *Repo) pipe(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	return r.git.Pipe(ctx, stdin, args...)
}

// ask runs a command that exits with 1 when there is no answer, and returns "" then.
func (r *Repo) ask(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	if exitStatus(err) == exitNo {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return out, nil
}

func (r *Repo) withEnv(entries ...string) *Repo {
	changed := *r
	changed.git = r.git.WithEnv(entries...)
	return &changed
}

func (r *Repo) withConfig(settings ...Setting) *Repo {
	changed := *r
	changed.git = r.git.WithConfig(settings...)
	return &changed
}

// splitNUL splits the output of an option -z.
func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
