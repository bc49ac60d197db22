package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"acop/internal/strict"
	"acop/lease"
)

func readDocuments(data []byte) ([]lease.Draft, error) {
	records, err := splitDocuments(data)
	if err != nil {
		return nil, err
	}
	drafts := make([]lease.Draft, len(records))
	lineOf := make(map[string]int, len(records))
	for i, r := range records {
		draft := &drafts[i]
		draft.HasScore, draft.Line = true, r.line
		err := decodeDocument(r.json, draft)
		if line, taken := lineOf[draft.WorkItem.ID]; taken && err == nil {
			err = lease.Invalid("work_item.work_item_id", "%q is already defined at line %d", draft.WorkItem.ID, line)
		}
		if err != nil {
			if unsupported := unsupportedVersion(records[i:]...); unsupported != nil {
				return nil, unsupported
			}
			return nil, r.locate(err)
		}
		lineOf[draft.WorkItem.ID] = r.line
	}
	return drafts, nil
}

// unsupportedVersion looks past every other fault, since a document of another
// version may well have other fields.
func unsupportedVersion(records ...record) error {
	type versioned struct {
		Version string `json:"protocol_version"`
	}
	for _, r := range records {
		var probe struct {
			versioned
			WorkItem versioned `json:"work_item"`
		}
		// Unmarshal fills what it can, and the strict pass reports the rest.
		_ = json.Unmarshal(r.json, &probe)
		if err := lease.CheckVersion(cmp.Or(probe.Version, lease.Version)); err != nil {
			return r.locate(err)
		}
		if err := lease.CheckVersion(cmp.Or(probe.WorkItem.Version, lease.Version)); err != nil {
			return r.locate(within("work_item", err))
		}
	}
	return nil
}

func decodeDocument(data []byte, draft *lease.Draft) error {
	if err := strict.JSON(data, &draft.Document); err != nil {
		return err
	}
	if len(data) > lease.MaxRecordBytes {
		if err := checkRecordSizes(draft.Document); err != nil {
			return err
		}
	}
	// A draft takes an empty string for an omitted field; a document may not.
	w := &draft.WorkItem
	if err := lease.CheckVersion(draft.ProtocolVersion); err != nil {
		return err
	}
	if err := within("work_item", lease.CheckVersion(w.ProtocolVersion)); err != nil {
		return err
	}
	if err := lease.CheckID("work_item.work_item_id", w.ID); err != nil {
		return err
	}
	if err := lease.OneOf("work_item.work_kind", w.Kind, lease.Kinds()); err != nil {
		return err
	}
	if err := lease.OneOf("work_item.status", w.Status, lease.Statuses()); err != nil {
		return err
	}
	if err := lease.OneOf("work_item.priority", w.Priority, lease.Priorities()); err != nil {
		return err
	}
	for i := range draft.Blockers {
		draft.Blockers[i].Code = lease.FullBlockerCode(draft.Blockers[i].Code)
	}
	if err := draft.Unpack(); err != nil {
		return err
	}
	// A trial item applies the protocol's own checks while lines are still known.
	if _, err := lease.NewItem(draft, w.Producer, time.Unix(0, 0), true); err != nil {
		return err
	}
	if err := checkEntries(draft); err != nil {
		return err
	}
	return checkClaim(draft)
}

func checkEntries(draft *lease.Draft) error {
	for i := range draft.Entries {
		entry := &draft.Entries[i]
		err := entry.Validate()
		if err == nil && entry.WorkItemID != draft.WorkItem.ID {
			err = lease.Invalid("work_item_id", "must be %q", draft.WorkItem.ID)
		}
		if err != nil {
			return within(fmt.Sprintf("blackboard_entries[%d]", i), err)
		}
	}
	return nil
}

// checkClaim holds a claim to the schema, though an import does not carry it over.
func checkClaim(draft *lease.Draft) error {
	if draft.Intent != nil && draft.Intent.TTLSeconds < 1 {
		return lease.Invalid("claim_intent.requested_ttl_seconds", "must be at least 1")
	}
	if draft.Claim == nil {
		return nil
	}
	return lease.OneOf("claim.claim_status", draft.Claim.Status,
		[]lease.ClaimStatus{lease.ClaimActive, lease.ClaimReleased, lease.ClaimExpired, lease.ClaimRevoked})
}

// within lengthens the path of an error whose message starts with its field.
func within(parent string, err error) error {
	if err == nil {
		return nil
	}
	nested := lease.AsError(err)
	nested.Message, nested.Details.Field = parent+"."+nested.Message, parent+"."+nested.Details.Field
	return nested
}
