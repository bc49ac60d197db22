package board

// attemptsFeature lets items hold attempts and holds, and lets a release post a note and raise a blocker.
// An acop that lacks it would take such commits for damage, so it must not write.
const attemptsFeature = "attempts"

// ListsAttempts reports whether the board has the feature for attempts and holds.
func (v *View) ListsAttempts() bool { return v.listsFeature(attemptsFeature) }

// ListAttempts gives the board the feature for attempts and holds. On a signed board that takes a lead.
func (v *View) ListAttempts() error { return v.listFeature(attemptsFeature) }
