package audit_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func errorOf[T any](_ T, err error) error { return err }

func TestRandomWritesVerifyAndMutatedOnesDoNot(t *testing.T) {
	t.Parallel()
	ctx, dir, clock, r := t.Context(), fixtures.Repo(t), fixtures.NewClock(), rand.New(rand.NewPCG(1, 2))
	must(table.Init(ctx, engine.Options{Dir: dir}, admin.InitRequest{}))
	opened := must(table.Open(ctx, engine.Options{Dir: dir, Now: clock.Now}))
	defer func() { _ = opened.Close() }()
	for turn := range 600 {
		clock.Advance(time.Duration(r.IntN(90)) * time.Second)
		pick := func() string { return fmt.Sprint("w", turn/40+r.IntN(3), []string{"", "", "", "", "-r2"}[r.IntN(5)]) }
		b := opened.As(engine.Caller{Agent: "ann"})
		id := pick()
		other := pick()
		paths := []string{fmt.Sprint("dir", r.IntN(4))}
		item := verbs.ItemRequest{ID: id, Reason: "why"}
		claim := engine.ClaimRef{Ref: id}
		rival := opened.As(engine.Caller{Agent: "bob"})
		draft := lease.Draft{Document: lease.Document{WorkItem: lease.WorkItem{ID: id, Paths: paths}}}
		everyday := []func() error{
			func() error { return errorOf(verbs.Create.Call(ctx, b, draft)) },
			func() error { return errorOf(verbs.Claim.Call(ctx, b, verbs.ClaimRequest{ID: id})) },
			func() error { return errorOf(verbs.Complete.Call(ctx, b, verbs.CompleteRequest{ClaimRef: claim})) },
			func() error { return errorOf(verbs.Accept.Call(ctx, rival, verbs.AcceptRequest{ID: id})) },
			func() error { return errorOf(verbs.Unblock.Call(ctx, b, verbs.UnblockRequest{ItemRequest: item})) },
		}
		rare := []func() error{
			func() error {
				return errorOf(verbs.Import.Call(ctx, b, verbs.ImportRequest{Drafts: []lease.Draft{draft}}))
			},
			func() error { return errorOf(verbs.Claim.Call(ctx, rival, verbs.ClaimRequest{ID: id, TTLSeconds: 60})) },
			func() error {
				return errorOf(verbs.Renew.Call(ctx, b, verbs.RenewRequest{ClaimRef: claim, TTLSeconds: 60}))
			},
			func() error { return errorOf(verbs.Heartbeat.Call(ctx, b, verbs.HeartbeatRequest{ClaimRef: claim})) },
			func() error { return errorOf(verbs.Release.Call(ctx, b, verbs.ReleaseRequest{ClaimRef: claim})) },
			func() error { return errorOf(verbs.Revoke.Call(ctx, b, verbs.RevokeRequest{Ref: id})) },
			func() error { return errorOf(verbs.Post.Call(ctx, b, lease.Entry{WorkItemID: id, Summary: "note"})) },
			func() error { return errorOf(verbs.Block.Call(ctx, b, verbs.BlockRequest{ItemRequest: item})) },
			func() error {
				return errorOf(verbs.Block.Call(ctx, b, verbs.BlockRequest{ItemRequest: item, After: other}))
			},
			func() error {
				return errorOf(verbs.Edit.Call(ctx, b, verbs.EditRequest{ID: id, Paths: verbs.ListEdit{Set: paths}}))
			},
			func() error { return errorOf(verbs.Reject.Call(ctx, b, verbs.RejectRequest{ID: id})) },
			func() error { return errorOf(verbs.Consume.Call(ctx, b, verbs.ConsumeRequest{ID: id})) },
			func() error { return errorOf(verbs.Cancel.Call(ctx, b, item)) },
			func() error { return errorOf(verbs.Supersede.Call(ctx, b, verbs.SupersedeRequest{ItemRequest: item})) },
			func() error {
				return errorOf(verbs.Supersede.Call(ctx, b, verbs.SupersedeRequest{ItemRequest: item, By: other}))
			},
		}
		choices := [][]func() error{everyday, rare}[r.IntN(2)]
		if err := choices[r.IntN(len(choices))](); lease.HasCode(err, lease.CodeInternal) ||
			lease.HasCode(err, lease.CodeDamaged) {
			t.Errorf("turn %d: a verb and an invariant disagree: %v", turn, err)
		}
	}
	verified := must(admin.Verify.Call(ctx, opened, admin.VerifyRequest{}))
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
