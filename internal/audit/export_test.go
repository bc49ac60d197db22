package audit

// WithStretchLength lets a short history stand for a long one.
func (t Trust) WithStretchLength(commits int) Trust {
	t.stretchLength = commits
	return t
}

// FileInvariants names the invariants of the core's files.
func FileInvariants() (all []string) {
	for _, kind := range []Kind{items, activeClaims, endedClaims, entries, receipts, tokens, roster, policy, format, unknown} {
		all = append(all, kind.Names()...)
	}
	return all
}

// Broken names the invariants that a write breaks.
func (t Trust) Broken(s *Step) (broken []string, err error) {
	s.rules, s.verb, s.writing = t.rules, t.VerbNamed(s.Verb), true
	findings, err := s.checkWrite(nil)
	for _, f := range findings {
		broken = append(broken, f.invariant)
	}
	return broken, err
}
