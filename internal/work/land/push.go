package land

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// errOvertaken says that the branch or an item has changed since the batch was made.
var errOvertaken error = lease.Errorf(lease.CodeRateLimited, "others keep changing the branch or its items").Hint("run the command again")

// push moves the branch to the last step, and consumes what lands. slow says that checks ran since the board was read.
func (p *pass) push(ctx context.Context, t *target, steps []step, slow bool) error {
	req := engine.LandRequest{Branch: t.name, From: t.old}
	var ids []string
	for _, s := range steps {
		if !s.lands() {
			continue
		}
		for _, id := range s.unit.ids() {
			landed := engine.Landed{ID: id}
			if s.unit.change != nil {
				if landed.Commit = cmp.Or(s.unit.landedIn, s.head); s.head != t.old {
					req.To = s.head
				}
			}
			req.Items, ids = append(req.Items, landed), append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if req.To != "" {
		cleanUp, err := publish.SendAhead(ctx, p.board, publish.Parcel{
			Commit: req.To, Ref: "refs/heads/" + t.name, Name: "land-" + engine.NewOperationID(),
		})
		if err != nil {
			return err
		}
		defer cleanUp()
	}
	// A host without atomic pushes takes the branch first, so a rejection must be seen before that.
	if slow && p.outdated(ctx, ids) {
		return errOvertaken
	}
	if req.To != "" {
		p.Progress("pushing to " + text.Line(t.name))
	}
	err := p.withCheckout(ctx, t, req.To, func() error {
		reply, err := engine.Land.Call(ctx, p.board, req)
		if refusal, ok := errors.AsType[*engine.RefRefusal](err); ok && !refusal.Stale && refusal.Ref != "refs/heads/"+t.name {
			req.KeepRefs = true
			reply, err = engine.Land.Call(ctx, p.board, req)
		}
		if err == nil {
			p.landed(t, req, reply)
		}
		return err
	})
	refusal, refused := errors.AsType[*engine.RefRefusal](err)
	switch {
	case err == nil || t.moved || errors.Is(err, errOvertaken) || lease.HasCode(err, lease.CodeOutcomeUnknown):
		return err
	case refused && refusal.Stale, !engine.OutOfReach(err) && p.outdated(ctx, ids):
		return errOvertaken
	case refused:
		return lease.AsError(err).Hint("if %s is protected, land on another branch, and open one pull request: acop land --into BRANCH", text.Line(t.name))
	}
	return err
}

func (p *pass) landed(t *target, req engine.LandRequest, reply *engine.Reply) {
	if req.To != "" && t.old == "" {
		p.result.Notes = append(p.result.Notes, "created the branch "+t.name+", which did not exist")
	}
	if req.To != "" && len(t.commands()) == 0 {
		p.result.Notes = appendNew(p.result.Notes, t.name+" has no checks to land by, so none ran; set checks in "+settings.FileName)
	}
	t.old, t.moved = cmp.Or(req.To, t.old), req.To != ""
	p.result.Branch, p.result.Head, p.result.Warnings = t.name, t.old, append(p.result.Warnings, reply.Warnings...)
	for _, item := range req.Items {
		if item.Commit == "" {
			p.result.Notes = append(p.result.Notes, item.ID+" had no code, so it adds nothing to "+t.name)
		}
		if p.result.Landed = append(p.result.Landed, item.ID); p.OnLanded != nil {
			p.OnLanded(item.ID)
		}
	}
}

// outdated reports whether the board is known to be against landing any of the items by now.
func (p *pass) outdated(ctx context.Context, ids []string) bool {
	traced, err := engine.Trace.Call(ctx, p.board, engine.TraceRequest{IDs: ids})
	return err == nil && slices.ContainsFunc(ids, func(id string) bool {
		t := traced.Items[id]
		return t == nil || t.Item.Status() != lease.Accepted || len(t.Unmet) > 0
	})
}

// sendBack rejects the guilty. It follows the push, so that nobody is blamed for a clash with work that did not land.
func (p *pass) sendBack(ctx context.Context, steps []step) error {
	var raced error
	for _, s := range steps {
		if s.fault == "" || s.held {
			continue
		}
		returned := Setback{ID: s.unit.id, Reason: text.Block(strings.ToValidUTF8(s.fault, "?"))}
		result, err := engine.Reject.Call(ctx, p.board, engine.RejectRequest{ID: returned.ID, Reason: "it could not land: " + returned.Reason})
		if service.IsNotActionable(err) && p.outdated(ctx, []string{returned.ID}) {
			raced = errOvertaken
			continue
		} else if err != nil {
			return err
		}
		returned.Successor = result.Successor.ID
		if p.result.Returned = append(p.result.Returned, returned); p.OnReturned != nil {
			p.OnReturned(returned)
		}
	}
	return raced
}
