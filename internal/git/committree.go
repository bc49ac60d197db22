package git

import (
	"cmp"
	"context"
	"strings"
)

// Who commits code in a clone that has no identity.
const (
	defaultName  = "acop"
	defaultEmail = "acop@localhost"
)

// NewCommit describes a commit to write.
type NewCommit struct {
	Tree string
	// Parents may hold empty strings, which are skipped.
	Parents []string
	Message string
	// Author is "name <address>", and Date is the author's. They default to the committer and the present.
	Author, Date string
	// Sign signs the commit if commit.gpgsign is set, as git commit does.
	Sign bool
}

// CommitTree writes a commit and returns its ID. It moves no ref and runs no hook.
func (r *Repo) CommitTree(ctx context.Context, commit NewCommit) (string, error) {
	args := []string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree"}
	for _, parent := range commit.Parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	if commit.Sign {
		signs, err := r.Signs(ctx)
		if err != nil {
			return "", err
		}
		if signs {
			args = append(args, "--gpg-sign")
		}
	}
	writer, err := r.asCommitter(ctx)
	if err != nil {
		return "", err
	}
	if commit.Author != "" {
		name, address, _ := strings.Cut(strings.TrimSuffix(commit.Author, ">"), "<")
		writer = writer.withEnv("GIT_AUTHOR_NAME="+cmp.Or(strings.TrimSpace(name), defaultName),
			"GIT_AUTHOR_EMAIL="+address)
	}
	if commit.Date != "" {
		writer = writer.withEnv("GIT_AUTHOR_DATE=" + rawDate(commit.Date))
	}
	out, err := writer.pipe(ctx, strings.NewReader(commit.Message), append(args, "--end-of-options", commit.Tree)...)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(out)), nil
}

// rawDate marks a count of seconds as one. Unmarked, git refuses those before 1973.
func rawDate(date string) string {
	seconds, _, _ := strings.Cut(date, " ")
	if strings.Trim(seconds, "0123456789") == "" {
		return "@" + date
	}
	return date
}

// asCommitter returns a Repo that can commit. A chosen address comes before one that git would guess.
func (r *Repo) asCommitter(ctx context.Context) (*Repo, error) {
	chosen, err := r.Email(defaultName)
	if err != nil {
		return nil, err
	}
	if chosen != "" || (r.Config("user.name") != "" && r.Config("user.email") != "") {
		return r.withIdentity(), nil
	}
	for _, role := range []string{"GIT_COMMITTER", "GIT_AUTHOR"} {
		if r.git.getenv(role+"_NAME") != "" && r.git.getenv(role+"_EMAIL") != "" {
			continue
		}
		_, err := r.run(ctx, "var", role+"_IDENT")
		if exitStatus(err) == exitFatal {
			return r.withIdentity(), nil
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// withIdentity lets git commit in a clone that has no identity.
func (r *Repo) withIdentity() *Repo {
	chosen, err := r.Email(defaultName)
	if err != nil {
		// The next write to the board reports a malformed address, which must not keep work from being saved.
		chosen = ""
	}
	return r.withConfig(
		Setting{"user.name", cmp.Or(r.Config("user.name"), defaultName)},
		Setting{"user.email", cmp.Or(r.Config("user.email"), chosen, defaultEmail)},
	)
}

// Signs reports whether commit.gpgsign is set.
func (r *Repo) Signs(ctx context.Context) (bool, error) {
	if r.Config("commit.gpgsign") == "" {
		return false, nil
	}
	signs, err := r.ask(ctx, "config", "--type=bool", "--get", "commit.gpgsign")
	return signs == "true", err
}

// HasSignature reports whether a commit carries a signature. It does not verify it.
func (r *Repo) HasSignature(ctx context.Context, commit string) (bool, error) {
	object, err := r.run(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	return strings.Contains(header, "\ngpgsig"), err
}
