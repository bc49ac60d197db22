package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestUpdatesThatGoTogetherShareOnePush(t *testing.T) {
	remote, clone := newHost(t, true)
	s := openIn(t, clone)
	pushes := filepath.Join(t.TempDir(), "pushes")
	installHook(t, remote, "pre-receive", "printf . >>'"+pushes+"'")
	add := func(ctx context.Context) {
		// A read takes a while, and must not be held.
		if _, err := s.Read(ctx); err != nil {
			t.Error(err)
		}
		if err := increment(ctx, s); err != nil {
			t.Error(err)
		}
	}
	Together(t.Context(), add, func(context.Context) {}, add, add)
	wantCounter(t, remote, 4)
	if got, err := os.ReadFile(pushes); string(got) != "." {
		t.Errorf("the pushes were %q (%v)", got, err)
	}
}

func TestUpdatesInOrderSeeTheEarlierOnesAndFailAlone(t *testing.T) {
	remote, clone := newHost(t, true)
	s := openIn(t, clone)
	refusal := errors.New("refused")
	errs := make([]error, 3)
	var saw []byte
	InOrder(t.Context(),
		func(ctx context.Context) { errs[0] = increment(ctx, s) },
		func(ctx context.Context) {
			_, errs[1] = s.Update(ctx, func(*Tree) (*Commit, error) { return nil, refusal })
		},
		func(ctx context.Context) {
			_, errs[2] = s.Update(ctx, func(tree *Tree) (_ *Commit, err error) {
				if saw, err = tree.Read("a/counter"); err != nil {
					return nil, err
				}
				return testCommit(), tree.Put("b", saw)
			})
		})
	if !slices.Equal(errs, []error{nil, refusal, nil}) || string(saw) != "2" {
		t.Errorf("got %v, and the last update saw %q", errs, saw)
	}
	wantCounter(t, remote, 2)
}
