package board

import "acop/lease"

// BlockerUnlanded holds up an item that cannot start before its accepted upstream work has landed.
const BlockerUnlanded = "x.acop.upstream_not_landed"

// IsUnlanded reports whether a blocker is one that the landing of upstream work resolves.
func IsUnlanded(b lease.Blocker) bool { return b.Code == BlockerUnlanded }
