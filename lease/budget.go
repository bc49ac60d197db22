package lease

// Budget is an amount in either unit or both. Zero sets no limit in that unit.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

// Less returns what is left after some usage. spent says that nothing is, in one of the units.
func (b Budget) Less(used Usage) (left Budget, spent bool) {
	if b.USD > 0 && used.USD != nil {
		b.USD -= *used.USD
		spent = b.USD <= 0
	}
	if tokens := used.Tokens(); b.Tokens > 0 && tokens != nil {
		b.Tokens -= *tokens
		spent = spent || b.Tokens <= 0
	}
	return b, spent
}
