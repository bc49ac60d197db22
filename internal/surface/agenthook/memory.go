package agenthook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"
)

// memory is what one run of the hook leaves for the next. Losing it costs a connection, or repeats a message.
type memory struct {
	// Failed is when the board was last out of reach, and Polled when a server was last asked whether a renewal is due.
	Failed time.Time `json:"failed,omitzero"`
	Polled time.Time `json:"polled,omitzero"`
	// Said holds the keys of the latest messages that are given only once.
	Said []string `json:"said,omitempty"`
}

const keptMessages = 256

func (h *Hook) memoryPath() string { return filepath.Join(h.Repo.GitDir, "acop-agent-hook.json") }

func (h *Hook) recall() (m memory) {
	if data, err := os.ReadFile(h.memoryPath()); err == nil && json.Unmarshal(data, &m) == nil {
		return m
	}
	return memory{}
}

// remember reports whether the change was stored.
func (h *Hook) remember(change func(*memory)) bool {
	m := h.recall()
	change(&m)
	data, err := json.Marshal(m)
	return err == nil && maybe.WriteFile(h.memoryPath(), data, 0o666) == nil
}

// firstTime is true once for a key.
func (h *Hook) firstTime(key string) bool {
	return !slices.Contains(h.recall().Said, key) &&
		h.remember(func(m *memory) { m.Said = append(m.Said[max(0, len(m.Said)-keptMessages+1):], key) })
}
