package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"acop/lease"
)

// EmptyTree returns the ID of the tree that has no files.
func (r *Repo) EmptyTree(ctx context.Context) (string, error) {
	return r.run(ctx, "hash-object", "-t", "tree", "--stdin")
}

// Diff returns the files that differ between two commits; an empty base is an empty tree.
// It uses plumbing, which no diff driver or whitespace setting can blind.
func (r *Repo) Diff(
	ctx context.Context, base, commit string, findRenames bool, pathspecs ...string,
) ([]lease.FileChange, error) {
	base, err := r.orEmptyTree(ctx, base)
	if err != nil {
		return nil, err
	}
	renames := "--no-renames"
	if findRenames {
		renames = "--find-renames"
	}
	args := []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", renames,
		"--end-of-options", base, commit, "--"}
	out, err := r.pipeOnce(ctx, []string{base, commit}, append(args, pathspecs...)...)
	if err != nil {
		return nil, err
	}
	var files []lease.FileChange
	for fields := splitNUL(out); len(fields) > 0; fields = fields[2:] {
		meta := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		renamed := len(meta) == 5 && meta[4][0] == 'R'
		if len(meta) != 5 || len(fields) < 2 || (renamed && len(fields) < 3) {
			return nil, fmt.Errorf("git diff-tree printed %q", fields[0])
		}
		file := lease.FileChange{
			Path: fields[1], Old: fileVersion(meta[0], meta[2]), New: fileVersion(meta[1], meta[3]),
		}
		if renamed {
			file.From = fields[1]
			file.Path = fields[2]
			fields = fields[1:]
		}
		files = append(files, file)
	}
	return files, nil
}

func (r *Repo) orEmptyTree(ctx context.Context, base string) (string, error) {
	if base != "" {
		return base, nil
	}
	return r.EmptyTree(ctx)
}

func fileVersion(mode, id string) lease.FileVersion {
	if mode == "000000" {
		return ""
	}
	return lease.FileVersion(mode + " " + id)
}

// Files returns every file of a commit.
func (r *Repo) Files(ctx context.Context, commit string) (map[string]lease.FileVersion, error) {
	return r.listTree(ctx, commit, true)
}

func (r *Repo) listTree(
	ctx context.Context, commit string, recursive bool, paths ...string,
) (map[string]lease.FileVersion, error) {
	args := []string{"--literal-pathspecs", "ls-tree", "-z", "--full-tree"}
	if recursive {
		args = append(args, "-r")
	}
	args = append(args, "--end-of-options", commit)
	out, err := r.pipeOnce(ctx, []string{commit}, append(args, paths...)...)
	if err != nil {
		return nil, err
	}
	files := map[string]lease.FileVersion{}
	for _, entry := range splitNUL(out) {
		meta, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(meta)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git ls-tree printed %q", entry)
		}
		files[path] = fileVersion(fields[0], fields[2])
	}
	return files, nil
}

// ReadFile returns a file of a commit. A directory or a submodule is not found, and a missing commit is an error.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) (data []byte, found bool, err error) {
	files, err := r.listTree(ctx, commit, false, path)
	if err != nil {
		return nil, false, err
	}
	mode, id := files[path].Split()
	if id == "" || mode == "040000" || mode == "160000" {
		return nil, false, nil
	}
	data, err = r.Blob(ctx, id)
	return data, err == nil, err
}

// Blob returns the content that an object ID names.
func (r *Repo) Blob(ctx context.Context, id string) ([]byte, error) {
	data, err := r.pipeOnce(ctx, []string{id}, "cat-file", "blob", "--end-of-options", id)
	if err != nil {
		return nil, err
	}
	return []byte(data), nil
}

// WriteBlob stores some content, and returns its ID.
func (r *Repo) WriteBlob(ctx context.Context, content []byte) (string, error) {
	id, err := r.pipe(ctx, bytes.NewReader(content), "hash-object", "-w", "--stdin")
	return strings.TrimSpace(string(id)), err
}

// StoreFile stores a file of the working tree as git add would, and returns its ID.
func (r *Repo) StoreFile(ctx context.Context, path string) (string, error) {
	return r.run(ctx, "hash-object", "-w", "--", path)
}

// DiffBlobs returns the patch between two contents, with no lines of context.
func (r *Repo) DiffBlobs(ctx context.Context, from, to string) (string, error) {
	return r.git.WithEnv("GIT_DIFF_OPTS=").Run(ctx, "diff", "--unified=0", "--inter-hunk-context=0",
		"--text", "--no-color", "--no-ext-diff", "--no-textconv", from, to)
}

// RootEntries returns the files and directories at the top of a commit or a tree.
func (r *Repo) RootEntries(ctx context.Context, commit string) (map[string]lease.FileVersion, error) {
	return r.listTree(ctx, commit, false)
}

// WritePatch writes base..commit as git apply takes it, without holding it; an empty base is an empty tree.
// Every file counts as text, since an attribute or one zero byte would otherwise hide its content.
func (r *Repo) WritePatch(ctx context.Context, w io.Writer, base, commit string) error {
	base, err := r.orEmptyTree(ctx, base)
	if err != nil {
		return err
	}
	write := func(patch io.Reader) error {
		_, err := io.Copy(w, patch)
		return err
	}
	return r.git.read(ctx, write, "diff-tree", "-r", "--patch", "--text", "--no-ext-diff", "--no-textconv",
		"--no-color", "--find-renames", "--ignore-submodules=none", "--submodule=short",
		"--end-of-options", base, commit, "--")
}

// Patch returns what [Repo.WritePatch] writes.
func (r *Repo) Patch(ctx context.Context, base, commit string) (string, error) {
	var patch strings.Builder
	if err := r.WritePatch(ctx, &patch, base, commit); err != nil {
		return "", err
	}
	return patch.String(), nil
}
