package verbs

import (
	"context"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/lease"
)

// Create adds a work item, or updates the one that has the draft's ID. A draft
// without an ID gets a generated one.
func (b *Board) Create(ctx context.Context, req lease.Draft) (*ItemResult, error) {
	return engine.Create.Call(ctx, b.inner(), req)
}

// Import creates or updates every item of the request. Every draft needs an ID.
func (b *Board) Import(ctx context.Context, req ImportRequest) (*ImportResult, error) {
	return engine.Import.Call(ctx, b.inner(), req)
}

// Export returns items as documents that are valid against acop.schema.json.
func (b *Board) Export(ctx context.Context, req ExportRequest) (*ExportResult, error) {
	return engine.Export.Call(ctx, b.inner(), req)
}

// Edit changes an item. Its paths, symbols, requirements, kind and lane are fixed while it is claimed or done.
func (b *Board) Edit(ctx context.Context, req EditRequest) (*ItemResult, error) {
	return engine.Edit.Call(ctx, b.inner(), req)
}

// Block raises a blocker on an item. On claimed work it stops completion.
func (b *Board) Block(ctx context.Context, req BlockRequest) (*ItemResult, error) {
	return engine.Block.Call(ctx, b.inner(), req)
}

// Unblock resolves blockers, and takes an item out of requires_attention.
// A dependency or a closed lane is not its to resolve: only acceptance or an edit removes that.
func (b *Board) Unblock(ctx context.Context, req UnblockRequest) (*ItemResult, error) {
	return engine.Unblock.Call(ctx, b.inner(), req)
}

// Ask blocks an item on a question for a person, and ends the caller's claim on it.
func (b *Board) Ask(ctx context.Context, req AskRequest) (*QuestionResult, error) {
	return engine.Ask.Call(ctx, b.inner(), req)
}

// Answer resolves an item's questions, and keeps the answer for its next worker.
func (b *Board) Answer(ctx context.Context, req AnswerRequest) (*QuestionResult, error) {
	return engine.Answer.Call(ctx, b.inner(), req)
}

// Cancel abandons an item and revokes its claim. Its dependents stay blocked.
func (b *Board) Cancel(ctx context.Context, req ItemRequest) (*ItemResult, error) {
	return engine.Cancel.Call(ctx, b.inner(), req)
}

// Supersede retires an item, revokes its claim, and hands its dependents to the successor.
func (b *Board) Supersede(ctx context.Context, req SupersedeRequest) (*SupersedeResult, error) {
	return engine.Supersede.Call(ctx, b.inner(), req)
}

// Claim takes a time-boxed lease on an item.
func (b *Board) Claim(ctx context.Context, req ClaimRequest) (*ClaimResult, error) {
	return engine.Claim.Call(ctx, b.inner(), req)
}

// Renew moves the end of the caller's lease. Nothing else does.
func (b *Board) Renew(ctx context.Context, req RenewRequest) (*ClaimResult, error) {
	return engine.Renew.Call(ctx, b.inner(), req)
}

// Heartbeat records that the holder is at work. It does not extend the lease.
func (b *Board) Heartbeat(ctx context.Context, req HeartbeatRequest) (*ClaimResult, error) {
	return engine.Heartbeat.Call(ctx, b.inner(), req)
}

// Release puts the caller's item back on offer. Releasing twice is not an error.
func (b *Board) Release(ctx context.Context, req ReleaseRequest) (*ClaimResult, error) {
	return engine.Release.Call(ctx, b.inner(), req)
}

// Complete hands the work over for review and ends the caller's claim.
func (b *Board) Complete(ctx context.Context, req CompleteRequest) (*ClaimResult, error) {
	return engine.Complete.Call(ctx, b.inner(), req)
}

// Post appends an entry to an item's blackboard. The caller is its author; a
// missing ID, time, kind or status is filled in.
func (b *Board) Post(ctx context.Context, req lease.Entry) (*PostResult, error) {
	return engine.Post.Call(ctx, b.inner(), req)
}

