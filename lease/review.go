package lease

import (
	"slices"
	"strings"
	"time"

	"acop/internal/text"
)

// Completion is the worker's word about its output.
type Completion struct {
	Worker      string     `json:"worker_agent_uid"`
	ClaimID     string     `json:"claim_id"`
	At          time.Time  `json:"completed_at_utc"`
	Summary     string     `json:"summary,omitempty"`
	Evidence    []Evidence `json:"evidence,omitempty"`
	ArtifactIDs []string   `json:"artifact_ids,omitempty"`
	// Change is nil for work that was completed without a commit.
	Change *Change `json:"change,omitempty"`
	// ChangeUnknown says that the work was completed out of sight of its checkout, so it may have code all the same.
	ChangeUnknown bool `json:"change_unknown,omitempty"`
	// Ref is where the change's commit was published, if it was.
	Ref string `json:"ref,omitempty"`
}

// Evidence answers one requirement.
type Evidence struct {
	RequirementID string `json:"requirement_id"`
	Kind          string `json:"kind"`
	Check         *Check `json:"check,omitempty"`
}

// The kinds of evidence: only the worker's word, a configured command that passed, or one that did not run because
// nothing changed under its paths.
const (
	EvidenceAsserted = "asserted"
	EvidenceChecked  = "checked"
	EvidenceSkipped  = "skipped"
)

// LandingChecks is what a lander saw pass on the tree that it pushed.
type LandingChecks struct {
	Tree string `json:"tree"`
	// Passed holds a digest of each command, with its set-up.
	Passed []string `json:"passed"`
}

// Acceptance is somebody else's decision about a completion.
type Acceptance struct {
	Agent string    `json:"accepting_agent_uid"`
	At    time.Time `json:"accepted_at_utc"`
	Notes string    `json:"acceptance_notes,omitempty"`
	// Digest identifies the change as git showed it to the acceptor. Unseen says that the acceptor could not get its
	// commit. Neither is set for work without a commit, or on a format 1 board.
	Digest string `json:"change_digest,omitempty"`
	Unseen bool   `json:"change_unseen,omitempty"`
	// Overrules is the rejected round whose completion the item was given.
	Overrules string `json:"overrules,omitempty"`
}

// EvidenceField is the field that a refusal names when a requirement has no evidence at all, as against a failed check.
const EvidenceField = "validation_results"

// CheckEvidence refuses evidence that leaves a requirement unanswered.
func (it *Item) CheckEvidence(evidence []Evidence) error {
	kinds := make(map[string]string, len(evidence))
	for _, e := range slices.Backward(evidence) {
		kinds[e.RequirementID] = e.Kind
	}
	var missing []string
	hint := []string{"acop complete " + text.ShellWord(it.ID())}
	for _, required := range it.Requirements {
		kind, given := kinds[required.ID]
		if !given {
			missing = append(missing, required.ID)
		}
		if !given || kind == EvidenceAsserted {
			hint = append(hint, text.ShellWord(required.ID))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	err := Errorf(CodeValidationRequired, "%s needs evidence for: %s", it.ID(), strings.Join(missing, ", "))
	err.Details.Field, err.Details.Missing = EvidenceField, missing
	return err.Hint("%s", strings.Join(hint, " --evidence ")).About(it.ID())
}

// Complete records the work as done and ends its claim.
func (it *Item) Complete(g *Grant, done *Completion) error {
	if len(it.Blocking()) > 0 {
		return it.Refuse("completed")
	}
	if err := it.CheckEvidence(done.Evidence); err != nil {
		return err
	}
	steps := []Status{InProgress, Completed}
	if it.Status() == InProgress {
		steps = steps[1:]
	}
	if err := it.move("completed", steps...); err != nil {
		return err
	}
	it.Completion = done
	it.End(g, ClaimReleased, "completed", done.At)
	return nil
}

// Accept records the acceptance of completed work.
func (it *Item) Accept(acceptance *Acceptance, policy Policy) error {
	own := it.Completion != nil && it.Completion.Worker == acceptance.Agent
	if it.Status() == Completed && own && !policy.SelfAcceptance {
		return Errorf(CodeForbidden, "%s completed %s, so somebody else must accept it", acceptance.Agent, it.ID()).
			Hint("have a reviewer run: acop accept %s", text.ShellWord(it.ID())).About(it.ID())
	}
	if err := it.move("accepted", Accepted); err != nil {
		return err
	}
	it.Acceptance = acceptance
	it.Resolve(func(b Blocker) bool { return b.Code == BlockerReview })
	return nil
}

// Consume records that accepted work has been taken up downstream.
func (it *Item) Consume() error { return it.move("consumed", Consumed) }
