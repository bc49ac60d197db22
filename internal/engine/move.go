package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/settings"
	"acop/lease"
)

// A board moves in three steps, and after each of them at most one place takes writes:
//
//  1. reserve: the new place takes the history, under a commit that nobody can write on.
//  2. close: the old place takes a last commit, with a pointer. Other writes race with it as with any.
//  3. follow: the new place advances to that commit's parent. Any clone can do this.

// arrive brings the board from its present place to b's, and then b to wherever the pointers lead.
// It returns init's outcome, or "" if nothing has moved.
func (b *Board) arrive(ctx context.Context, from settings.Location, req InitRequest) (outcome string, err error) {
	if from.Ref != "" && from != b.location {
		old, err := b.at(ctx, from)
		if err != nil {
			return "", err
		}
		defer func() { _ = old.store.Close() }()
		if outcome, err = b.takeOver(ctx, old); err != nil {
			return "", err
		}
	}
	for visited := []settings.Location{}; !slices.Contains(visited, b.location); {
		visited = append(visited, b.location)
		tree, err := b.store.Read(ctx)
		if err != nil {
			return "", err
		}
		pointer := b.files.Unchecked(tree).Move()
		if pointer == nil {
			return outcome, nil
		}
		if pointer.Pending || req.Local {
			return "", pointer.Refusal()
		}
		place, known := b.destination(pointer)
		if !known {
			return "", pointer.Refusal()
		}
		next, err := b.at(ctx, place)
		if err != nil {
			return "", err
		}
		outcome, err = next.follow(ctx, b, tree)
		_ = b.store.Close()
		if *b = *next; err != nil {
			return "", err
		}
	}
	return "", lease.Errorf(lease.CodeDamaged, "the board's pointers lead in a circle, back to %s", b.location).Hint("acop init --ref REF")
}

// at opens another place for the same caller. Close its store alone.
func (b *Board) at(ctx context.Context, place settings.Location) (_ *Board, err error) {
	other := *b
	other.location = place
	other.store, err = gitstore.Open(ctx, b.repo, gitstore.Options{
		Remote: place.Remote, Ref: place.Ref, Inspector: b.trust, Progress: b.options.Progress,
	})
	if err != nil {
		return nil, err
	}
	other.files = board.New(other.store.Dir(), b.options.Progress)
	return &other, nil
}

// destination is the place that a pointer at b names, if this repository has a remote for it.
func (b *Board) destination(pointer *board.Move) (place settings.Location, known bool) {
	place = settings.Location{Remote: b.location.Remote, Ref: pointer.Ref, Trust: b.location.Trust}
	if pointer.URL != "" {
		place.Remote = b.repo.RemoteAt(pointer.URL, pointer.Remote)
	}
	return place, pointer.URL == "" || place.Remote != ""
}

// takeOver moves old's board, if it has one, to b's place.
func (b *Board) takeOver(ctx context.Context, old *Board) (string, error) {
	tree, _, err := old.store.LastSeen()
	if err != nil {
		return "", err
	}
	used := tree.Commit() != ""
	if b.location.Remote == "" && old.location.Remote != "" {
		if !used {
			return "", nil
		}
		return "", lease.Errorf(lease.CodeUsage, "this board is owned by %s; a local copy would be a second owner", old.location).
			Hint("keep using the remote, or start a local board in another repository")
	}
	// Compare, since a place with no board yet is no fault here, even under a pinned root.
	there, err := b.store.Compare(ctx)
	if err != nil {
		return "", err
	}
	if old.files.Unchecked(tree).Move() == nil {
		if tree, err = old.store.Read(ctx); err != nil && !used && there.Theirs != "" {
			return "", nil // Joining a board makes no second owner.
		} else if err != nil || tree.Commit() == "" {
			return "", err
		}
		if err := old.store.Deepen(ctx); err != nil {
			return "", err
		}
	}
	if pointer := old.files.Unchecked(tree).Move(); pointer != nil {
		return b.resume(ctx, old, tree, there.Theirs)
	}
	if there.Theirs != "" && b.location.Ref == old.location.Ref {
		if same, err := b.sameRepository(ctx, old); same || err != nil {
			return "adopted", err
		}
	}
	// A copy that is behind can catch up, and one that is ahead has only the closing left to do.
	behind, err := b.continues(ctx, tree.Commit(), there.Theirs)
	ahead, unreadable := b.continues(ctx, there.Theirs, tree.Commit())
	pointer := board.Move{Ref: b.location.Ref}
	if b.location.Remote != old.location.Remote {
		pointer.Remote, pointer.URL = b.location.Remote, b.repo.Address(b.location.Remote)
	}
	switch {
	case err != nil || unreadable != nil:
		return "", cmp.Or(err, unreadable)
	case behind:
		err = b.reserve(ctx, old, tree, pointer)
	case !ahead && !used:
		return "", nil
	case !ahead || b.isClosed(there.Theirs):
		return "", b.occupied(old, there.Theirs)
	}
	if err != nil {
		return "", err
	}
	if _, err := old.mark(ctx, pointer); err != nil {
		return "", err
	}
	if tree, _, err = old.store.LastSeen(); err != nil {
		return "", err
	}
	_, err = b.follow(ctx, old, tree)
	return "published", err
}

