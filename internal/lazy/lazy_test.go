package lazy

import "testing"

func TestRegexpIsCompiledOnceAndWhenUsed(t *testing.T) {
	Regexp(`(`) // This would panic if it were compiled now.
	digits := Regexp(`\d+`)
	first := digits()
	if first != digits() || first.FindString("a12b") != "12" {
		t.Error("each call must return the same compiled pattern")
	}
}
