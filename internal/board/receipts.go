package board

import (
	"encoding/json"
	"time"

	"acop/internal/text"
	"acop/lease"
)

// Receipt is the reply to a write that came with an idempotency key.
type Receipt struct {
	ProtocolVersion string `json:"protocol_version"`
	Agent           string `json:"agent"`
	// Key is a digest of the idempotency key, as KeyDigest gives it.
	Key  string `json:"key_digest"`
	Verb string `json:"verb"`
	// Request is a digest of the request, to notice a key used for another.
	Request string          `json:"request"`
	At      time.Time       `json:"at_utc"`
	Reply   json.RawMessage `json:"reply"`
}

// Validate checks that the receipt can be replayed.
func (r *Receipt) Validate() error {
	if len(r.Reply) == 0 || r.Request == "" {
		return lease.Invalid("reply", "is missing")
	}
	return lease.CheckVersion(r.ProtocolVersion)
}

// Receipts are kept in a directory for each day, and dropped a day at a time.
// The other two bounds keep a wrong clock from dropping those still promised.
const (
	receiptLifetime = 3 * 24 * time.Hour
	receiptHorizon  = 90 * 24 * time.Hour
	receiptDaysKept = 4
)

// KeyDigest is what is stored of an idempotency key.
func KeyDigest(key string) string { return text.Digest(key, 26) }

func (r *Receipt) path() string { return receiptPath(r.At.Format(time.DateOnly), r.Agent, r.Key) }

func receiptPath(day, agent, key string) string {
	name := text.Digest(agent+"\x00"+key, 26)
	return ReceiptsDir + "/" + day + "/" + name[:1] + "/" + name[1:2] + "/" + name[2:] + ".json"
}

// Receipt returns what the agent's key was answered with, or nil.
func (v *View) Receipt(agent, key string) (*Receipt, error) {
	days, err := v.List(ReceiptsDir)
	for _, day := range days {
		path := receiptPath(day.Name, agent, KeyDigest(key))
		data, err := v.Read(path)
		if err != nil {
			return nil, err
		}
		if data != nil {
			return v.DecodeReceipt(path, data)
		}
	}
	return nil, err
}

// DecodeReceipt parses a receipt. The reply to an import can be larger than a record.
func (v *View) DecodeReceipt(path string, data []byte) (*Receipt, error) {
	receipt := &Receipt{}
	if err := v.decodeAnySize(path, data, receipt); err != nil {
		return nil, err
	}
	if receipt.path() != path {
		return nil, Damaged(path, ErrMisplaced)
	}
	return receipt, nil
}

// ReceiptsExpired reports whether a write at the given time may drop a day's receipts.
func ReceiptsExpired(day string, now time.Time) bool {
	date, err := time.Parse(time.DateOnly, day)
	age := now.Sub(date)
	return err == nil && age > receiptLifetime && age < receiptHorizon
}

// PutReceipt stores a receipt, and drops those that have had their time.
func (v *View) PutReceipt(receipt *Receipt) error {
	days, err := v.List(ReceiptsDir)
	if err != nil {
		return err
	}
	for _, day := range days[:max(0, len(days)-receiptDaysKept)] {
		if ReceiptsExpired(day.Name, receipt.At) {
			if err := v.Delete(ReceiptsDir + "/" + day.Name); err != nil {
				return err
			}
		}
	}
	receipt.ProtocolVersion = lease.Version
	data, err := Encode(receipt)
	if err != nil {
		return err
	}
	return v.Put(receipt.path(), data)
}