// resume is for an old place that is closed already. Only the place that it names may be opened.
func (b *Board) resume(ctx context.Context, old *Board, closed *gitstore.Tree, there gitstore.Hash) (string, error) {
	pointer := old.files.Unchecked(closed).Move()
	last, err := old.store.Commit(closed.Commit())
	if err != nil {
		return "", err
	}
	arrived, err := b.continues(ctx, there, last.Parent)
	if err != nil {
		return "", err
	}
	// Under a URL that this repository cannot match, only the history shows that the board is there.
	place, known := old.destination(pointer)
	if pointer.Pending || (place != b.location && (known || !arrived || place.Ref != b.location.Ref)) {
		return "", pointer.Refusal()
	}
	return b.follow(ctx, old, closed)
}

func (b *Board) continues(ctx context.Context, tip, ancestor gitstore.Hash) (bool, error) {
	_, descends, err := b.store.Between(ctx, ancestor, tip)
	return descends, err
}

func (b *Board) sameRepository(ctx context.Context, old *Board) (bool, error) {
	if b.repo.Address(b.location.Remote) == b.repo.Address(old.location.Remote) {
		return true, nil
	}
	return b.store.Reaches(ctx, old.store)
}

func (b *Board) isClosed(commit gitstore.Hash) bool {
	tree, err := b.store.At(commit)
	return err == nil && b.files.Unchecked(tree).Move() != nil
}

func isBoard(tree *gitstore.Tree) bool {
	format, err := tree.Read(board.FormatFile)
	return err == nil && len(format) > 0
}

func (b *Board) occupied(old *Board, there gitstore.Hash) error {
	if b.isClosed(there) {
		return lease.Errorf(lease.CodeUsage, "%s was closed by a move, and stays so; the board at %s is kept", b.location, old.location).
			Hint("choose another --ref")
	}
	if tree, err := b.store.At(there); err == nil && !isBoard(tree) {
		return lease.Errorf(lease.CodeUsage, "%s exists and is not a board; the board at %s is kept", b.location, old.location).
			Hint("choose another --ref, one that does not exist yet")
	}
	return lease.Errorf(lease.CodeUsage, "%s already has a different board, and the one at %s is kept", b.location, old.location).
		Hint("carry the items over with acop export here and acop import in a fresh clone, or choose another --ref")
}

