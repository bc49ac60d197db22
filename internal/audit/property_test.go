package audit_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

func errorOf[T any](_ T, err error) error { return err }

func TestRandomWritesVerifyAndMutatedOnesDoNot(t *testing.T) {
	t.Parallel()
	ctx, dir, clock, r := t.Context(), fixtures.Repo(t), fixtures.NewClock(), rand.New(rand.NewPCG(1, 2))
	must(verbs.Init(ctx, verbs.Options{Dir: dir}, verbs.InitRequest{}))
	opened := must(verbs.Open(ctx, verbs.Options{Dir: dir, Now: clock.Now}))
	defer func() { _ = opened.Close() }()
	for turn := range 600 {
		clock.Advance(time.Duration(r.IntN(90)) * time.Second)
		pick := func() string { return fmt.Sprint("w", turn/40+r.IntN(3), []string{"", "", "", "", "-r2"}[r.IntN(5)]) }
		b := opened.As(verbs.Caller{Agent: "ann"})
		id := pick()
		other := pick()
		paths := []string{fmt.Sprint("dir", r.IntN(4))}
		item := verbs.ItemRequest{ID: id, Reason: "why"}
		claim := verbs.ClaimRef{Ref: id}
		rival := opened.As(verbs.Caller{Agent: "bob"})
		draft := lease.Draft{Document: lease.Document{WorkItem: lease.WorkItem{ID: id, Paths: paths}}}
		everyday := []func() error{
			func() error { return errorOf(b.Create(ctx, draft)) },
			func() error { return errorOf(b.Claim(ctx, verbs.ClaimRequest{ID: id})) },
			func() error { return errorOf(b.Complete(ctx, verbs.CompleteRequest{ClaimRef: claim})) },
			func() error { return errorOf(rival.Accept(ctx, verbs.AcceptRequest{ID: id})) },
			func() error { return errorOf(b.Unblock(ctx, verbs.UnblockRequest{ItemRequest: item})) },
		}
		rare := []func() error{
			func() error { return errorOf(b.Import(ctx, verbs.ImportRequest{Drafts: []lease.Draft{draft}})) },
			func() error { return errorOf(rival.Claim(ctx, verbs.ClaimRequest{ID: id, TTLSeconds: 60})) },
			func() error { return errorOf(b.Renew(ctx, verbs.RenewRequest{ClaimRef: claim, TTLSeconds: 60})) },
			func() error { return errorOf(b.Heartbeat(ctx, verbs.HeartbeatRequest{ClaimRef: claim})) },
			func() error { return errorOf(b.Release(ctx, verbs.ReleaseRequest{ClaimRef: claim})) },
			func() error { return errorOf(b.Revoke(ctx, verbs.RevokeRequest{Ref: id})) },
			func() error { return errorOf(b.Post(ctx, lease.Entry{WorkItemID: id, Summary: "note"})) },
			func() error { return errorOf(b.Block(ctx, verbs.BlockRequest{ItemRequest: item})) },
			func() error { return errorOf(b.Block(ctx, verbs.BlockRequest{ItemRequest: item, After: other})) },
			func() error {
				return errorOf(b.Edit(ctx, verbs.EditRequest{ID: id, Paths: verbs.ListEdit{Set: paths}}))
			},
			func() error { return errorOf(b.Reject(ctx, item)) },
			func() error { return errorOf(b.Consume(ctx, item)) },
			func() error { return errorOf(b.Cancel(ctx, item)) },
			func() error { return errorOf(b.Supersede(ctx, verbs.SupersedeRequest{ItemRequest: item})) },
			func() error { return errorOf(b.Supersede(ctx, verbs.SupersedeRequest{ItemRequest: item, By: other})) },
		}
		choices := [][]func() error{everyday, rare}[r.IntN(2)]
		if err := choices[r.IntN(len(choices))](); lease.HasCode(err, lease.CodeInternal) ||
			lease.HasCode(err, lease.CodeDamaged) {
			t.Errorf("turn %d: a verb and an invariant disagree: %v", turn, err)
		}
	}
	verified := must(opened.Verify(ctx, verbs.VerifyRequest{}))
	if verified.Commits < 80 {
		t.Errorf("only %d writes went through", verified.Commits)
	}
	store := gitstore.Objects(must(git.Discover(ctx, dir)))
	defer func() { _ = store.Close() }()
	for commit, err := range store.History(gitstore.Hash(verified.Tip)) {
		record := board.ParseRecord(must(commit, err))
		if record.MainItem() == "" {
			continue
		}
		path := board.ItemPath(record.MainItem())
		for _, m := range []mutation{
			{verb: "config"}, {path: path, pattern: `"work_item_id": "`, with: `"work_item_id": "x`},
		} {
			if len(m.apply(store, commit, nil)) == 0 {
				t.Errorf("%q passes with the mutation %+v", record.Subject, m)
			}
		}
	}
}
