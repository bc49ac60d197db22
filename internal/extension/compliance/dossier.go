package compliance

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"acop/lease"
)

// Dossier is the evidence and the exceptions that were recorded for one item. It only grows.
type Dossier struct {
	ProtocolVersion string    `json:"protocol_version"`
	Profile         string    `json:"compliance_profile_version"`
	WorkItemID      string    `json:"work_item_id"`
	Evidence        []Filed   `json:"evidence,omitempty"`
	Exceptions      []Granted `json:"exceptions,omitempty"`
}

// Stamp is the write that recorded something. A record's own names and dates are only its author's word.
type Stamp struct {
	By        string    `json:"recorded_by"`
	At        time.Time `json:"recorded_at_utc"`
	Operation string    `json:"operation_id"`
}

// Filed is evidence in a dossier.
type Filed struct {
	Record Evidence `json:"evidence_record"`
	// Requirements limits what it supports. Without them it supports whatever asks for its kind.
	Requirements []string `json:"requirement_ids,omitempty"`
	// Role is the capacity in which an approval was given.
	Role string `json:"approval_role,omitempty"`
	// Follows is the last step that the item had taken, which orders the record against that step's own evidence.
	Follows string `json:"follows,omitempty"`
	// Saw is the recorder's checkout, for a pass from before the completion.
	Saw *lease.Sight `json:"saw,omitempty"`
	Stamp

	// alsoKinds are the further kinds that a check or an acceptance stands for.
	alsoKinds []string
}

// The values of [Filed.Follows].
const (
	creation   = "creation"
	completion = "completion"
	acceptance = "acceptance"
)

// rank orders evidence by the step that it follows. An unknown step sorts last, so that no later evidence overrides it.
func (f *Filed) rank() int {
	return slices.Index([]string{creation, completion, acceptance, ""}, f.Follows)
}

// belowReviewer reports whether a judgement was given as a worker or a producer.
// It serves only a gate that asks for that role.
func (f *Filed) belowReviewer() bool {
	return lease.CheckStandsFor(f.By, []lease.Role{lease.RoleWorker, lease.RoleProducer}, f.Role) == nil
}

// Granted is an exception in a dossier.
type Granted struct {
	Record Exception `json:"exception_justification"`
	Stamp
}

// The kinds of evidence that acop makes itself.
const (
	KindTestRun  = "test_run"
	KindReview   = "review_artifact"
	KindApproval = "approval"
)

// IsJudgement reports whether a kind of evidence is one that a worker cannot give for itself.
func IsJudgement(kind string) bool {
	return strings.Contains(strings.ToLower(kind), "review") || strings.Contains(strings.ToLower(kind), "approval")
}

// Validate checks the versions.
func (d *Dossier) Validate() error {
	if err := lease.CheckVersion(d.ProtocolVersion); err != nil {
		return err
	}
	return lease.CheckProfile("compliance_profile_version", d.Profile, Profile)
}

func (c *Case) checkKnown(requirementID string) error {
	if c.Catalog.Requirement(requirementID) == nil {
		return lease.Errorf(lease.CodeRecordNotFound, "there is no requirement %s", requirementID).
			Hint("load it first: acop compliance load FILE")
	}
	return nil
}

func (c *Case) checkFiled(f *Filed, roles []lease.Role) error {
	e := &f.Record
	if err := lease.CheckID("evidence_id", e.ID); err != nil {
		return err
	}
	if err := lease.CheckID("evidence_kind", e.Kind); err != nil {
		return err
	}
	if err := needText("summary", e.Summary); err != nil {
		return err
	}
	for _, id := range f.Requirements {
		if err := c.checkKnown(id); err != nil {
			return err
		}
	}
	if !IsJudgement(e.Kind) {
		if f.Role != "" {
			return lease.Invalid("approval_role", "goes with evidence of the kind %s only", KindApproval)
		}
		return nil
	}
	if err := c.checkOutsider("review or approve it", f.By); err != nil {
		return err
	}
	if err := lease.CheckStandsFor(f.By, roles, cmp.Or(f.Role, "reviewer")); err != nil || e.Kind == KindApproval ||
		c.Lenient {
		return err
	}
	return lease.CheckStandsFor(f.By, roles, "reviewer")
}

// File adds evidence, unless the dossier has it. roles are the recorder's, or nil on an open board.
func (c *Case) File(f Filed, roles []lease.Role) error {
	e := &f.Record
	if at := slices.IndexFunc(c.Dossier.Evidence, func(other Filed) bool { return other.Record.ID == e.ID }); at >= 0 {
		stored := c.Dossier.Evidence[at].Record
		return unchanged(e.ID, stored.Kind == e.Kind && stored.Summary == e.Summary && stored.Passes() == e.Passes())
	}
	if err := c.checkFiled(&f, roles); err != nil {
		return err
	}
	if err := checkYear("created_at_utc", e.CreatedAt); err != nil {
		return err
	}
	if err := c.checkOverrules(&f); err != nil {
		return err
	}
	switch {
	case !c.Ordered:
		f.Follows = ""
	case c.Item.Acceptance != nil:
		f.Follows = acceptance
	case c.Item.Completion != nil:
		f.Follows = completion
	default:
		f.Follows = creation
	}
	saw := cmp.Or(f.Saw, &lease.Sight{})
	f.Saw = &lease.Sight{Commit: saw.Commit, Patches: saw.Patches}
	if !c.Tied || !c.restsOnCheckout(e) {
		f.Saw = nil
	}
	if err := f.Saw.Validate(); err != nil {
		return err
	}
	c.Dossier.Evidence = append(c.Dossier.Evidence, f)
	return nil
}

