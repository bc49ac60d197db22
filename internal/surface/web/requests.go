package web

import (
	"cmp"
	"slices"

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

func (s *Site) showRequests(v *visit) error { return s.renderRequests(v, nil) }

func (s *Site) decideRequests(v *visit) error {
	decision, err := postedDecision(v)
	selected := v.r.PostForm["request"]
	switch {
	case err != nil:
	case len(selected) == 0:
		err = lease.Errorf(lease.CodeSchemaViolation, "no request is selected, so nothing was done").
			Hint("tick at least one")
	default:
		err = s.queue.DecideAll(v.r.Context(), s.board.As(v.session.caller), selected, decision)
	}
	// The list shows how those ended that were no longer open.
	if err != nil && !lease.HasCode(err, lease.CodeNotActionable) {
		return s.renderRequests(v, err)
	}
	v.goTo("ui/requests")
	return nil
}

func (s *Site) renderRequests(v *visit, problem error) error {
	ctx, lead := v.r.Context(), s.board.As(v.session.caller)
	switch err := enroll.CheckLead(ctx, lead); {
	case lease.HasCode(err, lease.CodeForbidden):
		return lease.Errorf(lease.CodeForbidden, "only a lead sees and answers requests for access").
			Hint("sign in as a lead")
	case err != nil:
		return cmp.Or(problem, err)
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
		return cmp.Or(problem, err)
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
	p := page{Template: "requests", Title: "Requests for access", Content: content}
	if problem != nil {
		p.Problem = lease.AsError(problem)
	}
	v.render(p)
	return nil
}
