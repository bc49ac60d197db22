package lease

// Kind is the sort of work an item asks for.
type Kind string

// Kinds lists every work kind. The first is the default.
func Kinds() []Kind {
	return []Kind{"implement", "refactor", "review", "validate", "repair", "handoff_followup", "merge_prepare"}
}

// Priority orders ready work.
type Priority string

// Priorities lists every priority, most pressing first.
func Priorities() []Priority { return []Priority{"urgent", "high", "medium", "low"} }

// Severity grades a blocker.
type Severity string

// Severities lists every severity, mildest first.
func Severities() []Severity { return []Severity{"low", "medium", "high", "critical"} }

// EntryKind is the sort of note a blackboard entry is.
type EntryKind string

// EntryKinds lists every entry kind. The first is the default.
func EntryKinds() []EntryKind {
	return []EntryKind{
		"finding", "hypothesis", "partial_result", "risk", "decision", "constraint", "review_request",
		"integration_note",
	}
}

// EntryStatus is the standing of a blackboard entry.
type EntryStatus string

// The entry statuses that acop sets itself.
const (
	EntryActive     EntryStatus = "active"
	EntrySuperseded EntryStatus = "superseded"
)

func entryStatuses() []EntryStatus {
	return []EntryStatus{EntryActive, EntrySuperseded, "accepted", "rejected", "resolved"}
}

// ClaimStatus is active until the claim ends, and never changes after that.
type ClaimStatus string

// The claim statuses.
const (
	ClaimActive   ClaimStatus = "active"
	ClaimReleased ClaimStatus = "released"
	ClaimExpired  ClaimStatus = "expired"
	ClaimRevoked  ClaimStatus = "revoked"
)

func claimStatuses() []ClaimStatus {
	return []ClaimStatus{ClaimActive, ClaimReleased, ClaimExpired, ClaimRevoked}
}

// The blocker codes to which acop gives behaviour.
const (
	BlockerDependency = "dependency_work_item_pending"
	BlockerDecision   = "external_decision_pending"
	BlockerReview     = "review_required"
	// BlockerQuestion stands until a person answers an agent.
	BlockerQuestion = "x.acop.question"

	BlockerGate       = "orchestration.upstream_gate_pending"
	BlockerStage      = "orchestration.upstream_stage_unreleased"
	BlockerAcceptance = "orchestration.acceptance_pending"
)

// BlockerCodes lists the reserved, unprefixed blocker codes.
func BlockerCodes() []string {
	return []string{
		BlockerDecision, BlockerDependency, BlockerReview, "seam_extraction_required", "host_contract_unresolved",
		"branch_conflict_risk", "validation_environment_missing", "artifact_unavailable",
	}
}
