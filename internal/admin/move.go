package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/gitconfig"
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
func arrive(ctx context.Context, b *engine.Board, from settings.Location, req InitRequest) (outcome string, err error) {
	config, err := b.Repo().ReadConfig(ctx)
	if err != nil {
		return "", err
	}
	if from.Ref != "" && from != b.Location() {
		old, err := b.At(ctx, from)
		if err != nil {
			return "", err
		}
		defer func() { _ = old.Store().Close() }()
		outcome, err = takeOver(ctx, config, b, old)
		if err != nil {
			return "", err
		}
	}
	for visited := []settings.Location{}; !slices.Contains(visited, b.Location()); {
		visited = append(visited, b.Location())
		tree, err := b.Store().Read(ctx)
		if err != nil {
			return "", err
		}
		pointer := b.Files().Unchecked(tree).Move()
		if pointer == nil {
			return outcome, nil
		}
		if pointer.Pending || req.Local {
			return "", pointer.Refusal()
		}
		place, known := destination(config, b, pointer)
		if !known {
			return "", pointer.Refusal()
		}
		next, err := b.At(ctx, place)
		if err != nil {
			return "", err
		}
		outcome, err = follow(ctx, next, b, tree)
		_ = b.Store().Close()
		*b = *next
		if err != nil {
			return "", err
		}
	}
	return "", lease.Errorf(lease.CodeDamaged, "the board's pointers lead in a circle, back to %s", b.Location()).
		Hint("acop init --ref REF")
}

// destination is the place that a pointer at b names, if this repository has a remote for it.
func destination(config gitconfig.Config, b *engine.Board, pointer *board.Move) (place settings.Location, known bool) {
	place = settings.Location{Remote: b.Location().Remote, Ref: pointer.Ref, Trust: b.Location().Trust}
	if pointer.URL != "" {
		place.Remote = config.RemoteAt(pointer.URL, pointer.Remote)
	}
	return place, pointer.URL == "" || place.Remote != ""
}

// takeOver moves old's board, if it has one, to b's place.
func takeOver(ctx context.Context, config gitconfig.Config, b, old *engine.Board) (string, error) {
	tree, _, err := old.Store().LastSeen()
	if err != nil {
		return "", err
	}
	used := tree.Commit() != ""
	if b.Location().Remote == "" && old.Location().Remote != "" {
		if !used {
			return "", nil
		}
		return "", lease.Errorf(lease.CodeUsage, "this board is owned by %s; a local copy would be a second owner",
			old.Location()).
			Hint("keep using the remote, or start a local board in another repository")
	}
	// Compare, since a place with no board yet is no fault here, even under a pinned root.
	there, err := b.Store().Compare(ctx)
	if err != nil {
		return "", err
	}
	if old.Files().Unchecked(tree).Move() == nil {
		tree, err = old.Store().Read(ctx)
		if err != nil && !used && there.Theirs != "" {
			return "", nil // Joining a board makes no second owner.
		} else if err != nil || tree.Commit() == "" {
			return "", err
		}
		if err := old.Store().Deepen(ctx); err != nil {
			return "", err
		}
	}
	if pointer := old.Files().Unchecked(tree).Move(); pointer != nil {
		return resume(ctx, config, b, old, tree, there.Theirs)
	}
	if there.Theirs != "" && b.Location().Ref == old.Location().Ref {
		if config.Address(b.Location().Remote) == config.Address(old.Location().Remote) {
			return "adopted", nil
		}
		if same, err := b.Store().Reaches(ctx, old.Store()); same || err != nil {
			return "adopted", err
		}
	}
	// If the new place is behind, it is brought up to date. If it is ahead, only the old place is left to close.
	behind, err := continues(ctx, b, tree.Commit(), there.Theirs)
	if err != nil {
		return "", err
	}
	ahead, err := continues(ctx, b, there.Theirs, tree.Commit())
	if err != nil {
		return "", err
	}
	pointer := board.Move{Ref: b.Location().Ref}
	if b.Location().Remote != old.Location().Remote {
		pointer.Remote, pointer.URL = b.Location().Remote, config.Address(b.Location().Remote)
	}
	switch {
	case behind:
		err = reserve(ctx, b, old, tree, pointer)
	case !ahead && !used:
		return "", nil
	case !ahead || isClosed(b, there.Theirs):
		return "", occupied(b, old, there.Theirs)
	}
	if err != nil {
		return "", err
	}
	if _, err := mark(ctx, old, pointer); err != nil {
		return "", err
	}
	tree, _, err = old.Store().LastSeen()
	if err != nil {
		return "", err
	}
	_, err = follow(ctx, b, old, tree)
	return "published", err
}

