package lease

import (
	"cmp"
	"slices"
	"time"

	"acop/internal/set"
)

// Draft is what a producer says about an item. An empty string or a nil list
// is an omitted field: a new item gets the default, a stored one keeps its value.
type Draft struct {
	Document
	// HasScore tells an actionability score of zero from an omitted one.
	HasScore bool `json:"has_score,omitempty"`
	// After replaces the upstream items. Blockers that name an item add to them.
	After []string `json:"after,omitzero"`
	// Lane puts the item in a lane of a flow.
	Lane string `json:"lane_id,omitempty"`
	// Parent is the epic that the item is part of, and FoundIn the item during which it was discovered.
	Parent  string `json:"parent,omitempty"`
	FoundIn string `json:"found_in,omitempty"`
	// Labels replaces the item's labels.
	Labels []string `json:"labels,omitzero"`
	// Paused makes a new item start paused. A stored one is left as it is.
	Paused bool `json:"paused,omitempty"`
	// Epic makes an item that has no children yet wait for some.
	Epic bool `json:"epic,omitempty"`
	// Task is what a new item remembers of its plan.
	Task *Task `json:"task,omitempty"`
	// Beside, on one draft of an import, replaces the documents of all its items.
	Beside []Beside `json:"beside,omitzero"`
	// File and Line say where the draft was read, for errors.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// NewRequirement returns the requirement that a bare ID stands for.
func NewRequirement(id string) Requirement {
	return Requirement{ID: id, Kind: "check", Summary: id}
}

// NewItem builds the item that a draft describes. Only an import may bring in
// work that is under way, which loses its claim, or done, which is marked.
func NewItem(d *Draft, producer string, now time.Time, importing bool) (*Item, error) {
	status := cmp.Or(d.WorkItem.Status, Ready)
	if err := OneOf("work_item.status", status, Statuses()); err != nil {
		return nil, err
	}
	if !importing && !CanMove("", status) {
		return nil, Invalid("work_item.status", "a new item must be ready, blocked or requires_attention, not %s",
			status)
	}
	it := &Item{ProtocolVersion: Version, WorkItem: WorkItem{
		ID: d.WorkItem.ID, ProtocolVersion: Version, Kind: Kinds()[0], CreatedAt: now,
		Producer: cmp.Or(d.WorkItem.Producer, producer), Status: status, Priority: "medium", Actionability: 0.5,
	}}
	if !d.WorkItem.CreatedAt.IsZero() {
		it.WorkItem.CreatedAt = d.WorkItem.CreatedAt.UTC()
	}
	if status.Held() {
		it.WorkItem.Status = Ready
	}
	it.Task = d.Task
	it.Imported = !it.Status().Waiting()
	it.ReviewAtAcceptance = status != Blocked && status != RequiresAttention &&
		slices.ContainsFunc(d.Blockers, func(b Blocker) bool { return b.Code == BlockerReview })
	if d.Paused {
		it.Pause = &Pause{Agent: producer, At: now}
	}
	it.merge(d)
	if status == Blocked && len(it.Blockers) == 0 && len(it.After) == 0 {
		it.Blockers = []Blocker{{Code: BlockerDecision, Severity: "medium", Summary: "submitted as blocked"}}
	}
	it.UpdateStatus()
	if err := it.CheckLimits(&Item{}); err != nil {
		return nil, err
	}
	return it, it.Validate()
}

// Revise returns a copy of the item with a repeated draft applied. The draft's
// status, producer and creation time are ignored: a repeat resets nothing.
func (it *Item) Revise(d *Draft) (*Item, error) {
	if err := OneOf("work_item.status", cmp.Or(d.WorkItem.Status, Ready), Statuses()); err != nil {
		return nil, err
	}
	next := it.Clone()
	next.merge(d)
	next.UpdateStatus()
	return next, next.CheckLimits(it)
}

// Clone returns a copy whose blockers and upstream items can change on their own.
func (it *Item) Clone() *Item {
	next := *it
	next.Blockers = slices.Clone(it.Blockers)
	next.Resolved = slices.Clone(it.Resolved)
	next.After = slices.Clone(it.After)
	next.Children = slices.Clone(it.Children)
	return &next
}

// CheckRevision refuses a change that the item's status no longer allows.
func (it *Item) CheckRevision(next *Item) error {
	if err := next.Validate(); err != nil {
		return err
	}
	switch status := it.Status(); {
	case status.Terminal():
		return it.Refuse("changed")
	case !status.Waiting() && !it.SameTerms(next):
		return it.Refuse("given other paths, symbols, requirements or kind")
	case !status.Waiting() && it.Lane != next.Lane:
		return it.Refuse("moved to another lane")
	case !status.Open() && len(next.Blockers) > len(it.Blockers):
		return it.Refuse("blocked")
	}
	return nil
}

// SameTerms reports whether both items own the same and demand the same.
// The terms are fixed from the moment that a worker claims the item.
func (it *Item) SameTerms(other *Item) bool {
	a, b := &it.WorkItem, &other.WorkItem
	return a.Kind == b.Kind && slices.Equal(a.Paths, b.Paths) && slices.Equal(a.Symbols, b.Symbols) &&
		slices.EqualFunc(it.Requirements, other.Requirements, func(x, y Requirement) bool {
			return x.ID == y.ID && x.Kind == y.Kind && x.Summary == y.Summary &&
				slices.Equal(x.ArtifactIDs, y.ArtifactIDs)
		})
}

func (it *Item) merge(d *Draft) {
	w, given := &it.WorkItem, &d.WorkItem
	override(&w.Kind, given.Kind)
	override(&w.Priority, given.Priority)
	override(&w.Title, given.Title)
	override(&w.Summary, given.Summary)
	override(&w.Repo, given.Repo)
	override(&w.WorkspaceRoot, given.WorkspaceRoot)
	override(&w.Branch, given.Branch)
	override(&w.Worktree, given.Worktree)
	override(&w.SourceHandoffID, given.SourceHandoffID)
	override(&w.CorrelationID, given.CorrelationID)
	override(&w.TargetAgent, given.TargetAgent)
	if d.HasScore || given.Actionability != 0 {
		w.Actionability = given.Actionability
	}
	replace(&w.Participants, given.Participants)
	replace(&w.Paths, given.Paths)
	replace(&w.Symbols, given.Symbols)
	replace(&it.Operations, d.Operations)
	replace(&it.Artifacts, d.Artifacts)
	replace(&it.Requirements, d.Requirements)
	replace(&it.After, d.After)
	override(&it.Parent, d.Parent)
	override(&it.FoundIn, d.FoundIn)
	if d.Labels != nil {
		seen := set.Set[string]{}
		replace(&it.Labels,
			slices.DeleteFunc(slices.Clone(d.Labels), func(label string) bool { return !seen.Add(label) }))
	}
	it.Join(cmp.Or(d.Lane, it.Lane))
	if d.Epic && len(it.Children) == 0 && it.Status().Waiting() {
		it.Derive(BlockerChildren, NoChildrenYet)
	}
	if len(d.Blockers) == 0 {
		return
	}
	known := set.Of(slices.Concat(it.Resolved, it.Blockers))
	awaited := set.By(it.Blockers, Blocker.upstream)
	after := set.Of(it.After)
	for _, blocker := range d.Blockers {
		if !blocker.OfEpic() && known.Add(blocker) && (blocker.DependsOn == "" || awaited.Add(blocker.DependsOn)) {
			it.Blockers = append(it.Blockers, blocker)
		}
		if blocker.DependsOn != "" && after.Add(blocker.DependsOn) {
			it.After = append(it.After, blocker.DependsOn)
		}
	}
}

func override[T ~string](stored *T, given T) { *stored = cmp.Or(given, *stored) }

func replace[T any](stored *[]T, given []T) {
	switch {
	case len(given) > 0:
		*stored = slices.Clone(given)
	case given != nil:
		*stored = nil
	}
}
