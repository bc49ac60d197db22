package board

import "slices"

// attemptsFeature lets items hold attempts and holds, and lets a release post a note and raise a blocker.
// An acop that lacks it would take such commits for damage, so it must not write.
const attemptsFeature = "attempts"

// ListsAttempts reports whether the board has the feature for attempts and holds.
func (v *View) ListsAttempts() bool {
	stored, err := v.format()
	return err == nil && slices.Contains(stored.WriterFeatures, attemptsFeature)
}

// ListAttempts gives the board the feature for attempts and holds. On a signed board that takes a lead.
func (v *View) ListAttempts() error {
	if v.ListsAttempts() {
		return nil
	}
	return v.changeFormat(func(f *format) {
		f.WriterFeatures = append(slices.Clip(f.WriterFeatures), attemptsFeature)
	})
}
