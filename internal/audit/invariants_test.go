package audit_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/admin"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/internal/git"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// mutation changes the last real commit of a verb: the verb that it names, or a file that it or the board has.
// An empty pattern removes the file.
// A path that ends in a slash stands for a file below it, a changed one if there is any.
type mutation struct{ of, verb, path, pattern, with string }

func mutations() map[string]mutation {
	item, active, ended, note := board.ItemPath, board.ActiveDir+"/", board.EndedDir+"/", board.EntriesDir+"/"
	fact := func(of, field string) mutation {
		return mutation{of, "", item("waiting"), `"acop": \{`, `"acop": {` + field + `,`}
	}
	const blocker = `"blockers": [{"blocker_code": "x.a.b", "severity": "low", "summary": "s"}], "acop": {`
	return map[string]mutation{
		"creation-verb": {of: "import", verb: "post"}, "successor-copy": {of: "import", verb: "reject"},
		"status-verb": {of: "accept", verb: "post"}, "claim-verb": {of: "claim", verb: "post"},
		"renewal-verb": {of: "renew", verb: "heartbeat"}, "progress-verb": {of: "heartbeat", verb: "post"},
		"release-by-holder": {of: "complete", verb: "post"}, "revocation-verb": {of: "revoke", verb: "post"},
		"entry-verb": {of: "post", verb: "edit"}, "block-verb": {of: "block", verb: "post"},
		"unblock-verb": {of: "unblock", verb: "post"}, "token-verb": {of: "token", verb: "post"},
		"policy-verb": {of: "config", verb: "post"},

		"review-verb":         {of: "review", verb: "post"},
		"review-holder":       {"review", "", item("done"), `"bob"`, `"eve"`},
		"review-length":       {"review", "", item("done"), `"expires_at_utc": "2026`, `"expires_at_utc": "2027`},
		"verdict-by-reviewer": {"accept", "", item("done"), `"bob"`, `"eve"`},

		"undo-listed":      fact("import", `"reverts": "done"`),
		"revert-of-landed": fact("post", `"reverts": "done"`),
		"overrule-faithful": {
			"accept", "", item("done"), `"acceptance": \{`, `"acceptance": {"overrules": "free",`,
		},

		"ahead-listed":  fact("post", `"ahead": {"on": ["done"]}`),
		"ahead-claimed": fact("post", `"ahead": {"on": ["done"]}`),
		"ahead-kept":    {"post", "", item("done"), `"acop": \{`, `"acop": {"ahead": {"on": ["free"]},`},
		"ahead-waives": fact(
			"post",
			`"ahead": {"on": ["done"], "waived_blockers": [{"blocker_code": "x.a.b", "severity": "low", "summary": "s"}]}`,
		),
		"ahead-of-completed": {"claim", "", board.ItemsDir + "/", `"acop": \{`, `"acop": {"ahead": {"on": ["free"]},`},
		"accepted-in-order": {
			"accept", "", item("done"), `"acop": \{`, `"acop": {"after": ["free"], "ahead": {"on": ["free"]},`,
		},

		"item-fresh":           fact("import", `"fencing_token": 3`),
		"import-verb":          {"import", "create", item("waiting"), `"acop": \{`, `"acop": {"imported": true,`},
		"first-status":         {"import", "", item("free"), `"ready"`, `"released"`},
		"item-kept":            {"post", "", item("free"), "", ""},
		"item-final":           {"config", "", item("free"), `"medium"`, `"low"`},
		"claim-ended":          {"complete", "", ended, "", ""},
		"claim-exists":         {"claim", "", active, "", ""},
		"fencing-token":        fact("post", `"fencing_token": 3`),
		"checkpoint-by-holder": fact("post", `"checkpoint": {"commit": "`+strings.Repeat("a", 40)+`"}`),
		"past-claims":          fact("post", `"past_claims": [{}]`),
		"status-table":         {"post", "", item("done"), `"status": "completed"`, `"status": "ready"`},
		"completion-by-holder": {"complete", "", item("done"), `"ann"`, `"eve"`},
		"completion-ref": {
			"complete", "", item("done"), `"completion": \{`, `"completion": {"ref": "refs/heads/main",`,
		},
		"completion-due": {
			"complete", "", item("done"), `"acop": \{`,
			`"validation_requirements": [{"requirement_id": "r"}], "acop": {`,
		},
		"completion-final":    {"post", "", item("done"), `"completed_at_utc": "2026`, `"completed_at_utc": "2025`},
		"acceptance-allowed":  {"accept", "", item("done"), `"bob"`, `"ann"`},
		"gates-kept":          {"accept", "", item("done"), `"bob"`, `"ANN"`},
		"acceptance-own":      {"accept", "", item("done"), `"bob"`, `"eve"`},
		"landing-by-consume":  fact("post", `"landed_in": "`+strings.Repeat("a", 40)+`"`),
		"checked-by-landing":  fact("post", `"landing_checks": {"tree": "a", "passed": ["b"]}`),
		"acceptance-final":    {"config", "", item("done"), `"bob"`, `"eve"`},
		"edit-verb":           {"post", "", item("free"), `"medium"`, `"low"`},
		"task-verb":           fact("post", `"task": {"plan": "plan.md", "title": "Another"}`),
		"terms-fixed":         {"post", "edit", item("held"), `"src"`, `"."`},
		"block-open":          {"post", "edit", item("done"), `"acop": \{`, blocker},
		"review-not-deferred": fact("post", `"review_at_acceptance": true`),
		"origin-fixed":        fact("post", `"supersedes": "free"`),
		"successor-status":    fact("post", `"superseded_by": "free"`),
		"place-verb":          fact("post", `"labels": ["x"]`),
		"child-listed":        {"post", "edit", item("waiting"), `"acop": \{`, `"acop": {"parent": "free",`},
		"epic-holds": {
			"post", "edit", item("waiting"), `"blockers": \[`,
			`"blockers": [{"blocker_code": "x.acop.epic_blocked", "severity": "low", "summary": "s"},`,
		},
		"epic-not-offered": {"post", "edit", item("waiting"), `"acop": \{`, `"acop": {"children": ["missing"],`},
		"epic-finished": {
			"post", "edit", item("waiting"), `"acop": \{`, `"acop": {"children": ["missing"], "completion": {},`,
		},
		"start-by-claim":   fact("post", `"starts_on": ["done"]`),
		"upstream-kept":    {"post", "", item("waiting"), `"done"`, `"free"`},
		"no-cycle":         {"post", "edit", item("waiting"), `"done"`, `"waiting"`},
		"upstream-awaited": {"post", "", item("waiting"), `_id": "done"`, `_id": "free"`},
		"awaited-upstream": {"post", "edit", item("waiting"), `"after": \[[^\]]*\]`, `"after": []`},

		"claim-sole":      {"claim", "", active, `"done"`, `"held"`},
		"claim-exclusive": {"claim", "", active, `"docs"`, `"src/x"`},
		"claim-as-item":   {"claim", "", active, `"docs"`, `"other"`},
		"claim-terms":     {"renew", "", active, `"src"`, `"other"`},
		"claim-own":       {"claim", "", active, `"ann"`, `"eve"`},
		"lease-length":    {"claim", "", active, `"expires_at_utc": "2026`, `"expires_at_utc": "2027`},
		"lease-date":      {"claim", "", active, `"granted_at_utc": "2026`, `"granted_at_utc": "2025`},
		"claim-kept":      {"renew", "", active, "", ""},
		"end-of-grant":    {"complete", "", ended, `"docs"`, `"other"`},
		"end-complete":    {"complete", "", item("done"), "", ""},
		"expiry-due":      {"revoke", "", ended, `"revoked"`, `"expired"`},

		"entry-appended":  {"post", "", note, `"held"`, `"free"`},
		"entry-author":    {"post", "", note, `"ann"`, `"eve"`},
		"entry-final":     {"config", "", note, "careful", "fine"},
		"entry-kept":      {"config", "", note, "", ""},
		"end-final":       {"config", "", ended, `"ann"`, `"eve"`},
		"end-kept":        {"config", "", ended, "", ""},
		"token-final":     {"config", "", board.TokensDir + "/", `"worker"`, `"lead"`},
		"token-kept":      {"config", "", board.TokensDir + "/", "", ""},
		"receipt-own":     {"token", "", board.ReceiptsDir + "/", `"verb": "token"`, `"verb": "post"`},
		"receipt-final":   {"config", "", board.ReceiptsDir + "/", `"verb": "token"`, `"verb": "post"`},
		"receipt-kept":    {"config", "", board.ReceiptsDir + "/", "", ""},
		"policy-kept":     {"post", "", board.PolicyFile, "", ""},
		"format-kept":     {"post", "", board.FormatFile, "", ""},
		"format-readable": {"post", "", board.FormatFile, `"format_version": \d+`, `"format_version": 99`},
		"format-rises":    {"post", "", board.FormatFile, `"format_version": \d+`, `"format_version": 1`},

		"item-untried":      fact("import", `"dropped_failures": 1`),
		"attempts-listed":   {"complete", "", item("done"), `"acop": \{`, `"acop": {"dropped_failures": 1,`},
		"attempts-appended": {"hold", "", item("done"), `"acop": \{`, `"acop": {"dropped_failures": 1,`},
		"attempt-by-holder": {"accept", "", item("done"), `"agent": "bob"`, `"agent": "eve"`},
		"hold-status":       fact("hold", `"hold": {"code": "c", "agent": "ann", "at_utc": "2026-01-01T00:00:00Z"}`),
		"hold-verb":         {of: "hold", verb: "post"},

		"pause-verb":      {of: "pause", verb: "post"},
		"pause-heeded":    {of: "claim"},
		"pause-inherited": fact("import", `"discard": {"number": 1}`),
		"tell-verb":       {of: "tell", verb: "post"},

		"request-verb":      fact("hold", `"pull_request": {"number": 1}`),
		"request-inherited": fact("import", `"pull_request": {"number": 1}`),
		"watcher-own":       {of: "watcher", verb: "post"},
		"watcher-kept":      {"watcher", "", board.WatcherFile, "", ""},

		"ledger-listed":       {"retry", "", board.FormatFile, `"budgets"`, `"roles"`},
		"ledger-verb":         {of: "retry", verb: "post"},
		"ledger-rises":        {"pay", "", board.LedgerFile, `"usd": 3`, `"usd": 0.5`},
		"ledger-kept":         {"pay", "", board.LedgerFile, "", ""},
		"reservation-own":     {"retry", "", board.LedgerFile, `"ann"`, `"eve"`},
		"reservation-covered": {of: "retry"},
		"attempt-paid":        {"pay", "", item("held"), `"usd": 2`, `"usd": 7`},
		"unpaid-as-reserved":  {"retry", "", item("held"), `"usd": 2`, `"usd": 7`},

		"roster-start": {of: "init", verb: "post"},
		"roster-verb":  {of: "agents", verb: "post"},
		"roster-keys":  {"agents", "", board.RosterFile, `"ann"`, `"eve"`},
		"roster-kept":  {"agents", "", board.RosterFile, "", ""},

		"flow-change":    {of: "flow-load", verb: "post"},
		"flow-kept":      {"evidence", "", "flows/", "", ""},
		"flow-outcome":   {"flow-load", "", "flows/", `^\{`, `{"acop": {"valid_until_utc": "2030-01-01T00:00:00Z"},`},
		"item-lane":      {"post", "edit", item("waiting"), `"acop": \{`, `"acop": {"lane_id": "nowhere",`},
		"catalog-verb":   {of: "compliance-load", verb: "post"},
		"catalog-kept":   {"evidence", "", catalogFile, "", ""},
		"dossier-change": {of: "evidence", verb: "post"},
		"dossier-kept":   {"agents", "", compliance.Dir + "/items/", "", ""},

		// These are broken only together with their circumstances.
		"claimed-ready": {of: "claim"}, "claim-new": {of: "claim"}, "claim-live": {of: "renew"},
		"entry-unique": {of: "post"}, "entry-item": {of: "post"}, "file-known": {of: "post"},
		"roster-own-key": {of: "agents"}, "policy-gates": {of: "accept"},
		"completion-trespass": {
			"complete", "", item("done"), `"completion": \{`,
			`"completion": {"change": {"commit": "` + strings.Repeat("a", 40) + `", "files": [{"path": "src/x"}]},`,
		},
		"format-verb": {"post", "", board.FormatFile, `^\{`, `{ `},
		"requirements-kept": {
			"evidence", "edit", item("waiting"), `"work_kind": "implement"`, `"work_kind": "review"`,
		},
	}
}

