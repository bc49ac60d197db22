package set

import (
	"maps"
	"strings"
	"testing"
)

func TestMembers(t *testing.T) {
	s := By([]string{"a", "A", "b"}, strings.ToLower)
	if !maps.Equal(s, Of([]string{"b", "a"})) {
		t.Errorf("got %v, want a and b", s)
	}
	if s.Add("a") || !s.Add("c") || s.Add("c") {
		t.Error("Add must report true for a new member only")
	}
}
