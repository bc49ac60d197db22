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
	ID          string
	Repo        string
	Branch      string
	TargetAgent string
	// Worker holds the item or has completed it. Agents are all who take part in it.
	Worker       string
	Agents       []string
	BlockerCodes []string
	Paths        []string
	Symbols      []string
	Labels       []string

	rank []byte
}

// The first bytes of a rank are priority and actionability; age follows.
const meritBytes = 9

// HoldCode is among the blocker codes of the row of an item that has a hold or a pause, or that waits for its
// branch to be repaired.
const HoldCode = "x.acop.hold"

// RowOf returns an item's row.
func RowOf(item *lease.Item) *Row {
	w := &item.WorkItem
	row := &Row{
		ID: w.ID, Repo: w.Repo, Branch: w.Branch, TargetAgent: w.TargetAgent,
		Labels: item.Labels, Agents: append([]string{w.Producer}, w.Participants...),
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
	if item.Hold != nil || item.IsPaused() || item.AwaitsRepair() {
		row.BlockerCodes = append(row.BlockerCodes, HoldCode)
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

func (r *Row) texts() [5]*string {
	return [...]*string{&r.ID, &r.Repo, &r.Branch, &r.TargetAgent, &r.Worker}
}

func (r *Row) lists() [5]*[]string {
	return [...]*[]string{&r.Agents, &r.BlockerCodes, &r.Paths, &r.Symbols, &r.Labels}
}

// encode puts its length before each text and list.
// A search may decode every ready row, and JSON would be most of its time.
func (r *Row) encode() []byte {
	var data []byte
	add := func(s string) { data = append(binary.AppendUvarint(data, uint64(len(s))), s...) }
	for _, s := range r.texts() {
		add(*s)
	}
	for _, list := range r.lists() {
		data = binary.AppendUvarint(data, uint64(len(*list)))
		for _, s := range *list {
			add(s)
		}
	}
	return data
}

// decodeRow is the reverse of encode, for a value whose checksum has been checked.
func decodeRow(rank, data []byte) *Row {
	row, all, at := &Row{rank: rank}, string(data), 0
	length := func() int {
		n, size := binary.Uvarint(data[at:])
		at += size
		return int(n)
	}
	next := func() string {
		n := length()
		at += n
		return all[at-n : at]
	}
	for _, s := range row.texts() {
		*s = next()
	}
	for _, list := range row.lists() {
		for range length() {
			*list = append(*list, next())
		}
	}
	return row
}
