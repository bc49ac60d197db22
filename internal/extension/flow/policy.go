package flow

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/lease"
)

// unsatisfied applies a policy, once all that is upstream has been accepted.
func (e *Evaluation) unsatisfied(u *unit, c *check) (waits []wait) {
	var required Gate
	if u.gate != nil && c.id == u.id {
		required = *u.gate
	}
	needsApproval := c.policy == ownerApproval || c.policy == customPolicy || len(c.upstream) == 0
	if c.policy == upstreamAccepted && !needsApproval &&
		len(required.Artifacts)+len(required.Validations)+len(required.Requirements) == 0 {
		return nil
	}
	work := e.workOf(c.upstream...)
	lacks := func(what, id string, has func(*lease.Completion) bool) {
		if !slices.ContainsFunc(work, func(item *lease.Item) bool {
			return item.Completion != nil && has(item.Completion)
		}) {
			waits = append(waits, wait{missing: what + " " + id})
		}
	}
	if c.policy == artifactsPresent && len(required.Artifacts) == 0 {
		required.Artifacts = declaredArtifacts(work)
	}
	for _, id := range required.Artifacts {
		lacks("artifact", id, func(done *lease.Completion) bool { return slices.Contains(done.ArtifactIDs, id) })
	}
	for _, id := range required.Validations {
		lacks("validation", id, func(done *lease.Completion) bool {
			return slices.ContainsFunc(done.Evidence, func(evidence lease.Evidence) bool {
				return evidence.RequirementID == id
			})
		})
	}
	if c.policy == complianceSatisfied || len(required.Requirements) > 0 {
		waits = append(waits, e.noncompliant(work, required.Requirements)...)
		needsApproval = needsApproval || len(work) == 0
	}
	if needsApproval && len(waits) == 0 {
		return e.unapproved(u, c.id, work, "")
	}
	return waits
}

// declaredArtifacts are those that the items' requirements name, which are fixed from the claim on.
func declaredArtifacts(work []*lease.Item) (ids []string) {
	for _, item := range work {
		for _, requirement := range item.Requirements {
			ids = append(ids, requirement.ArtifactIDs...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (e *Evaluation) noncompliant(work []*lease.Item, requirements []string) (waits []wait) {
	lacking, err := e.world.Lacking(requirements)
	e.fail(err)
	if len(lacking) > 0 {
		return []wait{{missing: "requirements to be loaded: " + strings.Join(lacking, ", ")}}
	}
	for _, item := range work {
		unmet, until, err := e.world.Unmet(item, requirements)
		e.fail(err)
		if !until.IsZero() && (e.until.IsZero() || until.Before(e.until)) {
			e.until = until
		}
		for _, id := range unmet {
			waits = append(waits, wait{missing: "requirement " + id + " on " + item.ID()})
		}
	}
	return waits
}

func (e *Evaluation) unapproved(u *unit, id string, work []*lease.Item, why string) []wait {
	digest := digestOf(u, work)
	if at := slices.IndexFunc(e.Approvals, func(a Approval) bool { return a.ID == id && a.Work == digest }); at >= 0 {
		e.approved[u] = append(e.approved[u], e.Approvals[at])
		return nil
	}
	return []wait{
		{missing: fmt.Sprintf("the approval of %s %s by %s%s", u.kind, u.id, u.owner, why), approval: id, work: work},
	}
}

func digestOf(u *unit, work []*lease.Item) string {
	var ids strings.Builder
	ids.WriteString(u.owner + "\x00")
	for _, item := range work {
		ids.WriteString(item.ID() + "\x00")
	}
	return text.Digest(ids.String(), 26)
}
