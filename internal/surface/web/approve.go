package web

import (
	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/lease"
)

type approveContent struct {
	*enroll.Request
	// Choices are the roles that a lead may grant. There are none for anybody else.
	Choices []grant
	// Granted explains the request's roles.
	Granted []grant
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
		lease.RoleProducer: "create, import, edit, unblock, cancel and supersede items",
		lease.RoleReviewer: "accept, reject and consume work, unblock items, and revoke claims",
		lease.RoleLead:     "do everything, including change policy, manage tokens and approve others",
	}
	all := make([]grant, len(roles))
	for i, role := range roles {
		all[i] = grant{role, allows[role]}
	}
	return all
}

func (s *Site) showRequest(v *visit) error {
	if v.session == nil {
		return s.renderRequest(v, false, nil)
	}
	// Only a live lead lists tokens, which is the test that a decision must pass.
	_, err := admin.Tokens.Call(v.r.Context(), s.board.As(v.session.caller), struct{}{})
	switch {
	case lease.HasCode(err, lease.CodeUnauthenticated):
		s.forget(v)
		return s.renderRequest(v, false, nil)
	case lease.HasCode(err, lease.CodeForbidden):
		return s.renderRequest(v, false, nil)
	}
	return s.renderRequest(v, true, err)
}

func (s *Site) decide(v *visit) error {
	decision := enroll.Decision{Verdict: v.r.PostForm.Get("decision")}
	if decision.Verdict == "" {
		return lease.Invalid("decision", "must be approve or deny")
	}
	if role := v.r.PostForm.Get("role"); role != "" {
		decision.Roles = []lease.Role{lease.Role(role)}
	}
	_, err := s.queue.Decide(v.r.Context(), s.board.As(v.session.caller), v.r.PathValue("id"), decision)
	switch {
	case err == nil:
		v.goTo(v.place())
		return nil
	case lease.HasCode(err, lease.CodeUnauthenticated):
		return err
	}
	return s.renderRequest(v, !lease.HasCode(err, lease.CodeForbidden), err)
}

func (s *Site) renderRequest(v *visit, withButtons bool, problem error) error {
	request, err := s.queue.Look(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	content := approveContent{Request: request, Granted: grants(request.Roles)}
	if withButtons {
		content.Choices = grants(lease.Roles())
	}
	p := page{Template: "approve", Title: "Request for access", Next: v.place(), Content: content}
	if problem != nil {
		p.Problem = lease.AsError(problem)
	}
	v.render(p)
	return nil
}