// resume is for an old place that is closed already. Only the place that it names may be opened.
func resume(ctx context.Context, config gitconfig.Config, b, old *engine.Board,
	closed *gitstore.Tree, there gitstore.Hash,
) (string, error) {
	pointer := old.Files().Unchecked(closed).Move()
	last, err := old.Store().Commit(closed.Commit())
	if err != nil {
		return "", err
	}
	arrived, err := continues(ctx, b, there, last.Parent)
	if err != nil {
		return "", err
	}
	// Under a URL that this repository cannot match, only the history shows that the board is there.
	place, known := destination(config, old, pointer)
	if pointer.Pending || (place != b.Location() && (known || !arrived || place.Ref != b.Location().Ref)) {
		return "", pointer.Refusal()
	}
	return follow(ctx, b, old, closed)
}

func continues(ctx context.Context, b *engine.Board, tip, ancestor gitstore.Hash) (bool, error) {
	_, descends, err := b.Store().Between(ctx, ancestor, tip)
	return descends, err
}

func isClosed(b *engine.Board, commit gitstore.Hash) bool {
	tree, err := b.Store().At(commit)
	return err == nil && b.Files().Unchecked(tree).Move() != nil
}

func occupied(b *engine.Board, old *engine.Board, there gitstore.Hash) error {
	if isClosed(b, there) {
		return lease.Errorf(lease.CodeUsage, "%s was closed by a move, and stays so; the board at %s is kept",
			b.Location(), old.Location()).
			Hint("choose another --ref")
	}
	if tree, err := b.Store().At(there); err == nil && !engine.IsBoard(tree) {
		return lease.Errorf(lease.CodeUsage, "%s exists and is not a board; the board at %s is kept",
			b.Location(), old.Location()).
			Hint("choose another --ref, one that does not exist yet")
	}
	return lease.Errorf(lease.CodeUsage, "%s already has a different board, and the one at %s is kept",
		b.Location(), old.Location()).
		Hint("carry the items over with acop export here and acop import in a fresh clone, or choose another --ref")
}

// reserve establishes that b's ref can be created and then updated, without making it writable.
func reserve(ctx context.Context, b *engine.Board, old *engine.Board, tree *gitstore.Tree, pointer board.Move) error {
	roster, err := old.Files().Unchecked(tree).Roster()
	if err != nil {
		return err
	}
	refused := func(err error) error {
		return refusedMove(err, "the board stays at "+old.Location().String(),
			"have an admin allow your pushes to "+b.Location().String()+" and repeat this, or choose another --ref")
	}
	if _, err := b.Store().TryPush(ctx, tree.Commit()); err != nil {
		return refused(err)
	}
	if roster != nil {
		// A signed history takes no reservation commits, so a ref beside the new one is tried.
		return refused(b.Store().TryBeside(ctx))
	}
	pointer.Pending = true
	reservations, err := mark(ctx, old, pointer)
	if err != nil {
		return err
	}
	for _, reservation := range reservations {
		if pushed, err := b.Store().Publish(ctx, reservation); err != nil {
			return refused(err)
		} else if !pushed {
			// Closing the old place would close this one with it.
			return lease.Errorf(lease.CodeUsage, "%s already has what was just pushed to %s",
				b.Location(), old.Location()).
				Hint("if somebody else is moving the board, repeat this; " +
					"if that place is a mirror, choose another --ref")
		}
	}
	return nil
}

