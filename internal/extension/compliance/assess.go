package compliance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/text"
	"acop/lease"
)

// Case is all that decides whether one item complies at one instant.
type Case struct {
	Catalog *Catalog
	Item    *lease.Item
	Dossier *Dossier
	// Worker holds the item or has completed it, and Former held it or an earlier round.
	// Their own reviews and exceptions do not count, and they overrule nobody's finding.
	Worker string
	Former []string
	Now    time.Time
	// Ordered says that the board's format has [Filed.Follows].
	Ordered bool
	// Tied says that the board has the feature for [Filed.Saw].
	Tied bool
	// beforeWork judges a step that precedes any change, so it does not matter which one a pass saw.
	beforeWork bool
	// Lenient applies the rules of format 1: evidence is ordered by its time, and Former is ignored.
	Lenient bool
}

// IsWorker reports whether the item is the agent's own work.
func (c *Case) IsWorker(agent string) bool {
	if c.Lenient || agent == "" {
		return agent != "" && agent == c.Worker
	}
	same := func(worker string) bool { return text.SameName(worker, agent) }
	return same(c.Worker) || slices.ContainsFunc(c.Former, same)
}

// vouches reports whether evidence is a worker's word in its own favour, whoever recorded it.
func (c *Case) vouches(f *Filed) bool {
	if c.Lenient {
		return c.IsWorker(f.By)
	}
	return f.Record.Passes() && (c.IsWorker(f.By) || c.IsWorker(f.Record.Producer))
}

// isFinding reports whether evidence is a failure that no worker may overrule.
func (c *Case) isFinding(f *Filed) bool {
	return f != nil && !c.Lenient && !f.Record.Passes() && !c.IsWorker(f.By)
}

// assessment is one requirement on the item, derived.
type assessment struct {
	status    Status
	evidence  []Filed
	exception *Granted
	// codes and reasons say why it is not met.
	codes, reasons []string
	// contested says that one of the reasons is a finding.
	contested bool
}

// Passes reports whether the evidence speaks for the work. A result that is not known to be a pass does not.
func (e *Evidence) Passes() bool {
	passes := func(result string) bool {
		return slices.Contains([]string{"", "pass", "passed", "ok", "success", "accepted", "approved"},
			strings.ToLower(result))
	}
	return passes(e.ValidationResult) && passes(e.ReviewResult)
}

// evidence returns what counts, oldest first: the dossier's, the passed checks and the acceptance.
func (c *Case) evidence() []Filed {
	all, id := slices.Clone(c.Dossier.Evidence), c.Item.ID()
	// The dossier's order is the true one, whatever its writers' clocks said.
	for i := 1; i < len(all); i++ {
		if all[i].At.Before(all[i-1].At) {
			all[i].At = all[i-1].At
		}
		if all[i].rank() < all[i-1].rank() {
			all[i].Follows = all[i-1].Follows
		}
	}
	recorded := len(all)
	if done := c.Item.Completion; done != nil {
		for _, e := range done.Evidence {
			if check := done.Checked(e.RequirementID); check != nil {
				all = append(all, Filed{
					Stamp: Stamp{By: done.Worker, At: done.At}, Follows: completion,
					alsoKinds: []string{e.RequirementID}, Record: Evidence{
						ID: "check:" + id + ":" + e.RequirementID, Kind: KindTestRun,
						Summary:   "the check " + e.RequirementID + " passed: " + check.Command,
						CreatedAt: done.At, Producer: done.Worker, ValidationResult: "passed",
					},
				})
			}
		}
	}
	if a := c.Item.Acceptance; a != nil {
		all = append(all, Filed{
			Stamp: Stamp{By: a.Agent, At: a.At}, Follows: acceptance, Role: "reviewer",
			alsoKinds: []string{"acceptance"}, Record: Evidence{
				ID: "acceptance:" + id, Kind: KindReview, Summary: cmp.Or(a.Notes, "accepted"), CreatedAt: a.At,
				Producer: a.Agent, ReviewResult: "accepted",
			},
		})
	}
	if c.Lenient {
		slices.SortStableFunc(all, func(a, b Filed) int { return a.At.Compare(b.At) })
	} else {
		// A step's own evidence comes before what was recorded after that step.
		all = slices.Concat(all[recorded:], all[:recorded])
		slices.SortStableFunc(all, func(a, b Filed) int { return a.rank() - b.rank() })
	}
	return slices.DeleteFunc(all, func(f Filed) bool {
		return c.sawOtherCode(&f) || (IsJudgement(f.Record.Kind) && c.vouches(&f))
	})
}

