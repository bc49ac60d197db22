package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/text"
)

// A host that lacked atomic pushes is asked again after this long.
const noAtomicLifetime = 24 * time.Hour

func (o remoteOwner) push(ctx context.Context, expected, tip Hash, updates ...RefUpdate) pushResult {
	board := RefUpdate{Ref: o.options.Ref, Old: expected, New: tip}
	if len(updates) == 0 {
		return o.send(ctx, o.git, []RefUpdate{board}).pushResult
	}
	noAtomic := filepath.Join(o.dir, "no-atomic-"+text.Digest(o.url, 16))
	if info, err := os.Stat(noAtomic); err != nil || time.Since(info.ModTime()).Abs() > noAtomicLifetime {
		reply := o.sendCode(ctx, expected, append([]RefUpdate{board}, updates...), "--atomic")
		if reply.sent || !strings.Contains(reply.conn.stderr, lacksAtomic) {
			return o.explain(ctx, reply, board, updates)
		}
		_ = os.WriteFile(noAtomic, []byte("\n"), 0o666) // Without it, the next push asks again.
	}
	return o.pushInSteps(ctx, board, updates)
}

// pushInSteps orders the pushes so that the board never names a commit that the owner lacks.
func (o remoteOwner) pushInSteps(ctx context.Context, board RefUpdate, updates []RefUpdate) pushResult {
	// No ref should move for a decision that is already out of date, or for a write that is sure to fail.
	tips, err := o.tips(ctx)
	if err != nil {
		return pushResult{err: err}
	}
	if tips[board.Ref] != board.Old {
		return o.boardMoved()
	}
	if stale := o.staleAmong(updates, tips); stale.err != nil {
		return stale
	}
	var moves, deletions []RefUpdate
	for _, u := range updates {
		switch u.New {
		case tips[u.Ref]:
		case "":
			deletions = append(deletions, u)
		default:
			moves = append(moves, u)
		}
	}
	if len(moves) > 0 {
		if reply := o.sendCode(ctx, board.Old, moves); reply.err != nil {
			return o.explain(ctx, reply, board, moves)
		}
	}
	result := o.push(ctx, board.Old, board.New)
	if len(deletions) == 0 {
		return result
	}
	if result.err != nil && result.sent && !result.rejected {
		if tips, _ := o.tips(ctx); tips[board.Ref] == board.New {
			result.err = nil
		}
	}
	if result.err == nil {
		o.send(ctx, o.git, deletions) // The write stands whatever becomes of this.
	}
	return result
}

// explain works out whether a push with ref updates was rejected over those, and over which.
func (o remoteOwner) explain(ctx context.Context, reply pushReply, board RefUpdate, updates []RefUpdate) pushResult {
	result := reply.pushResult
	if !result.rejected || wasPruned(result.err) || strings.Contains(reply.reasons[board.Ref], staleInfo) {
		return result
	}
	// Without the board in the push, or with the board only dragged down, the reasons tell the refs apart.
	boardReason := reply.reasons[board.Ref]
	named := slices.DeleteFunc(slices.Clone(updates), func(u RefUpdate) bool {
		reason := reply.reasons[u.Ref]
		return reason == "" || reason == boardReason || strings.Contains(reason, draggedDown)
	})
	exact := len(named) > 0 &&
		(strings.Contains(boardReason, draggedDown) || len(named) < len(updates) || len(updates) == 1)

	tips, err := o.tips(ctx)
	if err != nil {
		return result
	}
	if stale := o.staleAmong(updates, tips); stale.err != nil && tips[board.Ref] == board.Old {
		for _, refusal := range stale.refused {
			refusal.Message += ": " + git.Complaint(reply.reasons[refusal.Ref]+"\n"+reply.conn.stderr)
		}
		return stale
	} else if stale.err != nil || (!exact && (tips[board.Ref] != board.Old || troubleOf(result.err) != nil)) {
		return result
	}
	// git calls it stale to delete a ref that is already gone.
	if left := slices.DeleteFunc(slices.Clone(updates), func(u RefUpdate) bool {
		return u.New == "" && tips[u.Ref] == ""
	}); len(left) < len(updates) {
		return o.push(ctx, board.Old, board.New, left...)
	}
	if len(named) == 0 {
		named = namedIn(reply.conn.stderr, updates)
		exact = len(named) > 0
	}
	if len(named) == 0 {
		named = updates
	}
	result.refused = map[string]*Error{}
	for _, u := range named {
		result.refused[u.Ref] = o.refRejection(u.Ref, exact, reply)
	}
	// A lock or a race passes, unless the lock is on one of these refs and stays.
	if raced := isKind(result.err, Busy) || strings.Contains(reply.reasons[named[0].Ref], staleInfo); raced &&
		!strings.Contains(reply.conn.stderr, named[0].Ref+".lock") {
		result.refused = nil
	}
	return result
}

// These are git's own words for a tip that is not the expected one, for a ref that failed only because another did,
// and for a host without atomic pushes.
const (
	lacksAtomic = "does not support --atomic"
	staleInfo   = "(stale info)"
	draggedDown = "(atomic push fail"
)

// namedIn returns the updates whose ref git quotes as the one that it could not write.
func namedIn(gitSaid string, updates []RefUpdate) []RefUpdate {
	return slices.DeleteFunc(
		slices.Clone(updates),
		func(u RefUpdate) bool { return !strings.Contains(gitSaid, "ref '"+u.Ref+"'") },
	)
}

func (o remoteOwner) refRejection(ref string, exact bool, reply pushReply) *Error {
	said := git.Complaint(strings.Join(hostLines(reply.reasons[ref]+"\n"+reply.conn.stderr), "\n"))
	if !exact {
		return failure(RefRefused, "%s refused the push that carried %s: %s", o.place(), ref, said)
	}
	return &Error{Kind: RefRefused, Ref: ref, Message: o.place() + " refused the push to " + ref + ": " + said}
}

// staleAmong returns the refusal of those updates whose refs are not as expected. Its err is nil if there is none.
func (s *Store) staleAmong(updates []RefUpdate, tips map[string]Hash) (result pushResult) {
	describe := func(tip Hash) string {
		if tip == "" {
			return "absent"
		}
		return "at " + string(tip[:12])
	}
	for _, u := range updates {
		if u.staleAt(tips[u.Ref]) {
			refusal := failure(
				RefRefused,
				"%s at %s is %s, but was expected to be %s",
				u.Ref,
				s.place(),
				describe(tips[u.Ref]),
				describe(u.Old),
			)
			refusal.Ref, refusal.Stale = u.Ref, true
			result.refuse(refusal)
		}
	}
	return result
}

// tips lists the remote's refs.
func (o remoteOwner) tips(ctx context.Context) (map[string]Hash, error) {
	conn := o.connect(ctx, o.git, "checking the remote", "ls-remote", "--refs", boardRemote)
	if conn.err != nil {
		return nil, o.diagnose(conn)
	}
	return parseTips(conn.stdout), nil
}

func parseTips(listed string) map[string]Hash {
	tips := map[string]Hash{}
	for line := range strings.Lines(listed) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		tips[ref] = Hash(id)
	}
	return tips
}
