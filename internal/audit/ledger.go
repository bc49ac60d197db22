package audit

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"acop/internal/board"
	"acop/lease"
)

type ledgerChange = Change[lease.Ledger]

// spending is that the days' sums only rise, and that a reservation is its agent's alone.
// What a run used is its holder's word.
var spending = &Files[lease.Ledger]{
	Path: board.LedgerFile, Code: "illegal_ledger_change", Decode: (*board.View).DecodeLedger,
	Present: []Invariant[lease.Ledger]{
		Never("ledger-listed", "the board lacks the feature for the ledger", func(c *ledgerChange) bool {
			return !c.After.ListsAttempts() || (len(c.Is.Reservations) > 0 && !c.After.ListsBudgets())
		}),
		Needs[lease.Ledger]("ledger-verb", "this verb neither reserves nor pays",
			Claims, Renews, Reviews, Releases, Accepts, Rejects, Retries, Pays),
		Check("ledger-rises", paidRises),
		Check("reservation-own", ownReservations),
		Check("reservation-covered", covered),
	},
	Removed: Forbidden[lease.Ledger]("ledger-kept", "the ledger was removed"),
}

// costs is that an item and the ledger change together.
var costs = []Invariant[lease.Item]{
	Never("attempt-paid", "the ledger did not rise by what the attempt used", func(c *itemChange) bool {
		if sameAttempts(c.Was, c.Is) || c.May(Blames) {
			return false
		}
		day, amount := lease.Day(c.At), newestAttempt(c).Usage.Total().Amount()
		return c.ledger(c.After).Paid[day] != c.ledger(c.Before).Paid[day].Plus(amount)
	}),
	Never("unpaid-as-reserved", "what the item has not paid differs from its reservations", func(c *itemChange) bool {
		if c.Was.Unpaid == c.Is.Unpaid {
			return false
		}
		return !c.unpaidFollows(c.Was, c.Is)
	}),
}

// ledger returns that of a view, without what the commit may forget.
func (s *Step) ledger(v *board.View) *lease.Ledger {
	stored, err := v.Ledger()
	s.noteUnreadable(err)
	stored.Forget(s.At)
	return stored
}

func (s *Step) unpaidFollows(was, is *lease.Item) bool {
	reserved := func(v *board.View) (sum lease.Budget) {
		for _, r := range s.ledger(v).Reservations {
			if r.ItemID == is.ID() {
				sum = sum.Plus(r.Budget)
			}
		}
		return sum
	}
	return is.Unpaid == was.Unpaid.Minus(reserved(s.Before)).Plus(reserved(s.After))
}

// bothSides returns an item before and after the commit, or an error if it is missing from either.
func (s *Step) bothSides(id string) (was, is *lease.Item, err error) {
	was, err = s.Before.Item(id)
	if is = s.item(id); err == nil && (was == nil || is == nil) {
		err = fmt.Errorf("there is no item %s", id)
	}
	return was, is, err
}

func paidRises(c *ledgerChange) error {
	want := c.ledger(c.Before)
	for _, change := range c.Changes {
		if change.Old == "" || change.New == "" || !items.owns(change.Path) {
			continue
		}
		was, err := decode(c.Step, items.Decode, change, change.Old)
		if err != nil {
			return err
		}
		is, err := decode(c.Step, items.Decode, change, change.New)
		if err != nil {
			return err
		}
		if last := len(is.Attempts) - 1; last >= 0 && !sameAttempts(was, is) {
			want.Pay("", is.Attempts[last].Usage.Total().Amount(), c.At)
		}
	}
	return ErrorIf(!maps.Equal(want.Paid, c.ledger(c.After).Paid),
		"a day's sum was lowered, or raised by what no attempt used")
}

func ownReservations(c *ledgerChange) error {
	before, after := c.ledger(c.Before), c.ledger(c.After)
	for _, r := range slices.Concat(before.Reservations, after.Reservations) {
		was, is := before.Reservation(r.LeaseID), after.Reservation(r.LeaseID)
		if reflect.DeepEqual(was, is) {
			continue
		}
		if r.Agent != c.Agent {
			return fmt.Errorf("the reservation of %s belongs to %s", r.LeaseID, r.Agent)
		}
		itemWas, itemIs, err := c.bothSides(r.ItemID)
		if err != nil {
			return err
		}
		longest := c.At.Add(time.Duration(c.policy().MaxTTLSeconds) * time.Second)
		switch {
		case !c.unpaidFollows(itemWas, itemIs):
			return errors.New("a reservation changed without its item")
		case is == nil && !c.May(Pays) && !itemIs.HasPaid(r.LeaseID):
			return errors.New("a reservation was dropped without its attempt")
		case is == nil || c.May(Retries):
		case was != nil && c.May(Pays) && paysPart(itemWas, itemIs, *was, *is, c.At):
		case was == nil && !grants(itemWas, itemIs, r.LeaseID):
			return errors.New("a reservation was made without its lease")
		case was != nil && (was.Budget != is.Budget || was.ItemID != is.ItemID):
			return errors.New("a reservation was changed")
		case is.Until.Before(c.At) || (is.Until.After(longest) && !c.May(Pays)):
			return errors.New("a reservation does not end with its lease")
		}
	}
	return nil
}

// paysPart reports whether a reservation has fallen by just what the new attempt of its vanished holder used.
func paysPart(itemWas, itemIs *lease.Item, was, is lease.Reservation, at time.Time) bool {
	if itemWas.HasPaid(was.LeaseID) || !itemIs.HasPaid(was.LeaseID) {
		return false
	}
	want := was.After(itemIs.Attempts[len(itemIs.Attempts)-1].Usage.Total().Amount(), at)
	return is.ItemID == want.ItemID && is.Budget == want.Budget && is.Until.Equal(want.Until)
}

// grants reports whether a lease begins between two versions of an item.
func grants(was, is *lease.Item, leaseID string) bool {
	if board.StageOfLease(is, leaseID) == lease.StageWork {
		return is.ClaimID == leaseID && was.ClaimID != leaseID
	}
	return is.Review != nil && (was.Review == nil || was.Review.Number != is.Review.Number)
}

func covered(c *ledgerChange) error {
	before := c.ledger(c.Before)
	isNew := func(r lease.Reservation) bool { return before.Reservation(r.LeaseID) == nil }
	if !c.May(Retries) && !slices.ContainsFunc(c.ledger(c.After).Reservations, isNew) {
		return nil
	}
	spent, reserved := c.Is.Today(c.At)
	return ErrorIf(!c.policy().DailyBudget.Covers(spent.Plus(reserved)), "the day's budget does not cover the run")
}

// onlyPays reports whether an item changes in nothing but what its runs cost, which may come after its end.
func onlyPays(c *itemChange) bool {
	rest := *c.Is
	rest.Attempts, rest.DroppedFailures = c.Was.Attempts, c.Was.DroppedFailures
	rest.DroppedCost, rest.Unpaid = c.Was.DroppedCost, c.Was.Unpaid
	return c.May(Pays) && reflect.DeepEqual(&rest, c.Was)
}
