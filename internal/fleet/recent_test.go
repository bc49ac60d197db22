package fleet

import (
	"slices"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func TestASearchStopsAtItsBoundsAndSaysWhere(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, clock := t.Context(), fixtures.NewClock()
	options := engine.Options{Dir: fixtures.Clone(t, fixtures.Remote(t)), Agent: "ada", Now: clock.Now}
	must(table.Init(ctx, options, admin.InitRequest{}))
	board, err := table.Open(ctx, options)
	must(board, err)
	defer board.Close()
	start := clock.Now()
	for _, id := range []string{"a", "b", "c"} {
		clock.Advance(time.Minute)
		var draft lease.Draft
		draft.WorkItem.ID, draft.WorkItem.Title = id, id
		must(verbs.Create.Call(ctx, board, draft))
	}
	for _, c := range []struct {
		commits, items int
		want           []string
		cutAt          time.Time
	}{
		{9, 9, []string{"c", "b", "a"}, time.Time{}},
		{9, 2, []string{"c", "b"}, start.Add(time.Minute)},
		{1, 9, []string{"c"}, start.Add(2 * time.Minute)},
	} {
		must(engine.Read(ctx, board, func(v *engine.View) (*engine.Reply, error) {
			found, err := search{from: start, verbs: []string{"create"}, commits: c.commits, items: c.items}.run(v)
			var ids []string
			for _, item := range found.items {
				ids = append(ids, item.ID())
			}
			if !slices.Equal(ids, c.want) || !found.cutAt.Equal(c.cutAt) {
				t.Errorf("%+v: found %v, cut at %v", c, ids, found.cutAt)
			}
			return &engine.Reply{}, err
		}))
	}
}
