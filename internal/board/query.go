package board

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"acop/lease"
)

// The index answers for the commit that the view started from; it does not see
// the view's own changes. Its keys are a tag, a name, a NUL, and the rest.
const (
	tagRow       = "r"
	tagCount     = "c"
	tagDependent = "d"
	tagEnded     = "l"
	tagCommit    = "k"
	tagBranch    = "b"
	tagChild     = "p"
	tagReplaced  = "s"
	tagUnlanded  = "u"
	tagText      = "t"
	tagTask      = "a"
	tagDamaged   = "x"
)

func key(tag, name, rest string) string { return tag + name + "\x00" + rest }

// Scan visits the items stored with a status, best first, until visit returns false.
func (v *View) Scan(status lease.Status, visit func(*Row) bool) error {
	return v.each(key(tagRow, string(status), ""), func(rank, value []byte) (bool, error) {
		return visit(decodeRow(rank, value)), nil
	})
}

// Count returns how many items are stored with a status.
func (v *View) Count(status lease.Status) (count int, err error) {
	err = v.each(key(tagCount, string(status), ""), func(_, value []byte) (bool, error) {
		count = int(binary.BigEndian.Uint64(value))
		return false, nil
	})
	return count, err
}

// Dependents returns the IDs of the items that come after the given one.
func (v *View) Dependents(id string) ([]string, error) { return v.ids(tagDependent, id) }

// CompletedAt returns the IDs of the items whose completion records the commit and a change.
func (v *View) CompletedAt(commit string) ([]string, error) { return v.ids(tagCommit, commit) }

// OnBranch returns the IDs of the items that target the branch or were completed on it.
func (v *View) OnBranch(branch string) ([]string, error) { return v.ids(tagBranch, branch) }

func (v *View) ids(tag, name string) ([]string, error) {
	var ids []string
	err := v.each(key(tag, name, ""), func(id, _ []byte) (bool, error) {
		ids = append(ids, string(id))
		return true, nil
	})
	return ids, err
}

// LastLost returns the agent's latest ended claim if that expired or was revoked, and otherwise a zero one.
func (v *View) LastLost(agent string) (last lease.PastClaim, err error) {
	err = v.each(key(tagEnded, agent, ""), func(_, value []byte) (bool, error) {
		return false, json.Unmarshal(value, &last)
	})
	if last.Status == lease.ClaimReleased {
		return lease.PastClaim{}, err
	}
	return last, err
}

// Damaged returns an error for each of the first few item files that cannot be read.
func (v *View) Damaged() ([]*lease.Error, error) {
	var damaged []*lease.Error
	err := v.each(key(tagDamaged, "", ""), func(path, message []byte) (bool, error) {
		damage := Damaged(string(path), errors.ErrUnsupported)
		damage.Message = string(message)
		damaged = append(damaged, damage)
		return len(damaged) < 20, nil
	})
	return damaged, err
}

// posting is one key of the index with its value.
type posting struct {
	key   string
	value []byte
}

// postings returns what the index holds for one item file.
func (v *View) postings(path string, data []byte) []posting {
	item, err := v.DecodeItem(path, data)
	if err != nil {
		return []posting{{key(tagDamaged, "", path), []byte(err.Error())}}
	}
	row := RowOf(item)
	list := []posting{{key(tagRow, string(item.Status()), string(row.rank)), row.encode()}}
	list = append(list, posting{key(tagText, "", item.ID()), searchText(item)}, taskPosting(item))
	if item.Parent != "" {
		list = append(list, posting{key(tagChild, item.Parent, item.ID()), []byte(item.Status())})
	}
	if item.SupersededBy != "" && len(item.SupersededBy) <= lease.MaxIDBytes {
		list = append(list, posting{key: key(tagReplaced, item.SupersededBy, item.ID())})
	}
	for _, upstream := range slices.Compact(slices.Sorted(slices.Values(item.Upstream()))) {
		list = append(list, posting{key: key(tagDependent, upstream, item.ID())})
	}
	branches := []string{item.WorkItem.Branch}
	if done := item.Completion; done != nil && len(done.Change.Paths()) > 0 {
		list = append(list, posting{key: key(tagCommit, done.Change.Commit, item.ID())})
		branches = append(branches, done.Change.Branch)
		if item.Status() == lease.Completed || item.Status() == lease.Accepted {
			list = append(list, unlandedPosting(item))
		}
	}
	for _, branch := range branches {
		if branch != "" && len(branch) <= lease.MaxIDBytes && item.Status() != lease.Consumed &&
			item.Status() != lease.Cancelled {
			list = append(list, posting{key: key(tagBranch, branch, item.ID())})
		}
	}
	for _, past := range item.PastClaims {
		newestFirst := binary.BigEndian.AppendUint64(nil, ^uint64(past.EndedAt.UnixMilli()))
		encoded, _ := json.Marshal(past)
		list = append(list, posting{key(tagEnded, past.Worker, string(newestFirst)+past.ClaimID), encoded})
	}
	return list
}
