package verbs

import (
	"errors"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// The fields that a refusal by a budget names.
const (
	dailyBudgetField = "daily_budget"
	itemBudgetField  = "item_budget"
)

// IsBudgetSpent reports whether the day's budget could not cover a run.
func IsBudgetSpent(err error) bool { return refusedBy(err, dailyBudgetField) }

// IsItemBudgetSpent reports whether a run was refused because its item has no budget left.
func IsItemBudgetSpent(err error) bool { return refusedBy(err, itemBudgetField) }

func refusedBy(err error, field string) bool {
	refusal, ok := errors.AsType[*lease.Error](err)
	return ok && refusal.Code == lease.CodeNotActionable && refusal.Details.Field == field
}

// Funds is a board's budgets, and where the day stands.
type Funds struct {
	lease.Budgets
	// Used is what today's runs have paid, with the reservations of holders that vanished.
	Used lease.Budget `json:"used"`
	// Reserved is what live runs may still use, or give back.
	Reserved lease.Budget `json:"reserved"`

	// keepsRoom says that work has to leave room for reviews, and forReviews how much for those of other items.
	keepsRoom  bool
	forReviews lease.Budget
}

// ReadFunds reads two files, whatever the size of the board.
func ReadFunds(v *engine.View) (Funds, error) {
	policy, err := v.Policy()
	if err != nil || !policy.Any() {
		return Funds{}, err
	}
	ledger, err := v.Ledger()
	if err != nil {
		return Funds{}, err
	}
	funds := Funds{Budgets: policy.Budgets}
	funds.Used, funds.Reserved = ledger.Today(v.Now)
	return funds, nil
}

// Cover returns the budget of the next run on an item, or refuses that run.
func (f Funds) Cover(v *engine.View, item *lease.Item) (lease.Budget, error) {
	itemLeft, err := f.itemLeft(v, item)
	if err != nil {
		return lease.Budget{}, err
	}
	dayLeft, _ := f.DailyBudget.Left(f.Used)
	run := f.ForRun(itemLeft, dayLeft)
	if !f.DailyBudget.Covers(f.Used.Plus(f.Reserved).Plus(run)) {
		return lease.Budget{}, f.Refusal(run)
	}
	if room := f.roomBeside(
		item,
		itemLeft,
		dayLeft,
	); !f.DailyBudget.Covers(
		f.Used.Plus(f.Reserved).Plus(run).Plus(room),
	) {
		refusal := f.Refusal(run)
		refusal.Message += "; " + f.DailyBudget.InItsUnits(room).String() + " is kept for reviews"
		return lease.Budget{}, refusal
	}
	return run, nil
}

// Refusal says that the day's budget cannot cover a run.
func (f Funds) Refusal(run lease.Budget) *lease.Error {
	refusal := lease.Errorf(lease.CodeNotActionable, "the daily budget of %s is spent: a run needs %s", f.DailyBudget, run).
		Hint("wait until midnight UTC, or raise it: acop config daily-budget AMOUNT")
	if !f.Used.IsZero() {
		refusal.Message += "; " + f.DailyBudget.InItsUnits(f.Used).String() + " is used"
	}
	if !f.Reserved.IsZero() {
		refusal.Message += "; " + f.DailyBudget.InItsUnits(f.Reserved).String() + " is reserved"
	}
	if !f.DailyBudget.Covers(f.RunBudget) {
		refusal = refusal.Hint("no day can cover that; lower it: acop config run-budget AMOUNT")
	}
	refusal.Details.Field = dailyBudgetField
	return refusal
}

func (f Funds) itemLeft(v *engine.View, item *lease.Item) (lease.Budget, error) {
	if f.ItemBudget.IsZero() {
		return lease.Budget{}, nil
	}
	cost, unpaid, err := CostOfRounds(v, item)
	if err != nil {
		return lease.Budget{}, err
	}
	left, spent := f.ItemBudget.Left(cost.Usage().Amount().Plus(unpaid))
	if !spent {
		return left, nil
	}
	refusal := lease.Errorf(lease.CodeNotActionable, "%s has spent its item budget of %s", item.ID(), f.ItemBudget).
		Hint("acop config item-budget AMOUNT").About(item.ID())
	if !unpaid.IsZero() {
		refusal.Message += ", counting " + unpaid.String() + " reserved by runs that have not reported"
	}
	refusal.Details.Field = itemBudgetField
	return lease.Budget{}, refusal
}

// CostOfRounds adds up all the rounds of an item, the later ones too.
func CostOfRounds(v *engine.View, item *lease.Item) (cost lease.Cost, unpaid lease.Budget, err error) {
	rounds, err := threadOf(v, item.ID())
	for _, round := range rounds {
		cost, unpaid = cost.Plus(round.Cost()), unpaid.Plus(round.Unpaid)
	}
	return cost, unpaid, err
}

// affordable lets a search for the next lease pass over the items on which no run can start.
type affordable struct {
	v     *engine.View
	funds Funds
	// refusal is why an item was passed over. The day's budget comes before an item's.
	refusal error
}

func newAffordable(v *engine.View, forRun bool, room *ReviewRoom) (_ *affordable, err error) {
	a := &affordable{v: v}
	if forRun {
		a.funds, err = ReadFundsFor(v, room)
	}
	return a, err
}

// allows fails with the day's refusal where that holds for every item alike.
func (a *affordable) allows(id string) (bool, error) {
	if !a.funds.Any() {
		return true, nil
	}
	item, err := a.v.Get(id)
	if err != nil {
		return false, err
	}
	_, err = a.funds.Cover(a.v, item)
	switch {
	case IsItemBudgetSpent(err):
		if a.refusal == nil {
			spent := lease.AsError(err)
			a.refusal = lease.Errorf(lease.CodeNoWork, "no run can start: %s", spent).Hint("%s", spent.Details.Hint)
		}
		return false, nil
	case IsBudgetSpent(err) && !a.funds.ItemBudget.IsZero():
		a.refusal = err
		return false, nil
	}
	return err == nil, err
}

// reserve sets the budget of a run aside, in the write that grants its lease.
func reserve(tx *engine.Tx, item *lease.Item, leaseID string, until time.Time, room *ReviewRoom) (lease.Budget, error) {
	funds, err := ReadFundsFor(tx.View, room)
	if err != nil || !funds.Any() {
		return lease.Budget{}, err
	}
	budget, err := funds.Cover(tx.View, item)
	if err != nil {
		return lease.Budget{}, err
	}
	item.Unpaid = item.Unpaid.Plus(budget)
	return budget, changeLedger(tx, func(ledger *lease.Ledger) bool {
		ledger.Reservations = append(ledger.Reservations,
			lease.Reservation{LeaseID: leaseID, ItemID: item.ID(), Agent: tx.Agent, Budget: budget, Until: until})
		return true
	})
}

// keepReserved moves the time at which the caller counts as vanished, if its lease has a reservation.
func keepReserved(tx *engine.Tx, leaseID string, until time.Time) error {
	return changeLedger(tx, func(ledger *lease.Ledger) bool {
		reservation := ledger.Reservation(leaseID)
		if reservation == nil || reservation.Agent != tx.Agent {
			return false
		}
		reservation.Until = until
		return true
	})
}

// settle pays what a run used in place of what its lease had reserved.
func settle(tx *engine.Tx, item *lease.Item, leaseID string, used lease.Usages) error {
	return changeLedger(tx, func(ledger *lease.Ledger) bool {
		amount := used.Total().Amount()
		freed := ledger.Pay(leaseID, amount, tx.Now)
		item.Unpaid = item.Unpaid.Minus(freed)
		return !amount.IsZero() || !freed.IsZero()
	})
}

// settlePart pays what a vanished run had reported. The rest of its reservation counts as spent.
func settlePart(tx *engine.Tx, item *lease.Item, leaseID string, used lease.Usages) error {
	return changeLedger(tx, func(ledger *lease.Ledger) bool {
		amount := used.Total().Amount()
		ledger.Pay("", amount, tx.Now)
		reservation := ledger.Reservation(leaseID)
		if reservation == nil {
			return !amount.IsZero()
		}
		rest := reservation.After(amount, tx.Now)
		item.Unpaid = item.Unpaid.Minus(reservation.Budget).Plus(rest.Budget)
		*reservation = rest
		return true
	})
}

func changeLedger(tx *engine.Tx, change func(*lease.Ledger) (changed bool)) error {
	ledger, err := tx.Ledger()
	if err != nil {
		return err
	}
	ledger.Forget(tx.Now)
	if !change(ledger) {
		return nil
	}
	return tx.Store(board.LedgerFile, ledger)
}

// activityToStore returns what a renewal keeps of an activity. That is nothing on a board that lacks the feature.
func activityToStore(tx *engine.Tx, given *lease.Activity) (*lease.Activity, error) {
	activity := given.Bounded(tx.Now)
	if err := given.Usage.Validate(); err != nil {
		return nil, err
	}
	if usable, err := useAttempts(tx); !usable || err != nil {
		return nil, err
	}
	return &activity, nil
}
