package board_test

import (
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
)

func TestWhatIsNewWaitsForTheUpgrade(t *testing.T) {
	options := engine.Options{Dir: fixtures.Repo(t)}
	must(table.Init(t.Context(), options, admin.InitRequest{Format: 1}))
	b := must(table.Open(t.Context(), options))
	t.Cleanup(func() { _ = b.Close() })
	type laterPolicy struct {
		ProtocolVersion string `json:"protocol_version"`
		lease.Policy
		Later bool `json:"later"`
	}
	writes := []struct {
		name, verb string
		change     func(*engine.Tx) error
	}{
		{"feature", "config", func(tx *engine.Tx) error { return tx.NeedFormat2("landing") }},
		{"file", "config", func(tx *engine.Tx) error { return tx.Put("later/file.json", []byte("{}")) }},
		{"field", "config", func(tx *engine.Tx) error {
			return tx.Store(board.PolicyFile, laterPolicy{lease.Version, lease.DefaultPolicy(), true})
		}},
		{"verb", "later", func(tx *engine.Tx) error {
			if tx.Format() > 1 {
				return tx.Put("later/other.json", []byte("{}"))
			}
			return tx.PutPolicy(lease.Policy{DefaultTTLSeconds: 60, MaxTTLSeconds: 60})
		}},
	}
	for _, upgraded := range []bool{false, true} {
		for _, w := range writes {
			_, err := engine.Write(t.Context(), b, w.verb, nil, func(tx *engine.Tx) (*engine.Reply, error) { return &engine.Reply{}, w.change(tx) })
			if refused := err != nil && lease.AsError(err).Details.Hint == "acop upgrade"; upgraded && err != nil || !upgraded && !refused {
				t.Errorf("a new %s, upgraded %t: %v", w.name, upgraded, err)
			}
		}
		must(admin.Upgrade.Call(t.Context(), b, struct{}{}))
	}
}
