package deliver

import (
	"context"
	"errors"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Candidate is proven work, ready to go to its branch.
type Candidate struct {
	target *target
	// withCode are the units that change the branch.
	withCode []*unit
	// Branch is at From, or is new if that is "".
	Branch, From string
	// Head is the branch's new tip, or "" if the items add nothing to it.
	Head  string
	Items []verbs.Landed
	// Checks are those that passed on the tree of Head, or nil.
	Checks *lease.LandingChecks
}

func (c Candidate) ids() []string {
	var ids []string
	for _, item := range c.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

// Destination takes a candidate to its branch.
type Destination interface {
	// Submit returns a receipt if the items have landed, even beside an error. The error is errOvertaken if the
	// candidate is out of date, and a [*hostRefusal] if the host will not take its commits.
	Submit(ctx context.Context, c Candidate) (*Receipt, error)
}

// Receipt says that a candidate has landed.
type Receipt struct{ Warnings []string }

// hostRefusal is a host's or a pre-push hook's no to some commits.
type hostRefusal struct{ cause error }

func (r *hostRefusal) Error() string { return r.cause.Error() }

func (r *hostRefusal) Unwrap() error { return r.cause }

// directPush is the destination that moves the branch and the board in one push.
type directPush struct{ *pass }

func (d directPush) Submit(ctx context.Context, c Candidate) (*Receipt, error) {
	t := c.target
	if c.Head != "" {
		cleanUp, err := publish.SendAhead(ctx, d.board, publish.Outgoing{
			Commit: c.Head, Ref: "refs/heads/" + t.name, Name: "land-" + engine.NewOperationID(),
		})
		if lease.HasCode(err, lease.CodeValidationRequired) {
			return nil, &hostRefusal{err}
		}
		if err != nil {
			return nil, err
		}
		defer cleanUp()
	}
	if c.Head != "" {
		d.Progress("pushing to " + text.Line(t.name))
	}
	var landed *Receipt
	err := d.moveWithCheckout(ctx, t, c.Head, func() (err error) {
		landed, err = d.push(ctx, c)
		return err
	})
	if err == nil || landed != nil {
		return landed, err
	}
	return nil, d.explain(ctx, c, err)
}

func (d directPush) push(ctx context.Context, c Candidate) (*Receipt, error) {
	req := verbs.LandRequest{Branch: c.target.name, From: c.target.old, To: c.Head, Items: c.Items, Checks: c.Checks}
	board := d.yielding(c)
	reply, err := verbs.Land.Call(ctx, board, req)
	refusal, refused := errors.AsType[*engine.RefRefusal](err)
	if refused && !refusal.Stale && refusal.Ref != "refs/heads/"+req.Branch {
		req.KeepRefs = true // The host may only mind that the work refs are deleted.
		reply, err = verbs.Land.Call(ctx, board, req)
	}
	if err != nil {
		return nil, err
	}
	return &Receipt{Warnings: reply.Warnings}, nil
}

// explain tells a lost race and a host's refusal from other failures of a push.
func (d directPush) explain(ctx context.Context, c Candidate, failure error) error {
	refusal, refused := errors.AsType[*engine.RefRefusal](failure)
	switch {
	case refused && refusal.Stale:
		return errOvertaken
	case errors.Is(failure, errOvertaken), lease.HasCode(failure, lease.CodeOutcomeUnknown), engine.OutOfReach(failure):
		return failure
	}
	withdrawn, err := d.anyWithdrawn(ctx, c.ids())
	switch {
	case err != nil:
		return errors.Join(failure, err)
	case withdrawn:
		return errOvertaken
	case !refused:
		return failure
	}
	if saysProtected(failure, c.target.name) {
		failure = lease.AsError(failure).Hint(ProtectedHint)
	}
	if c.Head == "" {
		return failure
	}
	return &hostRefusal{failure}
}
