package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"acop/lease"
)

// readFile parses a FILE argument: "-" for standard input, or a path from -C.
func readFile[T any](
	ctx context.Context, a *app, name string, parse func(name string, r io.Reader) (T, error),
) (T, error) {
	var value T
	done := make(chan error, 1)
	// A read from a terminal or a pipe cannot be cancelled, only abandoned.
	go func() {
		done <- a.withFile(name, func(shown string, r io.Reader) (err error) {
			value, err = parse(shown, r)
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var none T
		return none, lease.Errorf(lease.CodeUsage, "interrupted while reading %s; nothing was written", name)
	}
}

// path resolves a file's name from -C.
func (a *app) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}

func (a *app) withFile(name string, use func(shown string, r io.Reader) error) error {
	if name == "-" {
		return use("stdin", a.env.Stdin)
	}
	path := a.path(name)
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable(path, failure.Err.Error())
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return unreadable(path, "it is a directory")
	}
	return use(name, file)
}

func unreadable(path, cause string) error {
	err := lease.Errorf(lease.CodeUsage, "cannot read %s: %s", path, cause).Hint("name a file, or - for standard input")
	err.Details.File = path
	return err
}
