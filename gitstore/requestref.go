package gitstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/text"
)

// RequestPrefix is where the owner keeps requests: below it, a directory for each store, and a ref for each request.
const RequestPrefix = "refs/acop/requests/"

// Request describes a write so that another clone can decide it. A clone that meets a crowd leaves it
// in a ref of its own, and whoever pushes next decides it, and removes that ref in the same atomic push.
type Request struct {
	// ID is the same for all the decisions of one write, and unique. It must be fit for a ref's name.
	ID string
	// Urgent requests are decided before the others.
	Urgent bool `json:",omitempty"`
	// Lifetime is how long it may wait. It is never more than half a minute.
	Lifetime time.Duration
	// Since is set by the store, to what an [Error] of the kind [Unknown] would have.
	Since Hash
	// Body is text for the [Delegate].
	Body string `json:"-"`
}

// Delegate decides the requests of any clone.
type Delegate interface {
	// Decide is the request's decision. Without a commit, the request goes back to the clone that left it.
	Decide(tree *Tree, request Request) (*Commit, error)
	// Identify returns the [Request.ID] of the write that made a commit, and the time of its decision.
	Identify(commit *Commit) (id string, at time.Time)
}

const (
	longestLifetime = 30 * time.Second
	// A larger write races, so that no clone has to fetch much for the others.
	largestRequest = 64 << 10
)

// storedRequest is the message of the commit that a request's ref names: a line of JSON, and then the body.
type storedRequest struct {
	Request
	// Base is a commit of the owner whose history lacks the write.
	Base Hash
	Made time.Time

	// removal deletes the ref, provided that it still holds this request.
	removal RefUpdate
}

// liveAt tolerates a clock that is ahead by as much as one that is behind.
func (q *storedRequest) liveAt(now time.Time) bool {
	return now.Sub(q.Made).Abs() < min(q.Lifetime, longestLifetime)
}

func inOrder(a, b *storedRequest) int {
	switch {
	case a.Urgent == b.Urgent:
		return cmp.Or(a.Made.Compare(b.Made), cmp.Compare(a.ID, b.ID))
	case a.Urgent:
		return -1
	}
	return 1
}

func (s *Store) requestDir() string { return RequestPrefix + text.Digest(s.options.Ref, 8) + "/" }

// requestCopies is where a fetch puts the owner's requests.
func (s *Store) requestCopies(generation int) string { return s.incomingRef(generation) + "-requests/" }

// encodeRequest makes the request's commit, which has no parent and no files.
func (s *Store) encodeRequest(q *storedRequest) (Hash, error) {
	header, err := json.Marshal(q)
	if err != nil {
		return "", err
	}
	empty, err := s.At("")
	if err != nil {
		return "", err
	}
	return s.commitTree(
		empty,
		&Commit{Author: "request", Time: q.Made, Message: string(header) + "\n\n" + q.Body + "\n"},
	)
}

// decodeRequest returns a request that is never live if the ref holds anything else.
func (s *Store) decodeRequest(name string, id Hash) *storedRequest {
	removal := RefUpdate{Ref: s.requestDir() + name, Old: id}
	if commit, err := s.objects.commit(id); err == nil && len(commit.Message) <= 2*largestRequest {
		q := &storedRequest{removal: removal}
		header, body, _ := strings.Cut(commit.Message, "\n\n")
		if json.Unmarshal([]byte(header), q) == nil && q.ID == name {
			q.Body = strings.TrimSuffix(body, "\n")
			return q
		}
	}
	return &storedRequest{removal: removal}
}

// advanceWithRequests is advance that also lists the owner's requests, by name. The list is nil if that failed.
func (s *Store) advanceWithRequests(ctx context.Context, known Hash) (Hash, map[string]Hash, error) {
	copies := s.requestCopies(int(s.generation.Load()))
	s.clearCopyLocks(ctx, copies)
	tip, err := s.advance(ctx, known, "+"+s.requestDir()+"*:"+copies+"*")
	if isKind(err, Busy) || isKind(err, Local) {
		// Trouble with the copies must not keep the board away.
		tip, err = s.advance(ctx, known)
		return tip, nil, err
	}
	if err != nil {
		return "", nil, err
	}
	listed, failed := s.home.git.Run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", copies)
	if failed != nil {
		return tip, nil, nil
	}
	requests := map[string]Hash{}
	for ref, id := range parseTips(listed) {
		requests[strings.TrimPrefix(ref, copies)] = id
	}
	return tip, requests, nil
}