const catalogFile = compliance.Dir + "/catalog.json"

// circumstances holds what a case needs beyond its mutation: another writer or time, or further files.
func (s *scene) circumstances() map[string]func(*audit.Step) {
	stored := func(path string) []byte { return []byte(fixtures.Git(s.t, s.dir, "show", "acop/state:"+path) + "\n") }
	put := func(path string, data []byte, views ...*board.View) {
		for _, v := range views {
			must(0, v.Put(path, data))
		}
	}
	byWorker := func(step *audit.Step) { step.Roles = []lease.Role{lease.RoleWorker} }
	listUndo := func(step *audit.Step) { must(0, step.After.ListUndo()) }
	return map[string]func(*audit.Step){
		"revert-of-landed": listUndo, "overrule-faithful": listUndo,
		"ahead-claimed": listAhead, "ahead-waives": listAhead, "ahead-of-completed": listAhead,
		"ahead-kept": listAhead, "accepted-in-order": listAhead,
		"claimed-ready": func(step *audit.Step) {
			put(board.ItemPath("done"), stored(board.ItemPath("done")), step.Before) // It is accepted by now.
			rewrite(step.After, board.ItemPath("done"), `"fencing_token": 1`, `"fencing_token": 2`)
		},
		"claim-new": func(step *audit.Step) {
			put(board.EndedPath(s.ended), stored(board.EndedPath(s.ended)), step.Before, step.After)
		},
		"verdict-by-reviewer": func(step *audit.Step) {
			step.Agent, step.Roles = "eve", []lease.Role{lease.RoleReviewer}
		},
		"claim-live": func(step *audit.Step) { step.At = step.At.Add(24 * time.Hour) },
		"completion-trespass": func(step *audit.Step) {
			rewrite(step.Before, board.ActivePath(s.claim), `"ann"`, `"eve"`)
			rewrite(step.After, board.ActivePath(s.claim), `"ann"`, `"eve"`)
		},
		"entry-unique": func(step *audit.Step) {
			put(strings.Replace(s.noteFile, "/000001.", "/000002.", 1), stored(s.noteFile), step.After)
		},
		"entry-item": func(step *audit.Step) { must(0, step.After.Delete(board.ItemPath("held"))) },
		"file-known": func(step *audit.Step) {
			byWorker(step)
			put("stray.txt", []byte("x"), step.After)
		},
		"pause-heeded": func(step *audit.Step) {
			must(0, step.Before.ListAttempts())
			rewrite(step.Before, board.PolicyFile, `"self_acceptance"`,
				`"pause": {"agent": "bob", "at_utc": "2026-01-01T00:00:00Z"}, "self_acceptance"`)
		},
		"reservation-covered": func(step *audit.Step) {
			rewrite(step.Before, board.PolicyFile, `"usd": 100`, `"usd": 2`)
			rewrite(step.After, board.PolicyFile, `"usd": 100`, `"usd": 2`)
		},
		"roster-own-key":    func(step *audit.Step) { step.Relay = "hub" },
		"policy-gates":      func(step *audit.Step) { put(catalogFile, stored(catalogFile), step.Before, step.After) },
		"format-verb":       byWorker,
		"requirements-kept": byWorker,
	}
}