// Accept accepts somebody else's completed work, and releases its dependents, and the lanes behind any gate that it satisfies, in the same commit.
func (b *Board) Accept(ctx context.Context, req AcceptRequest) (*AcceptResult, error) {
	return engine.Accept.Call(ctx, b.inner(), req)
}

// Reject sends completed or accepted work back. The protocol forbids reopening
// it, so a fresh item supersedes it and starts with the reason as its first note.
func (b *Board) Reject(ctx context.Context, req ItemRequest) (*SupersedeResult, error) {
	return engine.Reject.Call(ctx, b.inner(), engine.RejectRequest{ID: req.ID, Reason: req.Reason})
}

// Consume records that accepted work has been taken up, such as by a merge.
func (b *Board) Consume(ctx context.Context, req ItemRequest) (*ItemResult, error) {
	return engine.Consume.Call(ctx, b.inner(), engine.ConsumeRequest{ID: req.ID, Reason: req.Reason})
}

// Revoke ends anybody's claim and puts the item back on offer.
func (b *Board) Revoke(ctx context.Context, req RevokeRequest) (*ClaimResult, error) {
	return engine.Revoke.Call(ctx, b.inner(), req)
}

// Held refuses as renew would unless the caller holds the claim, and writes nothing.
func (b *Board) Held(ctx context.Context, req HeldRequest) (*HeldResult, error) {
	return engine.Held.Call(ctx, b.inner(), req)
}

// Holdings returns the claims with the paths that they own.
func (b *Board) Holdings(ctx context.Context, req HoldingsRequest) (*HoldingsResult, error) {
	return engine.Holdings.Call(ctx, b.inner(), req)
}

// Trace finds the items behind some code.
func (b *Board) Trace(ctx context.Context, req TraceRequest) (*TraceResult, error) {
	return engine.Trace.Call(ctx, b.inner(), req)
}

// Status says who holds what, what is ready, what awaits review, and what is blocked and why.
func (b *Board) Status(ctx context.Context, req StatusRequest) (*StatusResult, error) {
	return engine.Status.Call(ctx, b.inner(), req)
}

// List returns the items that match.
func (b *Board) List(ctx context.Context, req ListRequest) (*ListResult, error) {
	return engine.List.Call(ctx, b.inner(), req)
}

// Show returns one item.
func (b *Board) Show(ctx context.Context, req ItemRequest) (*ShowResult, error) {
	return engine.Show.Call(ctx, b.inner(), req)
}

// Notes returns an item's blackboard. An entry that a later one replaces reads as superseded.
func (b *Board) Notes(ctx context.Context, req NotesRequest) (*NotesResult, error) {
	return engine.Notes.Call(ctx, b.inner(), req)
}

// Log returns what happened, and who did it.
func (b *Board) Log(ctx context.Context, req LogRequest) (*LogResult, error) {
	return engine.Log.Call(ctx, b.inner(), req)
}

// Graph returns which items wait for which.
func (b *Board) Graph(ctx context.Context, req GraphRequest) (*GraphResult, error) {
	return engine.Graph.Call(ctx, b.inner(), req)
}

// Config reads or changes the board's policy.
func (b *Board) Config(ctx context.Context, req ConfigRequest) (*ConfigResult, error) {
	return engine.Config.Call(ctx, b.inner(), req)
}

// CreateToken binds a token to an agent and its roles. Repeating it changes nothing.
func (b *Board) CreateToken(ctx context.Context, req TokenRequest) (*TokenResult, error) {
	return admin.CreateToken.Call(ctx, b.inner(), req)
}

// Tokens lists every token.
func (b *Board) Tokens(ctx context.Context, req struct{}) (*TokensResult, error) {
	return admin.Tokens.Call(ctx, b.inner(), req)
}

