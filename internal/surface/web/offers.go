package web

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// offer is an action as one page shows it: all that its form needs.
type offer struct {
	action
	// Item is empty for the whole board.
	Item string
	// Seen is the digest of what the action applies to. Claim and Commit tie an acceptance to the work on the screen.
	Seen, Claim, Commit string
	// Address is the page's own, which takes the form.
	Address, FormToken string
	// Next, if set, is the place that shows the outcome.
	Next string
}

// offers is what the caller can do with an item. The templates "actions" and "buttons" show it.
type offers struct {
	Actions []offer
	Edit    bool
	// Blind says that the page cannot show the code, so an acceptance must say that it goes without.
	Blind bool
	// NoAccept says why a reviewer cannot accept this item.
	NoAccept string
	// AcceptAndNext, if set, is the place to which a second button leads after accepting.
	AcceptAndNext string
}

// Decisions are the actions that answer what the item waits for.
func (o offers) Decisions() []offer {
	return slices.DeleteFunc(slices.Clone(o.Actions), func(a offer) bool { return !a.Decides })
}

// Orders are the others.
func (o offers) Orders() []offer {
	return slices.DeleteFunc(slices.Clone(o.Actions), func(a offer) bool { return a.Decides })
}

// Only returns the actions with these names.
func (o offers) Only(names ...string) []offer {
	return slices.DeleteFunc(slices.Clone(o.Actions), func(a offer) bool { return !slices.Contains(names, a.Name) })
}

func (v *visit) offer(a action) offer {
	return offer{action: a, Address: v.root() + v.place(), FormToken: v.session.formToken}
}

// lastSeen looks at the state that the page's own reads have just fetched.
func (s *Site) lastSeen(v *visit, look func(*engine.View) error) error {
	_, err := engine.ReadCached(v.r.Context(), s.board.As(v.session.caller),
		func(view *engine.View) (*engine.Reply, error) { return &engine.Reply{}, look(view) })
	return err
}

// offersOn is for a page about one item.
func (s *Site) offersOn(v *visit, shown *verbs.ShowResult) (offered offers, err error) {
	err = s.lastSeen(v, func(view *engine.View) (err error) {
		offered, err = v.offersIn(view, shown)
		return err
	})
	return offered, err
}

// offersByID is for a page that lists items. It has no Accept, which is for the page that shows the work.
func (s *Site) offersByID(v *visit, ids []string) (map[string]offers, error) {
	byID := map[string]offers{}
	return byID, s.lastSeen(v, func(view *engine.View) error {
		for _, id := range ids {
			shown, err := verbs.ShowIn(view, id)
			if err != nil {
				return err
			}
			offered, err := v.offersIn(view, shown)
			if err != nil {
				return err
			}
			offered.Actions = slices.DeleteFunc(offered.Actions, func(a offer) bool { return a.Name == "accept" })
			byID[id] = offered
		}
		return nil
	})
}

func (v *visit) offersIn(view *engine.View, shown *verbs.ShowResult) (offers, error) {
	item, err := view.Get(shown.WorkItem.ID)
	if err != nil {
		return offers{}, err
	}
	offered := offers{Edit: !item.Status().Terminal() && verbs.MayCall(view, verbs.Edit.Row) == nil}
	for _, a := range actions {
		if !a.applies(item) || verbs.MayCall(view, a.verb) != nil {
			continue
		}
		if a.refusal != nil {
			if err := a.refusal(view, item); err != nil {
				if a.Name == "accept" {
					offered.NoAccept = plainSentence(lease.AsError(err).Message)
				}
				continue
			}
		}
		form := v.offer(a)
		form.Item, form.Seen = item.ID(), a.subject.digest(shown)
		if done := shown.Completion; done != nil {
			form.Claim, form.Commit = done.ClaimID, commitOf(done)
		}
		if a.Name == "overrule" {
			form.Next = itemPlace(shown.CurrentRound)
		}
		offered.Actions = append(offered.Actions, form)
	}
	return offered, nil
}

// boardOffers returns Pause or Resume for the whole board, if the caller may, for the template "buttons".
func (s *Site) boardOffers(v *visit) (offered []offer, err error) {
	err = s.lastSeen(v, func(view *engine.View) error {
		paused, err := view.BoardPause()
		form := v.offer(boardActions[0])
		if paused != nil {
			form = v.offer(boardActions[1])
		}
		form.Seen = pauseDigest(paused)
		if verbs.MayCall(view, form.verb) == nil && verbs.MayOrder(view) == nil {
			offered = []offer{form}
		}
		return err
	})
	return offered, err
}

// acting takes the buttons of a page, and leads back to it. Mount it for POST at the page's own path.
func (s *Site) acting(show func(*visit) error) func(*visit) error { return posting(s.act, show) }

func (s *Site) act(v *visit) error {
	all := slices.Concat(actions, boardActions)
	at := slices.IndexFunc(all, func(a action) bool { return a.Name == v.typed("action") })
	if at < 0 {
		return lease.Errorf(lease.CodeSchemaViolation, "The form names no action.").Hint("reload the page")
	}
	a, board := all[at], s.board.As(v.retrying())
	o := order{
		id: cmp.Or(v.typed("item"), v.r.URL.Query().Get("id")), text: v.typed("text"),
		claim: v.typed("claim"), commit: v.typed("commit"), unseen: v.typed("unseen") != "",
	}
	switch {
	case a.Required && strings.TrimSpace(o.text) == "":
		return lease.Errorf(lease.CodeSchemaViolation, "Write something first: the next worker will read it.")
	case a.Confirm != "" && v.typed("sure") == "":
		return lease.Errorf(lease.CodeSchemaViolation, "This cannot be taken back, so tick its box first.")
	case at >= len(actions):
		board = ifBoardStillAsSeen(board, v.typed("seen"))
	case a.subject != nil:
		board = ifStillAsSeen(board, o.id, a.subject, v.typed("seen"))
	}
	if err := a.call(v.r.Context(), board, o); err != nil {
		return err
	}
	back := v.place()
	if v.r.URL.Path == "/ui/review" {
		back = itemPlace(o.id) // A review page never renews itself, and its work is now decided.
	}
	v.goTo(cmp.Or(knownPlace(v.typed("next")), back))
	return nil
}
