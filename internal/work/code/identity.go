package code

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// Who commits code in a clone that has no identity.
const (
	defaultName  = "acop"
	defaultEmail = "acop@localhost"
)

// WithIdentity prefixes git's arguments so that it can commit in a clone that has no identity.
func (r Repo) WithIdentity(args ...string) []string {
	// A malformed address is reported by the next write to the board, and must not keep work from being saved.
	chosen, _ := r.Email(defaultName)
	return append([]string{
		"-c", "user.name=" + cmp.Or(r.Config("user.name"), defaultName),
		"-c", "user.email=" + cmp.Or(r.Config("user.email"), chosen, defaultEmail),
	}, args...)
}

// Committer returns the committer's line of a new commit. A chosen address comes before one that git would guess.
func (r Repo) Committer(ctx context.Context, now time.Time) (string, error) {
	chosen, err := r.Email(defaultName)
	if err != nil {
		return "", err
	}
	args := []string{"var", "GIT_COMMITTER_IDENT"}
	if chosen != "" {
		args = r.WithIdentity(args...)
	}
	known, _ := r.Git(ctx, args...)
	return cmp.Or(known, fmt.Sprintf("%s <%s> %d +0000", defaultName, cmp.Or(chosen, defaultEmail), now.Unix())), nil
}
