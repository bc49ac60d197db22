// Package set keeps work on long lists linear.
package set

// Set holds true for each member.
type Set[T comparable] map[T]bool

// Of returns the members of a list.
func Of[T comparable](list []T) Set[T] { return By(list, func(member T) T { return member }) }

// By returns the keys of a list's members.
func By[E any, T comparable](list []E, key func(E) T) Set[T] {
	s := make(Set[T], len(list))
	for _, member := range list {
		s[key(member)] = true
	}
	return s
}

// Add reports whether the member is new.
func (s Set[T]) Add(member T) bool {
	isNew := !s[member]
	s[member] = true
	return isNew
}
