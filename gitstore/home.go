package gitstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/git"
	"acop/internal/text"
)

// home is the repository that holds the store's objects and refs. It is the
// user's own, so that plain git can read the board, unless that is read-only
// or ACOP_DIR names another place.
type home struct {
	git        git.Runner
	gitDir     string
	objectsDir string
	private    bool
	// usual is set for a tip home, which lies inside it.
	usual *home
}

func (h *home) inClone() bool { return !h.private || (h.usual != nil && !h.usual.private) }

const onlyBoardRefs = "--upload-pack=git -c 'transfer.hideRefs=!refs/acop' upload-pack"

func findHome(ctx context.Context, repo *git.Repo, localRef string) (*home, error) {
	chosen := os.Getenv("ACOP_DIR")
	if chosen == "" && writable(filepath.Join(repo.CommonDir, "acop")) {
		runner := repo.Runner().WithConfig(repo.NoHooks()...)
		return &home{git: runner, gitDir: repo.CommonDir, objectsDir: repo.ObjectsDir()}, nil
	}
	base, err := privateBase(chosen)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(base, text.Digest(repo.CommonDir, 16)+".git")
	if _, err := os.Stat(dir); err != nil {
		if err := createPrivate(ctx, repo, dir, localRef); err != nil {
			return nil, err
		}
	}
	return privateHome(repo, dir), nil
}

func privateHome(repo *git.Repo, dir string) *home {
	runner := git.NewRunner(repo.Runner().Dir()).WithEnv("GIT_DIR=" + dir).WithConfig(transportSettings(repo)...)
	return &home{git: runner, gitDir: dir, objectsDir: filepath.Join(dir, "objects"), private: true}
}

func writable(dir string) bool {
	if os.MkdirAll(dir, 0o777) != nil {
		return false
	}
	probe, err := os.OpenFile(filepath.Join(dir, "writable"), os.O_WRONLY|os.O_CREATE, 0o666)
	return err == nil && probe.Close() == nil
}

func privateBase(chosen string) (string, error) {
	if chosen != "" {
		if !writable(chosen) {
			return "", failure(
				Local,
				"ACOP_DIR is %s, which cannot be written; point it at a writable directory",
				chosen,
			)
		}
		return filepath.Abs(chosen)
	}
	if cache, err := os.UserCacheDir(); err == nil && writable(filepath.Join(cache, "acop")) {
		return filepath.Join(cache, "acop"), nil
	}
	// Anybody can create this name, and a repository's configuration runs commands.
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("acop-%d", os.Getuid()))
	_ = os.Mkdir(dir, 0o700)
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && isPrivate(info) && writable(dir) {
		return dir, nil
	}
	return "", failure(
		Local,
		"neither the git directory nor the cache directory can be written; set ACOP_DIR to a writable directory",
	)
}

func createPrivate(ctx context.Context, repo *git.Repo, dir, localRef string) error {
	return createBare(ctx, repo, dir, func(draft string) {
		// What the clone has already seen still counts against a rewind. It may have seen nothing.
		for _, source := range []string{repo.CommonDir, filepath.Join(repo.CommonDir, tipHomeName)} {
			if _, err := os.Stat(source); err == nil {
				_ = gitAside(
					ctx,
					repo,
					draft,
					"--git-dir=.",
					"fetch",
					"--quiet",
					"--no-tags",
					"--update-shallow",
					onlyBoardRefs,
					"--",
					source,
					localRef+"*:"+localRef+"*",
					ownRefPrefix+"*:"+ownRefPrefix+"*",
				)
			}
		}
	})
}

// createBare builds a repository aside and renames it, so that racing processes see all of it or none.
func createBare(ctx context.Context, repo *git.Repo, dir string, prepare func(draft string)) error {
	draft, err := os.MkdirTemp(filepath.Dir(dir), "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := gitAside(
		ctx,
		repo,
		draft,
		"init",
		"--quiet",
		"--bare",
		"--template=",
		"--object-format="+repo.ObjectFormat(),
	); err != nil {
		return err
	}
	prepare(draft)
	if err := os.Rename(draft, dir); err != nil {
		if _, exists := os.Stat(dir); exists != nil {
			return errors.Join(err, exists)
		}
	}
	return nil
}

// transportSettings returns the user's effective settings for reaching a remote.
// A private repository would miss the local ones, and those behind includeIf.
func transportSettings(repo *git.Repo) []git.Setting {
	settings := repo.NoHooks()
	cleared := map[string]bool{}
	for _, entry := range repo.Configuration().Entries {
		s := git.Setting{Key: entry.Key, Value: entry.Value}
		section, _, _ := strings.Cut(s.Key, ".")
		switch {
		case strings.HasSuffix(s.Key, ".extraheader") || (section == "credential" && strings.HasSuffix(s.Key, ".helper")):
			// These accumulate, and git reads the global ones again: an empty value starts the list afresh.
			if !cleared[s.Key] && (section == "http" || !cleared[section]) {
				settings = append(settings, git.Setting{Key: s.Key, Value: ""})
			}
			cleared[s.Key], cleared[section] = true, true
		case section == "url" || section == "http" || section == "credential" || section == "ssh" || section == "protocol":
		case s.Key == "core.sshcommand" || s.Key == "core.askpass" || s.Key == "core.gitproxy":
		default:
			continue
		}
		settings = append(settings, s)
	}
	return settings
}

// gitAside runs git in a repository of acop's own, which the user's global hooks would otherwise reach.
func gitAside(ctx context.Context, repo *git.Repo, dir string, args ...string) error {
	_, err := git.NewRunner(dir).WithConfig(repo.NoHooks()...).Run(ctx, args...)
	return err
}
