package lease

import "slices"

// Sight is the code that somebody had before them. The zero value saw none.
type Sight struct {
	// Commit is set if the checkout's tracked files were just that commit's.
	Commit string `json:"commit,omitempty"`
	// Patches are as [Change.Patch]: without the untracked files, and with them.
	Patches []string `json:"patch_digests,omitempty"`
	// Work lists the checkout's newest commits that the main branch lacks. It is never stored.
	Work []string `json:"work_commits,omitempty"`
}

// Covers reports whether a completion has no code, or the code that was seen.
func (s *Sight) Covers(done *Completion) bool {
	if !done.Change.HasCode() {
		return !done.ChangeUnknown
	}
	return s.Commit == done.Change.Commit || slices.Contains(s.Patches, done.Change.Patch)
}

// HasOtherWork reports whether the checkout has commits of its own, and lacks a completion's code.
func (s *Sight) HasOtherWork(done *Completion) bool {
	return len(s.Work) > 0 && done.Change.HasCode() && !s.Covers(done) && !slices.Contains(s.Work, done.Change.Commit)
}

// Validate accepts a nil Sight.
func (s *Sight) Validate() error {
	if s == nil {
		return nil
	}
	if s.Commit != "" && !IsObjectID(s.Commit) {
		return Invalid("saw.commit", "must be a full git object ID")
	}
	if len(s.Patches) > 2 || slices.ContainsFunc(s.Patches, func(digest string) bool { return !IsObjectID(digest) }) {
		return Invalid("saw.patch_digests", "must be at most two digests")
	}
	return nil
}
