package audit

// WithStretchLength lets a short history stand for a long one.
func (t Trust) WithStretchLength(commits int) Trust {
	t.stretchLength = commits
	return t
}

// Invariants names the invariants of every file, and those that the extensions add.
func (t Trust) Invariants() []string {
	all := unknown.Names()
	for _, kind := range t.rules.kinds {
		all = append(all, kind.Names()...)
	}
	for _, e := range t.rules.extensions {
		all = append(all, names(e.Outcome)...)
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
