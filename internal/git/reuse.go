package git

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Written is what git knows of the files that it has just checked out. With it, another borrower can take them over.
type Written struct {
	Commit string
	Index  []byte
	Paths  []string
	// Conversion stands for the settings that decide what git writes for a blob.
	Conversion string
}

// CheckOutFirst is [Repo.CheckOut] for a borrower's new directory, without hooks. If some of the files of an earlier
// checkout are there, untouched and with nothing else, git writes only what is missing or differs.
func (r *Repo) CheckOutFirst(ctx context.Context, branch, commit string, earlier *Written) error {
	if earlier != nil {
		if err := os.WriteFile(filepath.Join(r.GitDir, "index"), earlier.Index, 0o666); err != nil {
			return err
		}
	}
	// git has to look at every file, and to leave an index that is whole in one file.
	settings := []Setting{
		{"core.fsmonitor", ""}, {"core.ignoreStat", "false"}, {"core.checkStat", "default"},
		{"core.splitIndex", "false"}, {"core.untrackedCache", "false"},
	}
	if r.Config("checkout.workers") == "" {
		settings = append(settings, Setting{"checkout.workers", "0"})
	}
	return r.withConfig(settings...).CheckOut(ctx, branch, commit, false)
}

// Written describes the checkout that [Repo.CheckOutFirst] has just made. It returns nil for fewer files than atLeast.
func (r *Repo) Written(ctx context.Context, commit string, atLeast uint32) (*Written, error) {
	index, err := os.ReadFile(filepath.Join(r.GitDir, "index"))
	// The header is a signature, a version and the number of entries.
	if err != nil || len(index) < 12 || binary.BigEndian.Uint32(index[8:]) < atLeast {
		return nil, err
	}
	paths, err := r.run(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	conversion, err := r.conversion(ctx)
	return &Written{Commit: commit, Index: index, Paths: splitNUL(paths), Conversion: conversion}, err
}

// WritesAlike reports whether a checkout of a commit would write each blob as an earlier checkout did.
func (r *Repo) WritesAlike(ctx context.Context, earlier *Written, commit string) (bool, error) {
	conversion, err := r.conversion(ctx)
	if err != nil || conversion != earlier.Conversion {
		return false, err
	}
	changed, err := r.Diff(ctx, earlier.Commit, commit, false, attributeFiles, ".lfsconfig")
	return len(changed) == 0 && err == nil, err
}

func (r *Repo) conversion(ctx context.Context) (string, error) {
	const keys = `^(core\.(autocrlf|eol|symlinks|attributesfile)$|attr\.|filter\.|lfs\.fetch)`
	settings, err := r.ask(ctx, "config", "-z", "--get-regexp", keys)
	if err != nil {
		return "", err
	}
	configured, err := r.ask(ctx, "config", "--type=path", "core.attributesFile")
	if err != nil {
		return "", err
	}
	parts := []string{settings, os.Getenv("GIT_LFS_SKIP_SMUDGE")}
	for _, file := range []string{
		configured, filepath.Join(r.GitDir, "info", "attributes"),
		os.ExpandEnv("$XDG_CONFIG_HOME/git/attributes"), os.ExpandEnv("$HOME/.config/git/attributes"),
	} {
		content, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		parts = append(parts, string(content))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts))), nil
}
