package gitstore

import (
	"context"
	"crypto/rand"
	"errors"
	"net/mail"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/text"
)

// TryPush rehearses a push of tip and writes nothing. It proves that the owner
// takes this user's pushes, but not that its hooks allow the ref. The time that
// it returns is the owner's, if the transport tells it.
func (s *Store) TryPush(ctx context.Context, tip Hash) (ownerTime time.Time, err error) {
	remote, ok, err := s.pusher(ctx)
	if !ok || err != nil {
		return time.Time{}, err
	}
	conn := s.connect(ctx, remote.git.WithEnv("GIT_TRACE_CURL=1", "GIT_TRACE_CURL_NO_DATA=1"), "trying a push",
		pushArgs(string(tip), s.options.Ref, "--dry-run", "--force")...)
	var untraced strings.Builder
	for line := range strings.Lines(conn.stderr) {
		if _, date, ok := strings.Cut(strings.ToLower(line), "recv header: date: "); ok {
			ownerTime, _ = mail.ParseDate(strings.TrimSpace(line[len(line)-len(date):]))
		}
		if !strings.Contains(line, " http.c:") {
			untraced.WriteString(line)
		}
	}
	if conn.stderr = untraced.String(); conn.err != nil {
		return ownerTime, s.diagnose(conn)
	}
	return ownerTime, nil
}

// pusher returns the remote that pushes go to, unless the repository itself is the owner.
func (s *Store) pusher(ctx context.Context) (remote remoteOwner, ok bool, err error) {
	if split, ok := s.owner.(splitOwner); ok {
		remote, err = split.prove(ctx)
		return remote, true, err
	}
	remote, ok = s.owner.(remoteOwner)
	return remote, ok, nil
}

// Reaches reports whether what this store pushes beside its ref shows up at the other's remote, which may be its own.
func (s *Store) Reaches(ctx context.Context, other *Store) (bool, error) {
	from, remote, err := s.pusher(ctx)
	to, otherRemote, otherErr := other.pusher(ctx)
	if err := errors.Join(err, otherErr); err != nil || !remote || !otherRemote {
		return false, err
	}
	return from.probe(ctx, to, 1)
}

// TryBeside establishes what it can about the store's ref without pushing to it:
// that no ref lies below its name, and that one beside it can be created and then updated.
func (s *Store) TryBeside(ctx context.Context) error {
	remote, ok, err := s.pusher(ctx)
	if !ok || err != nil {
		return err
	}
	if clashes, err := remote.lists(ctx, s.options.Ref+"/*"); err != nil {
		return err
	} else if clashes {
		return failure(Refused, "%s has refs below %s", s.place(), s.options.Ref).withFix(clashFix)
	}
	_, err = remote.probe(ctx, remote, 2)
	return err
}

// lists reports whether the remote has a ref that matches a pattern, which may end in *.
func (o remoteOwner) lists(ctx context.Context, pattern string) (bool, error) {
	conn := o.connect(ctx, o.git, "checking the remote", "ls-remote", boardRemote, pattern)
	if conn.err != nil {
		return false, o.diagnose(conn)
	}
	return strings.Contains(conn.stdout, "\t"+strings.TrimSuffix(pattern, "*")), nil
}

// probe pushes empty commits, one at a time, to a ref with a random name, looks for it at the reader's fetch URL, and
// deletes it.
func (o remoteOwner) probe(ctx context.Context, reader remoteOwner, pushes int) (arrived bool, err error) {
	ref := o.options.Ref + "-probe-" + text.Digest(rand.Text(), 16)
	empty, err := o.home.git.Run(ctx, "mktree")
	if err != nil {
		return false, err
	}
	ident, err := o.repo.BoardIdent("acop")
	if err != nil {
		return false, err
	}
	who := ident + " 1 +0000\n"
	const message = "Check where pushes arrive; safe to delete\n\n" + skipCI + "\n"
	push := func(source string) connection {
		return o.connect(ctx, o.git, "checking the remote", pushArgs(source, ref, "--porcelain")...)
	}
	parent := ""
	defer func() {
		if parent != "" {
			push("")
		}
	}()
	for range pushes {
		commit := "tree " + empty + "\n" + parent + "author " + who + "committer " + who + "\n" + message
		id, err := o.home.git.Pipe(ctx, strings.NewReader(commit), "hash-object", "-t", "commit", "-w", "--stdin")
		if err != nil {
			return false, err
		}
		if conn := push(strings.TrimSpace(string(id))); strings.Contains(conn.stdout, "rejected]") {
			return false, failure(
				Refused,
				"%s refused a trial push to %s: %s",
				o.place(),
				ref,
				git.Complaint(conn.stderr),
			)
		} else if conn.err != nil {
			return false, o.diagnose(conn)
		}
		parent = "parent " + string(id)
	}
	// A replica of the remote may lag for a moment.
	for try := 0; try < 2 && !arrived && err == nil; try++ {
		arrived, err = reader.lists(ctx, ref)
	}
	return arrived, err
}
