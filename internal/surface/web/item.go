package web

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

const (
	// Slower than the board, since an item's history is a walk through the commits.
	itemRefresh  = 10 * time.Second
	notesPerPage = 25
	eventsShown  = 50
	filesShown   = 100
)

// itemFacts is what the item page and the review page share.
type itemFacts struct {
	*verbs.ShowResult
	offers
	Gates  []flowPart
	Proofs []proof
	// Revert is the item that takes this landed work back, or has done so.
	Revert *lease.WorkItem
	// ClaimID and Commit tie an action to the work on the screen.
	ClaimID, Commit string
}

type itemContent struct {
	itemFacts
	Files        []lease.FileChange
	FilesLeftOut int
	Notes        *verbs.NotesResult
	// Older is the offset of the next page of notes, or zero on the last.
	Older        int
	History      *verbs.LogResult
	Dependencies dependencies
	Runs         runs
}

// proof is a requirement, and the evidence for it if there is any yet.
type proof struct {
	lease.Requirement
	Evidence *lease.Evidence
	Output   checkOutput
}

func (s *Site) readItem(v *visit) (*verbs.ShowResult, error) {
	id := v.r.URL.Query().Get("id")
	if id == "" {
		return nil, lease.Invalid("id", "must name an item")
	}
	return verbs.Show.Call(v.r.Context(), s.board.As(v.session.caller), verbs.ItemRequest{ID: id})
}

func (s *Site) readFacts(v *visit) (facts itemFacts, err error) {
	facts.ShowResult, err = s.readItem(v)
	if err != nil {
		return facts, err
	}
	facts.Proofs, facts.Commit = proofs(facts.Requirements, facts.Completion), commitOf(facts.Completion)
	for i, proof := range facts.Proofs {
		if proof.Evidence != nil && proof.Evidence.Check != nil {
			facts.Proofs[i].Output = s.outputOf(v.r.Context(), proof.Evidence.Check, longestOutputInline)
		}
	}
	if facts.Completion != nil {
		facts.ClaimID = facts.Completion.ClaimID
	} else if facts.Claim != nil {
		facts.ClaimID = facts.Claim.ID
	}
	if facts.Gates, err = s.gatesBefore(v, facts.ShowResult); err != nil {
		return facts, err
	}
	if facts.Revert, err = s.revertOf(v, facts.WorkItem.ID); err != nil {
		return facts, err
	}
	facts.offers, err = s.offersOn(v, facts.ShowResult)
	return facts, err
}

func (s *Site) revertOf(v *visit, id string) (found *lease.WorkItem, err error) {
	err = s.lastSeen(v, func(view *engine.View) error {
		item, err := view.Get(id)
		if err != nil || item.Status() != lease.Consumed {
			return err
		}
		revert, err := board.RevertOf(view.Find, item)
		if revert != nil {
			found = &revert.WorkItem
		}
		return err
	})
	return found, err
}

func (s *Site) showItem(v *visit) error {
	id := v.r.URL.Query().Get("id")
	offset, err := strconv.Atoi(cmp.Or(v.r.URL.Query().Get("offset"), "0"))
	if err != nil {
		return lease.Invalid("offset", "must be a number")
	}
	var (
		ctx, board = v.r.Context(), s.board.As(v.session.caller)
		item       itemContent
		graph      *neighbourhood
	)
	err = together(ctx,
		func() (err error) {
			item.itemFacts, err = s.readFacts(v)
			return err
		},
		func() (err error) {
			item.Notes, err = verbs.Notes.Call(ctx, board, verbs.NotesRequest{
				ID: id, Offset: offset, Limit: notesPerPage,
			})
			return err
		},
		func() (err error) {
			item.History, err = verbs.Log.Call(ctx, board, verbs.LogRequest{ID: id, Limit: eventsShown})
			return err
		},
		func() (err error) {
			graph, err = readNeighbourhood(ctx, board, id)
			return err
		},
	)
	if err != nil {
		return err
	}
	if item.Runs, err = s.readRuns(v, item.ShowResult); err != nil {
		return err
	}
	withoutColours(item.History.Events)
	item.Dependencies = drawDependencies(graph, v.root())
	if done := item.Completion; done != nil && done.Change != nil {
		item.Files = done.Change.Files[:min(filesShown, len(done.Change.Files))]
		item.FilesLeftOut = len(done.Change.Files) + done.Change.Omitted - len(item.Files)
	}
	if seen := offset + len(item.Notes.Entries); seen < item.Notes.Total {
		item.Older = seen
	}
	// Accepting is for the page that shows the code.
	item.Actions = slices.DeleteFunc(item.Actions, func(a offer) bool {
		return a.Name == "accept" && item.Commit != ""
	})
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
			all = append(all, proof{Requirement: lease.Requirement{ID: evidence.RequirementID}, Evidence: &evidence})
		}
	}
	return all
}
