package board

import (
	"slices"

	"acop/internal/set"
	"acop/lease"
)

// aheadFeature lets a claim build on work that is not accepted. An acop that lacks it would accept such an item too
// early, so it must not write.
const aheadFeature = "ahead"

// ListsAhead reports whether the board has the feature for work that starts ahead.
func (v *View) ListsAhead() bool { return v.listsFeature(aheadFeature) }

// ListAhead gives the board that feature. On a signed board that takes a lead.
func (v *View) ListAhead() error { return v.listFeature(aheadFeature) }

// Stack is the work that is not accepted among all that an item comes after, however indirectly.
type Stack struct {
	// Items has each after those that it comes after.
	Items []*lease.Item
	// Levels is the length of their longest chain.
	Levels int
	// Lost is one that was cancelled, if any was. Only a person can get past it. LostTo comes directly after it.
	Lost, LostTo *lease.Item
}

// StackUnder walks down from an item as far as work that has landed.
func StackUnder(find Finder, item *lease.Item) (*Stack, error) {
	stack := &Stack{}
	levels, seen := map[string]int{}, set.Of([]string{item.ID()})
	var under func(item *lease.Item) (int, error)
	under = func(item *lease.Item) (deepest int, err error) {
		implied, err := Implied(find, item)
		if err != nil {
			return 0, err
		}
		for _, named := range slices.Concat(item.Upstream(), implied) {
			id, upstream, err := Current(find, named)
			if err != nil {
				return 0, err
			}
			switch {
			case upstream == nil || upstream.Status() == lease.Consumed:
			case upstream.Status() == lease.Cancelled:
				// An epic is finished without the children that were cancelled.
				if stack.Lost == nil && slices.Contains(item.Upstream(), named) {
					stack.Lost, stack.LostTo = upstream, item
				}
			case seen.Add(id):
				if levels[id], err = under(upstream); err != nil {
					return 0, err
				}
				if !upstream.Status().Delivered() {
					levels[id]++
					stack.Items = append(stack.Items, upstream)
				}
			}
			deepest = max(deepest, levels[id])
		}
		return deepest, nil
	}
	var err error
	stack.Levels, err = under(item)
	return stack, err
}

// Awaiting returns what must be accepted before an item can be. That is nothing unless it was started ahead,
// or its claim took on other work.
func Awaiting(find Finder, item *lease.Item) (*Stack, error) {
	if item.Ahead == nil && len(item.StartsOn) == 0 {
		return &Stack{}, nil
	}
	return StackUnder(find, item)
}

// IsEmpty reports whether all of the upstream work is accepted.
func (s *Stack) IsEmpty() bool { return len(s.Items) == 0 && s.Lost == nil }

// IsCompleted reports whether the stack lacks nothing but acceptances.
func (s *Stack) IsCompleted() bool {
	return s.Lost == nil && !slices.ContainsFunc(s.Items, func(it *lease.Item) bool { return it.Status().Open() })
}
