package gitstore

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"acop/internal/gitconfig"
)

// OldestGit is the oldest version of git that the store supports.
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
	git          gateway
}

// Discover finds the repository that contains dir. Empty means the current directory.
func Discover(ctx context.Context, dir string) (*Repo, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, failure(NoRepository, "the current directory is gone: %v", err)
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(here, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, failure(NoRepository, "%s is not a directory", dir)
	}
	git := gateway{dir, baseEnv(dir == here)}

	var config []byte
	var configErr error
	var reading sync.WaitGroup
	reading.Go(func() { config, configErr = git.pipe(ctx, nil, "config", "--list", "-z") })
	repo, err := locate(ctx, git)
	if reading.Wait(); err != nil {
		return nil, err
	}
	if configErr != nil {
		return nil, configErr
	}
	repo.config = gitconfig.Parse(config, repo.git.dir, repo.CommonDir)
	return repo, nil
}

func locate(ctx context.Context, git gateway) (*Repo, error) {
	// --show-toplevel fails without a working tree, and HEAD without a commit, but only after what precedes them is printed.
	out, err := git.run(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--git-path", "objects",
		"--show-object-format", "--is-shallow-repository", "--show-toplevel", "--revs-only", "HEAD")
	lines := strings.Split(out, "\n")
	switch {
	case isKind(err, Unsupported) || ctx.Err() != nil || wasKilled(err):
		return nil, err
	case strings.HasPrefix(out, "--path-format"):
		version, _ := git.run(ctx, "version")
		return nil, failure(Unsupported, "%s is too old: acop needs git %s or newer", version, OldestGit)
	case len(lines) < 5:
		return nil, failure(NoRepository, "no usable git repository at %s: %v", git.dir, err)
	}
	repo := &Repo{
		GitDir: filepath.Clean(lines[0]), CommonDir: filepath.Clean(lines[1]), objectsDir: filepath.Clean(lines[2]),
		objectFormat: lines[3], Shallow: lines[4] == "true",
	}
	repo.git = gateway{repo.GitDir, without(git.env, "GIT_WORK_TREE", "GIT_PREFIX")}.withEnv("GIT_DIR=" + repo.GitDir)
	if len(lines) > 6 {
		repo.Head = lines[6]
	}
	if len(lines) > 5 {
		repo.Root = filepath.Clean(lines[5])
		repo.git.dir = repo.Root
		repo.git = repo.git.withEnv("GIT_WORK_TREE=" + repo.Root)
	}
	return repo, nil
}

// Config returns a configuration value as it was at discovery, or "".
// The section and the last part of the key are in lower case.
func (r *Repo) Config(key string) string { return r.config.Last(key) }

// Remotes returns the names of the remotes that have a URL.
func (r *Repo) Remotes() []string { return r.config.Remotes() }

// Git runs git at the repository's root, and returns its output without the final newline.
func (r *Repo) Git(ctx context.Context, args ...string) (string, error) {
	return r.git.run(ctx, args...)
}

// Pipe is like Git, with standard input and with the output untouched.
func (r *Repo) Pipe(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	return r.git.pipe(ctx, stdin, args...)
}
