package deliver

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// submit hands what lands to the destination.
func (p *pass) submit(ctx context.Context, t *target, steps []*step) error {
	c := Candidate{target: t, Branch: t.name, From: t.old}
	for _, s := range steps {
		if !s.lands() {
			continue
		}
		for _, id := range s.unit.ids() {
			c.Items = append(c.Items, verbs.Landed{ID: id, Commit: s.landedIn})
		}
		if s.landedIn != "" && s.head != t.old {
			c.Head, c.Checks = s.head, nil
			if passed := p.passed[s.tree]; len(passed) > 0 {
				c.Checks = &lease.LandingChecks{Tree: s.tree, Passed: passed}
			}
		}
		if s.changesTree() {
			c.withCode = append(c.withCode, s.unit)
		}
	}
	if len(c.Items) == 0 {
		return nil
	}
	landed, err := p.Destination.Submit(ctx, c)
	if landed != nil {
		p.recordLanding(c, landed, steps[len(steps)-1].settings)
	}
	refusal, refused := errors.AsType[*hostRefusal](err)
	if !refused || len(c.withCode) == 0 {
		return err
	}
	p.refusalsOf(t).add(c.withCode, refusal.cause)
	return errTrySmaller
}

func (p *pass) recordLanding(c Candidate, landed *Receipt, newSettings *settings.File) {
	t := c.target
	if c.Head != "" {
		p.refusalsOf(t).taken()
		if t.old == "" {
			p.result.note("created the branch " + t.name + ", which did not exist")
		}
		if len(t.settings.LandChecks())+len(newSettings.LandChecks()) == 0 {
			p.result.note(t.name + " has no checks to land by, so none ran; set checks in " + settings.FileName)
		}
	}
	t.old = cmp.Or(c.Head, t.old)
	t.moved = c.Head != ""
	p.result.Branch, p.result.Head = t.name, t.old
	p.result.warn(landed.Warnings...)
	for _, item := range c.Items {
		if item.Commit == "" {
			p.result.note(item.ID + " had no code, so it adds nothing to " + t.name)
		}
		p.result.Landed = append(p.result.Landed, item.ID)
		if p.OnLanded != nil {
			p.OnLanded(item.ID)
		}
	}
}

// sendBack rejects the units that failed. It follows the push, so that nobody is blamed for a clash with work that did
// not land.
func (p *pass) sendBack(ctx context.Context, steps []*step) error {
	var raced error
	for _, s := range steps {
		if !s.isReturned() {
			continue
		}
		returned := Setback{ID: s.unit.id, Reason: text.Block(strings.ToValidUTF8(s.fault, "?"))}
		req := verbs.RejectRequest{ID: returned.ID, Reason: "it could not land: " + returned.Reason}
		req.Attempt = &lease.Attempt{Stage: lease.StageLand, Outcome: lease.OutcomeFailed, Cause: p.causeOf(s)}
		result, err := verbs.Reject.Call(ctx, p.board, req)
		if service.IsNotActionable(err) {
			withdrawn, readErr := p.anyWithdrawn(ctx, []string{returned.ID})
			if readErr != nil {
				return readErr
			}
			if withdrawn {
				raced = errOvertaken
				continue
			}
		}
		if err != nil {
			return err
		}
		returned.Successor = result.Successor.ID
		p.result.Returned = append(p.result.Returned, returned)
		if p.OnReturned != nil {
			p.OnReturned(returned)
		}
		if err := p.suggestUnion(ctx, s); err != nil {
			p.result.warn("the conflict of " + returned.ID + " is not counted towards a hint: " + err.Error())
		}
	}
	return raced
}

// causeOf returns the cause for the attempt of a step that is returned, or "".
func (p *pass) causeOf(s *step) string {
	switch {
	case len(s.conflicts) > 0:
		return lease.CauseConflict
	case p.checkFailures[s.fault]:
		return lease.CauseCheck
	}
	return ""
}
