package lease

import "time"

// Hold says why completed or accepted work cannot go on. The protocol allows no blocker there,
// so it stands beside the status, and ends when the status changes.
type Hold struct {
	Code   string    `json:"code"`
	Reason string    `json:"reason"`
	Agent  string    `json:"agent"`
	At     time.Time `json:"at_utc"`
}

// CanHold reports whether an item in this status can have a hold.
func (s Status) CanHold() bool { return s == Completed || s == Accepted }

func (h *Hold) validate() error {
	if h == nil {
		return nil
	}
	return firstError(CheckID("hold.code", h.Code), CheckAgent(h.Agent), checkTime("hold.at_utc", h.At))
}
