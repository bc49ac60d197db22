package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

const notesShown = 10

// ShowResult is everything about one item.
type ShowResult struct {
	engine.Reply
	Card
	FencingToken int64               `json:"fencing_token"`
	Requirements []lease.Requirement `json:"validation_requirements"`
	Operations   []lease.Operation   `json:"operations"`
	Artifacts    []lease.Artifact    `json:"artifacts"`
	// Entries are the newest notes, newest first, out of EntriesTotal.
	Entries      []lease.Entry     `json:"blackboard_entries"`
	EntriesTotal int               `json:"blackboard_entries_total"`
	After        []string          `json:"after"`
	Lane         string            `json:"lane_id,omitempty"`
	Acceptance   *lease.Acceptance `json:"acceptance,omitempty"`
	// Ahead is set if the work was started before its upstream work was accepted.
	Ahead *lease.Ahead `json:"ahead,omitempty"`
	// StartsOn is the unlanded work that the item's claim took on as upstream.
	StartsOn []string `json:"starts_on,omitempty"`
	// Checkpoint is the published work of an item that is not completed.
	Checkpoint *lease.Checkpoint `json:"checkpoint,omitempty"`
	// ReviewCommand shows the completed change, and Outside lists its paths that the item does not own.
	ReviewCommand string   `json:"review_command,omitempty"`
	Outside       []string `json:"outside_owned_paths"`
	// Diffstat is set by the command line, where the commit can be had.
	Diffstat     *Diffstat `json:"diffstat,omitempty"`
	Supersedes   string    `json:"supersedes,omitempty"`
	SupersededBy string    `json:"superseded_by,omitempty"`
	// CurrentRound is the item that now stands for this one, if it was superseded.
	CurrentRound string `json:"current_round,omitempty"`
	// Earlier lists the rounds before this one, newest first. Entries and Answers include theirs.
	Earlier []PastRound   `json:"earlier_rounds,omitempty"`
	Answers []lease.Entry `json:"answers,omitempty"`
	// Told has what people have told the agents of this and earlier rounds, oldest first.
	Told []lease.Entry `json:"told,omitempty"`
	// Discard is the latest pause --discard. StartClean is set from then until the run after it has ended.
	Discard    *lease.Discard `json:"discard,omitempty"`
	StartClean bool           `json:"start_clean,omitempty"`
	// UpstreamDecisions are the notes of kind decision on the items in After.
	UpstreamDecisions []lease.Entry `json:"upstream_decisions,omitempty"`
	// Epics are the item's parent, that one's parent, and so on.
	Epics []engine.Epic `json:"epics,omitempty"`
	// LandedIn is the commit with which the change reached its branch.
	LandedIn string `json:"landed_in,omitempty"`
	// Reason says why the item was cancelled or superseded.
	Reason string `json:"reason,omitempty"`
	// Imported marks work that arrived already done, with no acceptance on this board.
	Imported bool `json:"imported,omitempty"`
	// Hold says why the finished work cannot go on.
	Hold *lease.Hold `json:"hold,omitempty"`
	// Attempts are the newest runs on this round, oldest first.
	Attempts []lease.Attempt `json:"attempts,omitempty"`
	// Usage is what the runs on all the rounds reported. Unpaid is the budget of those that have not.
	Usage  lease.Cost   `json:"usage"`
	Unpaid lease.Budget `json:"unpaid,omitzero"`
	// Activity is what the agent last did, while one runs.
	Activity *lease.Activity `json:"activity,omitempty"`
}

// Diffstat is the size of a change, as git finds it.
type Diffstat struct {
	Files   int `json:"files"`
	Added   int `json:"lines_added"`
	Removed int `json:"lines_removed"`
}

var showCommand = &engine.Command{
	Usage: "show ID", Group: "Look",
	Short:   "Show one item with its claim, blockers and newest notes",
	Example: `  acop show api`,
	Items:   engine.AnyItem,
	Flags:   map[string]string{"reason": ""},
}

// showItem returns one item.
func showItem(ctx context.Context, b *engine.Board, req ItemRequest) (*ShowResult, error) {
	return engine.Read(ctx, b, showing(req.ID))
}

// ShowSeen is show from the last state seen, which saves a connection straight after a write. A server is asked as
// usual.
func ShowSeen(ctx context.Context, service engine.Service, id string) (*ShowResult, error) {
	if b := engine.Direct(service); b != nil {
		return engine.ReadCached(ctx, b, showing(id))
	}
	return Show.Call(ctx, service, ItemRequest{ID: id})
}

// Provided returns a view of the board on which a write goes ahead only if check passes the item, as show would give
// it.
// The check runs inside each attempt, on the state that the write would change.
func Provided(b *engine.Board, id string, check func(now *ShowResult) error) *engine.Board {
	return b.Provided(func(v *engine.View) error {
		now, err := showing(id)(v)
		if err != nil {
			return err
		}
		return check(now)
	})
}

func showing(id string) func(*engine.View) (*ShowResult, error) {
	return func(v *engine.View) (*ShowResult, error) {
		item, err := v.Get(id)
		if err != nil {
			return nil, err
		}
		card, err := card(v, item)
		if err != nil {
			return nil, err
		}
		checkpoint := item.Checkpoint
		if card.Completion = item.Completion; item.Completion != nil {
			checkpoint = nil
		}
		shown := &ShowResult{
			Card: card, FencingToken: item.FencingToken, Requirements: engine.OrEmpty(item.Requirements),
			Operations: engine.OrEmpty(item.Operations), Artifacts: engine.OrEmpty(item.Artifacts),
			After: engine.OrEmpty(item.After), Ahead: item.Ahead, Lane: item.Lane, Acceptance: item.Acceptance,
			ReviewCommand: reviewCommand(item.Completion), Outside: engine.OrEmpty(item.Outside()),
			Supersedes: item.Supersedes, SupersededBy: item.SupersededBy, Reason: item.Reason, Imported: item.Imported,
			Checkpoint: checkpoint, LandedIn: item.LandedIn, Epics: v.EpicsAbove(item),
			StartsOn: item.StartsOn, Attempts: item.Attempts, Hold: item.Hold,
		}
		if shown.Usage, shown.Unpaid, err = CostOfRounds(v, item); err != nil {
			return nil, err
		}
		if shown.Activity, err = activityOf(v, item); err != nil {
			return nil, err
		}
		shown.Discard, shown.StartClean = item.Discard, item.StartsClean()
		err = addThread(v, shown, item)
		shown.Entries, shown.EntriesTotal = lease.WithoutDocuments(shown.Entries, shown.EntriesTotal)
		return shown, err
	}
}

// activityOf returns that of the item's live lease, or nil.
func activityOf(v *engine.View, item *lease.Item) (*lease.Activity, error) {
	if item.Status() == lease.Completed && item.Review.Live(v.Now) {
		return item.Review.Activity, nil
	}
	grant, err := v.GrantOf(item)
	if grant == nil {
		return nil, err
	}
	return grant.Activity, nil
}

func reviewCommand(done *lease.Completion) string {
	switch {
	case done == nil || done.Change == nil:
		return ""
	case done.Change.Base == "":
		return "git log --patch " + done.Change.Commit
	}
	return "git diff " + done.Change.Base + " " + done.Change.Commit
}