// restsOnCheckout reports whether only the recorder's checkout can say which change new evidence speaks for.
func (c *Case) restsOnCheckout(e *Evidence) bool { return e.Passes() && c.Item.Completion == nil }

// checkOverrules tells a worker that its pass would not count, in place of recording it.
func (c *Case) checkOverrules(f *Filed) error {
	if !c.vouches(f) {
		return nil
	}
	evidence := c.evidence()
	for _, r := range c.applying(nil) {
		for _, kind := range r.kindsNeeded() {
			if found := c.deciding(evidence, r, kind); c.answers(f, r, kind) && c.isFinding(found) {
				return lease.Errorf(lease.CodeForbidden, "%s recorded the failure %s, "+
					"which a worker of %s cannot overrule", found.By, found.Record.ID, c.Item.ID()).
					Hint("have somebody else record the new result").About(c.Item.ID())
			}
		}
	}
	return nil
}

// Growth keeps room for failures and exceptions, and more for those who have recorded little.
func (d *Dossier) Growth(stored []byte) (steps int, remarks []*string) {
	const largeShare = 64 << 10
	var was Dossier
	_ = json.Unmarshal(stored, &was) // Without a stored dossier, every record is new.
	share := map[string]int{}
	for _, f := range was.Evidence {
		encoded, _ := json.Marshal(f)
		share[f.By] += len(encoded)
	}
	for i := len(was.Evidence); i < len(d.Evidence); i++ {
		f := &d.Evidence[i]
		encoded, _ := json.Marshal([]any{f.Record.Kind, f.Record.ArtifactIDs, f.Requirements, f.Role})
		switch large := share[f.By] > largeShare; {
		case len(encoded) > 4<<10 || len(d.Evidence) > len(was.Evidence)+16 ||
			(f.Record.Passes() && (large || stored == nil)):
			return 4, nil
		case f.Record.Passes():
			steps = max(steps, 3)
		case large:
			steps = max(steps, 2)
		}
		remarks = append(remarks, &f.Record.Summary, &f.Record.ResourceURI)
	}
	for i := len(was.Exceptions); i < len(d.Exceptions); i++ {
		steps = max(steps, 1)
		remarks = append(remarks, &d.Exceptions[i].Record.Justification, &d.Exceptions[i].Record.Risk)
	}
	return steps, remarks
}

// Grant adds an exception, unless the dossier has it.
func (c *Case) Grant(g Granted, roles []lease.Role) error {
	e := &g.Record
	if at := slices.IndexFunc(c.Dossier.Exceptions, func(other Granted) bool {
		return other.Record.ID == e.ID
	}); at >= 0 {
		stored := c.Dossier.Exceptions[at].Record
		return unchanged(e.ID, stored.RequirementID == e.RequirementID && stored.Justification == e.Justification &&
			stored.ExpiresAt.Equal(e.ExpiresAt))
	}
	if err := lease.CheckID("exception_id", e.ID); err != nil {
		return err
	}
	if err := c.checkKnown(e.RequirementID); err != nil {
		return err
	}
	if err := needText("justification", e.Justification); err != nil {
		return err
	}
	if e.ExpiresAt.IsZero() {
		return lease.Invalid("expires_at_utc", "the exception %s needs an expiry", e.ID)
	}
	if err := checkYear("expires_at_utc", e.ExpiresAt); err != nil {
		return err
	}
	if err := checkYear("approved_at_utc", e.ApprovedAt); err != nil {
		return err
	}
	for _, agent := range []string{g.By, e.Approver} {
		if err := c.checkOutsider("grant it an exception", agent); err != nil {
			return err
		}
	}
	for _, role := range []string{
		"reviewer", e.Role, cmp.Or(c.Catalog.Requirement(e.RequirementID).Owner, "reviewer"),
	} {
		if err := lease.CheckStandsFor(g.By, roles, role); err != nil {
			return err
		}
	}
	c.Dossier.Exceptions = append(c.Dossier.Exceptions, g)
	return nil
}

func (c *Case) checkOutsider(action, agent string) error {
	if c.IsWorker(agent) {
		return lease.Errorf(lease.CodeForbidden, "%s is the worker of %s, so somebody else must %s",
			agent, c.Item.ID(), action).About(c.Item.ID())
	}
	return nil
}

// checkYear refuses a time that its offset takes out of the years that RFC 3339 can write in UTC.
func checkYear(field string, at time.Time) error {
	if year := at.UTC().Year(); year < 0 || year > 9999 {
		return lease.Invalid(field,
			"is in the year %d in UTC; it must be from 0000-01-01T00:00:00Z to 9999-12-31T23:59:59Z", year)
	}
	return nil
}

func needText(field, value string) error {
	if strings.TrimSpace(value) == "" {
		return lease.Invalid(field, "must not be empty")
	}
	return nil
}

func unchanged(id string, same bool) error {
	if same {
		return nil
	}
	return lease.Errorf(lease.CodeSchemaViolation, "%s is already recorded, and records never change", id).
		Hint("record it anew under another ID; the latest counts")
}