func rewrite(v *board.View, path, pattern, with string) {
	must(0, v.Put(path, regexp.MustCompile(pattern).ReplaceAll(must(v.Read(path)), []byte(with))))
}

// extend gives the board a flow, a requirement with its gate, evidence, and at last a roster.
func (s *scene) extend() {
	ctx := s.t.Context()
	must(verbs.Watch.Call(ctx, s, verbs.WatchRequest{Mark: "run"}))
	must(verbs.Watch.Call(ctx, s, verbs.WatchRequest{Mark: "run", Release: true}))
	must(flow.LoadFlow.Call(ctx, s, flow.Definition{
		Profile: flow.Profile, Header: flow.Header{ID: "release", Title: "Release", Repo: "repo"},
		Stages: []flow.Stage{{ID: "build", Title: "Build", Kind: "custom"}},
	}))
	must(compliance.LoadCompliance.Call(ctx, s, compliance.LoadComplianceRequest{ComplianceContent: compliance.Content{
		Profile: compliance.Profile,
		Requirements: []compliance.Requirement{
			{ID: "scanned", WorkKinds: []lease.Kind{"implement"}, EvidenceKinds: []string{"scan"}},
		},
		Gates: []compliance.Gate{
			{ID: "fit", Transition: "completed -> accepted", Requirements: []string{"scanned"}},
		},
	}}))
	must(compliance.RecordEvidence.Call(ctx, s, compliance.EvidenceRequest{ID: "held", Kind: "scan", Summary: "Clean"}))
	options := engine.Options{Dir: s.dir, Agent: "ann", KeyFile: keyFile(s.t), Now: fixtures.NewClock().Now}
	must(table.Init(ctx, options, admin.InitRequest{Signed: true}))
	lead := must(table.Open(ctx, options))
	defer func() { _ = lead.Close() }()
	must(admin.AddAgent.Call(ctx, lead, admin.AgentRequest{Name: "bob", Keys: publicKeys(keyFile(s.t))}))
}

