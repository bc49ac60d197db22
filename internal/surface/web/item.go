package web

import (
	"cmp"
	"strconv"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

const (
	// Slower than the board, since an item's history is a walk through the commits.
	itemRefresh  = 10 * time.Second
	notesPerPage = 25
	eventsShown  = 50
	filesShown   = 100
)

type itemContent struct {
	*engine.ShowResult
	Proofs       []proof
	Files        []lease.FileChange
	FilesLeftOut int
	Notes        *engine.NotesResult
	// Older is the offset of the next page of notes, or zero on the last.
	Older        int
	History      *engine.LogResult
	Dependencies dependencies
}

// proof is a requirement, and the evidence for it if there is any yet.
type proof struct {
	lease.Requirement
	Evidence *lease.Evidence
}

func (s *Site) showItem(v *visit) error {
	id := v.r.URL.Query().Get("id")
	if id == "" {
		return lease.Invalid("id", "must name an item")
	}
	offset, err := strconv.Atoi(cmp.Or(v.r.URL.Query().Get("offset"), "0"))
	if err != nil {
		return lease.Invalid("offset", "must be a number")
	}
	var (
		ctx, board = v.r.Context(), s.board.As(v.session.caller)
		item       itemContent
		graph      *engine.GraphResult
	)
	err = together(ctx,
		func() (err error) {
			item.ShowResult, err = engine.Show.Call(ctx, board, engine.ItemRequest{ID: id})
			return err
		},
		func() (err error) {
			item.Notes, err = engine.Notes.Call(ctx, board, engine.NotesRequest{ID: id, Offset: offset, Limit: notesPerPage})
			return err
		},
		func() (err error) {
			item.History, err = engine.Log.Call(ctx, board, engine.LogRequest{ID: id, Limit: eventsShown})
			return err
		},
		func() (err error) {
			graph, err = engine.Graph.Call(ctx, board, engine.GraphRequest{ID: id, Limit: graphItemsRead})
			return err
		},
	)
	if err != nil {
		return err
	}
	item.Proofs, item.Dependencies = proofs(item.Requirements, item.Completion), drawDependencies(graph, v.root(), id)
	if done := item.Completion; done != nil && done.Change != nil {
		item.Files = done.Change.Files[:min(filesShown, len(done.Change.Files))]
		item.FilesLeftOut = len(done.Change.Files) + done.Change.Omitted - len(item.Files)
	}
	if seen := offset + len(item.Notes.Entries); seen < item.Notes.Total {
		item.Older = seen
	}
	v.render(page{
		Template: "item", Title: cmp.Or(item.WorkItem.Title, id), Refresh: itemRefresh, Content: item,
		Reply: combined(item.Reply, item.Notes.Reply, item.History.Reply, graph.Reply),
	})
	return nil
}

// proofs pairs requirements with evidence. Evidence that nothing required comes last.
func proofs(requirements []lease.Requirement, done *lease.Completion) []proof {
	var all []proof
	place := map[string]int{}
	for i, requirement := range requirements {
		place[requirement.ID] = i
		all = append(all, proof{Requirement: requirement})
	}
	if done == nil {
		return all
	}
	for _, evidence := range done.Evidence {
		if i, required := place[evidence.RequirementID]; required {
			all[i].Evidence = &evidence
		} else {
			all = append(all, proof{lease.Requirement{ID: evidence.RequirementID}, &evidence})
		}
	}
	return all
}
