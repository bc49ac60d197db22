package verbs

import (
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
)

// The requests and results of the verbs, and their parts.
type (
	AcceptRequest         = engine.AcceptRequest
	AcceptResult          = engine.AcceptResult
	AgentRequest          = admin.AgentRequest
	ApproveRequest        = flow.ApproveRequest
	BlockRequest          = engine.BlockRequest
	Caller                = engine.Caller
	Card                  = engine.Card
	Place                 = engine.Place
	Progress              = engine.Progress
	Need                  = engine.Need
	NeedKind              = engine.NeedKind
	Outcome               = engine.Outcome
	Period                = engine.Period
	TimeSpent             = engine.TimeSpent
	ClaimRef              = engine.ClaimRef
	ClaimRequest          = engine.ClaimRequest
	ClaimResult           = engine.ClaimResult
	CompleteRequest       = engine.CompleteRequest
	ComplianceContent     = compliance.ComplianceContent
	ComplianceResult      = compliance.ComplianceResult
	ConfigRequest         = engine.ConfigRequest
	ConfigResult          = engine.ConfigResult
	Diagnosis             = admin.Diagnosis
	DoctorResult          = admin.DoctorResult
	EditRequest           = engine.EditRequest
	Event                 = engine.Event
	EvidenceRequest       = compliance.EvidenceRequest
	ExceptionRequest      = compliance.ExceptionRequest
	ExportRequest         = engine.ExportRequest
	ExportResult          = engine.ExportResult
	FlowDefinition        = flow.Definition
	FlowQuery             = flow.FlowQuery
	FlowQueryKind         = flow.FlowQueryKind
	FlowQueryResult       = flow.FlowQueryResult
	FlowResult            = flow.FlowResult
	FlowRow               = flow.FlowRow
	FlowState             = flow.FlowState
	FlowUnit              = flow.Unit
	FlowsRequest          = flow.FlowsRequest
	FlowsResult           = flow.FlowsResult
	GraphRequest          = engine.GraphRequest
	GraphResult           = engine.GraphResult
	HeartbeatRequest      = engine.HeartbeatRequest
	HeldRequest           = engine.HeldRequest
	HeldResult            = engine.HeldResult
	HoldingsRequest       = engine.HoldingsRequest
	HoldingsResult        = engine.HoldingsResult
	ImportRequest         = engine.ImportRequest
	ImportResult          = engine.ImportResult
	InitRequest           = admin.InitRequest
	InitResult            = admin.InitResult
	ItemRequest           = engine.ItemRequest
	ItemResult            = engine.ItemResult
	ListEdit              = engine.ListEdit
	ListRequest           = engine.ListRequest
	ListResult            = engine.ListResult
	LoadComplianceRequest = compliance.LoadComplianceRequest
	LogRequest            = engine.LogRequest
	LogResult             = engine.LogResult
	MatrixRequest         = compliance.MatrixRequest
	MatrixResult          = compliance.MatrixResult
	Node                  = engine.Node
	NotesRequest          = engine.NotesRequest
	NotesResult           = engine.NotesResult
	Options               = engine.Options
	PostResult            = engine.PostResult
	RecoverRequest        = admin.RecoverRequest
	RecoverResult         = admin.RecoverResult
	ReleaseRequest        = engine.ReleaseRequest
	RenewRequest          = engine.RenewRequest
	Reply                 = engine.Reply
	Result                = engine.Result
	RevokeRequest         = engine.RevokeRequest
	RevokeTokenRequest    = admin.RevokeTokenRequest
	RosterResult          = admin.RosterResult
	ShowResult            = engine.ShowResult
	StatusRequest         = engine.StatusRequest
	StatusResult          = engine.StatusResult
	SupersedeRequest      = engine.SupersedeRequest
	SupersedeResult       = engine.SupersedeResult
	TokenRequest          = admin.TokenRequest
	TokenResult           = admin.TokenResult
	TokensResult          = admin.TokensResult
	TraceRequest          = engine.TraceRequest
	TraceResult           = engine.TraceResult
	Traced                = engine.Traced
	AskRequest            = engine.AskRequest
	AnswerRequest         = engine.AnswerRequest
	QuestionResult        = engine.QuestionResult
	PastRound             = engine.PastRound
	// Epic is what an epic says of the work under it.
	Epic           = engine.Epic
	UnblockRequest = engine.UnblockRequest
	VerifyRequest  = admin.VerifyRequest
	VerifyResult   = admin.VerifyResult
)

// Defaults for Options.Timeout, and for the length of a list.
const (
	DefaultTimeout = engine.DefaultTimeout
	DefaultLimit   = engine.DefaultLimit
)

// The queries of the orchestration extension.
const (
	FlowSummary        = flow.FlowSummary
	PendingGates       = flow.PendingGates
	ReleaseReadyGates  = flow.ReleaseReadyGates
	UnreleasedStages   = flow.UnreleasedStages
	LaneAcceptanceGaps = flow.LaneAcceptanceGaps
	BlockedWork        = flow.BlockedWork
)

// The kinds of [Need], most pressing first.
const (
	NeedAnswer   = engine.NeedAnswer
	NeedDecision = engine.NeedDecision
	NeedLanding  = engine.NeedLanding
	NeedReview   = engine.NeedReview
)
