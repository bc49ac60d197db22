package publish

import (
	"bytes"
	"context"
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// MaxBundleBytes is the most code that goes to or from a server in one request.
const MaxBundleBytes = 32 << 20

func checkBundleSize(size int) error {
	if size <= MaxBundleBytes {
		return nil
	}
	return lease.Errorf(lease.CodeLimit, "the commits take %d MiB, and a server passes on at most %d MiB",
		(size-1)>>20+1, MaxBundleBytes>>20).
		Hint("take large files out of the commits, or push and fetch them with git")
}

// makeBundle packs commits for a reader that has some others, with their history down to its shallow ones.
// git bundle create would need a ref for each commit, and knows of no shallow reader.
func makeBundle(ctx context.Context, repo *git.Repo, commits, has, shallow []string) ([]byte, error) {
	size, err := repo.PackSize(ctx, commits, has)
	if err != nil {
		return nil, err
	}
	if err := checkBundleSize(size); err != nil {
		return nil, err
	}
	pack, err := repo.Pack(ctx, commits, has, shallow)
	if err != nil {
		return nil, err
	}
	header := []string{"# v2 git bundle"}
	if len(commits[0]) == 64 {
		header = []string{"# v3 git bundle", "@object-format=sha256"}
	}
	for _, commit := range has {
		header = append(header, "-"+commit)
	}
	for _, commit := range commits {
		header = append(header, commit+" refs/acop/bundle/"+commit)
	}
	bundle := append([]byte(strings.Join(header, "\n")+"\n\n"), pack...)
	return bundle, checkBundleSize(len(bundle))
}

// openBundle gives a bundle's pack to store, and heeds none of its ref names. git bundle unbundle could not be told to
// check the objects.
func openBundle(bundle []byte, store func(pack []byte) error) error {
	if err := checkBundleSize(len(bundle)); err != nil {
		return err
	}
	header, pack, _ := bytes.Cut(bundle, []byte("\n\n"))
	if !bytes.HasPrefix(header, []byte("# v2 git bundle\n")) && !bytes.HasPrefix(header, []byte("# v3 git bundle\n")) {
		return lease.Invalid("bundle", "is not a git bundle")
	}
	err := store(pack)
	if err == nil || git.Aborted(err) {
		return err
	}
	return lease.Invalid("bundle", "is damaged, or builds on commits that are not here: %v", err)
}