// clearCopyLocks clears up after a fetch that was killed while it stored or pruned the copies.
func (s *Store) clearCopyLocks(ctx context.Context, copies string) {
	dir := filepath.Join(s.home.gitDir, filepath.FromSlash(copies))
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(entry.Name(), ".lock") {
			s.clearOwnLock(copies + strings.TrimSuffix(entry.Name(), ".lock"))
			git.ClearAbandonedLock(ctx, s.gitLock("packed-refs"), s.options.Ref)
		}
		return nil
	})
}

func (s *Store) dropRequestCopies(ctx context.Context, generation int) {
	script, _ := s.home.git.Run(ctx, "for-each-ref", "--format=delete %(refname)", s.requestCopies(generation))
	if script != "" {
		_, _ = s.home.git.Pipe(ctx, strings.NewReader(script+"\n"), "update-ref", "--stdin")
	}
}

func (s *Store) hasRequests() bool { return s.options.Delegate != nil && s.options.Remote != "" }

// pushRequests makes one push that creates or removes requests, with or without the board.
func (s *Store) pushRequests(ctx context.Context, updates []RefUpdate, flags ...string) pushReply {
	remote, err := s.pushRoute(ctx)
	if err != nil {
		return pushReply{pushResult: pushResult{err: err}}
	}
	return remote.send(ctx, remote.git, updates, flags...)
}

// pushAndLook pushes the board, and reports whether the owner has requests. It lists its refs at the start of every
// push.
func (s *Store) pushAndLook(ctx context.Context, expected, tip Hash) (_ pushResult, hasRequests bool) {
	remote, err := s.pushRoute(ctx)
	if err != nil {
		return pushResult{err: err}, false
	}
	trace := filepath.Join(s.dir, "packets")
	reply := remote.send(
		ctx,
		remote.git.WithEnv("GIT_TRACE_PACKET="+trace),
		[]RefUpdate{{Ref: s.options.Ref, Old: expected, New: tip}},
	)
	packets, _ := os.ReadFile(trace) // Without it, the requests wait for this clone's next pause.
	_ = os.Remove(trace)
	return reply.pushResult, bytes.Contains(packets, []byte(s.requestDir()))
}

func (s *Store) pushRoute(ctx context.Context) (remoteOwner, error) {
	if split, ok := s.owner.(splitOwner); ok {
		return split.prove(ctx)
	}
	return s.owner.(remoteOwner), nil
}

// removed reports whether the owner has said that a ref is not, or no longer, as a removal expected it.
func (r pushReply) removed(ref string) bool {
	return r.err == nil || strings.Contains(r.reasons[ref], staleInfo) ||
		strings.Contains(r.conn.stdout, ":"+ref+"\t[deleted]")
}

// Withdraw removes a request that an earlier call has left with the owner, if it is still there.
// A read that begins afterwards shows whether it was decided.
func (s *Store) Withdraw(ctx context.Context, id string) error {
	if !s.hasRequests() {
		return nil
	}
	return s.asTransfer(ctx, func(known Hash) (Hash, error) {
		ref := s.requestDir() + id
		conn := s.connect(ctx, s.remoteGit(), "checking the remote", "ls-remote", "--refs", boardRemote, ref)
		if conn.err != nil {
			return known, s.diagnose(conn)
		}
		if left := parseTips(conn.stdout)[ref]; left != "" {
			if reply := s.pushRequests(ctx, []RefUpdate{{Ref: ref, Old: left}}); !reply.removed(ref) {
				return known, reply.err
			}
		}
		return known, nil
	})
}

func (s *Store) remoteGit() git.Runner {
	if split, ok := s.owner.(splitOwner); ok {
		return split.git
	}
	return s.owner.(remoteOwner).git
}
