package lease

import (
	"maps"
	"slices"
	"time"
)

// Ledger is what runs have paid in the last days, and what they have reserved and not yet paid.
type Ledger struct {
	ProtocolVersion string `json:"protocol_version"`
	// Paid is by the day in UTC on which a run ended.
	Paid         map[string]Budget `json:"paid,omitempty"`
	Reservations []Reservation     `json:"reservations,omitempty"`
}

// Reservation is the budget of a run that has not paid. It outlasts its lease, which the run's own command may end.
type Reservation struct {
	LeaseID string `json:"lease_id"`
	ItemID  string `json:"work_item_id"`
	Agent   string `json:"agent"`
	Budget  Budget `json:"budget"`
	// Until moves with the lease's end. After it the holder has vanished, and the whole budget counts as spent.
	Until time.Time `json:"until_utc"`
}

// After returns what is left of the reservation of a holder that has vanished, once it has paid what it had reported.
func (r Reservation) After(paid Budget, now time.Time) Reservation {
	r.Budget = r.Budget.Minus(paid)
	if now.Before(r.Until) {
		r.Until = now
	}
	return r
}

// Day names the day in UTC to which a time belongs.
func Day(at time.Time) string { return at.UTC().Format(time.DateOnly) }

// Outdated reports whether the ledger may forget a day. Yesterday stays, for a machine whose clock is behind.
func Outdated(day string, now time.Time) bool { return day < Day(now.Add(-24*time.Hour)) }

// Validate checks a stored ledger.
func (l *Ledger) Validate() error {
	for day, paid := range l.Paid {
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return Invalid("paid", "%q is not a day", day)
		}
		if err := paid.validate("paid"); err != nil {
			return err
		}
	}
	for i, r := range l.Reservations {
		if l.Reservation(r.LeaseID) != &l.Reservations[i] {
			return Invalid("reservations", "%q has two", r.LeaseID)
		}
		if err := firstError(CheckID("work_item_id", r.ItemID), CheckAgent(r.Agent), r.Budget.validate("budget"),
			checkTime("until_utc", r.Until)); err != nil {
			return err
		}
	}
	return CheckVersion(l.ProtocolVersion)
}

// Reservation returns that of a lease, or nil.
func (l *Ledger) Reservation(leaseID string) *Reservation {
	at := slices.IndexFunc(l.Reservations, func(r Reservation) bool { return r.LeaseID == leaseID })
	if at < 0 {
		return nil
	}
	return &l.Reservations[at]
}

// Today returns what the day has spent for good, and what live runs have reserved. A reservation counts on every day
// that it reaches, so a run that spans midnight is covered whichever day it pays on.
func (l *Ledger) Today(now time.Time) (spent, reserved Budget) {
	spent = l.Paid[Day(now)]
	for _, r := range l.Reservations {
		switch {
		case now.Before(r.Until):
			reserved = reserved.Plus(r.Budget)
		case Day(r.Until) == Day(now):
			spent = spent.Plus(r.Budget)
		}
	}
	return spent, reserved
}

// Pay adds an amount to the day, ends the lease's reservation, and returns what that was.
func (l *Ledger) Pay(leaseID string, amount Budget, now time.Time) (freed Budget) {
	if r := l.Reservation(leaseID); r != nil {
		freed = r.Budget
		l.Reservations = slices.DeleteFunc(l.Reservations, func(r Reservation) bool { return r.LeaseID == leaseID })
	}
	if amount.IsZero() {
		return freed
	}
	if l.Paid == nil {
		l.Paid = map[string]Budget{}
	}
	l.Paid[Day(now)] = l.Paid[Day(now)].Plus(amount)
	return freed
}

// Forget drops what counts on no day that is kept.
func (l *Ledger) Forget(now time.Time) {
	maps.DeleteFunc(l.Paid, func(day string, _ Budget) bool { return Outdated(day, now) })
	l.Reservations = slices.DeleteFunc(l.Reservations, func(r Reservation) bool { return Outdated(Day(r.Until), now) })
}