func TestInvariantsFire(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t), t.Context()
	must(verbs.Renew.Call(ctx, s, verbs.RenewRequest{TTLSeconds: 60}))
	reviewed := &lease.Attempt{Stage: lease.StageReview, Outcome: lease.OutcomeDone}
	must(verbs.Heartbeat.Call(ctx, s, verbs.HeartbeatRequest{}))
	must(verbs.Review.Call(ctx, s.As(engine.Caller{Agent: "bob"}), verbs.ReviewRequest{ID: "done"}))
	must(verbs.Accept.Call(ctx, s.As(engine.Caller{Agent: "bob"}), verbs.AcceptRequest{ID: "done", Attempt: reviewed}))
	held := verbs.ItemHold{ID: "done", Code: "red_branch", Reason: "main is red"}
	must(verbs.Hold.Call(ctx, s.Board, verbs.HoldRequest{Items: []verbs.ItemHold{held}}))
	must(verbs.Config.Call(ctx, s, verbs.ConfigRequest{DailyBudget: new("100usd")}))
	costing := func(usd float64) *lease.Attempt {
		return &lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeFailed, Usage: lease.Usages{{USD: &usd}}}
	}
	must(verbs.Retry.Call(ctx, s, verbs.RetryRequest{Attempt: costing(1)}))
	must(verbs.Revoke.Call(ctx, s, verbs.RevokeRequest{Ref: "held"}))
	must(verbs.Pay.Call(ctx, s, verbs.PayRequest{ID: "held", LeaseID: s.claim, Attempt: costing(2)}))
	must(verbs.Block.Call(ctx, s, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "free"}}))
	must(verbs.Unblock.Call(ctx, s, verbs.UnblockRequest{ItemRequest: verbs.ItemRequest{ID: "free"}}))
	must(verbs.Pause.Call(ctx, s, verbs.PauseRequest{IDs: []string{"free"}, Discard: true}))
	must(verbs.Tell.Call(ctx, s, verbs.TellRequest{ID: "free", Text: "Keep it small"}))
	must(verbs.Cancel.Call(ctx, s, verbs.ItemRequest{ID: "free"}))
	must(admin.CreateToken.Call(ctx, s.As(engine.Caller{Agent: "ann", IdempotencyKey: "k"}), admin.TokenRequest{
		Agent: "eve", SHA256: strings.Repeat("a", 64),
	}))
	must(verbs.Config.Call(ctx, s, verbs.ConfigRequest{DefaultTTLSeconds: new(int64(90))}))
	s.extend()
	store := gitstore.Objects(must(git.Discover(ctx, s.dir)))
	defer func() { _ = store.Close() }()
	last := map[string]*gitstore.Commit{}
	for commit, err := range store.History(gitstore.Hash(fixtures.Git(t, s.dir, "rev-parse", "acop/state"))) {
		verb := board.ParseRecord(must(commit, err)).Verb
		last[verb] = cmp.Or(last[verb], commit)
	}
	cases, circumstances := mutations(), s.circumstances()
	for _, name := range table.Extensions.Trust("", func(string) {}).Invariants() {
		m, ok := cases[name]
		if !ok {
			t.Errorf("%s has no case that makes it fire", name)
			continue
		}
		if broken := (mutation{}).apply(store, last[m.of], nil); len(broken) > 0 {
			t.Errorf("the real %s breaks %v", m.of, broken)
		}
		if broken := m.apply(store, last[m.of], circumstances[name]); !slices.Contains(broken, name) {
			t.Errorf("the case for %s breaks %v", name, broken)
		}
	}
}

