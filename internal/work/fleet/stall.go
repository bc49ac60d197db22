package fleet

// Stalled says that runs fail at once on item after item, so that the fault is not in the items.
type Stalled struct{ error }

// Unwrap returns the refusal, with its code and hint.
func (s *Stalled) Unwrap() error { return s.error }