// sawOtherCode reports whether a pass was recorded for another change than the completed one.
func (c *Case) sawOtherCode(f *Filed) bool {
	return f.Saw != nil && !c.beforeWork && c.Item.Completion != nil && !f.Saw.Covers(c.Item.Completion)
}

// deciding returns the latest evidence of a kind for a requirement, or the finding that only workers have
// answered since.
func (c *Case) deciding(evidence []Filed, r *Requirement, kind string) (latest *Filed) {
	for i := range evidence {
		switch f := &evidence[i]; {
		case !c.answers(f, r, kind):
		case c.isFinding(latest) && (c.IsWorker(f.By) || c.vouches(f)):
		case !c.Lenient && (f.belowReviewer() || (r.Category == "review" && c.vouches(f))):
		default:
			latest = f
		}
	}
	return latest
}

// contested reports whether a finding keeps the item from meeting one of the requirements.
func (c *Case) contested(requirements []*Requirement) bool {
	return slices.ContainsFunc(requirements, func(r *Requirement) bool {
		a := c.assess(r)
		return a.contested && !a.status.met()
	})
}

// shed returns the requirements on the item that would not bind another that took its place.
func (c *Case) shed(next *lease.Item) []*Requirement {
	return slices.DeleteFunc(c.applying(nil), func(r *Requirement) bool { return !next.Imported && r.appliesTo(next) })
}

// answers reports whether the evidence is what a requirement asks for under a kind. An empty kind is any.
// A misspelt failure still counts: case is ignored, and one that names the requirement under a foreign kind is
// of every kind.
func (c *Case) answers(f *Filed, r *Requirement, kind string) bool {
	named, failure := slices.Contains(f.Requirements, r.ID), !c.Lenient && !f.Record.Passes()
	alike := func(kind string) bool { return text.SameName(kind, f.Record.Kind) }
	switch {
	case failure && alike(kind):
		return named || len(f.Requirements) == 0
	case failure && named && !slices.ContainsFunc(r.kindsNeeded(), alike):
		return true
	case IsJudgement(kind) && !IsJudgement(f.Record.Kind):
		return false
	case f.Record.Kind == KindTestRun && slices.Contains(f.alsoKinds, r.ID):
		return true
	case kind == "":
		return named
	}
	return (named || len(f.Requirements) == 0) && (f.Record.Kind == kind || slices.Contains(f.alsoKinds, kind))
}

func (r *Requirement) kindsNeeded() []string {
	switch {
	case len(r.EvidenceKinds) > 0:
		return r.EvidenceKinds
	case r.Category == "review":
		return []string{KindReview}
	}
	return []string{""}
}

// assess lets the latest evidence of each kind decide, and the latest exception.
func (c *Case) assess(r *Requirement) assessment {
	if !r.appliesTo(c.Item) {
		return assessment{status: NotApplicable}
	}
	a, kinds := assessment{status: NotStarted}, r.kindsNeeded()
	a.evidence = slices.DeleteFunc(c.evidence(), func(f Filed) bool {
		return !slices.Contains(f.Requirements, r.ID) &&
			!slices.ContainsFunc(kinds, func(kind string) bool { return c.answers(&f, r, kind) })
	})
	lack := func(code, reason string) {
		a.codes, a.reasons = slices.Compact(append(a.codes, "compliance."+code)), append(a.reasons, reason)
	}
	if len(a.evidence) > 0 {
		a.status = Partial
	}
	for _, kind := range kinds {
		switch f := c.deciding(a.evidence, r, kind); {
		case f == nil && slices.ContainsFunc(c.Dossier.Evidence, func(old Filed) bool {
			return c.sawOtherCode(&old) && c.answers(&old, r, kind)
		}):
			lack("evidence_missing", strings.TrimSpace("no evidence "+kindWords(kind))+" that saw the completed change")
		case f == nil:
			lack("evidence_missing", strings.TrimSpace("no evidence "+kindWords(kind)))
		case !f.Record.Passes():
			a.status, a.contested = Blocked, a.contested || c.isFinding(f)
			lack("evidence_failed", "the evidence "+f.Record.ID+" is not a pass")
		}
	}
	if len(a.codes) == 0 {
		return assessment{status: Satisfied, evidence: a.evidence}
	}
	a.exception = last(c.Dossier.Exceptions, func(g Granted) bool {
		return g.Record.RequirementID == r.ID && !c.IsWorker(g.By) && !c.IsWorker(g.Record.Approver)
	})
	switch {
	case a.exception == nil:
	case c.Now.Before(a.exception.Record.ExpiresAt):
		a.status, a.codes, a.reasons = Excepted, nil, nil
	default:
		a.status = Blocked
		lack("exception_expired", "its exception lapsed at "+a.exception.Record.ExpiresAt.Format(time.RFC3339))
	}
	return a
}

