package verbs_test

import (
	"testing"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func TestListAnswersTheFiveQueries(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(
		draft(
			"for-ada",
			func(d *lease.Draft) { d.WorkItem.TargetAgent, d.WorkItem.Participants = "ada", []string{"bob"} },
		),
		draft("on-branch", func(d *lease.Draft) { d.WorkItem.Branch = "feature" }),
		draft("stuck", blockedBy("artifact_unavailable"), func(d *lease.Draft) { d.WorkItem.Repo = "api" }),
		draft("waiting", after("stuck")),
		draft("held"),
		draft("gone"),
	)
	w.claim(w.bob, "held").ok(t)
	try(verbs.Cancel.Call(t.Context(), w.lead, named("gone"))).ok(t)
	ready, blocked := []lease.Status{lease.Ready}, []lease.Status{lease.Blocked}
	for _, test := range []struct {
		request engine.ListRequest
		want    []string
		total   int
	}{
		{engine.ListRequest{Statuses: ready, For: "bob"}, []string{"on-branch"}, 1},
		{engine.ListRequest{Between: []string{"ada", "bob"}}, []string{"for-ada"}, 1},
		{engine.ListRequest{Statuses: blocked, Repo: "api"}, []string{"stuck"}, 1},
		{engine.ListRequest{Statuses: ready, Branch: "feature"}, []string{"on-branch"}, 1},
		{engine.ListRequest{BlockerCode: lease.BlockerDependency}, []string{"waiting"}, 1},
		{engine.ListRequest{Mine: true}, []string{"held"}, 1},
		{engine.ListRequest{Limit: 2}, []string{"held", "for-ada"}, 5},
		{engine.ListRequest{All: true, Limit: 1}, []string{"held"}, 6},
	} {
		list := try(verbs.List.Call(t.Context(), w.bob, test.request)).ok(t)
		var ids []string
		for _, item := range list.WorkItems {
			ids = append(ids, item.ID)
		}
		equal(t, string(encode(t, test.request)), ids, test.want)
		equal(t, "total", list.Total, test.total)
	}
}
