package web

import (
	"slices"
	"strings"

	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/text"
	"acop/lease"
)

// Anybody may ask, and the selection must fit in a form.
const mostRequestsShown = 200

type requestsContent struct {
	// New can be answered together.
	// Each of Known shares its name with an agent or a request, and is decided on its own page.
	New, Known, Ended []enroll.Listed
	// More counts the waiting requests that are not shown.
	More      int
	SelectAll bool
	Choices   []grant
}

func (s *Site) decideRequests(v *visit) error {
	decision, err := postedDecision(v)
	if err != nil {
		return err
	}
	ctx, selected := v.r.Context(), v.r.PostForm["request"]
	if len(selected) == 0 {
		return lease.Errorf(lease.CodeSchemaViolation, "No request is selected.").Hint("Tick at least one.")
	}
	err = s.queue.DecideAll(ctx, s.board.As(v.session.caller), selected, decision)
	if err != nil && !lease.HasCode(err, lease.CodeNotActionable) {
		return err
	}
	var lost []string
	for _, id := range selected {
		if request, err := s.queue.Look(ctx, id); err != nil {
			lost = append(lost, "one that has expired")
		} else if !decision.Holds(request) {
			lost = append(lost, request.Agent)
		}
	}
	if len(lost) == 0 {
		v.goTo("ui/requests")
		return nil
	}
	v.partlySaved = len(lost) < len(selected)
	return lease.Errorf(lease.CodeNotActionable, "Your decision holds for %d of %d requests. It came too late for: %s.",
		len(selected)-len(lost), len(selected), strings.Join(lost, ", ")).
		Hint("The list shows how each has ended.")
}

func (s *Site) showRequests(v *visit) error {
	ctx, lead := v.r.Context(), s.board.As(v.session.caller)
	switch err := enroll.CheckLead(ctx, lead); {
	case lease.HasCode(err, lease.CodeForbidden):
		return lease.Errorf(lease.CodeForbidden, "only a lead sees and answers requests for access").
			Hint("sign in as a lead")
	case err != nil:
		return err
	}
	content := requestsContent{SelectAll: v.r.URL.Query().Has("all"), Choices: grants(lease.Roles())}
	var waiting []enroll.Listed
	var names []string
	for _, request := range s.queue.List(ctx) {
		switch {
		case request.Status != enroll.Pending:
			content.Ended = append(content.Ended, request)
		case len(waiting) == mostRequestsShown:
			content.More++
		default:
			waiting, names = append(waiting, request), append(names, request.Agent)
		}
	}
	slices.Reverse(content.Ended)
	content.Ended = content.Ended[:min(len(content.Ended), mostRequestsShown)]
	namesakes, err := admin.Namesakes(ctx, lead, names)
	if err != nil {
		return err
	}
	for i, request := range waiting {
		same := func(name string) bool { return text.SameName(name, request.Agent) }
		if namesakes[request.Agent] != nil || slices.ContainsFunc(names[:i], same) ||
			slices.ContainsFunc(names[i+1:], same) {
			content.Known = append(content.Known, request)
		} else {
			content.New = append(content.New, request)
		}
	}
	v.render(page{Template: "requests", Title: "Requests for access", Refresh: listRefresh, Content: content})
	return nil
}