// mark commits a pointer at b's place. A pending one is undone in the same push,
// after two commits that are returned: one to create the new ref with, and one to update it.
func mark(ctx context.Context, b *engine.Board, pointer board.Move) ([]gitstore.Hash, error) {
	reservations := map[*gitstore.Commit][]gitstore.Hash{}
	accepted, err := b.Store().Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		if found := b.Files().Unchecked(tree).Move(); found != nil && *found == pointer && !found.Pending {
			return nil, nil
		}
		v, err := b.ViewAt(ctx, tree, b.Now())
		if err != nil {
			return nil, err
		}
		defer v.Close()
		tx := &engine.Tx{View: v}
		if err := b.IdentifyWriter(tx); err != nil {
			return nil, err
		}
		if err := tx.Authorize(board.MoveVerb); err != nil {
			return nil, err
		}
		commit := func(subject string) *gitstore.Commit {
			record := board.Record{
				Verb: board.MoveVerb, Subject: subject, Agent: tx.Agent, Operation: engine.NewOperationID(), At: tx.Now,
			}
			c := record.Commit()
			c.Sign, c.SkipCI = tx.Sign, true
			return c
		}
		if err := v.PutMove(&pointer); err != nil || !pointer.Pending {
			return commit("move: the board continues in " + pointer.Ref + "; run acop init"), err
		}
		resume := commit("move: carry on")
		for _, step := range []string{"reserve", "try an update of"} {
			reservation, err := b.Store().Checkpoint(tree, commit("move: "+step+" "+pointer.Ref))
			if err != nil {
				return nil, err
			}
			reservations[resume] = append(reservations[resume], reservation)
		}
		return resume, v.PutMove(nil)
	})
	return reservations[accepted], refusedMove(err, "the board cannot move, since its old place must be closed first",
		"have an admin allow pushes to "+b.Location().
			String()+" for the moment, and update any acop hook there; then repeat this")
}

// follow opens b's place with all that old had when it was closed, unless somebody has.
func follow(ctx context.Context, b *engine.Board, old *engine.Board, closed *gitstore.Tree) (string, error) {
	last, err := old.Store().Commit(closed.Commit())
	if err != nil {
		return "", err
	}
	if err := old.Store().Deepen(ctx); err != nil {
		return "", err
	}
	pushed, err := b.Store().Publish(ctx, last.Parent)
	if lease.HasCode(engine.Explain(err), lease.CodeRateLimited) {
		pushed, err = b.Store().Publish(ctx, last.Parent) // Another clone was finishing the move too.
	}
	switch {
	case lease.HasCode(engine.Explain(err), lease.CodeRewound):
		return "", lease.Errorf(lease.CodeRewound, "%s is closed, and %s has a different history",
			old.Location(), b.Location()).
			Hint("have an admin set that ref aside, then: acop init")
	case err != nil:
		unfinished := lease.AsError(engine.Explain(err))
		unfinished.Message = old.Location().String() + " is closed, and the move is not finished: " + unfinished.Message
		return "", unfinished.Hint("once %s takes pushes, run in any clone: acop init", b.Location())
	case pushed:
		return "published", nil
	}
	return "adopted", nil
}

// refusedMove gives a host's refusal of a step its consequence and its fix.
func refusedMove(err error, consequence, fix string) error {
	if refusal, ok := errors.AsType[*gitstore.Error](err); ok && refusal.Kind == gitstore.Refused {
		return lease.Errorf(lease.CodeForbidden, "%s: %s", consequence, refusal.Message).
			Hint("%s", cmp.Or(refusal.Fix, fix))
	}
	return err
}
