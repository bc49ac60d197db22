// Package service builds waiting and renewing on the verbs, for every surface.
package service

import "acop/lease"

// Failure is what every surface sends in place of a result.
type Failure struct {
	ProtocolVersion string       `json:"protocol_version"`
	Error           *lease.Error `json:"error"`
}

// Failed wraps an error for sending.
func Failed(err error) Failure { return Failure{lease.Version, lease.AsError(err)} }