// RevokeToken ends tokens for good.
func (b *Board) RevokeToken(ctx context.Context, req RevokeTokenRequest) (*TokensResult, error) {
	return admin.RevokeToken.Call(ctx, b.inner(), req)
}

// Roster lists the agents of a signed board.
func (b *Board) Roster(ctx context.Context, req struct{}) (*RosterResult, error) {
	return admin.Roster.Call(ctx, b.inner(), req)
}

// AddAgent puts an agent on the roster, or gives one further keys or other roles.
func (b *Board) AddAgent(ctx context.Context, req AgentRequest) (*RosterResult, error) {
	return admin.AddAgent.Call(ctx, b.inner(), req)
}

// RotateKey replaces all of an agent's keys.
func (b *Board) RotateKey(ctx context.Context, req AgentRequest) (*RosterResult, error) {
	return admin.RotateKey.Call(ctx, b.inner(), req)
}

// RemoveAgent retires the given keys of an agent or, with none, all of them.
// An agent that is left with no key loses its tokens too.
func (b *Board) RemoveAgent(ctx context.Context, req AgentRequest) (*RosterResult, error) {
	return admin.RemoveAgent.Call(ctx, b.inner(), req)
}

// Verify checks every commit against the protocol. Problems come as an error that lists them.
func (b *Board) Verify(ctx context.Context, req VerifyRequest) (*VerifyResult, error) {
	return admin.Verify.Call(ctx, b.inner(), req)
}

// Recover restores a deleted, rewound or rewritten board from this clone's
// copy. It drops forged commits from a signed board, and on an open one puts
// back the files that a bad commit changed.
func (b *Board) Recover(ctx context.Context, req RecoverRequest) (*RecoverResult, error) {
	return admin.Recover.Call(ctx, b.inner(), req)
}

// LoadFlow adds a flow, or replaces the one with its ID. Work and approvals stay.
func (b *Board) LoadFlow(ctx context.Context, req FlowDefinition) (*FlowResult, error) {
	return flow.LoadFlow.Call(ctx, b.inner(), req)
}

// ApproveFlow gives the approval that a part of a flow waits for, and releases what follows in the same commit.
func (b *Board) ApproveFlow(ctx context.Context, req ApproveRequest) (*FlowResult, error) {
	return flow.ApproveFlow.Call(ctx, b.inner(), req)
}

// Flows says where each stage, lane and gate stands, and what it waits for.
func (b *Board) Flows(ctx context.Context, req FlowsRequest) (*FlowsResult, error) {
	return flow.Flows.Call(ctx, b.inner(), req)
}

// QueryFlows answers one of the six queries.
func (b *Board) QueryFlows(ctx context.Context, req FlowQuery) (*FlowQueryResult, error) {
	return flow.QueryFlows.Call(ctx, b.inner(), req)
}

// LoadCompliance adds a document's requirements and policy gates to the board's, and its
// evidence and exceptions to its item's. The statuses that it states count for nothing.
func (b *Board) LoadCompliance(ctx context.Context, req LoadComplianceRequest) (*ComplianceResult, error) {
	return compliance.LoadCompliance.Call(ctx, b.inner(), req)
}

// RecordEvidence adds evidence. A review or an approval cannot be the worker's own.
func (b *Board) RecordEvidence(ctx context.Context, req EvidenceRequest) (*ComplianceResult, error) {
	return compliance.RecordEvidence.Call(ctx, b.inner(), req)
}

// GrantException records an exception, which replaces any earlier one for its requirement and item.
func (b *Board) GrantException(ctx context.Context, req ExceptionRequest) (*ComplianceResult, error) {
	return compliance.GrantException.Call(ctx, b.inner(), req)
}

// Matrix derives the compliance matrix, with its chain of evidence and commits.
func (b *Board) Matrix(ctx context.Context, req MatrixRequest) (*MatrixResult, error) {
	return compliance.Matrix.Call(ctx, b.inner(), req)
}
