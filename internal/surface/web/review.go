package web

import (
	"cmp"

	"acop/internal/checkout/look"
	"acop/lease"
	"acop/verbs"
)

type reviewContent struct {
	itemFacts
	Diff  diffView
	Total verbs.Diffstat
	// Unseen says why there is no diff for work that has a commit.
	Unseen *lease.Error
}

func (s *Site) showReview(v *visit) error { return s.renderReview(v, nil) }

// renderReview makes a page that never renews itself, so a verdict is on what its reader saw.
func (s *Site) renderReview(v *visit, problem *lease.Error) error {
	facts, err := s.readFacts(v)
	if err != nil {
		return err
	}
	content, reply, id := reviewContent{itemFacts: facts}, facts.Reply, facts.WorkItem.ID
	if facts.Commit != "" {
		var excerpt diffExcerpt
		request := look.DiffRequest{ID: id, Cached: reply.Stale}.BySection(diffBytesShown, excerpt.add)
		diff, err := look.Diff.Call(v.r.Context(), s.board.As(v.session.caller), request)
		if err != nil {
			content.Unseen = lease.AsError(err)
		} else {
			content.Diff = excerpt.layOut(diff.Files, facts.Outside)
			content.Total = diff.Total()
			reply = combined(reply, diff.Reply)
		}
	}
	if facts.Completion != nil && facts.Completion.ChangeUnknown {
		content.Unseen = lease.Errorf(lease.CodeRecordNotFound, "it was completed out of sight of its checkout")
	}
	content.Blind = content.Unseen != nil
	v.render(
		page{
			Template: "review",
			Title:    "Review: " + cmp.Or(facts.WorkItem.Title, id),
			Content:  content,
			Reply:    reply,
			Problem:  problem,
		},
	)
	return nil
}