// apply makes the commit's changes again, mutated, and returns the invariants that this breaks.
func (m mutation) apply(store *gitstore.Store, commit *gitstore.Commit, circumstance func(*audit.Step)) []string {
	files, tree := board.New("", nil), must(store.At(commit.Hash))
	step := &audit.Step{Record: board.ParseRecord(commit)}
	step.Before = files.Unchecked(must(store.At(commit.Parent)))
	step.After = files.Unchecked(must(store.At(commit.Parent)))
	step.Verb = cmp.Or(m.verb, step.Verb)
	path := m.path
	if dir, ok := strings.CutSuffix(path, "/"); ok {
		path = must(tree.Diff("", dir))[0].Path
	}
	for _, change := range must(tree.Diff(step.Before.Root(), "")) {
		if change.New == "" {
			must(0, step.After.Delete(change.Path))
			continue
		}
		must(0, step.After.Put(change.Path, must(tree.Blob(change.New))))
		if m.path != "" && strings.HasPrefix(change.Path, m.path) {
			path = change.Path
		}
	}
	if m.pattern != "" {
		rewrite(step.After, path, m.pattern, m.with)
	} else if path != "" {
		must(0, step.After.Delete(path))
	}
	if circumstance != nil {
		circumstance(step)
	}
	return must(table.Extensions.Trust("", func(string) {}).Broken(step))
}

func TestBlockAfterCancelledUpstreamVerifies(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t), t.Context()
	must(verbs.Accept.Call(ctx, s.As(engine.Caller{Agent: "bob"}), verbs.AcceptRequest{ID: "done"}))
	must(verbs.Cancel.Call(ctx, s, verbs.ItemRequest{ID: "done"}))
	must(verbs.Block.Call(ctx, s, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "waiting"}}))
	must(admin.Verify.Call(ctx, s, admin.VerifyRequest{}))
}

func listAhead(step *audit.Step) { must(0, step.After.ListAhead()) }
