package git

import (
	"context"
	"strings"

	"acop/internal/gitconfig"
)

// ReadConfig reads the configuration as it is now, which may differ from [Repo.Configuration].
func (r *Repo) ReadConfig(ctx context.Context) (gitconfig.Config, error) {
	listing, err := r.pipe(ctx, nil, "config", "--list", "-z")
	if err != nil {
		return gitconfig.Config{}, err
	}
	return gitconfig.Parse(listing, r.git.dir, r.CommonDir), nil
}

// ConfigPaths returns every value of a key that holds paths, with a leading ~ expanded.
func (r *Repo) ConfigPaths(ctx context.Context, key string) ([]string, error) {
	values, err := r.ask(ctx, "config", "-z", "--type=path", "--get-all", "--", key)
	return splitNUL(values), err
}

// SetConfig sets a key in the repository's own configuration.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	_, err := r.run(ctx, "config", "--local", "--", key, value)
	return err
}

// SetConfigIn sets a key in a file of configuration.
func (r *Repo) SetConfigIn(ctx context.Context, file, key, value string) error {
	_, err := r.run(ctx, "config", "--file", file, "--", key, value)
	return err
}

// AddConfig gives a key one more value in the repository's own configuration.
func (r *Repo) AddConfig(ctx context.Context, key, value string) error {
	_, err := r.run(ctx, "config", "--local", "--add", "--", key, value)
	return err
}

// UnsetConfig removes a key from the repository's own configuration. It fails if the key is not set there.
func (r *Repo) UnsetConfig(ctx context.Context, key string) error {
	_, err := r.run(ctx, "config", "--local", "--unset-all", "--", key)
	return err
}

// RemoveIncludesOf removes every conditional include of a file from the repository's own configuration.
func (r *Repo) RemoveIncludesOf(ctx context.Context, file string) error {
	keys, err := r.ask(ctx, "config", "--local", "-z", "--name-only", "--fixed-value", "--get-regexp", `^includeif\.`,
		file)
	if err != nil {
		return err
	}
	for _, key := range splitNUL(keys) {
		if _, err := r.run(ctx, "config", "--local", "--fixed-value", "--unset-all", key, file); err != nil {
			return err
		}
	}
	return nil
}

// Version returns the line in which git names itself.
func (r *Repo) Version(ctx context.Context) (string, error) {
	out, err := r.run(ctx, "version")
	return strings.TrimSpace(out), err
}