// reserve establishes that b's ref can be created and then updated, without making it writable.
func (b *Board) reserve(ctx context.Context, old *Board, tree *gitstore.Tree, pointer board.Move) error {
	roster, err := old.files.Unchecked(tree).Roster()
	if err != nil {
		return err
	}
	refused := func(err error) error {
		return refusedMove(err, "the board stays at "+old.location.String(),
			"have an admin allow your pushes to "+b.location.String()+" and repeat this, or choose another --ref")
	}
	if _, err := b.store.TryPush(ctx, tree.Commit()); err != nil {
		return refused(err)
	}
	if roster != nil {
		// An older acop could not get past a reservation in a signed history, so a ref beside the new one is tried.
		return refused(b.store.TryBeside(ctx))
	}
	pointer.Pending = true
	reservations, err := old.mark(ctx, pointer)
	if err != nil {
		return err
	}
	for _, reservation := range reservations {
		if pushed, err := b.store.Publish(ctx, reservation); err != nil {
			return refused(err)
		} else if !pushed {
			// Closing the old place would close this one with it.
			return lease.Errorf(lease.CodeUsage, "%s already has what was just pushed to %s", b.location, old.location).
				Hint("if somebody else is moving the board, repeat this; if that place is a mirror, choose another --ref")
		}
	}
	return nil
}

// mark commits a pointer at b's place. A pending one is undone in the same push,
// after two commits that are returned: one to create the new ref with, and one to update it.
func (b *Board) mark(ctx context.Context, pointer board.Move) ([]gitstore.Hash, error) {
	reservations := map[*gitstore.Commit][]gitstore.Hash{}
	accepted, err := b.store.Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		if found := b.files.Unchecked(tree).Move(); found != nil && *found == pointer && !found.Pending {
			return nil, nil
		}
		v, err := b.ViewAt(ctx, tree, b.Now())
		if err != nil {
			return nil, err
		}
		defer v.Close()
		tx := &Tx{View: v}
		if err := cmp.Or(b.IdentifyWriter(tx), tx.Authorize(board.MoveVerb)); err != nil {
			return nil, err
		}
		commit := func(subject string) *gitstore.Commit {
			record := board.Record{Verb: board.MoveVerb, Subject: subject, Agent: tx.Agent, Operation: NewOperationID(), At: tx.Now}
			c := record.Commit()
			c.Sign = tx.Sign
			return c
		}
		if err := v.PutMove(&pointer); err != nil || !pointer.Pending {
			return commit("move: the board continues in " + pointer.Ref + "; run acop init"), err
		}
		resume := commit("move: carry on")
		for _, step := range []string{"reserve", "try an update of"} {
			reservation, err := b.store.Checkpoint(tree, commit("move: "+step+" "+pointer.Ref))
			if err != nil {
				return nil, err
			}
			reservations[resume] = append(reservations[resume], reservation)
		}
		return resume, v.PutMove(nil)
	})
	return reservations[accepted], refusedMove(err, "the board cannot move, since its old place must be closed first",
		"have an admin allow pushes to "+b.location.String()+" for the moment, and update any acop hook there; then repeat this")
}

// follow opens b's place with all that old had when it was closed, unless somebody has.
func (b *Board) follow(ctx context.Context, old *Board, closed *gitstore.Tree) (string, error) {
	last, err := old.store.Commit(closed.Commit())
	if err != nil {
		return "", err
	}
	if err := old.store.Deepen(ctx); err != nil {
		return "", err
	}
	pushed, err := b.store.Publish(ctx, last.Parent)
	if lease.HasCode(Explain(err), lease.CodeRateLimited) {
		pushed, err = b.store.Publish(ctx, last.Parent) // Another clone was finishing the move too.
	}
	switch {
	case lease.HasCode(Explain(err), lease.CodeRewound):
		return "", lease.Errorf(lease.CodeRewound, "%s is closed, and %s has a different history", old.location, b.location).
			Hint("have an admin set that ref aside, then: acop init")
	case err != nil:
		unfinished := lease.AsError(Explain(err))
		unfinished.Message = old.location.String() + " is closed, and the move is not finished: " + unfinished.Message
		return "", unfinished.Hint("once %s takes pushes, run in any clone: acop init", b.location)
	case pushed:
		return "published", nil
	}
	return "adopted", nil
}

// refusedMove gives a host's refusal of a step its consequence and its fix.
func refusedMove(err error, consequence, fix string) error {
	if refusal, ok := errors.AsType[*gitstore.Error](err); ok && refusal.Kind == gitstore.Refused {
		return lease.Errorf(lease.CodeForbidden, "%s: %s", consequence, refusal.Message).Hint("%s", cmp.Or(refusal.Fix, fix))
	}
	return err
}