func kindWords(kind string) string {
	if kind == "" {
		return ""
	}
	return "of the kind " + kind
}

func last[T any](list []T, match func(T) bool) *T {
	for i := range slices.Backward(list) {
		if match(list[i]) {
			return &list[i]
		}
	}
	return nil
}

// applying returns those of the requirements, or with none of all, that apply to the item.
func (c *Case) applying(ids []string) (requirements []*Requirement) {
	for i := range c.Catalog.Requirements {
		if r := &c.Catalog.Requirements[i]; r.appliesTo(c.Item) && (len(ids) == 0 || slices.Contains(ids, r.ID)) {
			requirements = append(requirements, r)
		}
	}
	return requirements
}

// Unmet returns those of the requirements, or with none of all, that the item does not meet.
// until is the end of the first exception that it rests on.
func (c *Case) Unmet(ids []string) (unmet []string, until time.Time) {
	for _, r := range c.applying(ids) {
		switch a := c.assess(r); {
		case !a.status.met():
			unmet = append(unmet, r.ID)
		case a.status == Excepted && (until.IsZero() || a.exception.Record.ExpiresAt.Before(until)):
			until = a.exception.Record.ExpiresAt
		}
	}
	return unmet, until
}

// Failures returns what the gates between two statuses hold against the item.
func (c *Case) Failures(from, to lease.Status) (reasons []lease.Reason) {
	for i := range c.Catalog.Gates {
		if gate := &c.Catalog.Gates[i]; gate.guards(from, to) {
			reasons = append(reasons, c.against(gate)...)
		}
	}
	return reasons
}

func (c *Case) against(gate *Gate) (reasons []lease.Reason) {
	if !gate.guards(lease.InProgress, lease.Consumed) {
		early := *c
		early.beforeWork = true
		c = &early
	}
	id, requirements := c.Item.ID(), c.applying(gate.Requirements)
	if len(gate.Requirements) > 0 && len(requirements) == 0 {
		return nil
	}
	for _, r := range requirements {
		if a := c.assess(r); !a.status.met() {
			reasons = append(reasons, lease.Reason{
				Code: a.codes[len(a.codes)-1], WorkItemID: id,
				Message: fmt.Sprintf("the policy gate %s needs %s on %s: %s",
					gate.ID, r.ID, id, strings.Join(a.reasons, ", and ")),
				Hint: "record evidence or have an exception granted; see: acop compliance report " +
					text.ShellWord(id),
			})
		}
	}
	for _, role := range gate.Roles {
		approval := last(c.evidence(), func(f Filed) bool {
			return f.Role == role || (f.Role == "reviewer" && role == "review_agent")
		})
		if approval == nil || !approval.Record.Passes() {
			reasons = append(reasons, lease.Reason{
				Code: "compliance.approval_missing", WorkItemID: id,
				Message: fmt.Sprintf("the policy gate %s needs the approval of %s on %s", gate.ID, role, id),
				Hint:    "acop compliance approve " + text.ShellWord(id) + " --role " + text.ShellWord(role),
			})
		}
	}
	return reasons
}
