package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// PackSize returns about how many bytes the commits take, for a reader that has some others.
func (r *Repo) PackSize(ctx context.Context, commits, has []string) (int, error) {
	return r.diskUsage(ctx, slices.Concat(commits, prefixed("^", has)))
}

// UnpushedSize returns about how many bytes of a commit's history are on no branch that the remote is known to have.
func (r *Repo) UnpushedSize(ctx context.Context, commit, remote string) (int, error) {
	return r.diskUsage(ctx, []string{commit + "^{commit}"}, "--not", "--remotes="+remote)
}

func (r *Repo) diskUsage(ctx context.Context, revisions []string, more ...string) (int, error) {
	args := append([]string{"rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--stdin"}, more...)
	out, err := r.pipe(ctx, onePerLine(revisions), args...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(out)))
}

// Pack packs commits for a reader that has some others, with their history down to its shallow ones.
func (r *Repo) Pack(ctx context.Context, commits, has, shallow []string) ([]byte, error) {
	input := onePerLine(slices.Concat(prefixed("--shallow ", shallow), commits, prefixed("^", has)))
	pack, err := r.pipe(ctx, input, "pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
	if err != nil {
		return nil, err
	}
	return pack, nil
}

// StorePack adds a pack's objects.
func (r *Repo) StorePack(ctx context.Context, pack []byte) error {
	_, err := r.pipe(ctx, bytes.NewReader(pack), "index-pack", "--stdin", "--fix-thin")
	return err
}

// ShallowCommits lists the commits at which this clone's history is cut off.
func (r *Repo) ShallowCommits() ([]string, error) {
	listed, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(listed)), err
}

func prefixed(prefix string, list []string) []string {
	all := make([]string, len(list))
	for i, entry := range list {
		all[i] = prefix + entry
	}
	return all
}

func onePerLine(list []string) *strings.Reader {
	return strings.NewReader(strings.Join(list, "\n") + "\n")
}
