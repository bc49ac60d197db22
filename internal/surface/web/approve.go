package web

import (
	"context"

	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/lease"
)

type approveContent struct {
	*enroll.Request
	// Choices are the roles that a lead may grant. There are none for anybody else.
	Choices []grant
	// Granted explains the request's roles.
	Granted []grant
	// Namesake is set, for a lead, if the board knows the name.
	Namesake *admin.Namesake
}

// Open reports whether the request still waits for a decision.
func (c approveContent) Open() bool { return c.Status == enroll.Pending }

type grant struct {
	Role   lease.Role
	Allows string
}

func grants(roles []lease.Role) []grant {
	allows := map[lease.Role]string{
		lease.RoleWorker:   "claim, renew, release and complete work",
		lease.RoleProducer: "create, import, edit, unblock, cancel and replace items",
		lease.RoleReviewer: "accept, reject and consume work, unblock items, and revoke claims",
		lease.RoleLead:     "do everything, including change policy, manage tokens and approve others",
	}
	all := make([]grant, len(roles))
	for i, role := range roles {
		all[i] = grant{role, allows[role]}
	}
	return all
}

func postedDecision(v *visit) (enroll.Decision, error) {
	decision := enroll.Decision{Verdict: v.r.PostForm.Get("decision")}
	if decision.Verdict == "" {
		return decision, lease.Invalid("decision", "must be approve or deny")
	}
	if role := v.r.PostForm.Get("role"); role != "" {
		decision.Roles = []lease.Role{lease.Role(role)}
	}
	return decision, nil
}

func (s *Site) decide(v *visit) error {
	decision, err := postedDecision(v)
	if err != nil {
		return err
	}
	ctx, id := v.r.Context(), v.r.PathValue("id")
	decision.Replace = v.r.PostForm.Get("replace") == "yes"
	lead := s.board.As(v.session.caller)
	if err := s.checkConsent(ctx, lead, id, decision); err != nil {
		return err
	}
	_, err = s.queue.Decide(ctx, lead, id, decision)
	if lease.HasCode(err, lease.CodeNotActionable) {
		// A form that is sent twice has still done its work.
		if request, unknown := s.queue.Look(ctx, id); unknown == nil && decision.Holds(request) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	v.goTo(v.place())
	return nil
}

// checkConsent keeps open a request that would fail for good, since a page from an outage lacks the box to tick.
func (s *Site) checkConsent(ctx context.Context, lead *engine.Board, id string, decision enroll.Decision) error {
	request, err := s.queue.Look(ctx, id)
	if err != nil || decision.Verdict != "approve" || decision.Replace ||
		request.Status != enroll.Pending || request.Unconfirmed {
		return err
	}
	if err := enroll.CheckLead(ctx, lead); err != nil {
		return err
	}
	namesakes, err := admin.Namesakes(ctx, lead, []string{request.Agent})
	if err != nil || namesakes[request.Agent] == nil {
		return err
	}
	return lease.Errorf(lease.CodeNameTaken, "%s is already an agent on this board.", request.Agent).
		Hint("If it is the same agent, tick the box to replace its key.")
}

// showRequest asks the board who the visitor is.
// A problem does not tell: the host's refusal has the same code as a role's.
func (s *Site) showRequest(v *visit) error {
	var problem error
	ctx := v.r.Context()
	request, err := s.queue.Look(ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	content := approveContent{Request: request, Granted: grants(request.Roles)}
	if v.session != nil {
		lead := s.board.As(v.session.caller)
		err = enroll.CheckLead(ctx, lead)
		if err == nil && content.Open() {
			var namesakes map[string]*admin.Namesake
			namesakes, err = admin.Namesakes(ctx, lead, []string{request.Agent})
			content.Namesake = namesakes[request.Agent]
		}
		switch {
		case lease.HasCode(err, lease.CodeUnauthenticated):
			s.forget(v)
		case err != nil && !v.session.has(lease.RoleLead):
			// In an outage the board refuses nobody, so the roles of the sign-in decide.
		case !lease.HasCode(err, lease.CodeForbidden):
			content.Choices = grants(lease.Roles())
			problem = err
			if content.Namesake == nil && v.typed("replace") != "" {
				content.Namesake = &admin.Namesake{} // The board cannot be asked now, and the choice must stay.
			}
		}
	}
	p := page{Template: "approve", Title: "Request for access", Next: v.place(), Content: content}
	if problem != nil {
		p.Problem = lease.AsError(problem)
	}
	v.render(p)
	return nil
}
