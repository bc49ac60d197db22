package board

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"acop/lease"
)

// Row is what the index knows about an item: enough to filter and rank it.
type Row struct {
	ID          string `json:"i"`
	Repo        string `json:"r,omitempty"`
	Branch      string `json:"b,omitempty"`
	TargetAgent string `json:"t,omitempty"`
	// Worker holds the item or has completed it. Agents are all who take part in it.
	Worker       string   `json:"w,omitempty"`
	Agents       []string `json:"a,omitempty"`
	BlockerCodes []string `json:"c,omitempty"`
	Paths        []string `json:"p,omitempty"`
	Symbols      []string `json:"s,omitempty"`

	rank []byte
}

// The first bytes of a rank are priority and actionability; age follows.
const meritBytes = 9

// RowOf returns an item's row.
func RowOf(item *lease.Item) *Row {
	w := &item.WorkItem
	row := &Row{
		ID: w.ID, Repo: w.Repo, Branch: w.Branch, TargetAgent: w.TargetAgent,
		Agents: append([]string{w.Producer}, w.Participants...),
	}
	if !w.Status.Finished() {
		row.Paths, row.Symbols = w.Paths, w.Symbols
	}
	if item.Completion != nil {
		row.Worker = item.Completion.Worker
	}
	if item.Acceptance != nil {
		row.Agents = append(row.Agents, item.Acceptance.Agent)
	}
	for _, blocker := range item.Blockers {
		row.BlockerCodes = append(row.BlockerCodes, blocker.Code)
	}
	rank := []byte{byte(slices.Index(lease.Priorities(), w.Priority))}
	rank = binary.BigEndian.AppendUint64(rank, ^math.Float64bits(math.Abs(w.Actionability)))
	rank = binary.BigEndian.AppendUint64(rank, uint64(w.CreatedAt.UnixMicro())^(1<<63))
	rank = binary.BigEndian.AppendUint32(rank, uint32(item.Position))
	rank = append(rank, w.ID...)
	row.rank = rank
	return row
}

// CompareRank orders rows by priority, then actionability, then age.
func CompareRank(a, b *Row) int { return bytes.Compare(a.rank, b.rank) }

// SharesPriority reports whether two rows have the same priority.
func (r *Row) SharesPriority(other *Row) bool { return r.rank[0] == other.rank[0] }

// RanksWith reports whether only age sets two rows apart.
func (r *Row) RanksWith(other *Row) bool {
	return bytes.Equal(r.rank[:meritBytes], other.rank[:meritBytes])
}
